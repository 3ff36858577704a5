"""A table's header, and the rows under it as a frame of text cells."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.dialects import Row, find_header, is_filled
from misinfo_cli.io.formulas import unescaped

log = logging.getLogger(__name__)

BATCH_ROWS = 20_000
MAX_COLUMNS = 16_384


@dataclass(frozen=True)
class Header:
    """The header of the file `where`. A column in `padding` has no name and holds nothing."""

    where: str
    line: int
    cells: list[str]
    names: list[str]
    padding: frozenset[str]
    #: Whether cells may be escaped as `formulas` does it.
    is_csv: bool

    @classmethod
    def among(
        cls, rows: Iterable[Row], where: str, expect: Collection[str], is_csv: bool = False
    ) -> "Header":
        """The header among a table's first rows."""
        rows = list(filter(is_filled, rows))
        if (found := find_header(rows, expect)) is None:
            raise InputError(f"{where} is empty.")
        line, cells = found
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{where} has more than {MAX_COLUMNS:,} columns.")
        titles = unescaped(pa.chunked_array([cells])).to_pylist() if is_csv else cells
        names, body = distinct(titles), [row for number, row in rows if number >= line]
        padding = frozenset(
            name
            for place, name in enumerate(names)
            if not any(row[place].strip() for row in body if place < len(row))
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
        """The table without padding, empty rows, or the header again, as `cat` leaves it."""
        empty = np.arange(len(table))
        for column in table.columns:
            if len(empty):
                empty = empty[_is_blank(column.take(empty))]
        again = np.arange(len(table) if len(self.cells) > 1 else 0)
        # The first cell may have a byte-order mark.
        for title, column in list(zip(self.cells, table.columns, strict=True))[1:]:
            if len(again):
                again = again[pc.equal(column.take(again), title).to_numpy()]
        if len(again):
            first = table.column(0).take(again).to_pylist()
            again = again[[cell.strip('\ufeff"') == self.cells[0] for cell in first]]
        if len(empty) or len(again):
            kept = np.delete(np.arange(len(table)), np.concatenate([empty, again]))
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


def _is_blank(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).to_numpy()
