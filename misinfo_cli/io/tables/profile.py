"""The profiler of columns: what kind of value a cell holds, and what a column's values show."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Literal

import pandas as pd

from misinfo_cli.core.missing import MISSING

Kind = Literal["blank", "flag", "number", "date", "clock", "link", "nested", "prose", "word"]

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_DAY = "|".join(
    (
        r"(?:19|20)\d\d\s*[-/.年]\s*\d\d?\s*[-/.月]\s*\d\d?日?",
        r"(?:19|20)\d\d[01]\d[0-3]\d(?=T\d)",
        r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)",
        rf"(?:\d{{4}}|\d\d?(?:st|nd|rd|th)?)[-/. ]{_MONTH},?[-/. ]\d{{2,4}}",
        rf"{_MONTH} +\d\d?(?:st|nd|rd|th)?,? (?=\d)",
    )
)
_BEFORE_DAY = r"[a-z]{3,9},? |\d\d?:\d\d [ap]m \W "
_PATTERNS: dict[Kind, str] = {
    "flag": "true|false",
    "number": r"[-+<]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?%?",
    "clock": r"\d\d?:\d\d(?::\d\d)?(?:\s*[ap]m)?",
    "date": rf'"?(?:{_BEFORE_DAY})?(?:{_DAY})(?:[,T @at-]*\d.{{0,60}})?"?',
    "link": r"(?:https?://|at://|www\.)\S+",
    "nested": r"""\[\s*(?:[\[{"'\d].*)?\]|\{\s*(?:["'].*)?\}""",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{it})" for kind, it in _PATTERNS.items()), re.I | re.S)
_SPACED_WORD = re.compile(r"[^\W\d_]\S*\s")
#: Chinese, Japanese and Thai have no spaces.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_NAMELESS = {"column", "unnamed", "col", "field", "v", "x"}
_EXAMINED = 100


def kind_of(cell: str) -> Kind:
    """`prose` is four words or more, and `word` is any other text."""
    if (cell := cell.strip()) in MISSING:
        return "blank"
    if found := _KIND.fullmatch(cell):
        return found.lastgroup  # type: ignore[return-value]
    return "prose" if word_count(cell) >= 4 else "word"


def word_count(cell: str) -> int:
    """About how many words the start of a cell has."""
    start = cell[:300]
    spaced = len(_SPACED_WORD.findall(start + " "))
    return spaced if start.isascii() else spaced + len(_UNSPACED.findall(start)) // 2


def usual_kind(cells: Iterable[str]) -> Kind:
    """The commonest kind among the cells that hold anything. Many posts are too short for prose."""
    counts = Counter(map(kind_of, cells))
    del counts["blank"]
    if not counts:
        return "blank"
    return "prose" if counts["prose"] >= 0.3 * counts.total() else counts.most_common(1)[0][0]


class Column:
    """A column of `cells`, with the words of its name."""

    def __init__(self, name: str, cells: pd.DataFrame) -> None:
        self.name, self._cells = name, cells

    @classmethod
    def of(cls, cells: pd.Series) -> Column:
        """Profile a column that stands alone."""
        return cls(str(cells.name), cells.to_frame(str(cells.name)))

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
        return bool((cells[self.name].isin(MISSING) | cells[other.name].isin(MISSING)).all())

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
        return [value for value in stripped if value not in MISSING]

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
    def is_numeric(self) -> bool:
        """Whether most values are numbers, with a point or a comma. Trends writes `<1`."""
        return self.share(r"(?:<\s*|[-+])?[\d.,]+(?:[eE][-+]?\d+)?") > 0.5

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
