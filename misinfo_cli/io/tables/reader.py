"""The one table reader. Every cell is text, empty where missing; the index is the line number."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import batched, chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs, PathLike
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.files.unpacking import find_sources, is_spreadsheet
from misinfo_cli.io.tables import delimited, records
from misinfo_cli.io.tables.columns import find_column
from misinfo_cli.io.tables.dialects import MAX_CELL
from misinfo_cli.io.tables.header import BATCH_ROWS, distinct
from misinfo_cli.io.tables.profile import word_count
from misinfo_cli.io.tables.records import cell
from misinfo_cli.io.tables.sheets import read_sheets, sheet_frames
from misinfo_cli.io.tables.unwrapping import Json, Unwrapper
from misinfo_cli.io.tables.values import parse_flags

MAX_FIELDS = 2_000

#: What stands for a DataFrame's name in messages.
IN_MEMORY = "the table"
_FILE_NAME = re.compile(
    r"(?i)\.(?:[ct]sv|txt|\w*json\w?|js|parquet|xls\w?|ods|xml|zip|tar|gz|zst)$"
)

#: Turns a JSON object into the records that it holds, given the function that does so by default.
Adapter = Callable[[Json, Callable[[Json], list[Json]]], Iterable[Json]]

#: A row, by its columns' names.
Record = dict[str, str]


def listed(inputs: Inputs) -> list[PathLike | pd.DataFrame]:
    """The inputs, of which there may be just one. A Series, or a list of texts, is one table."""
    if isinstance(inputs, np.ndarray) and inputs.ndim > 1:
        raise InputError("The input is an array without column names. Give a DataFrame.")
    alone = isinstance(inputs, str | os.PathLike | pd.DataFrame | pd.Series)
    given: list[Any] = [inputs] if alone else list(inputs)  # type: ignore[arg-type]
    if not alone and _are_texts(given[:100]):
        return [pd.DataFrame({"text": given}, dtype=object)]
    return [item.to_frame() if isinstance(item, pd.Series) else item for item in given]


def _are_texts(items: list[Any]) -> bool:
    """Whether strings are sentences, and not the names of files that may be mistyped."""
    if not all(isinstance(item, str) or pd.isna(item) is True for item in items):
        return False
    texts = [item for item in items if isinstance(item, str)]
    files = [text for text in texts if _FILE_NAME.search(text) or os.path.isdir(text)]  # noqa: PTH112
    sentences = [text for text in texts if word_count(text) > 2 or re.search(r"\w[.!?]+$", text)]
    return len(set(sentences) - set(files)) >= max(1, len(files)) and not any(
        map(os.path.isfile, files)
    )


def read_table(
    source: Source | Inputs, expect: Collection[str] = (), adapt: Adapter | None = None
) -> pd.DataFrame:
    """A whole table. `expect` lists likely column names, which tell the header from a title.

    A folder, an archive or a list gives its files' rows one after another.
    """
    batches = []
    for item in [source] if isinstance(source, Source) else listed(source):
        if isinstance(item, pd.DataFrame):
            batches.append(frame_cells(item))
        else:
            for each in [item] if isinstance(item, Source) else find_sources(item):
                batches += read_batches(each, expect, adapt)
    if not batches:
        raise InputError(f"{source} holds no data files.")
    return pd.concat(batches).fillna("")


def read_batches(
    source: Source,
    expect: Collection[str] = (),
    adapt: Adapter | None = None,
    options: delimited.Options | None = None,
) -> Iterator[pd.DataFrame]:
    """One file's rows in batches: at least one, and any may be empty. Content tells the format."""
    options = options or delimited.Options()
    if source.head(4) == b"PAR1":
        yield from (_check_cells(frame, source.name) for frame in _parquet(source))
    elif is_spreadsheet(source):
        yield from sheet_frames(source, expect, options.no_header)
    elif is_json(source):
        frames = record_frames(json_records(source, adapt), source.name)
        yield from (_check_cells(frame, source.name) for frame in frames)
    else:
        yield from delimited.read_frames(source, expect, options)


def is_json(source: Source) -> bool:
    """Whether the file is JSON or JSON Lines."""
    return records.is_json(source.ascii_start())


def read_list(path: PathLike, headers: Collection[str] = (), where: str | None = None) -> list[str]:
    """Distinct items typed one a line, or a table's column that is named one of `headers`.

    If the table has a column `where`, only the rows in which that is true count.
    """
    sources = find_sources([path])
    items = (item.strip() for source in sources for item in list_items(source, headers, where))
    if found := list(dict.fromkeys(filter(None, items))):
        return found
    raise InputError(f"{path} is empty. List one item a line.")


