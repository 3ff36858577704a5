"""How a column's values are spelled in a text file."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def as_text(column: pd.Series) -> pa.Array:
    """A column as it is spelled in CSV: ISO dates, `true` and `false`, nothing for missing."""
    values = pa.array(spell_times(column), from_pandas=True)
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    return values.cast(pa.large_string()).fill_null("")


def spell_times(column: pd.Series) -> pd.Series:
    """Times with a zone are moments, written in UTC; times without one are dates."""
    if column.dtype.kind != "M":
        return column.where(column.isna(), column.astype(str)) if column.dtype == object else column
    times = pa.array(column).cast(pa.timestamp("s"), safe=False)
    if column.dt.tz is None:
        text = times.cast(pa.date32()).cast(pa.string())
    else:
        text = pc.replace_substring_regex(times.cast(pa.string()), r" (.*)", r"T\1Z")
    return pd.Series(text.to_pandas().array, index=column.index)
