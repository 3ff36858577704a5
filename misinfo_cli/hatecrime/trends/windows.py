"""Cut a span into windows for which Google gives weeks: those of 270 to 1,889 days."""

import calendar
from datetime import date, timedelta

from misinfo_cli.core.errors import InputError

FIRST_SUNDAY = date(2004, 1, 4)
WINDOW = timedelta(weeks=261)

_DAY = timedelta(days=1)
_SHORTEST, _LONGEST = timedelta(weeks=40), timedelta(weeks=265)
_OVERLAP = timedelta(weeks=104)
#: On Sunday, Google still marks the week before as partial.
_SETTLING = timedelta(days=2)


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
