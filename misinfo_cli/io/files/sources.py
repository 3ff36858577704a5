"""One readable file, as bytes or as text, and its hash."""

import codecs
import errno
import hashlib
import io
import logging
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO

import chardet

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted

log = logging.getLogger(__name__)

#: Repetitive files do compress as well as a bomb does, so any may unpack to this size.
FREE_EXPANSION = 32 << 20

#: So much of a file is kept in memory, which is all of a small one.
SMALL_FILE = 1 << 16
_START = 4096
#: Just enough for a bomb to go off before any of it is parsed.
_ENCODING_SAMPLE = FREE_EXPANSION + (1 << 16)
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
#: Western, Turkish, Cyrillic, Arabic and Chinese. With Windows-1250 too, Spanish is taken for it.
_CODE_PAGES = ("cp1252", "cp1254", "cp1251", "cp1256", "gb18030", "big5")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


@dataclass(frozen=True)
class Source:
    """One uncompressed file. `listed` is true if it was found in a folder or archive, not named."""

    name: str
    opener: Callable[[], IO[bytes]]
    size: int
    listed: bool = False
    #: What the text may be in if it is not Unicode, unless `MISINFO_CODE_PAGE` says.
    code_pages: tuple[str, ...] = _CODE_PAGES
    #: What the text is in, where the user has said.
    encoding: str | None = None
    #: The sheets of a workbook, or the lists of a JSON object, that the user has chosen.
    sheets: Sequence[str] = ()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes, from the start."""
        try:
            with self.opener() as stream:
                yield stream
        except (*_DAMAGE, zstd.ZstdError, OSError) as error:
            if getattr(error, "errno", None) not in (None, errno.EINVAL):
                raise
            cause = " ".join(str(error).split())
            raise InputError(f"{self.name} is damaged or cut off ({cause}).") from error
        except NotImplementedError as error:
            raise InputError(f"{self.name} can't be unpacked ({error}). Unzip it.") from error
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not text, or mixes encodings. Save it as UTF-8 CSV or JSON."
            ) from error

    def head(self, size: int) -> bytes:
        """The first bytes."""
        if size <= SMALL_FILE or len(self._start) < SMALL_FILE:
            return self._start[:size]
        with self.open() as stream:
            return stream.read(size)

    def ascii_start(self) -> str:
        """The first characters, right as far as they are ASCII, in whatever encoding."""
        return self._start[:_START].translate(None, b"\0\xef\xbb\xbf\xff\xfe").decode("latin-1")

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The text, with its line ends as they are."""
        with self.open() as stream:
            yield io.TextIOWrapper(stream, self._encoding, "replace" if self.encoding else None, "")

    def chunks(self, size: int) -> Iterator[bytes]:
        """The text as UTF-8, in pieces of about `size` bytes that may split a character."""
        if self._encoding in ("utf-8", "utf-8-sig") and not self.encoding:
            with self.open() as stream:
                stream.read(len(codecs.BOM_UTF8) * self._start.startswith(codecs.BOM_UTF8))
                yield from iter(partial(stream.read, size), b"")
        else:
            replaced = 0
            with self.text() as text:
                for chunk in iter(partial(text.read, size), ""):
                    replaced += chunk.count("\ufffd")
                    yield chunk.encode()
            if replaced and self.encoding:
                log.warning(f"{self.name}: {counted(replaced, 'damaged character')} became \ufffd.")

    @cached_property
    def _start(self) -> bytes:
        with self.open() as stream:
            return stream.read(SMALL_FILE)

    @cached_property
    def _encoding(self) -> str:
        if self.encoding:
            try:
                "".encode(self.encoding)
            except LookupError as error:
                raise InputError(
                    f"`encoding=` {self.encoding!r} is unknown; write it as cp1250."
                ) from error
            name = codecs.lookup(self.encoding).name
            return "utf-8-sig" if name == "utf-8" else name
        head = self.head(_ENCODING_SAMPLE)
        stated = os.environ.get("MISINFO_CODE_PAGE")
        pages = (stated,) if stated else self.code_pages
        try:
            found = chardet.detect(
                head,
                max_bytes=len(head) + 1,
                include_encodings=(*_UNICODE, *pages),
                no_match_encoding=pages[0],
            )["encoding"]
        except ValueError as error:
            raise InputError(f"MISINFO_CODE_PAGE is {stated!r}; write it as cp1250.") from error
        name = codecs.lookup(found or "utf-8").name.replace("ascii", "utf-8")
        if not stated and not name.startswith("utf"):
            log.info(
                f"{self.name} is not UTF-8, and was read as {found}. If its letters come out "
                "wrong, set MISINFO_CODE_PAGE (such as cp1250; for posts, `encoding=`), or save it "
                "as UTF-8."
            )
        return name


def describe_hash(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's files in order."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    digest, files = hashlib.sha256(), [file for file in files if file.is_file()]
    for file in files:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return f"SHA-256 {digest.hexdigest()}" if files else "a stream, not hashed"
