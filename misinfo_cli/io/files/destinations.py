"""Where output goes, so that no input is lost to it."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from misinfo_cli.core.errors import InputError

_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}
_replaced: ContextVar[tuple[tuple[Path, os.stat_result], ...]] = ContextVar("replaced", default=())


def descriptor(path: Path) -> int | None:
    """The open file that a name such as `/dev/stdout` or `/dev/fd/3` stands for."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", path.as_posix())
    return int(numbered[1]) if numbered else _STREAMS.get(path.as_posix())


@contextmanager
def replacing(paths: Iterable[Path]) -> Iterator[None]:
    """Inside the block, reading one of these files as an input is an error."""
    files = tuple((path, path.stat()) for path in paths if path.is_file())
    before = _replaced.set(_replaced.get() + files)
    try:
        yield
    finally:
        _replaced.reset(before)


def check_input(status: os.stat_result) -> None:
    """Refuse a file that the output would replace, under whatever name it was reached."""
    for path, replaced in _replaced.get():
        # Some file systems of Windows give every file the number 0.
        if status.st_size and status.st_ino and os.path.samestat(status, replaced):
            raise InputError(f"{path} is also an input. Write the output somewhere else.")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only if the block ends well."""
    from misinfo_cli.io.files.scratch import (
        scratch_folder,
    )  # it needs pandas, and `--help` must not

    number = descriptor(path)
    # A pipe or a device can't be renamed over, and the file behind stdout may be a log.
    if number is not None or (path.exists() and not path.is_file()):
        with scratch_folder() as folder:
            yield folder / path.name
            target = path.open("wb") if number is None else os.fdopen(os.dup(number), "wb")
            with target, (folder / path.name).open("rb") as written:
                shutil.copyfileobj(written, target)
        return
    path = path.resolve()
    with scratch_folder(path.parent, for_file=path) as folder:
        yield (partial := folder / path.name)
        with partial.open("r+b") as written:  # Windows syncs only what is open for writing
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        try:
            partial.replace(path)
        except PermissionError as error:  # Windows does not replace a file that is open
            raise InputError(
                f"{path} can't be replaced. Close any program that has it open, or choose "
                "another name."
            ) from error
