"""A pull is one reply from Google, or one imported file. It holds a timeline for each term.

A timeline has a measure. Those of one term are averaged only if they count the same thing.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from misinfo_cli.hatecrime.steps import Step

#: Google's index of web searches in all categories, which is what `fetch` asks for.
WEB = ""
#: Anything that is not Google's index, such as page views or posts.
OWN_UNITS = "own units"
#: The bytes of a file that `measure_of_file` looks at.
HEAD = 2000

_TITLE = re.compile(r'\W*[^\W\d][^,;:：\n]{1,20}[:：]\s*([^\n]*?)[\s,;"]*\n')
_HEADING = re.compile(r"[:：]\s*[(（]")
_GOOGLE_COLUMNS = re.compile(r'^\W*Time"?[,;\t]|isPartial')
#: "All categories" has one of these words in the website's languages.
_ALL = re.compile(
    r"\b(?:all[ae]?|tod[ao]s|tot[ae]s|toutes|tutte|toate|t.m|wszystkie|všechny|všetky|kaikki|kõik"
    r"|semua|lahat|tất|minden|összes|sve|vse|vis[ao]s|все|всички|усі|всі|све|όλες|جميع|كل|همه|כל)\b"
    r"|所有|全部|すべて|모든|전체|ทั้งหมด|ทุก|सभी|সব|সমস্ত",
    re.IGNORECASE,
)


def measure_of_file(head: bytes, values: Sequence[np.ndarray]) -> str:
    """Tell what a file counts, from its first bytes and its terms' values.

    A download names its category in its title. A plain table is Google's if it peaks at 100.
    """
    text = head[:HEAD].replace(b"\0", b"").decode(errors="replace")
    if _HEADING.search(text):
        title = _TITLE.match(text)
        is_category = title and not _HEADING.search(title[0]) and not _ALL.search(title[1])
        return title[1] if title and is_category else WEB
    every = np.concatenate([[0], *values])
    in_range = every.min() >= 0 and every.max() <= 100
    return WEB if in_range and (every.max() == 100 or _GOOGLE_COLUMNS.search(text)) else OWN_UNITS


#: The file that makes a folder a store.
MARKER = "trends-store.json"

#: Stands for Google's `<1`: some searches, but too few to round to 1.
TRACE = 0.5


def now() -> datetime:
    """The time in UTC."""
    return datetime.now(UTC)


def term_key(term: str) -> str:
    """A term as Google compares it. Quotes and signs change the query; case and spaces don't."""
    return " ".join(unicodedata.normalize("NFC", term).casefold().split())


@dataclass(frozen=True, eq=False)
class Timeline:
    """One term's points, on the scale of their pull. It has none if searches were too few."""

    term: str
    geo: str
    step: Step
    #: The first day of each point, rising, as `datetime64[D]`.
    dates: np.ndarray
    values: np.ndarray
    #: True where the point's period was not over.
    partial: np.ndarray
    #: What the values count, if not web searches in all categories.
    measure: str = WEB

    @classmethod
    def of(
        cls, term: str, geo: str, step: Step, dates: object, values: object, partial: object
    ) -> Timeline:
        """From lists or arrays. Missing points are dropped, as is a timeline of only zeros."""
        days, numbers = np.asarray(dates, "datetime64[D]"), np.asarray(values, float)
        kept = np.isfinite(numbers)
        if np.isin(numbers[kept], (0, TRACE)).all():
            kept[:] = False
        return cls(term, geo, step, days[kept], numbers[kept], np.asarray(partial, bool)[kept])

    @property
    def is_rounded(self) -> bool:
        """Whether the values are Google's whole numbers from 0 to 100."""
        whole = (self.values % 1 == 0) | (self.values == TRACE)
        return bool((whole & (self.values >= 0) & (self.values <= 100)).all())


#: A timeline, with the name of its pull.
Named = tuple[str, Timeline]


@dataclass(frozen=True)
class Pull:
    """`request` has a fetch's `term`, `geo`, `from` and `to`, or an import's `file`."""

    id: str
    time: datetime
    source: Literal["fetch", "import"]
    request: dict[str, str]
    timelines: list[Timeline] = field(repr=False)
