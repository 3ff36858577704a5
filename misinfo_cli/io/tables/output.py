"""The one table writer. Files appear whole or not at all."""

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.destinations import atomic_path, descriptor, replacing
from misinfo_cli.io.files.scratch import scratch_folder
from misinfo_cli.io.tables.display import write_latex, write_markdown
from misinfo_cli.io.tables.formulas import escaped
from misinfo_cli.io.tables.values import as_text, spell_times

Frames = Iterable[pd.DataFrame]

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767


def format_of(path: Path) -> str:
    """The table format that a file name asks for."""
    if descriptor(path) is not None or str(path) == os.devnull:
        return "csv"
    name = path.suffix.lower().removeprefix(".")
    if name not in _FORMATS:
        raise InputError(f"{path}: unknown table format. End the name in .{', .'.join(_FORMATS)}.")
    return name


def write_table(table: pd.DataFrame | Frames, path: Path | str, format: str | None = None) -> None:
    """Write a table, or its batches, in the format of the file's extension."""
    path = Path(path)
    format = format or format_of(path)
    with replacing([path]), atomic_path(path) as partial, partial.open("wb") as stream:
        if format == "xlsx":  # beside the output, so that no post is left in TMPDIR
            _write_xlsx(_checked(table), stream, partial.parent)
        else:
            write_stream(table, stream, format)


def write_stream(table: pd.DataFrame | Frames, stream: BinaryIO, format: str) -> None:
    """Write a table, or batches that share their columns, to an open stream."""
    _FORMATS[format](_checked(table), stream)


def _checked(table: pd.DataFrame | Frames) -> Frames:
    columns = None
    for frame in [table] if isinstance(table, pd.DataFrame) else table:
        columns = frame.columns if columns is None else columns
        if not frame.columns.equals(columns):
            raise ValueError("the batches differ in their columns; `same_columns` lines them up")
        yield frame


def _delimited(separator: str) -> Callable[[Frames, BinaryIO], None]:
    def literal(text: str) -> pa.Scalar:
        return pa.scalar(text, pa.large_string())

    def quote(column: pd.Series, alone: bool) -> pa.Array:
        cells = as_text(column) if column.dtype.kind in "biufM" else escaped(as_text(column))
        everything = (cells.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
        if not alone and not any(mark in everything for mark in b'"\r\n' + separator.encode()):
            return cells
        # A lone cell is quoted also where a reader might look for a separator in it.
        pattern = '["\r\n,;|\t]|^$' if alone else f'["\r\n{separator}]'
        needed = pc.match_substring_regex(cells, pattern)
        doubled = pc.replace_substring(cells, '"', '""')
        quoted = pc.binary_join_element_wise(literal('"'), doubled, literal('"'), literal(""))
        return pc.if_else(needed, quoted, cells)

    # Arrow's own writer quotes every string, which `cut` and `grep` users would have to undo.
    def write(frames: Frames, stream: BinaryIO) -> None:
        for number, frame in enumerate(frames):
            alone = frame.shape[1] == 1
            if number == 0:
                names = quote(frame.columns.to_series(), alone).to_pylist()
                stream.write((separator.join(names) + "\n").encode())
            if len(frame):
                columns = [quote(column, alone) for _, column in frame.items()]
                lines = pc.binary_join_element_wise(*columns, literal(separator))
                ended = pc.binary_join_element_wise(lines, literal(""), literal("\n"))
                stream.write(ended.buffers()[2][: pc.sum(pc.binary_length(ended)).as_py()])

    return write


def _json_records(frames: Frames) -> Iterator[str]:
    for frame in frames:
        spelled = pd.DataFrame({name: spell_times(column) for name, column in frame.items()})
        for record in pa.Table.from_pandas(spelled, preserve_index=False).to_pylist():
            yield json.dumps(record, ensure_ascii=False, default=str)


def _write_jsonl(frames: Frames, stream: BinaryIO) -> None:
    stream.writelines(f"{record}\n".encode() for record in _json_records(frames))


def _write_json(frames: Frames, stream: BinaryIO) -> None:
    stream.write(b"[")
    for number, record in enumerate(_json_records(frames)):
        stream.write(f"{',' if number else ''}\n{record}".encode())
    stream.write(b"\n]\n")


def _write_parquet(frames: Frames, stream: BinaryIO) -> None:
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    with pq.ParquetWriter(pa.PythonFile(stream, mode="w"), first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _sheet_rows(frames: Frames) -> Iterator[Sequence[object]]:
    for number, frame in enumerate(frames):
        spelled = [spell_times(column) for _, column in frame.items()]
        cells = [column.astype(object).where(column.notna(), None) for column in spelled]
        if number == 0:
            yield list(frame.columns)
        yield from zip(*cells, strict=True)


def _write_xlsx(frames: Frames, stream: BinaryIO, near: Path | None = None) -> None:

    with nullcontext(near) if near else scratch_folder() as folder:
        write_rows(_sheet_rows(frames), stream, folder)


#: The formats that `tables` reads back.
WRITERS: dict[str, Callable[[Frames, BinaryIO], None]] = {
    "csv": _delimited(","),
    "tsv": _delimited("\t"),
    "jsonl": _write_jsonl,
    "json": _write_json,
    "parquet": _write_parquet,
    "xlsx": _write_xlsx,
}
_FORMATS = WRITERS | {"md": write_markdown, "tex": write_latex}


def write_rows(rows: Iterable[Sequence[Any]], stream: BinaryIO, folder: Path) -> None:
    """The rows wait in `folder` until they are packed."""
    # xlsxwriter can't close its zip cleanly on a full disk, so that is made in memory.
    packed = io.BytesIO()
    options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": str(folder)}
    book = xlsxwriter.Workbook(packed, options)
    sheet = book.add_worksheet()
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    for number, values in enumerate(rows):
        if sheet.write_row(number, 0, values):
            raise InputError(
                f"Row {number + 1:,} does not fit a spreadsheet ({_ROWS:,} rows, {_COLUMNS:,} "
                f"columns, {_CHARACTERS:,} characters a cell). Write .csv or .parquet instead."
            )
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    stream.write(packed.getbuffer())
