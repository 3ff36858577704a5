"""Temporary folders. One that a killed run left behind is removed by a later run."""

import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import filelock

# A lock on a shared disk may not show on other hosts, so each host sweeps only its own.
_PREFIX = f".misinfo-{socket.gethostname()[:40]}-"
_LOCK = ".lock"
#: A younger folder may be about to be locked.
_GRACE_SECONDS = 5


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty, private folder in `parent` or `TMPDIR`, for the length of the block."""
    parent = parent or Path(tempfile.gettempdir())
    _sweep(parent)
    with (
        tempfile.TemporaryDirectory("", _PREFIX, parent, ignore_cleanup_errors=True) as name,
        filelock.FileLock(Path(name, _LOCK), thread_local=False),
    ):
        Path(name, "files").mkdir()
        yield Path(name, "files")


@cache
def _sweep(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or another user's
            if not folder.is_symlink() and time.time() - folder.stat().st_mtime > _GRACE_SECONDS:
                with filelock.FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder)
