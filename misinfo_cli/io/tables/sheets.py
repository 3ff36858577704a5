"""Spreadsheets: xlsx, xls and ods."""

import logging
import re
import zipfile
from collections.abc import Collection, Iterator
from datetime import date
from itertools import islice
from typing import IO, Any

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import first_few
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.files.unpacking import check_expansion
from misinfo_cli.io.tables.columns import plain
from misinfo_cli.io.tables.dialects import Row, is_filled
from misinfo_cli.io.tables.header import BATCH_ROWS, Header, RepeatedHeaders, distinct
from misinfo_cli.io.tables.parts import (
    SHEET,
    Shape,
    are_alike,
    has_main_column,
    likeliest,
    named_among,
    say_unread,
)
from misinfo_cli.io.tables.records import cell

log = logging.getLogger(__name__)

MAX_SHEET_CELLS = 50_000_000

#: Enough rows to find a sheet's header.
_SAMPLE = 1_000
_TEXT_DATE = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.](?:\d{4}|\d\d)\b")


def sheet_frames(
    source: Source, expect: Collection[str], no_header: bool
) -> Iterator[pd.DataFrame]:
    """The rows of the likeliest sheet and of those like it. `SHEET` tells several apart."""
    sheets = read_sheets(source)
    if len(sheets) < 2:
        name, rows = next(iter(sheets.items()), ("", []))
        return _frames(Header.among(rows, source.name, expect, absent=no_header), rows)
    headers = {
        name: Header.among(
            list(islice(filter(is_filled, rows), _SAMPLE)),
            f"{source.name}, sheet {name!r}",
            expect,
            absent=no_header,
        )
        for name, rows in sheets.items()
    }
    shapes = {
        name: Shape(header.columns, sum(map(is_filled, sheets[name][header.line :])))
        for name, header in headers.items()
    }
    best = shapes[likeliest(shapes, expect)]
    belongs = has_main_column if source.sheets else are_alike
    chosen = [name for name, shape in shapes.items() if belongs(shape, best, expect)]
    say_unread(source.name, "sheets", {n: shapes[n].rows for n in shapes if n not in chosen})
    tables = {}
    for name in chosen:
        header = Header.among(sheets[name], headers[name].where, expect, absent=no_header)
        tables[name] = pd.concat(_frames(header, sheets[name]))
    if len(tables) > 1:
        log.info(f"{source.name}: read the sheets {first_few(chosen)}.")
    table = _one_table(tables) if len(tables) > 1 else tables[chosen[0]]
    return (table[row : row + BATCH_ROWS] for row in range(0, max(1, len(table)), BATCH_ROWS))


def read_sheets(source: Source) -> dict[str, list[Row]]:
    """The rows of the sheets that `source.sheets` names, or else of all that show anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with source.open() as stream:
        if zipfile.is_zipfile(stream):
            _check_size(source, stream)
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            wanted = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            if source.sheets and len(book.sheet_names) > 1:
                wanted = named_among(book.sheet_names, source.sheets, source.name)
            elif hidden := [name for name in book.sheet_names if name not in wanted]:
                log.info(f"{source.name}: did not read the hidden sheets {first_few(hidden)}.")
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
                for name in wanted
            }
        except BaseException as error:
            # Rust's panics come as an exception whose class can't be imported.
            if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
                raise
            raise InputError(f"{source.name} is not a sound spreadsheet ({error}).") from error
    found = {}
    for name, sheet in sheets.items():
        _unswap_dates(sheet, source.name)
        found[name] = [(number, list(map(cell, cells))) for number, cells in enumerate(sheet, 1)]
    return {name: rows for name, rows in found.items() if any(map(is_filled, rows))}


def _frames(header: Header, rows: list[Row]) -> Iterator[pd.DataFrame]:
    return map(RepeatedHeaders(header), header.frames(rows[header.line :]))


def _one_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The sheets one under another, with each column spelled as it was first."""
    spellings: dict[str, str] = {}
    parts = []
    for name, table in tables.items():
        titles = distinct([spellings.setdefault(plain(title) or title, title) for title in table])
        titles = [f"source_{SHEET}" if title == SHEET else title for title in titles]
        lines = [f"{line} of the sheet {name!r}" for line in table.index]
        parts.append(table.set_axis(titles, axis=1).set_axis(lines).assign(**{SHEET: name}))
    return pd.concat(parts).fillna("")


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