def list_items(source: Source, headers: Collection[str], where: str | None = None) -> list[str]:
    """One file's items as `read_list` finds them, with the empty and repeated ones still in."""
    if is_json(source):
        values = [value for _, value in records.read_values(source.chunks(1 << 20), source.name)]
        if all(isinstance(value, str) for value in values):
            return list(map(records.cell, values))
    plain_text = not (is_spreadsheet(source) or is_json(source) or source.head(4) == b"PAR1")
    try:
        table = read_table(source, headers)
    except InputError:
        if not plain_text:
            raise
        table = pd.DataFrame()
    if column := find_column(table.columns, list(headers)):
        flags = where and find_column(table.columns, [where])
        return (
            table[column][parse_flags(table[flags]).to_numpy()] if flags else table[column]
        ).tolist()
    if is_spreadsheet(source):
        rows = chain.from_iterable(read_sheets(source).values())
        return [next(filter(str.strip, cells), "") for _, cells in rows]
    if not plain_text:
        return table.iloc[:, 0].tolist()
    with source.text() as text:
        lines = [line.strip().strip(",;") for line in text]
    if any("\0" in line for line in lines):
        raise InputError(f"{source.name} is a binary file. List one item a line.")
    # A spreadsheet quotes an item that holds a comma or a quote. Other quotes are the item's.
    quoted = (re.fullmatch(r'"((?=.*[",;].*"$)(?:[^"]|"")*)"', line) for line in lines)
    return [
        cell[1].replace('""', '"') if cell else line
        for cell, line in zip(quoted, lines, strict=True)
    ]


def json_records(
    source: Source, adapt: Adapter | None = None, shared: Unwrapper | None = None
) -> Iterator[tuple[int, Record]]:
    """Each record of a JSON file as cells, with the line on which it starts.

    Many files may have a `shared` unwrapper, so that what they pass over is reported once.
    """
    unwrapper = shared or Unwrapper()
    unwrapper.sheets, unwrapper.where = source.sheets, source.name
    values = records.read_values(source.chunks(1 << 20), source.name)
    first = list(islice(values, 2))

    def unwrap(inner: Json) -> list[Json]:
        return unwrapper(inner, alone=len(first) == 1 and inner is first[0][1])

    for line, value in chain(first, values):
        value = {"text": value} if isinstance(value, str) else value
        if not isinstance(value, dict):
            raise InputError(f"{source.name}, line {line}: expected a JSON object.")
        try:
            found = adapt(value, unwrap) if adapt else unwrap(value)
            yield from ((line, records.flatten(record)) for record in found)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise InputError(
                f"{source.name}, line {line}: a record is not as its format should be "
                f"({type(error).__name__}: {str(error)[:80]})."
            ) from error
    if not shared:
        unwrapper.report()


def record_frames(rows: Iterable[tuple[Any, Record]], where: str) -> Iterator[pd.DataFrame]:
    """Records in batches, of which there is at least one. Each record comes with its line."""
    empty = True
    for batch in batched(rows, BATCH_ROWS, strict=False):
        lines, cells = zip(*batch, strict=True)
        fields = list(dict.fromkeys(chain.from_iterable(cells)))
        if len(fields) > MAX_FIELDS:
            raise InputError(f"{where}: its records have over {MAX_FIELDS:,} fields.")
        columns = [
            pa.array([row.get(name, "") for row in cells], pa.large_string()) for name in fields
        ]
        empty = False
        if fields:
            yield (
                pa.table(columns, distinct(fields))
                .to_pandas(use_threads=False)
                .set_axis(list(lines))
            )
        else:
            yield pd.DataFrame()
    if empty:
        yield pd.DataFrame()


def _check_cells(frame: pd.DataFrame, where: str) -> pd.DataFrame:
    for name, cells in frame.items():
        if cells.nbytes > MAX_CELL and (too_long := cells.str.len() > MAX_CELL).any():
            raise InputError(
                f"{where}, line {too_long.idxmax()}: {name!r} is over {MAX_CELL:,} characters."
            )
    return frame


def _parquet(source: Source) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet as pq

    try:
        with source.open() as stream:
            file, start = pq.ParquetFile(stream, pre_buffer=False), 1
            empty = [pa.RecordBatch.from_pylist([], file.schema_arrow)]
            for batch in file.iter_batches(BATCH_ROWS) if file.metadata.num_rows else empty:
                table = pa.table(
                    list(map(arrow_cells, batch.columns)), distinct(batch.column_names)
                )
                yield table.to_pandas().set_axis(range(start, start := start + len(table)))
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{source.name} is not a sound Parquet file ({cause}).") from error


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
