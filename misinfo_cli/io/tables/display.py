"""Tables for people: numbers rounded, a score beside its interval, as Markdown or LaTeX."""

import re
from collections.abc import Iterable
from typing import BinaryIO

import pandas as pd

from misinfo_cli.io.tables.values import as_text

#: A column as it is shown: its name, its cells, and whether they are numbers.
Shown = tuple[str, list[str], bool]

_OWN_NAMES = "own names"
#: Markdown leaves a `_` inside a word alone.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {mark: f"{{{mark}}}" for mark in "[]*"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--"}
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f]+")


def with_own_names(table: pd.DataFrame) -> pd.DataFrame:
    """Mark a table whose columns a user named, so that no `X_low` is taken for a bound."""
    table.attrs[_OWN_NAMES] = True
    return table


def shown_columns(table: pd.DataFrame) -> list[Shown]:
    """The columns as text. `X_low` and `X_high` go into `X`, as in `0.938 (0.915–0.957)`."""

    def cells(name: str) -> list[str]:
        column = table[name]
        return _numbers(column) if column.dtype.kind == "f" else as_text(column).to_pylist()

    bounds = {
        name: [f"{name}_low", f"{name}_high"] for name in table if _OWN_NAMES not in table.attrs
    }
    bounds = {name: pair for name, pair in bounds.items() if set(pair) <= set(table.columns)}
    shown = []
    for name in table.columns.drop([bound for pair in bounds.values() for bound in pair]):
        values = cells(name)
        if name in bounds:
            rows = zip(values, *map(cells, bounds[name]), strict=True)
            values = [_with_interval(*row) for row in rows]
        shown.append((str(name), values, table[name].dtype.kind in "fiu"))
    return shown


def write_markdown(frames: Iterable[pd.DataFrame], stream: BinaryIO) -> None:
    """A table as GitHub and Pandoc read it."""
    columns = shown_columns(pd.concat(frames))
    rows = [
        [_MARKDOWN.sub(r"\\\g<0>", _BLANKS.sub(" ", cell)) for cell in row]
        for row in _rows(columns)
    ]
    rows.insert(1, ["---:" if numeric else "---" for *_, numeric in columns])
    stream.writelines(f"| {' | '.join(row)} |\n".encode() for row in rows)


def write_latex(frames: Iterable[pd.DataFrame], stream: BinaryIO) -> None:
    """A `tabular` with the rules of the package booktabs."""
    columns, escapes = shown_columns(pd.concat(frames)), str.maketrans(_LATEX)
    header, *body = (
        " & ".join(_BLANKS.sub(" ", cell).translate(escapes) for cell in row) + r" \\"
        for row in _rows(columns)
    )
    sides = "".join("r" if numeric else "l" for *_, numeric in columns)
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *body]
    stream.writelines(f"{line}\n".encode() for line in [*lines, r"\bottomrule", r"\end{tabular}"])


def _rows(columns: list[Shown]) -> Iterable[tuple[str, ...]]:
    return zip(*([name, *cells] for name, cells, _ in columns), strict=True)


def _with_interval(value: str, low: str, high: str) -> str:
    if not (value and low and high):
        return value
    return f"{value} ({low} to {high})" if low.startswith("-") else f"{value} ({low}–{high})"


def _numbers(column: pd.Series) -> list[str]:
    known = column.dropna()
    are_counts = (
        (known % 1 == 0).all() and known.abs().max(skipna=True) > 1 if len(known) else False
    )
    return ["" if pd.isna(value) else _number(value, are_counts) for value in column]


def _number(value: float, is_count: bool) -> str:
    """Neither a small probability nor a large one is rounded to certainty."""
    if is_count:
        return f"{value:.0f}"
    if 0 < abs(value) < 0.001:
        return f"{value:.1e}"
    return ">0.999" if 0.9995 <= value < 1 else f"{value:.3f}"
