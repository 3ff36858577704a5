"""A pull is one reply from Google, or one imported file. It holds a timeline for each term."""

import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from misinfo_cli.hatecrime.steps import Step
from misinfo_cli.hatecrime.trends.measures import WEB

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
