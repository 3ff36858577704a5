"""Write a spreadsheet in which every text stays text."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from misinfo_cli.core.errors import InputError

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767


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
