"""Counts and lists, as messages spell them."""


def counted(count: int, noun: str) -> str:
    """`1 post`, or `1,200 posts`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(names: list[str], shown: int = 5) -> str:
    """`a, b, c and 4 more`."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if names[shown:] else "")
