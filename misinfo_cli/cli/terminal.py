"""Fit a table to the terminal: as it is, turned on its side, or in parts one under another."""

from collections.abc import Iterable

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from misinfo_cli.cli.console import log, printable
from misinfo_cli.io.tables.display import Shown, shown_columns

_ROWS = 300
#: A wide table is shown in parts for as long as they have this many rows in all.
_ROWS_OF_PARTS = 80
_GAP = 3
#: Prose wraps, and makes do with this many characters a line.
_PROSE_WIDTH = 32


def show_table(frames: Iterable[pd.DataFrame]) -> None:
    """Print the first rows, and say on stderr what there was no room for."""
    heads, rows = [], 0
    for frame in frames:
        if rows <= _ROWS:
            heads.append(frame.head(_ROWS - rows))
        rows += len(frame)
    head, console = pd.concat(heads), Console()
    columns = [
        (printable(name), list(map(printable, cells)), numeric)
        for name, cells, numeric in shown_columns(head)
    ]
    if not _fits(columns, console.width) and len(head):
        columns = [column for column in columns if any(column[1])]
    parts, left_out = _arrange(columns, len(head), console.width)
    for number, part in enumerate(parts):
        if number:
            console.print()
        console.print(_table(part, console.width))
    if rows > len(head) or left_out:
        log.info(
            f"Showing {len(head):,} of {rows:,} rows and {len(columns) - left_out:,} of "
            f"{len(columns):,} columns. Use -o FILE or a pipe for all of them."
        )


def _arrange(columns: list[Shown], rows: int, width: int) -> tuple[list[list[Shown]], int]:
    """The tables to print, and the number of columns that are in none."""
    if _fits(columns, width):
        return [columns], 0
    if rows and len(columns) <= _ROWS_OF_PARTS and _fits(turned := _turned(columns), width):
        return [turned], 0
    key, *others = columns
    others.sort(key=lambda column: column[0] != "text")
    parts = [[key]]
    for column in others:
        if len(parts[-1]) > 1 and not _fits([*parts[-1], column], width):
            parts.append([key])
        parts[-1].append(column)
    most = max(1, _ROWS_OF_PARTS // (rows + 3))
    return parts[:most], sum(len(part) - 1 for part in parts[most:])


def _turned(columns: list[Shown]) -> list[Shown]:
    lines = zip(*([name, *cells] for name, cells, _ in columns), strict=True)
    return [(first, cells, False) for first, *cells in lines]


def _fits(columns: list[Shown], width: int) -> bool:
    return sum(_widths(column)[0] + _GAP for column in columns) - _GAP <= width


def _widths(column: Shown) -> tuple[int, int]:
    """The least room that a column needs, and what it would take not to wrap."""
    name, cells, numeric = column
    longest = max(map(cell_len, [name, *cells]))
    wraps = not numeric and (longest > 60 or any(" " in cell for cell in cells))
    return max(cell_len(name), min(longest, _PROSE_WIDTH)) if wraps else longest, longest


def _table(columns: list[Shown], width: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    widths = list(map(_widths, columns))
    spare = max(0, width + _GAP - sum(least + _GAP for least, _ in widths))
    wrapping = sum(least < whole for least, whole in widths)
    for (name, _, numeric), (least, whole) in zip(columns, widths, strict=True):
        extra = min(whole - least, spare // max(1, wrapping))
        spare, wrapping = spare - extra, wrapping - (least < whole)
        table.add_column(
            Text(name), width=least + extra, overflow="fold", justify="right" if numeric else "left"
        )
    for row in zip(*(cells for _, cells, _ in columns), strict=True):
        table.add_row(*map(Text, row))
    return table
