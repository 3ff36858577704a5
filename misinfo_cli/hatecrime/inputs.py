"""What the functions take from Python: paths or tables, days and spans."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Names, PathLike
from misinfo_cli.hatecrime.steps import period_ends, step_of
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.files.unpacking import find_sources
from misinfo_cli.io.tables.reader import frame_cells
from misinfo_cli.io.tables.values import parse_day

type Item = PathLike | pd.Series | pd.DataFrame
#: A path, a Series or a DataFrame, or a list of them.
type Data = Item | Sequence[Item]
#: A day, `FIRST..LAST`, or a pair of days.
type Span = str | date | tuple[date | str, date | str]


class NamedTable(NamedTuple):
    """A table from memory, with text in every cell as a file's has."""

    name: str
    cells: pd.DataFrame


def items(data: Data) -> list[Item]:
    """The inputs as a list."""
    if isinstance(data, str | os.PathLike | pd.Series | pd.DataFrame):
        return [data]
    if not isinstance(data, Sequence) or not data:
        raise InputError(f"Give a path, a Series, a DataFrame or a list of them, not {data!r:.60}.")
    return list(data)


def name_of(data: Data) -> str:
    """What messages call the inputs."""
    return ", ".join(
        f"the {type(item).__name__}" if isinstance(item, pd.Series | pd.DataFrame) else str(item)
        for item in items(data)
    )


def sources(
    data: Sequence[Item], values: str, sheet: Names | None
) -> Iterator[Source | NamedTable]:
    """Each file, or table in memory. `values` names the column of a Series without a name."""
    for item in data:
        if isinstance(item, pd.Series | pd.DataFrame):
            yield NamedTable(name_of(item), frame_cells(_with_index(item, values)))
        else:
            yield from find_sources([item], sheet)


def excluded(index: pd.Index, spans: Sequence[Span] | str) -> np.ndarray:
    """True for the periods that touch any of the spans."""
    touched, ends = np.zeros(len(index), bool), period_ends(index, step_of(index))
    for span in [spans] if isinstance(spans, str) else spans:
        days = re.split(r"\.\.|:|\bto\b", span, maxsplit=1) if isinstance(span, str) else span
        start, end = (days, days) if isinstance(days, date) else (days[0], days[-1])
        first, last = parse_day(start, "`exclude=`"), parse_day(end, "`exclude=`", last=True)
        if first > last:
            raise InputError(f"The span to exclude ends on {last:%Y-%m-%d}, before it starts.")
        touched |= (index <= last) & (ends > first.to_datetime64())
    return touched


def _with_index(table: pd.Series | pd.DataFrame, values: str) -> pd.DataFrame:
    """The table with its index as columns, unless that only numbers the rows."""
    if isinstance(table, pd.Series):
        is_number = pd.api.types.is_numeric_dtype(table)
        keeps_name = table.name is not None and values != "count"
        table = table.to_frame(table.name if keeps_name else values if is_number else "date")
    if isinstance(table.index, pd.PeriodIndex):
        table = table.set_axis(table.index.start_time)
    labels = [label for label in table.index.names if label not in table.columns]
    if labels and table.index.dtype.kind not in "iu":
        if labels == [None] and "date" not in table.columns:
            table = table.rename_axis("date")
        table = table.reset_index(allow_duplicates=True)
    return table.reset_index(drop=True)


def parse_span(
    start: date | str | None, end: date | str | None, order: str | None = None
) -> tuple[pd.Timestamp | None, pd.Timestamp | None]:
    """The first and the last day that `start=` and `end=` give."""
    first = parse_day(start, "`start=`", order) if start else None
    last = parse_day(end, "`end=`", order, last=True) if end else None
    if first and last and first > last:
        raise InputError(f"`start=` {first:%Y-%m-%d} is after `end=` {last:%Y-%m-%d}.")
    return first, last
