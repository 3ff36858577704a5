"""Keep a spreadsheet from running a CSV cell, and undo that when the cell is read back.

A cell that could run gets a `'` in front. So does one that already has some in front of a
formula, which is what makes the undoing exact.
"""

import pyarrow as pa
import pyarrow.compute as pc

_OPERAND = r'(?:\d[\d.]*|\$?[A-Za-z]{1,3}\$?\d+|"[^"]*")'
_FORMULA = "|".join(
    (
        r"[=＝].",
        # A function call, or a reference to another program, book or sheet.
        r"[-+@－＋＠].*(?:[A-Za-z][\w.]*\(|\|.*!\w|[\]']\w*!\$?\w)",
        rf"[-+][-+( ]*{_OPERAND}(?:[ )%]*[-+*/^&=<>:][-+( ]*{_OPERAND})+[ )%]*$",
        r"[-+]+\$?[A-Z]{1,3}\$?\d+$",
    )
)


def escaped(cells: pa.Array) -> pa.Array:
    """The cells, safe to open. `@ann hello` and `-3` can't run, and stay as they are."""
    return pc.replace_substring_regex(cells, rf"(?s)^('*\s*(?:{_FORMULA}))", r"'\1")


def unescaped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as they were before `escaped`."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, rf"(?s)^'('*\s*(?:{_FORMULA}))", r"\1")
