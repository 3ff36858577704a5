"""Spreadsheets: xlsx, xls and ods."""

import logging
import re
import zipfile
from collections.abc import Collection
from datetime import date
from itertools import chain
from typing import IO, Any

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.files.unpacking import check_expansion
from misinfo_cli.io.tables.columns import find_column
from misinfo_cli.io.tables.dialects import HEADER_SEARCH, Row
from misinfo_cli.io.tables.records import cell

log = logging.getLogger(__name__)

MAX_SHEET_CELLS = 50_000_000

_TEXT_DATE = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.](?:\d{4}|\d\d)\b")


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
    _unswap_dates(best, source.name)
    return [(number, list(map(cell, cells))) for number, cells in enumerate(best, 1)]


def _unswap_dates(sheet: list[list[Any]], where: str) -> None:
    """Undo what a spreadsheet does to dates that have the day and the month the other way round.

    It takes 1/2/2021 for a date, the wrong one, and leaves 1/13/2021 as text.
    """
    for place, column in enumerate(zip(*sheet, strict=False)):
        dated = [row for row, value in enumerate(column) if isinstance(value, date)]
        if not dated or any(column[row].day > 12 for row in dated):
            continue
        texts = (_TEXT_DATE.match(value) for value in column if isinstance(value, str))
        late = {(int(found[1]) > 12, int(found[2]) > 12) for found in texts if found}
        if late in ({(True, False)}, {(False, True)}):
            for row in dated:
                sheet[row][place] = column[row].replace(
                    day=column[row].month, month=column[row].day
                )
            log.info(
                f"{where}, column {place + 1}: a spreadsheet had swapped the day and the month "
                f"of {len(dated):,} dates. They were swapped back."
            )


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
