"""Read JSON and JSON Lines as a stream of records."""

import codecs
import json
import logging
import re
from collections.abc import Iterable, Iterator
from typing import Any

from misinfo_cli.core.errors import InputError

log = logging.getLogger(__name__)

MAX_RECORD = 1 << 30
#: The key under which the name of an account archive's file comes, with the file under `items`.
ASSIGNED = "window.YTD"

_ASSIGNMENT = re.compile(r"\s*window\.(?:YTD\.)?(\w+)[\w.]*\s*=")
_START = re.compile(r'\s*(\{\s*["}]|\[\s*(?:\{|\[|"|\]\s*$))')
#: `cat` leaves byte-order marks between files.
_GAP = re.compile(r"[\s;\ufeff]*")
_ESCAPE = re.compile(r"\\(?:(x)(?=[01][0-9A-Fa-f])|.)")
_DECODER = json.JSONDecoder()
#: An error this near the end of what has been read may be no more than that end.
_LONGEST_TOKEN = 32


def is_json(start: str) -> bool:
    """Whether a file that starts so is JSON."""
    return bool(_START.match(start) or _ASSIGNMENT.match(start))


def read_values(chunks: Iterable[bytes], name: str) -> Iterator[tuple[int, Any]]:
    """Each value in UTF-8 text, or each item of a list there, with the line on which it starts."""
    text, first = _Text(iter(chunks), name), True
    text.peek()
    assignment = _ASSIGNMENT.match(text.buffer)
    text.place = assignment.end() if assignment else text.place
    try:
        while mark := text.peek():
            if assignment:
                yield text.line(), {ASSIGNED: assignment[1], "items": text.value()}
            elif mark == "[":
                yield from text.items()
            else:
                try:
                    yield text.line(), text.value()
                    if text.peek() == ",":  # lines that were copied out of a list
                        text.place += 1
                except json.JSONDecodeError:
                    if first or not text.is_last_line():
                        raise
                    log.warning(
                        f"{name}: the last line ({text.line()}) is cut off, and was left out."
                    )
                    return
            first = False
    except json.JSONDecodeError as error:
        line = text.line() + error.doc.count("\n", text.place, error.pos)
        start = f" in the record from line {text.line()}" if line != text.line() else ""
        raise InputError(
            f"{name}, line {line}: the JSON is broken or cut off{start} ({error.msg})."
        ) from error
    except RecursionError as error:
        raise InputError(f"{name} nests its JSON too deeply to be data.") from error
    except UnicodeError as error:
        raise InputError(f"{name} is not text, or mixes encodings. Save it as UTF-8.") from error
    except ValueError as error:
        raise InputError(f"{name}, line {text.line()}: a number is too long to be data.") from error


def flatten(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """A record as cells; nested fields get dotted names, such as `user.id`."""
    cells: dict[str, str] = {}
    for key, value in record.items():
        name = prefix + cell(key)
        if isinstance(value, dict) and prefix.count(".") < 3:
            cells |= flatten(value, f"{name}.")
        else:
            cells[name] = cell(value)
    return cells


def cell(value: Any) -> str:
    """A JSON or spreadsheet value as text."""
    if isinstance(value, str):
        # Half an emoji, left by a cut at a fixed length, can't be stored as UTF-8.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bool | list | dict):
        return cell(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


class _Text:
    """A window on the text, so that a list of any length takes little memory."""

    def __init__(self, chunks: Iterator[bytes], name: str) -> None:
        self._chunks, self._name = chunks, name
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self.buffer, self.place = "", 0
        self._line, self._counted = 1, 0

    def line(self) -> int:
        self._line += self.buffer.count("\n", self._counted, self.place)
        self._counted = self.place
        return self._line

    def peek(self) -> str:
        """Pass any space, and give the next character."""
        while True:
            self.place = _GAP.match(self.buffer, self.place).end()  # type: ignore[union-attr]
            if self.place < len(self.buffer) or not self._more():
                return self.buffer[self.place : self.place + 1]

    def value(self) -> Any:
        while True:
            try:
                value, self.place = _DECODER.raw_decode(self.buffer, self.place)
                return value
            except json.JSONDecodeError as error:
                if self._mend(error):
                    continue
                near_end = error.pos > len(self.buffer) - _LONGEST_TOKEN
                if not (near_end or error.msg.startswith("Unterminated")) or not self._more():
                    raise

    def items(self) -> Iterator[tuple[int, Any]]:
        self.place += 1
        while self.peek() != "]":
            yield self.line(), self.value()
            if self.peek() not in (",", "]"):
                raise json.JSONDecodeError("Expecting ',' or ']'", self.buffer, self.place)
            self.place += self.peek() == ","
        self.place += 1

    def is_last_line(self) -> bool:
        return not re.search(r"[\r\n]\s*\S", self.buffer[self.place :]) and not any(
            chunk.strip() for chunk in self._chunks
        )

    def _mend(self, error: json.JSONDecodeError) -> bool:
        """Telegram Desktop writes a control character as `\\x0B`, which JSON does not allow."""
        if not re.match(r"\\x[01][0-9A-Fa-f]", self.buffer[error.pos : error.pos + 4]):
            return False
        rest = _ESCAPE.sub(
            lambda found: "\\u00" if found[1] else found[0], self.buffer[error.pos :]
        )
        self.buffer = self.buffer[: error.pos] + rest
        return True

    def _more(self) -> bool:
        """At least double what is left of the window, so that retries take linear time."""
        left, added, size = self.buffer[self.place :], [], 0
        if len(left) >= MAX_RECORD:
            raise InputError(f"{self._name}: one record is over 1 GiB. Save it as JSON Lines.")
        while size <= len(left) and (chunk := next(self._chunks, b"")):
            added.append(self._decoder.decode(chunk))
            size += len(added[-1])
        if size:
            self.line()
            self.buffer, self.place, self._counted = "".join([left, *added]), 0, 0
        return size > 0
