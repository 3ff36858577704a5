"""A table's header, and the rows under it as a frame of text cells."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.columns import plain
from misinfo_cli.io.dialects import Row, find_header, is_data, is_filled
from misinfo_cli.io.formulas import unescaped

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
        for name in sorted(self.padding):
            if not (blank := _is_blank(table[name])).all():
                line = lines[blank.argmin()]
                log.warning(f"{self.where}, line {line}: left out a column that has no name.")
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


def _has_row_names(cells: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """R's `write.table` numbers the rows, and has no cell for that in the header."""
    numbers = [row[0] if len(row) == len(cells) + 1 and row[-1] else "" for row in body[:20]]
    counted = numbers == [str(number) for number in range(1, len(numbers) + 1)]
    return counted and len(numbers) > 1 and not plain(cells[0]).endswith("id")


def _is_blank(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).to_numpy()
