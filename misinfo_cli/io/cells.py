"""Typed columns, from Parquet or from a DataFrame, as the text cells that every reader gives."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from misinfo_cli.io.header import distinct
from misinfo_cli.io.records import cell


def frame_cells(table: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame with text in every cell, and rows numbered from 1. A named index is a column."""
    named = [name for name in table.index.names if name is not None and name not in table]
    table = table.reset_index(named) if named else table
    columns = [_series_cells(column) for _, column in table.items()]
    if not columns:
        return pd.DataFrame()
    cells = pa.table(columns, distinct(list(map(str, table.columns)))).to_pandas(use_threads=False)
    return cells.set_axis(np.arange(1, len(cells) + 1))


def arrow_cells(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """One column as text, empty where missing."""
    if pa.types.is_nested(column.type):
        return pa.array(map(cell, column.to_pylist()), pa.large_string())
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s", column.type.tz), safe=False)
    cells = column.cast(pa.large_string())
    if pa.types.is_float64(column.type):
        # Arrow spells a time in milliseconds as 1.6e+12. A longer number has lost digits.
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        digits = column.cast(pa.int64(), safe=False).cast(pa.large_string())
        cells = pc.if_else(pc.is_nan(column), "", pc.if_else(whole, digits, cells))
    cells.validate(full=True)
    return cells.fill_null("")


def _series_cells(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if column.dtype != object or pd.api.types.infer_dtype(column) == "string":
        try:
            return arrow_cells(pa.array(column, from_pandas=True))
        except pa.ArrowException, UnicodeError:  # periods, or half an emoji
            pass
    values = column.astype(object).where(column.notna(), None)
    listed = (value.tolist() if isinstance(value, np.ndarray) else value for value in values)
    return pa.array(map(cell, listed), pa.large_string())
