"""Times that end in a zone's name: `EST`, `India Standard Time` or `Europe/Paris`."""

import zoneinfo
from datetime import datetime, timezone, tzinfo
from functools import cache

#: The clock, the name, and the year that `date` and Twitter put after it.
NAMED_ZONE = (
    r"^(.*\d:\d\d(?:\.\d+)?(?:\s*[AaPp][Mm])?)\s+"
    r"([A-Z]{3,5}|[A-Z][\w. ]+ Time|[A-Z]\w+/[\w/-]+)((?: \d{4})?)$"
)
#: The abbreviations that several zones share, and the zone for which each is taken.
SHARED = {"CST": "America/Chicago", "IST": "Asia/Kolkata"}

_FIRST = (*SHARED.values(), "America/Los_Angeles")


@cache
def zone_named(name: str) -> tzinfo | None:
    """The zone, by the time zone database or by Unicode's table of Windows' names."""
    if name.isupper():
        return _abbreviations().get(name)
    if name.endswith(" Time"):
        from babel.core import get_global

        standard = name.replace("Daylight", "Standard").replace("Summer", "Standard")
        name = get_global("windows_zone_mapping").get(standard, "")
    try:
        return zoneinfo.ZoneInfo(name)
    except zoneinfo.ZoneInfoNotFoundError, ValueError, OSError:
        return None


@cache
def _abbreviations() -> dict[str | None, tzinfo]:
    found: dict[str | None, tzinfo] = {}
    for key in (*_FIRST, *sorted(zoneinfo.available_timezones())):
        for month in (1, 7):
            moment = datetime(2020, month, 1, tzinfo=zoneinfo.ZoneInfo(key))
            if (offset := moment.utcoffset()) is not None:
                found.setdefault(moment.tzname(), timezone(offset))
    return found
