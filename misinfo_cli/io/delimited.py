"""CSV and its kin. Arrow parses the blocks that are well formed, Python's `csv` the others."""

import logging
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.columns import find_column
from misinfo_cli.io.dialects import MAX_CELL, Dialect, Row, UnclosedQuoteError, find_dialect
from misinfo_cli.io.grid import Grid, find_grid, last_row_end
from misinfo_cli.io.header import BATCH_ROWS, Header
from misinfo_cli.io.sources import Source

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

    def __deepcopy__(self, memo: object) -> "_Layout":
        return self  # pandas copies a frame's `attrs` at every step

    def parse(self, rows: bytes, lines: np.ndarray) -> pd.DataFrame:
        """Rows that have a grid."""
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


def read_frames(
    source: Source, expect: Collection[str], peek: Peek | None = None
) -> Iterator[pd.DataFrame]:
    """The header as an empty frame, then the rows in batches.

    With `peek`, a batch may hold just the chosen column, and needs `unpack` for the others.
    """
    layout, start, body = _open(source, expect)
    yield from layout.header.frames([])
    column = peek(layout.header.columns) if peek else None
    blocks = _read_ahead(_blocks(body, layout), layout, column)
    reader = _LineReader(layout, (block for block, _, _ in blocks), start)
    for block, grid, frame in blocks:
        if grid is None or frame is None:
            yield from layout.header.frames(reader.rows(block))
            continue
        frame.index += reader.line
        reader.line += int(grid.lines[-1])
        size = len(frame) if is_packed(frame) else BATCH_ROWS
        yield from (frame[row : row + size] for row in range(0, len(frame), size))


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


def _open(source: Source, expect: Collection[str]) -> tuple[_Layout, int, Iterator[bytes]]:
    """The layout, the number of the line after the header, and the bytes from there on."""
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
    header = Header.among(rows, source.name, expect, is_csv=True)
    lines = start[:size].splitlines(keepends=True)
    line = next((number for number, _ in rows if number > header.line), len(lines) + 1)
    body = chain([start[sum(map(len, lines[: line - 1])) :]], chunks)
    return _Layout(dialect, header), line, body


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
        if grid is None:
            return block, None, None
        lines = grid.lines[:-1]
        lengths = np.diff(grid.starts)
        try:
            if column is not None:
                cells = grid.column(header.names.index(column))
                # Only a parse tells an empty row, or the header again, from a post.
                if lengths.min() > 3 * width + 1 and cells.index(column).as_py() < 0:
                    rows = pd.arrays.ArrowExtensionArray(grid.rows())
                    packed = {column: cells.to_pandas().array, _UNPARSED: rows}
                    frame = pd.DataFrame(packed, lines, copy=False)
                    frame.attrs[_UNPARSED] = layout
                    return block, grid, frame
            # Arrow skips blank lines, and notes need true line numbers.
            if (width == 1 and lengths.min() <= 2) or header.padding - _empty(grid, header):
                return block, None, None
            return block, grid, layout.parse(block, lines)
        except (InputError, pa.ArrowInvalid):
            return block, None, None

    threads = min(pa.cpu_count(), _MAX_THREADS)
    pending: deque[Future[tuple[bytes, Grid | None, pd.DataFrame | None]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(read, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _empty(grid: Grid, header: Header) -> set[str]:
    cells = {name: grid.column(header.names.index(name)) for name in header.padding}
    return {name for name, column in cells.items() if column.unique().to_pylist() == [""]}


@dataclass
class _LineReader:
    """Reads a block that has no grid, and as many more as its last row runs on into."""

    layout: _Layout
    later: Iterator[bytes]
    line: int
    #: Whether a short row has been seen, so that another is no sign of damage.
    ragged: bool = False

    def rows(self, block: bytes) -> Iterator[Row]:
        header, waiting = self.layout.header, deque(block.splitlines(keepends=True))
        width, ended, start, swallowed = len(header.names), True, self.line, False

        def lines() -> Iterator[str]:
            nonlocal ended, swallowed
            while True:
                if not waiting:
                    waiting.extend(next(self.later, b"").splitlines(keepends=True))
                if not waiting:
                    return
                line = waiting.popleft()
                ended = line.endswith((b"\n", b"\r"))
                try:
                    text = line.decode()
                except UnicodeDecodeError as error:
                    if "end of data" not in error.reason:
                        raise _not_text(header.where, self.line, line) from error
                    text = line[: error.start].decode()
                is_row = text.count(self.layout.dialect.separator) >= width - 1
                swallowed = self.line > start and (swallowed or is_row)
                self.line += 1
                yield text

        try:
            for row in self.layout.dialect.rows(lines(), header.where, start):
                if len(row[1]) < len(header.columns) and any(row[1]):
                    if not (ended or self.ragged) and width >= _EXPORT_WIDTH:
                        break
                    self.ragged = True
                yield row
                if not waiting:
                    return
                start = self.line
        except UnclosedQuoteError:
            # A quote that is left open further up has swallowed sound rows.
            if ended or swallowed:
                raise
        log.warning(f"{header.where}: the last line ({start}) is cut off, and was left out.")


def _not_text(where: str, line: int, data: bytes) -> InputError:
    after = " or below" if len(data.splitlines()) > 1 else ""
    return InputError(
        f"{where}, line {line}{after}: not text, or in another encoding than the rest. "
        "Save the file as UTF-8."
    )
