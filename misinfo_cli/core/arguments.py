"""What a Python caller may give in place of a list."""

from collections.abc import Iterable


def strings(given: str | Iterable[str]) -> list[str]:
    """A list of texts, for which one text may stand."""
    return [given] if isinstance(given, str) else list(map(str, given))
