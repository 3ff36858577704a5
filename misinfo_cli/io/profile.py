"""What the first rows of a column show, worked out only as far as it is asked for."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import pairwise

import pandas as pd

from misinfo_cli.io.kinds import ABSENT, Kind, usual_kind, word_count

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_NAMELESS = {"column", "unnamed", "col", "field", "v", "x"}
_EXAMINED = 100


class Column:
    """A column of `cells`, with the words of its name."""

    def __init__(self, name: str, cells: pd.DataFrame) -> None:
        self.name, self._cells = name, cells

    def has(self, words: Collection[str]) -> bool:
        """Whether the name has any of the words."""
        return any(word in words for word in self.words)

    def ends_in(self, words: Collection[str]) -> bool:
        """Whether the name's last word is one of them."""
        return bool(self.words) and self.words[-1] in words

    def share(self, pattern: str) -> float:
        """The share of the values that match."""
        matching = sum(bool(re.fullmatch(pattern, value)) for value in self._examined)
        return matching / max(1, len(self._examined))

    def fills_gaps_of(self, other: Column) -> bool:
        """Whether it has a value only in rows where the other has none."""
        cells = self._cells
        return bool((cells[self.name].isin(ABSENT) | cells[other.name].isin(ABSENT)).all())

    @cached_property
    def words(self) -> list[str]:
        """`authorMeta.ID` has `author`, `meta` and `id`; `column_3` has none."""
        words = [word.lower() for word in _WORD.findall(self.name)]
        return [] if set(words) <= _NAMELESS else words

    @property
    def depth(self) -> int:
        """How deep in a JSON record the field was."""
        return self.name.count(".")

    @cached_property
    def values(self) -> list[str]:
        """The cells that hold something."""
        stripped = map(str.strip, self._cells[self.name].tolist())
        return [value for value in stripped if value not in ABSENT]

    @property
    def filled(self) -> float:
        """The share of the rows that have a value."""
        return len(self.values) / max(1, len(self._cells))

    @cached_property
    def distinct(self) -> int:
        """The number of different values."""
        return len(set(self.values))

    @property
    def unique(self) -> float:
        """The share of the rows that have a value of their own."""
        return self.distinct / max(1, len(self._cells))

    @cached_property
    def kind(self) -> Kind:
        """The values' usual kind."""
        return usual_kind(self._examined)

    @cached_property
    def length(self) -> float:
        """The mean number of words, up to about fifty a value."""
        return sum(map(word_count, self._examined)) / max(1, len(self._examined))

    @property
    def is_counter(self) -> bool:
        """Whether it only numbers the rows, of which some may have been taken out."""
        if self.share(r"\d{1,7}") < 1 or not all(map(str.isdecimal, self.values)):
            return False
        steps = [b - a for a, b in pairwise(map(int, self.values))]
        return sum(step == 1 for step in steps) >= len(steps) / 2

    @cached_property
    def _examined(self) -> list[str]:
        return self.values[:: len(self.values) // _EXAMINED + 1]
