"""What a cell looks like. A column's usual kind tells its role, and a header from a row of data."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

Kind = Literal["blank", "flag", "number", "date", "clock", "link", "nested", "prose", "word"]

#: How R, pandas, databases and spreadsheets write a missing value.
ABSENT = ("", "NA", "N/A", "#N/A", "nan", "NaN", "NaT", "null", "NULL", "None", "<NA>", "\\N")

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_DAY = "|".join(
    (
        r"(?:19|20)\d\d\s*[-/.年]\s*\d\d?\s*[-/.月]\s*\d\d?日?",
        r"\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)",
        rf"\d\d?(?:st|nd|rd|th)?[- ]{_MONTH},?[- ]\d{{2,4}}",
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


def kind_of(cell: str) -> Kind:
    """`prose` is four words or more, and `word` is any other text."""
    if (cell := cell.strip()) in ABSENT:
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
