"""What to ask Google for: the terms, and windows of 270 to 1,889 days, for which it gives weeks."""

import calendar
from collections.abc import Iterable
from datetime import date, timedelta

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import PathLike
from misinfo_cli.hatecrime.trends.pulls import term_key
from misinfo_cli.io.tables.reader import read_list

MAX_LENGTH = 100

#: The 16 of the paper's 36 that its text names. Google reads ` + ` as "or".
PAPER_TERMS = (
    "Ten Days of Darkness",
    "Obama Kenya",
    "Q-Anon",
    "The Great Replacement",
    "Tuskegee Syphilis Study",
    "Rothschilds",
    "RAHOWA",
    "The Great Reset",
    "Kalergi Plan",
    "pizzagate",
    "white genocide",
    "George Soros",
    "deep state",
    "adrenochrome",
    "Seth Rich",
    "taqiya + taqiyya",
)

FIRST_SUNDAY = date(2004, 1, 4)
WINDOW = timedelta(weeks=261)

_DAY = timedelta(days=1)
_SHORTEST, _LONGEST = timedelta(weeks=40), timedelta(weeks=265)
_OVERLAP = timedelta(weeks=104)
#: On Sunday, Google still marks the week before as partial.
_SETTLING = timedelta(days=2)


def read_terms(path: PathLike) -> list[str]:
    """One term a line, or a table's `term` column. `# ` starts a comment; `#tag` is a term."""
    lines = read_list(path, ("term", "terms", "search term", "keyword", "keywords", "query"))
    terms = [line for line in lines if line.split()[0].strip("#")]
    if not terms:
        raise InputError(f"{path} has only comments. List one term a line.")
    return terms


def checked(terms: Iterable[str]) -> list[str]:
    """Each query once, as it was first spelled."""
    distinct: dict[str, str] = {}
    for term in terms:
        if not 0 < len(term.strip()) <= MAX_LENGTH:
            raise InputError(
                f"The term {term[:40]!r} has {len(term.strip())} characters; "
                f"Google takes 1 to {MAX_LENGTH}."
            )
        distinct.setdefault(term_key(term), " ".join(term.split()))
    return list(distinct.values())


def sunday_of(day: date) -> date:
    """The first day of Google's week."""
    return day - timedelta(days=(day.weekday() - calendar.SUNDAY) % 7)


def last_saturday(end: date | None, today: date) -> date:
    """The end of the week of `end`, or of the last whole week if that is earlier."""
    latest = sunday_of(today - _SETTLING + _DAY) - _DAY
    if end and end < FIRST_SUNDAY:
        raise InputError(f"`end=` {end} is before {FIRST_SUNDAY}, when Google's weeks start.")
    return sunday_of(end) + 6 * _DAY if end and end < latest else latest


def windows(start: date, saturday: date) -> list[tuple[date, date]]:
    """Overlapping spans of whole weeks, which cover `start` to `saturday`.

    They are counted from the start, so only the last one changes as the end moves on, and a
    refresh needs no other. A span too short for weeks is lengthened.
    """
    if start > saturday:
        raise InputError(
            f"`start=` {start} is after the last whole week, which ends on {saturday}."
        )
    first = max(FIRST_SUNDAY, min(sunday_of(max(start, FIRST_SUNDAY)), saturday + _DAY - _SHORTEST))
    spans = []
    while saturday - first > _LONGEST:
        spans.append((first, first + WINDOW - _DAY))
        first += WINDOW - _OVERLAP
    return [*spans, (first, max(saturday, first + _SHORTEST - _DAY))]
