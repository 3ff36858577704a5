"""The store on disk: a marker with the format's version, and one zip a pull.

Pulls are written whole and never edited, so readers need no lock and a killed writer harms nothing.
docs/trends.md describes the format. Every release must read every earlier version of it.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.core.options import PathLike
from misinfo_cli.hatecrime.trends.pulls import (
    MARKER,
    WEB,
    Pull,
    Timeline,
    measure_of_file,
    term_key,
)
from misinfo_cli.hatecrime.trends.zeros import false_zeros
from misinfo_cli.io.files.destinations import atomic_path

FORMAT = 1

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError)
_LISTED = ["id", "term", "geo", "from", "to", "points", "time", "step", "file", "note"]


def pull_id(source: str, *identity: object) -> str:
    """A name that is the same whenever `identity` is."""
    return f"{source}-{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]}"


@dataclass(frozen=True)
class Store:
    """A folder of pulls. Change it only inside `writing`."""

    path: Path

    def exists(self) -> bool:
        """Whether the folder is a store."""
        return (self.path / MARKER).is_file()

    def pulls(self) -> list[Pull]:
        """Every pull, oldest first."""
        self.check_format()
        pulls = []
        for file in self._files():
            with suppress(FileNotFoundError):  # removed since the folder was listed
                pulls.append(self._read(file))
        return sorted(pulls, key=lambda pull: (pull.time, pull.id))

    def listing(self) -> pd.DataFrame:
        """One row for each term of each pull, newest first."""
        rows = [
            _listed(pull, timeline) for pull in self.pulls()[::-1] for timeline in pull.timelines
        ]
        return pd.DataFrame(rows, columns=_LISTED)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer, and make the store if there is none. The lock dies with us."""
        import filelock

        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. A store is a folder.")
        if self.exists():
            self.check_format()
        (self.path / "pulls").mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / ".lock").acquire(timeout=1)
        except filelock.Timeout as error:
            raise TryLaterError(
                f"Another command is writing to {self.path}. Try again when it has ended."
            ) from error
        with held:
            if not self.exists():
                with atomic_path(self.path / MARKER) as marker:
                    marker.write_text(json.dumps({"format": FORMAT}) + "\n")
            yield

    def add(self, pull: Pull, original: bytes) -> None:
        """Keep a pull, with the bytes that it was read from."""
        record = {
            "time": pull.time.isoformat(),
            "source": pull.source,
            "request": pull.request,
            "timelines": [_encode(timeline) for timeline in pull.timelines],
        }
        with (
            atomic_path(self.path / "pulls" / f"{pull.id}.zip") as path,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            archive.writestr("pull.json", json.dumps(record))
            archive.writestr("original", original)

    def remove(self, ids: Sequence[str] = (), term: str | None = None) -> list[str]:
        """Move pulls to `removed/`: those named, and those that hold only `term`."""
        self.check_format()
        with self.writing():
            files = {file.stem: file for file in self._files()}
            if unknown := [id for id in ids if id not in files]:
                raise InputError(f"{self.path} has no pull {unknown[0]!r}. `list` shows the ids.")
            chosen = list(dict.fromkeys([*ids, *(self._holding(term) if term else [])]))
            (self.path / "removed").mkdir(exist_ok=True)
            for id in chosen:
                files[id].replace(self.path / "removed" / files[id].name)
        return chosen

    def _holding(self, term: str) -> list[str]:
        terms = {pull.id: {term_key(line.term) for line in pull.timelines} for pull in self.pulls()}
        ids = [id for id, held in terms.items() if term_key(term) in held]
        if not ids:
            raise InputError(f"{self.path} has no pull of {term!r}. `list` shows the terms.")
        if shared := [id for id in ids if len(terms[id]) > 1]:
            raise InputError(f"{shared[0]} holds other terms beside {term!r}. Remove it by its id.")
        return ids

    def _files(self) -> list[Path]:
        folder = self.path / "pulls"
        # Unlike glob, iterdir does not take a folder that can't be read for an empty one.
        files = folder.iterdir() if folder.exists() else ()
        return [file for file in files if file.suffix == ".zip" and not file.name.startswith(".")]

    def check_format(self) -> None:
        """Refuse a folder that is no store, or one of a later release."""
        if not self.exists():
            raise InputError(f"{self.path} is not a store. `trends fetch` or `import` makes one.")
        try:
            is_later = json.loads((self.path / MARKER).read_bytes())["format"] > FORMAT
        except _DAMAGE as error:
            raise InputError(
                f'{self.path / MARKER} is damaged. It should hold {{"format": {FORMAT}}}.'
            ) from error
        if is_later:
            raise InputError(f"{self.path} was written by a later misinfo. Upgrade to open it.")

    def _read(self, file: Path) -> Pull:
        try:
            with zipfile.ZipFile(file) as archive:
                record = json.loads(archive.read("pull.json"))
                timelines = [_decode(timeline) for timeline in record["timelines"]]
                if record["source"] == "import" and "measure" not in record["timelines"][0]:
                    values = [timeline.values for timeline in timelines]
                    measure = measure_of_file(archive.read("original"), values)
                    timelines = [replace(timeline, measure=measure) for timeline in timelines]
            time = datetime.fromisoformat(record["time"])
            return Pull(file.stem, time, record["source"], record["request"], timelines)
        except _DAMAGE as error:
            raise InputError(
                f"{file} is damaged. Restore it, or take it out with `trends remove {file.stem}`."
            ) from error


def as_store(store: Store | PathLike) -> Store:
    """A store, or its folder."""
    return store if isinstance(store, Store) else Store(Path(store))


def _encode(timeline: Timeline) -> dict[str, Any]:
    return {
        "term": timeline.term,
        "geo": timeline.geo,
        "step": timeline.step,
        "dates": timeline.dates.astype(str).tolist(),
        "values": timeline.values.tolist(),
        "partial": timeline.dates[timeline.partial].astype(str).tolist(),
        "measure": timeline.measure,
    }


def _decode(record: dict[str, Any]) -> Timeline:
    dates = np.array(record["dates"], "datetime64[D]")
    partial = np.isin(dates, np.array(record["partial"], "datetime64[D]"))
    timeline = Timeline.of(
        record["term"], record["geo"], record["step"], dates, record["values"], partial
    )
    return replace(timeline, measure=record.get("measure", WEB))


def _listed(pull: Pull, timeline: Timeline) -> tuple[object, ...]:
    points = len(timeline.dates)
    asked = [pull.request.get("from", ""), pull.request.get("to", "")]
    span = timeline.dates[[0, -1]].astype(str).tolist() if points else asked
    note = "" if points else "too few searches"
    if false_zeros(timeline).any():
        note = "false zeros"
    described = (pull.id, timeline.term, timeline.geo, *span, points, pull.time, timeline.step)
    return (*described, pull.request.get("file", ""), note)
