"""Spreadsheets: xlsx, xls and ods."""

import re
import zipfile
from collections.abc import Collection
from itertools import chain
from typing import IO, Any

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.columns import find_column
from misinfo_cli.io.dialects import HEADER_SEARCH, Row
from misinfo_cli.io.records import cell
from misinfo_cli.io.sources import Source
from misinfo_cli.io.unpacking import check_expansion

MAX_SHEET_CELLS = 50_000_000


def sheet_rows(source: Source, expect: Collection[str]) -> list[Row]:
    """The rows of the sheet that has the likeliest of `expect`, or else of the first with any."""
    from python_calamine import CalamineError, CalamineWorkbook

    with source.open() as stream:
        if zipfile.is_zipfile(stream):
            _check_size(source, stream)
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
                for name in book.sheet_names
            ]
        except BaseException as error:
            # Rust's panics come as an exception whose class can't be imported.
            if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
                raise
            raise InputError(f"{source.name} is not a sound spreadsheet ({error}).") from error

    def fit(sheet: list[list[Any]]) -> tuple[list[bool], bool]:
        head = [str(value) for value in chain.from_iterable(sheet[:HEADER_SEARCH])]
        known = [title for title in head if len(title) < 80]
        return [bool(find_column(known, [name])) for name in expect], bool(sheet)

    best = max(sheets, key=fit, default=[]) if len(sheets) != 1 else sheets[0]
    return [(number, list(map(cell, cells))) for number, cells in enumerate(best, 1)]


def _check_size(source: Source, stream: IO[bytes]) -> None:
    """A sheet is read as a full rectangle, so one far cell could take all memory."""
    book = zipfile.ZipFile(stream)
    check_expansion(source.name, source.size, sum(entry.file_size for entry in book.infolist()))
    for name in book.namelist():
        if name.startswith("xl/worksheets/"):
            xml, rows, columns = book.read(name), 0, 0
            for letters, row in re.findall(rb"""\sr=["']([A-Za-z]+)(\d{1,12})["'][^<>/]*>""", xml):
                rows = max(rows, int(row))
                if len(letters) > 1:
                    columns = max(columns, 26 ** (len(letters) - 1) * (letters.upper()[0] - 64))
            if rows * max(columns, 26) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{source.name}: a sheet spans over {MAX_SHEET_CELLS:,} cells. Save it as CSV."
                )
