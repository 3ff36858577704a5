"""Temporary storage: private folders, and a spool that holds batches for a second pass.

A folder that a killed run left behind is removed by a later run.
"""

import errno
import os
import pickle
import shutil
import socket
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import filelock
import pandas as pd
import pyarrow as pa

from misinfo_cli.core.errors import InputError, MisinfoError

# A lock on a shared disk may not show on other hosts, so each host sweeps only its own.
_PREFIX = f".misinfo-{socket.gethostname()[:40]}-"
_LOCK = ".lock"
#: A younger folder may be about to be locked.
_GRACE_SECONDS = 5
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_IN_MEMORY = 32 << 20

#: Where a value lies: its place, its stored size and its size.
Ticket = tuple[int, int, int]


@contextmanager
def scratch_folder(parent: Path | None = None, for_file: Path | None = None) -> Iterator[Path]:
    """An empty, private folder in `parent` or `TMPDIR`, for the length of the block."""
    with full_disk_named(for_file or parent):
        parent = parent or Path(tempfile.gettempdir())
        _sweep(parent)
        with (
            tempfile.TemporaryDirectory("", _PREFIX, parent, ignore_cleanup_errors=True) as name,
            filelock.FileLock(Path(name, _LOCK), thread_local=False),
        ):
            Path(name, "files").mkdir()
            yield Path(name, "files")


@contextmanager
def full_disk_named(path: Path | None = None) -> Iterator[None]:
    """Say where the room ran out: at `path`, or else in the temporary folder."""
    try:
        yield
    except MisinfoError:
        raise
    except Exception as error:
        # DuckDB and Arrow pass on only the system's words.
        cause = next((words for words in map(os.strerror, _FULL) if words in str(error)), None)
        if cause is None:
            raise
        if path:
            raise InputError(f"{path}: {cause}. Make room, or write somewhere else.") from error
        raise InputError(
            f"The temporary folder {tempfile.gettempdir()}: {cause}. Make room, or set TMPDIR."
        ) from error


@cache
def _sweep(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or another user's
            if not folder.is_symlink() and time.time() - folder.stat().st_mtime > _GRACE_SECONDS:
                # Windows does not remove a lock's file while the lock is held.
                with filelock.FileLock(folder / _LOCK, blocking=False):
                    pass
                shutil.rmtree(folder)


class Spool:
    """Values in a temporary file that has no name: no other process sees it, and none is left."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # on a full disk, it would try again to write what is left
            self._file.close()

    def put(self, value: Any) -> Ticket:
        """Store a value."""
        data = pickle.dumps(value, protocol=5)
        with full_disk_named():
            place = self._file.seek(0, 2)
            stored = self._file.write(pa.compress(data, "lz4_raw", asbytes=True))
            self._file.flush()
        return place, stored, len(data)

    def get(self, ticket: Ticket) -> Any:
        """A value that `put` stored."""
        place, stored, size = ticket
        self._file.seek(place)
        return pickle.loads(pa.decompress(self._file.read(stored), size, "lz4_raw"))


def same_columns(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The batches, each with the columns of all of them; a text column that one lacks is empty."""
    with Spool() as spool:
        columns: dict[str, None] = {}
        tickets = []
        for frame in frames:
            columns |= dict.fromkeys(frame.columns)
            tickets.append(spool.put(frame))
        for ticket in tickets:
            yield spool.get(ticket).reindex(columns=list(columns), fill_value="")
