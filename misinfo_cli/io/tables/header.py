"""Find a table's header, and turn the rows under it into a frame of text cells."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted, first_few
from misinfo_cli.io.tables.columns import plain
from misinfo_cli.io.tables.dialects import HEADER_SEARCH, Row, find_header, is_data, is_filled
from misinfo_cli.io.tables.formulas import unescaped
from misinfo_cli.io.tables.profile import kind_of

log = logging.getLogger(__name__)

BATCH_ROWS = 20_000
MAX_COLUMNS = 16_384


@dataclass(frozen=True)
class Header:
    """The header of the file `where`. A column in `padding` has no name and holds nothing.

    Without a header, `cells` are empty and `line` is the one before the first row.
    """

    where: str
    line: int
    cells: list[str]
    names: list[str]
    padding: frozenset[str]
    #: Whether cells may be escaped as `formulas` does it.
    is_csv: bool

    @classmethod
    def among(
        cls,
        rows: Iterable[Row],
        where: str,
        expect: Collection[str],
        *,
        is_csv: bool = False,
        absent: bool = False,
    ) -> Header:
        """The header among a table's first rows. `absent` says that there is none."""
        rows = list(filter(is_filled, rows))
        if (found := find_header(rows, expect)) is None:
            raise InputError(f"{where} is empty.")
        line, cells = found
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{where} has more than {MAX_COLUMNS:,} columns.")
        body = [row for number, row in rows if number > line]
        if absent or is_data(cells, body, expect):
            # Only a title, which has one cell, may stand above the first row.
            least = min(2, sum(map(bool, cells)))
            first = next(number for number, row in rows if sum(map(bool, row)) >= least)
            line, cells = 0 if absent else first - 1, [""] * len(cells)
            body = [row for number, row in rows if number > line]
        elif _has_row_names(cells, body):
            cells = ["", *cells]
        if any(cells) and (more := _subheaders(body)):
            line = [number for number, _ in rows if number > line][more - 1]
            log.info(f"{where}: took {counted(more, 'row')} under the header for part of it.")
        names = distinct(unescaped(pa.chunked_array([cells])).to_pylist() if is_csv else cells)
        padding = frozenset(
            name
            for place, name in enumerate(names)
            if not any(row[place].strip() for row in chain([cells], body) if place < len(row))
        )
        return cls(where, line, cells, names, padding, is_csv)

    @property
    def columns(self) -> list[str]:
        """The names of the frames' columns."""
        return [name for name in self.names if name not in self.padding]

    def frames(self, rows: Iterable[Row]) -> Iterator[pd.DataFrame]:
        """Rows of any length in batches, of which there is at least one."""
        rows, width, first = filter(is_filled, rows), len(self.cells), True
        while (batch := list(islice(rows, BATCH_ROWS * 100 // max(100, width)))) or first:
            for line, cells in batch:
                if any(map(str.strip, cells[width:])):
                    raise InputError(
                        f"{self.where}, line {line}: {len(cells)} cells under a header of {width}."
                        " Put quotes around a cell that holds the separator."
                    )
                cells[width:] = [""] * (width - len(cells))
            columns = list(zip(*(cells for _, cells in batch), strict=True)) or [()] * width
            table = pa.table([pa.array(cells, pa.large_string()) for cells in columns], self.names)
            yield self.frame(table, np.array([line for line, _ in batch], np.int64))
            first = False

    def frame(self, table: pa.Table, lines: np.ndarray) -> pd.DataFrame:
        """The table without padding or empty rows."""
        empty = np.arange(len(table))
        for column in table.columns:
            if len(empty):
                empty = empty[_is_blank(column.take(empty))]
        if len(empty):
            kept = np.delete(np.arange(len(table)), empty)
            table, lines = table.take(kept), lines[kept]
        filled = [~_is_blank(table[name]) for name in self.padding]
        if filled and len(spilled := lines[np.any(filled, axis=0)]):
            listed = first_few(list(map(str, spilled)))
            log.warning(f"{self.where}, line {listed}: left out cells whose column has no name.")
        table = table.select(self.columns)
        if self.is_csv:
            table = pa.table(list(map(unescaped, table.columns)), table.column_names)
        return table.to_pandas(use_threads=False).set_axis(lines)


def distinct(titles: Sequence[str]) -> list[str]:
    """Names for columns, some of whose titles may be missing or the same."""
    names: dict[str, None] = {}
    for number, title in enumerate(titles, 1):
        name = title.removeprefix("\ufeff").strip() or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _subheaders(body: Sequence[Sequence[str]]) -> int:
    """How many rows under a header describe the columns, as Qualtrics' and Orange's do.

    They have words where the rows below have numbers or dates, in two columns or more.
    """
    typed = ("number", "date")
    top = list(takewhile(lambda row: not set(map(kind_of, row)) & set(typed), body[:4]))
    below = body[len(top) : HEADER_SEARCH]
    if not 0 < len(top) < 4 or len(below) < 5:
        return 0
    belied = [
        first
        for first, *cells in zip(top[0], *below, strict=False)
        if kind_of(first) != "blank" and all(kind_of(cell) in typed for cell in cells)
    ]
    return len(top) if len(belied) > 1 else 0


def _has_row_names(cells: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """R's `write.table` numbers the rows, and has no cell for that in the header."""
    numbers = [row[0] if len(row) == len(cells) + 1 and row[-1] else "" for row in body[:20]]
    counted = numbers == [str(number) for number in range(1, len(numbers) + 1)]
    return counted and len(numbers) > 1 and not plain(cells[0]).endswith("id")


def _is_blank(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).to_numpy()


class RepeatedHeaders:
    """Takes the later headers out of one file's frames, and lines up the rows under them."""

    def __init__(self, header: Header) -> None:
        self._where = header.where
        titles = dict(zip(header.names, header.cells, strict=True))
        self._titles = [titles[name].strip() for name in header.columns] if header.cells[1:] else []
        self._words = {title for title in self._titles if any(map(str.isalpha, title))}
        #: Where each column is under the latest header, if that is not as under the first.
        self.order: list[int] | None = None

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        rows = list(self._header_rows(frame))
        if not rows and self.order is None:
            return frame
        parts, start = [], 0
        for end, cells in [*rows, (len(frame), None)]:
            part = frame.iloc[start:end]
            parts.append(
                part.iloc[:, self.order].set_axis(frame.columns, axis=1) if self.order else part
            )
            if cells is not None:
                self._follow(cells, frame.index[end])
            start = end + 1
        return pd.concat(parts)

    def _header_rows(self, frame: pd.DataFrame) -> Iterator[tuple[int, list[str]]]:
        if not self._words or frame.empty:
            return
        # The first cell may have a byte-order mark, and any may have a new name.
        known = [frame[name].isin(self._words).to_numpy() for name in frame.columns[:3]]
        for row in np.flatnonzero(np.any(known, axis=0)):
            cells = [cell.strip('\ufeff" ') for cell in frame.iloc[row].tolist()]
            shared = len(self._words.intersection(cells))
            if cells == self._titles or shared > max(1, len(self._words) / 2):
                yield int(row), cells

    def _follow(self, cells: list[str], line: int) -> None:
        if cells == self._titles:
            self.order = None
        elif sorted(cells) == sorted(set(self._titles)):
            self.order = [cells.index(title) for title in self._titles]
        else:
            raise InputError(
                f"{self._where}, line {line}: a header with other columns starts here. "
                "Give the files one by one, not joined."
            )
