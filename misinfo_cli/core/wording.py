"""Counts and lists, as messages spell them and as callers give them."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """`1 post`, or `1,200 posts`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(names: list[str], shown: int = 5) -> str:
    """List the first names and count the rest: `a, b, c and 4 more`."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if names[shown:] else "")


def strings(given: str | Iterable[str]) -> list[str]:
    """A list of texts, for which one text may stand."""
    return [given] if isinstance(given, str) else list(map(str, given))
