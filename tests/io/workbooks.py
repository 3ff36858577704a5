"""Workbooks of several sheets, for the tests."""

import xlsxwriter


def workbook(path, sheets, hidden=()):
    """Write each table, with its header, as the sheet of that name."""
    with xlsxwriter.Workbook(path) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate([list(table), *table.to_numpy().tolist()]):
                sheet.write_row(number, 0, row)
            if name in hidden:
                sheet.hide()
    return path
