"""Corpora of one file a post. A batch costs what a thousand rows do, so such files share one."""

import csv
import io
from collections.abc import Iterator
from functools import lru_cache

import pandas as pd

from misinfo_cli.io.files.sources import SMALL_FILE, Source
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column
from misinfo_cli.io.tables.header import BATCH_ROWS
from misinfo_cli.io.tables.profile import kind_of
from misinfo_cli.io.tables.reader import Adapter, Record, is_json, json_records, record_frames
from misinfo_cli.io.tables.unwrapping import Unwrapper

_MAX_BYTES = 16 << 20
_KNOWN = (names.TEXT, names.POST_ID, names.USER, names.TIME, names.LABEL, names.REPOST)


class SmallFiles:
    """Gathers small files' records. Those whose fields mean the same make one frame."""

    def __init__(self) -> None:
        #: The files that hold no sentence, and so no post.
        self.wordless: list[str] = []
        self._groups: dict[object, tuple[list[str], list[tuple[str, Record]]]] = {}
        self._rows = self._bytes = 0
        self._unwrapper = Unwrapper()

    @property
    def is_full(self) -> bool:
        """Whether it is time to take the `frames`."""
        return self._rows >= BATCH_ROWS or self._bytes >= _MAX_BYTES

    def take(self, source: Source, adapt: Adapter) -> bool:
        """Keep the file's records if it is small JSON or plain CSV, and say whether it was."""
        if source.size >= SMALL_FILE or (size := len(source.head(SMALL_FILE))) == SMALL_FILE:
            return False
        rows = (
            list(json_records(source, adapt, self._unwrapper))
            if is_json(source)
            else _plain_rows(source)
        )
        if rows is None:
            return False
        fields = tuple(dict.fromkeys(name for _, record in rows for name in record))
        layout: object = _layout(fields)
        if layout is None:
            if not any(kind_of(cell) == "prose" for _, row in rows for cell in row.values()):
                self.wordless += [source.name] if rows else []
                return True
            layout = frozenset(name.partition(".")[0] for name in fields)
        files, records = self._groups.setdefault(layout, ([], []))
        files.append(source.name)
        records += [(f"{line} of {source.name}", record) for line, record in rows]
        self._rows, self._bytes = self._rows + len(rows), self._bytes + size
        return True

    def frames(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """The records so far, each frame with a name for its files."""
        groups, self._groups, self._rows, self._bytes = self._groups, {}, 0, 0
        self._unwrapper.where = "The small files"
        self._unwrapper.report()
        for files, records in groups.values():
            name = files[0] + (f" and {len(files) - 1:,} more" if files[1:] else "")
            yield from ((name, frame) for frame in record_frames(records, name))


@lru_cache(maxsize=256)
def _layout(fields: tuple[str, ...]) -> tuple[str | None, ...] | None:
    found = tuple(find_column(fields, known) for known in _KNOWN)
    return found if found[0] else None


def _plain_rows(source: Source) -> list[tuple[int, Record]] | None:
    """The rows, if the file is a comma-separated table of posts with nothing odd about it."""
    if not source.name.lower().endswith(".csv") or b"\0" in source.head(SMALL_FILE):
        return None
    with source.text() as stream:
        reader = csv.reader(io.StringIO(stream.read(), newline=""), strict=True)
    try:
        (_, header), *rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error, ValueError:
        return None
    titles = set(filter(None, map(str.strip, header)))
    if len(header) < 2 or titles != set(header) or len(titles) < len(header) or not rows:
        return None
    for _, cells in rows:
        odd = any(cell in titles or cell.startswith("'") for cell in cells)
        if odd or len(cells) != len(header) or not any(map(str.strip, cells)):
            return None
    records = [(line, dict(zip(header, cells, strict=True))) for line, cells in rows]
    return records if _layout(tuple(header)) else None
