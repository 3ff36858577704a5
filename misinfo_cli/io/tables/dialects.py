"""Tell how a text table was saved: its separator, its quoting, and which row is its header."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.tables.columns import plain
from misinfo_cli.io.tables.profile import kind_of, usual_kind

MAX_CELL = 10_000_000
HEADER_SEARCH = 50

#: The last one stands for "no separator": a list of texts, which may hold commas.
_SEPARATORS = (",", "\t", ";", "|", "\x1f")

#: The number of the line on which a row starts, and its cells.
Row = tuple[int, list[str]]


class UnclosedQuoteError(InputError):
    """The text ends inside a quoted cell."""


@dataclass(frozen=True)
class Dialect:
    """How a file is split into cells. `padded` is for a space after each separator."""

    separator: str
    quoted: bool
    padded: bool = False

    def rows(
        self, lines: Iterable[str], name: str, start: int = 1, strict: bool = True
    ) -> Iterator[Row]:
        """The rows of `lines`, the first of which has the number `start`."""
        csv.field_size_limit(MAX_CELL)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict and not self.padded,
        )
        line = start
        try:
            for cells in reader:
                yield line, list(map(str.strip, cells)) if self.padded else cells
                line = start + reader.line_num
        except csv.Error as error:
            cause = (
                f"a cell is longer than {MAX_CELL:,} characters, or its quote is never closed"
                if "field limit" in str(error)
                else 'a quoted cell is not closed properly. Write a quote inside one as ""'
            )
            kind = UnclosedQuoteError if "end of data" in str(error) else InputError
            raise kind(f"{name}, line {line}: {cause}.") from error

    def with_quotes_doubled(self, line: str, width: int) -> str:
        """Mend a whole row whose cells have bare quotes inside, if that gives `width` cells.

        A quote then ends a cell only before a separator. Any other line is returned as it is.
        """
        mark = re.escape(self.separator)
        if not self.quoted or not re.search(rf'[^"{mark}]"[^"\r\n{mark}]', line):
            return line
        row = line.rstrip("\r\n")
        cells = re.findall(rf'(".*?"|(?!")[^{mark}]*){mark}', row + self.separator)
        if len(cells) != width or self.separator.join(cells) != row:
            return line
        mended = (
            '"' + re.sub('""?', '""', cell[1:-1]) + '"' if cell.startswith('"') else cell
            for cell in cells
        )
        return self.separator.join(mended) + line[len(row) :]

    def sample_rows(self, sample: str) -> Iterator[Row]:
        """The rows of a file's start, read forgivingly."""
        return self.rows(io.StringIO(sample[:MAX_CELL], newline=""), "", strict=False)


def is_filled(row: Row) -> bool:
    """Whether a row holds anything but the fence of a table that was copied from Markdown."""
    return any(map(str.strip, row[1])) and row[1] != ["```"]


def find_header(rows: Iterable[Row], expect: Collection[str]) -> Row | None:
    """The header among the first rows: titles above it have fewer cells, and no expected name."""
    head = list(islice(filter(is_filled, rows), HEADER_SEARCH))
    if not head:
        return None
    # pandas and R leave the first column without a name.
    filled = [sum(map(bool, map(str.strip, cells))) + _is_indexed(cells) for _, cells in head]
    last = sorted(filled[-20:])
    usual = last[(len(last) - 1) // 2]
    wide = [(row, count) for row, count in zip(head, filled, strict=True) if count > usual // 2]
    # A line of notes, such as "Date,2020-01-01", names fewer columns than the header.
    best = max((row for row, _ in wide[:5]), key=lambda row: _named(row[1], expect))
    if _named(best[1], expect):
        return best
    return next(row for row, count in wide if count >= usual)


def is_data(cells: Sequence[str], below: Sequence[Sequence[str]], expect: Collection[str]) -> bool:
    """Whether a row that could be the header is more like the rows below it."""
    below = [row for row in below[:HEADER_SEARCH] if sorted(row) != sorted(cells)]
    alike = unlike = numbers = 0
    for place, cell in enumerate(cells):
        column = [row[place] for row in below if place < len(row)]
        kind, repeats = kind_of(cell), column.count(cell) > (len(column) > 10)
        if _named([cell], expect) and column.count(cell) < 3:
            return False
        if kind == "word" and column.count(cell) > 2 and not _named(cells, expect):
            return True
        usual = usual_kind(column) if below else kind
        if kind == "blank" or usual == "blank":
            continue
        if kind != usual:
            unlike += usual != "word" and not repeats
        elif kind == "number" and len(cell) < 7:
            numbers += 1
        else:
            alike += kind != "word" or repeats
    return alike > unlike or (alike > 0 and unlike == 1 and numbers > 0)


def find_dialect(sample: str, whole: bool, expect: Collection[str]) -> Dialect:
    """The dialect under which a file's start, or the `whole` of it, looks most like a table."""
    marks = [*(mark for mark in _SEPARATORS[:-1] if mark in sample), _SEPARATORS[-1]]
    dialect = max((Dialect(mark, True) for mark in marks), key=partial(_fit, sample, expect))
    _, header = find_header(dialect.sample_rows(sample), expect) or (0, [])
    separator = dialect.separator if len(header) > 1 else _SEPARATORS[-1]
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    if padded and not _named(header, expect) and "prose" in map(kind_of, header[:1]):
        separator, padded, header = _SEPARATORS[-1], False, header[:1]  # sentences with commas
    return Dialect(separator, _is_quoted(sample, separator, len(header), whole), padded)


def _is_indexed(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and not cells[0].strip() and all(map(str.strip, cells[1:]))


def _named(cells: Sequence[str], expect: Collection[str]) -> int:
    return len({plain(cell) for cell in cells if len(cell) < 80} & set(map(plain, expect)))


def _fit(sample: str, expect: Collection[str], dialect: Dialect) -> tuple[float, ...]:
    rows = list(islice(filter(is_filled, dialect.sample_rows(sample)), HEADER_SEARCH))
    if (found := find_header(rows, expect)) is None:
        return (0,)
    width, body = len(found[1]), [cells for line, cells in rows if line >= found[0]]
    even = sum(len(cells) == width for cells in body) / len(body)
    return _named(found[1], expect), width > 1 and even > 0.5, even, width


def _is_quoted(sample: str, separator: str, width: int, whole: bool) -> bool:
    """False for tab-separated files and plain lists whose quotes are part of the text."""
    if separator in ",;" or '"' not in sample:
        return True
    try:
        for _ in Dialect(separator, True).rows(io.StringIO(sample, newline=""), ""):
            pass
    except InputError as error:
        if not whole and isinstance(error, UnclosedQuoteError):
            return True
        return any(len(cells) > width for _, cells in Dialect(separator, False).sample_rows(sample))
    return True
