"""Which of a file's several tables to read: a workbook's sheets, or a JSON object's lists."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted, first_few
from misinfo_cli.io.tables.columns import find_column, plain

log = logging.getLogger(__name__)

#: The column that names each row's sheet or list, where several were read.
SHEET = "sheet"

_ALIKE = 0.6


class Shape(NamedTuple):
    """A table's columns, and how many rows it has."""

    columns: Collection[str]
    rows: int


def named_among(tables: Collection[str], wanted: Sequence[str], where: str) -> list[str]:
    """The tables that `sheet=` names, of which there has to be one."""
    if found := [name for name in tables if find_column(wanted, [name])]:
        return found
    raise InputError(
        f"{where} has no sheet or list {first_few(list(wanted))}. "
        f"Give `sheet=` one of: {first_few(list(tables), 12)}."
    )


def likeliest(shapes: Mapping[str, Shape], expect: Collection[str]) -> str:
    """The table with the earliest of the `expect`ed columns, and else the longest."""
    return max(shapes, key=lambda name: (_expected(shapes[name], expect), shapes[name].rows))


def are_alike(one: Shape, other: Shape, expect: Collection[str] = ()) -> bool:
    """Whether two tables have mostly the same columns, or the same ones that matter."""
    first, second = (set(map(plain, shape.columns)) for shape in (one, other))
    shared, found = len(first & second), _expected(one, expect)
    if shared >= _ALIKE * len(first | second):
        return has_main_column(other, one, expect)
    enough = shared >= max(2, min(len(first), len(second)) / 2)
    return enough and any(found) and found == _expected(other, expect)


def has_main_column(shape: Shape, best: Shape, expect: Collection[str]) -> bool:
    """Whether a table has the column for which the `best` one was chosen, if there is one."""
    main = find_column(best.columns, list(expect))
    return main is None or find_column(shape.columns, [main]) is not None


def say_unread(where: str, kind: str, rows: Mapping[str, int]) -> None:
    """Name the sheets or lists that were not read."""
    if listed := [f"{name!r} ({counted(count, 'row')})" for name, count in rows.items()]:
        log.info(f"{where}: did not read the {kind} {first_few(listed)}. `sheet=` chooses.")


def _expected(shape: Shape, expect: Collection[str]) -> list[bool]:
    present = set(map(plain, shape.columns))
    return [plain(name) in present for name in expect]
