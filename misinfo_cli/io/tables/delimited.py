"""CSV and its kin. Arrow parses the blocks that are well formed, Python's `csv` the others."""

import logging
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.tables.columns import find_column
from misinfo_cli.io.tables.dialects import (
    MAX_CELL,
    Dialect,
    Row,
    UnclosedQuoteError,
    find_dialect,
    is_filled,
)
from misinfo_cli.io.tables.grid import Grid, find_grid, last_row_end
from misinfo_cli.io.tables.header import BATCH_ROWS, Header, RepeatedHeaders
from misinfo_cli.io.tables.profile import kind_of, usual_kind

log = logging.getLogger(__name__)

BLOCK_BYTES = 8 << 20

#: Picks from a header the one column that is needed of every row.
Peek = Callable[[list[str]], str | None]

_SAMPLE = 1 << 18
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1a\ufffd]")
_UNPARSED = "\0unparsed"
_MAX_THREADS = 4
#: A narrower table may be typed by hand, and lack its last cell on purpose.
_EXPORT_WIDTH = 8


@dataclass(frozen=True)
class _Layout:
    dialect: Dialect
    header: Header
    #: Whether a lone carriage return is the file's line end, and so never part of a cell.
    ends_in_return: bool

    def __deepcopy__(self, memo: object) -> _Layout:
        return self  # pandas copies a frame's `attrs` at every step

    def parse(self, rows: bytes, lines: np.ndarray) -> pd.DataFrame:
        """Parse rows that are known to be well formed."""
        names = self.header.names
        try:
            table = csv.read_csv(
                # Arrow would take a byte-order mark off the first cell.
                pa.BufferReader(b"\n" + rows),
                csv.ReadOptions(use_threads=False, block_size=len(rows) + 2, column_names=names),
                csv.ParseOptions(
                    delimiter=self.dialect.separator,
                    quote_char=self.dialect.quoted and '"',
                    newlines_in_values=True,
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid as error:
            raise _not_text(self.header.where, lines[0], rows) from error
        return self.header.frame(table, lines)


@dataclass(frozen=True)
class Options:
    """How to read a table. `peek` is for text tables: see `read_frames`."""

    no_header: bool = False
    #: Whether a row with too few cells is an error, unless it just leaves off empty ones.
    strict: bool = False
    peek: Peek | None = None


def read_frames(
    source: Source, expect: Collection[str], options: Options
) -> Iterator[pd.DataFrame]:
    """The header as an empty frame, then the rows in batches.

    With `options.peek`, a batch may hold just the chosen column, and needs `unpack` for the others.
    """
    layout, sample, start, body = _open(source, expect, options)
    yield from layout.header.frames([])
    column = options.peek(layout.header.columns) if options.peek else None
    blocks = _read_ahead(_blocks(body, layout), layout, column)
    reader = _LineReader(layout, (block for block, _, _ in blocks), start, sample)
    repeats = RepeatedHeaders(layout.header)
    for block, grid, frame in blocks:
        if grid is None or frame is None:
            yield from map(repeats, layout.header.frames(reader.rows(block)))
            continue
        frame.index += reader.line
        reader.line += int(grid.lines[-1])
        if is_packed(frame) and repeats.order is None:
            yield frame
        else:
            frame = repeats(unpack(frame))
            yield from (frame[row : row + BATCH_ROWS] for row in range(0, len(frame), BATCH_ROWS))


def is_packed(frame: pd.DataFrame) -> bool:
    """Whether a batch needs `unpack`."""
    return _UNPARSED in frame


def unpack(frame: pd.DataFrame) -> pd.DataFrame:
    """All the columns of a batch that was read with `peek`, or of some of its rows."""
    if not is_packed(frame):
        return frame
    layout = frame.attrs[_UNPARSED]
    if frame.empty:
        return next(layout.header.frames([]))
    return layout.parse(b"".join(pa.array(frame[_UNPARSED]).to_pylist()), frame.index.to_numpy())


def _open(
    source: Source, expect: Collection[str], options: Options
) -> tuple[_Layout, list[list[str]] | None, int, Iterator[bytes]]:
    """The layout, a sample of rows, the line after the header, and the bytes from there on."""
    chunks, start = source.chunks(BLOCK_BYTES), b""
    while len(start) <= _SAMPLE and (chunk := next(chunks, b"")):
        start += chunk
    # A wide header can be longer than the sample.
    size = max(_SAMPLE, start.find(b"\n", _SAMPLE, 4 * _SAMPLE) + 1)
    sample = start[:size].decode(errors="replace")
    has_names = find_column(re.findall(r"\w+", sample[:200].partition("\n")[0]), list(expect))
    if len(_NOT_TEXT.findall(sample[:10_000])) > 1 + len(sample[:10_000]) / 50 and not has_names:
        raise InputError(
            f"{source.name} is a binary file, not a table. Save it as CSV, JSON or xlsx."
        )
    dialect = find_dialect(sample, len(start) <= size, expect)
    rows = list(dialect.sample_rows(sample))
    header = Header.among(rows, source.name, expect, is_csv=True, absent=options.no_header)
    lines = start[:size].splitlines(keepends=True)
    line = next((number for number, _ in rows if number > header.line), len(lines) + 1)
    body = chain([start[sum(map(len, lines[: line - 1])) :]], chunks)
    first = [cells for number, cells in rows if number >= line and any(cells)][:1000]
    layout = _Layout(dialect, header, b"\n" not in start[:size])
    return layout, first if options.strict else None, line, body


def _blocks(chunks: Iterable[bytes], layout: _Layout) -> Iterator[bytes]:
    """Whole lines, and as far as can be told, whole rows."""
    rest = b""
    for chunk in chunks:
        if end := last_row_end(chunk, layout.dialect.quoted, rest.count(b'"')):
            yield rest + memoryview(chunk)[:end]
            rest = chunk[end:]
        elif len(rest := rest + chunk) > 4 * MAX_CELL:
            raise InputError(f"{layout.header.where}: a line is over {MAX_CELL:,} characters long.")
    if rest:
        yield rest


def _read_ahead(
    blocks: Iterable[bytes], layout: _Layout, column: str | None
) -> Iterator[tuple[bytes, Grid | None, pd.DataFrame | None]]:
    """Each block with its rows if it is well formed, numbered from 0. Several cores share this."""
    dialect, header = layout.dialect, layout.header

    def read(block: bytes) -> tuple[bytes, Grid | None, pd.DataFrame | None]:
        width = len(header.names)
        grid = (
            None if dialect.padded else find_grid(block, dialect.separator, width, dialect.quoted)
        )
        if grid is None or (lengths := np.diff(grid.starts)).max() > MAX_CELL:
            return block, None, None
        lines = grid.lines[:-1]
        try:
            if column is not None:
                cells = grid.column(header.names.index(column))
                # Only a parse tells an empty row, or the header again, from a post.
                titles = pa.array(filter(None, header.cells), pa.large_string())
                if lengths.min() > 3 * width + 1 and not pc.any(pc.is_in(cells, titles)).as_py():
                    rows = pd.arrays.ArrowExtensionArray(grid.rows())
                    packed = {column: cells.to_pandas().array, _UNPARSED: rows}
                    frame = pd.DataFrame(packed, lines, copy=False)
                    frame.attrs[_UNPARSED] = layout
                    return block, grid, frame
            # Arrow skips blank lines, and notes need true line numbers.
            if (width == 1 and lengths.min() <= 2) or header.padding - _empty(grid, header):
                return block, None, None
            return block, grid, layout.parse(block, lines)
        except InputError, pa.ArrowInvalid:
            return block, None, None

    threads = min(pa.cpu_count(), _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(read, blocks, buffersize=threads)


def _empty(grid: Grid, header: Header) -> set[str]:
    cells = {name: grid.column(header.names.index(name)) for name in header.padding}
    return {name for name, column in cells.items() if column.unique().to_pylist() == [""]}


@dataclass
class _LineReader:
    """Reads a block that has no grid, and as many more as its last row runs on into."""

    layout: _Layout
    later: Iterator[bytes]
    line: int
    #: The first rows, where a short row has to be like them.
    sample: list[list[str]] | None
    #: Whether a short row has been seen, so that another is no sign of damage.
    ragged: bool = False

    def rows(self, block: bytes) -> Iterator[Row]:
        header, waiting = self.layout.header, deque(block.splitlines(keepends=True))
        width, ended, start, swallowed = len(header.names), True, self.line, False
        by_return = False

        def lines() -> Iterator[str]:
            nonlocal ended, swallowed, by_return
            while True:
                if not waiting:
                    waiting.extend(next(self.later, b"").splitlines(keepends=True))
                if not waiting:
                    return
                line = waiting.popleft()
                ended = line.endswith((b"\n", b"\r"))
                by_return = line.endswith(b"\r") and not self.layout.ends_in_return
                try:
                    text = line.decode()
                except UnicodeDecodeError as error:
                    if "end of data" not in error.reason:
                        raise _not_text(header.where, self.line, line) from error
                    text = line[: error.start].decode()
                if self.line == start:
                    text = self.layout.dialect.with_quotes_doubled(text, width)
                is_row = text.count(self.layout.dialect.separator) >= width - 1
                swallowed = self.line > start and (swallowed or is_row)
                self.line += 1
                yield text

        def pieces() -> Iterator[tuple[Row, bool]]:
            for row in self.layout.dialect.rows(lines(), header.where, start):
                yield row, by_return
                if not waiting:
                    return

        try:
            for row in _rejoined(pieces(), width):
                if len(row[1]) < len(header.columns) and is_filled(row):
                    if not (ended or self.ragged) and width >= _EXPORT_WIDTH:
                        break
                    self._check_short(row)
                    self.ragged = True
                yield row
                start = self.line
            else:
                return
        except UnclosedQuoteError:
            # A quote that is left open further up has swallowed sound rows.
            if ended or swallowed:
                raise
        log.warning(f"{header.where}: the last line ({start}) is cut off, and was left out.")

    def _check_short(self, row: Row) -> None:
        """Some programs leave off a row's empty last cells. Any other short row has slipped."""
        line, cells = row
        if self.sample is not None and not (self._fits(cells) and len(cells) >= self._least):
            raise InputError(
                f"{self.layout.header.where}, line {line}: {len(cells)} of the header's "
                f"{len(self.layout.header.columns)} cells. Add the missing ones, or put quotes "
                "around a cell that holds a line break."
            )

    def _fits(self, cells: list[str]) -> bool:
        """Whether each cell is of its column's kind, and the text is among them."""
        if "prose" in self._kinds and self._kinds.index("prose") >= len(cells):
            return False
        pairs = zip(map(kind_of, cells), self._kinds, strict=False)
        return all(usual in ("prose", "blank") or kind in (usual, "blank") for kind, usual in pairs)

    @cached_property
    def _kinds(self) -> list[str]:
        rows, width = self.sample or [], len(self.layout.header.columns)
        rows = [row for row in rows if len(row) >= width] or rows
        columns = zip_longest(*rows[:200], fillvalue="")
        return list(map(usual_kind, columns))

    @cached_property
    def _least(self) -> int:
        """The fewest cells that a row may have: two of the first rows hold nothing after them."""
        rows = filter(self._fits, self.sample or [])
        used = sorted(max(n for n, cell in enumerate(row, 1) if cell) for row in rows)
        return used[1] if used[1:] else len(self.layout.header.columns)


def _rejoined(pieces: Iterable[tuple[Row, bool]], width: int) -> Iterator[Row]:
    """Mend the rows that a carriage return has split: pandas does not quote a cell for one.

    Each piece comes with whether it ended in one.
    """
    held: Row | None = None
    gap = ""
    for (line, cells), by_return in pieces:
        if held and not cells and by_return:
            gap += "\r"
            continue
        if held and cells and len(held[1]) + len(cells) - 1 <= width:
            line, cells = held[0], [*held[1][:-1], held[1][-1] + gap + cells[0], *cells[1:]]
        elif held:
            yield held
        held, gap = (line, cells) if by_return and cells else None, "\r"
        if not held:
            yield line, cells
    if held:
        yield held


def _not_text(where: str, line: int, data: bytes) -> InputError:
    after = " or below" if len(data.splitlines()) > 1 else ""
    return InputError(
        f"{where}, line {line}{after}: not text, or in another encoding than the rest. "
        "Save the file as UTF-8."
    )
