"""Turn INPUT arguments (files, folders, archives, `-`) into readable files."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Names, PathLike, as_names
from misinfo_cli.io.files.destinations import check_input
from misinfo_cli.io.files.scratch import scratch_folder
from misinfo_cli.io.files.sources import FREE_EXPANSION, Source

MAX_ARCHIVE_DEPTH = 3
MAX_EXPANSION = 200

_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx"}
_DATA_SUFFIXES |= {".xls", ".ods", ".xml", ".gz", ".zst", ".bz2", ".xz", ".zip", ".tar", ".tgz"}
#: The files that matter in an account archive. Its direct messages are not among them.
_ACCOUNT_FILE = re.compile(r"(?:account|note-tweet|(?:(?!deleted).*[-_])?tweets?)(?:-part\d+)?\.js")


@dataclass
class _Budget:
    """What one input has unpacked to, over all its levels and members."""

    name: str
    packed: int
    unpacked: int = 0

    def spend(self, size: int) -> None:
        self.unpacked += size
        check_expansion(self.name, self.packed, self.unpacked)


def find_sources(
    inputs: Iterable[PathLike] | PathLike, sheet: Names | None = None
) -> Iterator[Source]:
    """Every data file in `inputs`, in a fixed order. Read each before asking for the next input.

    `sheet` names the tables to read where a file has several.
    """
    sheets = as_names(sheet)
    return (replace(source, sheets=sheets) if sheets else source for source in _find(inputs))


def _find(inputs: Iterable[PathLike] | PathLike) -> Iterator[Source]:
    for name in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        path = Path(name)
        if str(name) == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("The input is `-`, but nothing is piped in.")
            with suppress(io.UnsupportedOperation):
                check_input(os.fstat(sys.stdin.fileno()))
            yield from _spooled("stdin", sys.stdin.buffer)
        elif path.is_dir():
            files = [
                file
                for file in sorted(path.rglob("*"), key=lambda file: file.parts)
                if file.is_file()
            ]
            found = [file for file in files if _is_data(file.relative_to(path).as_posix())]
            if not found:
                raise InputError(f"{path} holds no data files.")
            for file in found:
                yield from _unpack(_on_disk(file, str(file), listed=True))
        elif path.is_file():
            yield from _unpack(_on_disk(path, str(name)))
        elif path.exists():
            with path.open("rb") as pipe:
                yield from _spooled(str(name), pipe)
        # Windows' shells leave wildcards to the program.
        elif matches := sorted(glob.glob(str(name), recursive=True)):  # noqa: PTH207
            yield from _find(matches)
        else:
            raise InputError(f"{path}: no such file or folder.")


def is_spreadsheet(source: Source) -> bool:
    """Whether the file is a workbook: xlsx and ods are zips, xls a compound file."""
    magic = source.head(4)
    if magic != b"PK\x03\x04":
        return magic == b"\xd0\xcf\x11\xe0"
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        return bool({"xl/workbook.xml", "META-INF/manifest.xml"} & set(archive.namelist()))


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    """Refuse an archive that grows as only a bomb does."""
    if unpacked > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        raise InputError(
            f"{name} expands more than {MAX_EXPANSION} times. If it is sound, unpack it first."
        )


def _on_disk(path: Path, name: str, listed: bool = False) -> Source:
    check_input(status := path.stat())
    return Source(name, lambda: path.open("rb"), status.st_size, listed)


def _spooled(name: str, pipe: IO[bytes]) -> Iterator[Source]:
    with _copied(name, pipe) as source:
        yield from _unpack(source)


@contextmanager
def _copied(name: str, pipe: IO[bytes]) -> Iterator[Source]:
    """A stream as a file, since telling its format takes more than one look."""
    with scratch_folder() as folder:
        with (folder / "input").open("wb") as copy:
            shutil.copyfileobj(pipe, copy, 1 << 20)
        yield _on_disk(folder / "input", name)


def _is_data(name: str) -> bool:
    path = PurePosixPath(name)
    hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
    known = path.suffix.lower() in _DATA_SUFFIXES or bool(_ACCOUNT_FILE.fullmatch(path.name))
    return known and not hidden


def _unpack(source: Source, depth: int = 0, budget: _Budget | None = None) -> Iterator[Source]:
    """The file itself or what it packs, told by its first bytes. No member's name is a path."""
    head, budget = source.head(262), budget or _Budget(source.name, source.size)
    if inflate := next((read for magic, read in _INFLATERS if re.match(magic, head)), None):
        opener = partial(_Inflated, source, inflate, budget, [0])
        members: Iterable[Source] = [replace(source, opener=lambda: io.BufferedReader(opener()))]
    elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")) and not is_spreadsheet(source):
        members = _zip_members(source, budget)
    elif head[257:] == b"ustar" and b"\0" in head:
        members = _tar_members(source, budget)
    else:
        yield source
        return
    if depth == MAX_ARCHIVE_DEPTH:
        raise InputError(f"{source.name}: archives nest more than {depth} deep. Unpack it first.")
    empty = True
    for member in members:
        empty = False
        yield from _unpack(member, depth + 1, budget)
    if empty and not source.listed:
        raise InputError(f"{source.name} holds no data files.")


def _open_zstd(stream: IO[bytes]) -> Any:
    # Pushshift's dumps use the largest window.
    return zstd.open(stream, options={zstd.DecompressionParameter.window_log_max: 31})


_INFLATERS: tuple[tuple[bytes, Callable[[IO[bytes]], Any]], ...] = (
    (rb"\x1f\x8b", gzip.open),
    (rb"\x28\xb5\x2f\xfd", _open_zstd),
    (rb"BZh\d1AY&SY", bz2.open),
    (rb"\xfd7zXZ\0", lzma.open),
)


class _Inflated(io.RawIOBase):
    """A compressed stream that stops at the expansion limit.

    `paid` holds how far any reading of this stream has come, so that a second one is free.
    """

    def __init__(
        self, source: Source, inflate: Callable[[IO[bytes]], Any], budget: _Budget, paid: list[int]
    ) -> None:
        self._name, self._budget, self._paid = source.name, budget, paid
        self._packed = source.opener()
        self._stream = inflate(self._packed)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._stream.seekable()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        while whence == os.SEEK_END and self.read(1 << 20):
            pass
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        reached = self._stream.tell()
        if reached > self._paid[0]:
            check_expansion(self._name, self._packed.tell(), reached)
            self._budget.spend(reached - self._paid[0])
            self._paid[0] = reached
        return count

    def close(self) -> None:
        self._packed.close()
        super().close()


def _zip_members(source: Source, budget: _Budget) -> Iterator[Source]:
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        entries = [entry for entry in archive.infolist() if _is_data(entry.filename)]
        budget.spend(sum(entry.file_size for entry in entries))
        for entry in sorted(entries, key=lambda entry: entry.filename):
            name = f"{source.name}/{entry.filename}"
            if entry.flag_bits & 1:
                raise InputError(f"{name} needs a password. Unpack it first.")
            yield Source(name, partial(archive.open, entry), entry.compress_size, listed=True)


def _tar_members(source: Source, budget: _Budget) -> Iterator[Source]:
    with source.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile() and _is_data(entry.name) and (member := archive.extractfile(entry)):
                if entry.issparse():
                    budget.spend(entry.size)
                with _copied(f"{source.name}/{entry.name.removeprefix('./')}", member) as copy:
                    yield replace(copy, listed=True)
