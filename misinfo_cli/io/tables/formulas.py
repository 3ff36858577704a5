"""Keep a spreadsheet from running a CSV cell, and undo that when the cell is read back.

A cell that could run gets a `'` in front. So does one that already has some in front of a
formula, which is what makes the undoing exact.
"""

import numpy as np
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
#: By a cell's first byte. The full-width signs all start with the same one.
_MAY_START = np.isin(np.arange(256), list(b"=+-@' \t\n\f\r" + "＝".encode()[:1]))


def escaped(cells: pa.Array) -> pa.Array:
    """The cells, safe to open. `@ann hello` and `-3` can't run, and stay as they are."""
    suspect = pa.array(_MAY_START[_first_bytes(cells)])
    if not suspect.true_count:
        return cells
    safe = pc.replace_substring_regex(cells.filter(suspect), rf"(?s)^('*\s*(?:{_FORMULA}))", r"'\1")
    return pc.replace_with_mask(cells, suspect, safe)


def unescaped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as they were before `escaped`."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, rf"(?s)^'('*\s*(?:{_FORMULA}))", r"\1")


def _first_bytes(cells: pa.LargeStringArray) -> np.ndarray:
    """Far quicker than any pattern. An empty cell gives 0."""
    _, offsets, data = cells.buffers()
    if not data:
        return np.zeros(len(cells), np.uint8)
    bounds = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    return np.frombuffer(data, np.uint8).take(bounds[:-1], mode="clip") * (np.diff(bounds) > 0)
