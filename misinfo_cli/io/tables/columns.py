"""Find columns by name, whatever their case and spacing."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from misinfo_cli.core.errors import InputError


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name as it is compared: `Tweet Text`, `tweet_text` and `tweetText` are all `tweettext`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_column(columns: Iterable[str], names: Sequence[str]) -> str | None:
    """The column that has the earliest of `names`."""
    columns = list(columns)
    known = {plain(column): column for column in reversed(columns)}
    for name in names:
        if found := name if name in columns else known.get(plain(name)):
            return found
    return None


def require_column(
    columns: Iterable[str], names: Sequence[str], where: str, option: str | None = None
) -> str:
    """Find a column, or raise an error that lists the columns and names the `option` to give."""
    columns = list(columns)
    if found := find_column(columns, names):
        return found
    raise no_column(columns, names[0], where, option)


def no_column(columns: Iterable[str], name: str, where: str, option: str | None) -> InputError:
    """The error for a column that a table lacks."""
    columns = list(columns)
    listed = ", ".join(" ".join(column[:30].split()) for column in columns[:8])
    listed += ", …" if columns[8:] else ""
    fix = f" Name the right one with {option}." if option else ""
    return InputError(f"{where} has no {name!r} column (it has: {listed}).{fix}")


def choose_column(
    columns: Iterable[str], given: str | int, where: str = "", option: str | None = None
) -> str | None:
    """The column that a user gave by name, or by number from 1. With `option`, it has to exist."""
    columns, given = list(columns), str(given)
    found = find_column(columns, [given])
    if not found and given.isdecimal():
        found = find_column(columns, [f"column_{given}"])
        found = found or (columns[int(given) - 1] if 0 < int(given) <= len(columns) else None)
    return found or (require_column(columns, [given], where, option) if option else None)
