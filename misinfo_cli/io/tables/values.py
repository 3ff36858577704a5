"""Numbers, dates and flags as text: parse them however they are spelled, and spell them one way."""

import logging
import re
import warnings
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timezone, tzinfo
from functools import cache
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.missing import MISSING_VALUES

log = logging.getLogger(__name__)

_TRUE = ("true", "t", "1", "1.0", "yes", "y", "wahr", "vrai", "verdadero", "vero")
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"
_NUMERIC_DATE = r"^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d{2})\b(.*)$"
_ZONE = r"(:\d\d(?:\.\d+)?)\s*(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)\b"
_ISO = r"(?:(?:19|20)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?Z?)?)?"
_TIME = "datetime64[s, UTC]"


def parse_flags(cells: pd.Series) -> pd.Series:
    """True where a cell says so."""
    return cells.str.strip().str.lower().isin(_TRUE)


def parse_numbers(cells: pd.Series, where: str, *, whole: bool = False) -> pd.Series:
    """Floats, NaN where missing. `whole` says that they are counts, so `1,234` is a thousand."""
    text = cells.str.replace("[\\s\u00a0\u202f'’]", "", regex=True).str.replace("−", "-")
    text = text.mask(text.str.lower().isin(MISSING_VALUES))
    commas, points = text[text.str.contains(",")], text[text.str.contains(".", regex=False)]
    if len(commas):
        if (~commas.str.fullmatch(_GROUPED % "," + r"(?:\.\d+)?")).any():
            if not points.str.fullmatch(_GROUPED % r"\." + r"(?:,\d+)?").all():
                _refuse(cells, text.isin(points), where, "has a decimal point among decimal commas")
            text = text.str.replace(".", "").str.replace(",", ".")
        elif whole or len(points) or (commas.str.count(",") > 1).any():
            text = text.str.replace(",", "")
        else:
            cause = "could have a decimal or a thousands comma. Save it with a point, or with none"
            _refuse(cells, text.isin(commas), where, cause)
    elif whole and points.str.fullmatch(_GROUPED % r"\.").all():
        text = text.str.replace(".", "") if len(points) < text.count() else text
    try:
        numbers = text.astype(float)
    except ValueError:
        numbers = pd.to_numeric(text, errors="coerce").astype(float)
    if (bad := text.notna() & ~(numbers.abs() < float("inf"))).any():
        _refuse(cells, bad, where, "is not a number")
    return numbers


def parse_dates(cells: pd.Series, where: str, order: str | None = None) -> pd.Series:
    """The calendar dates as written, without time or zone; NaT where a cell is empty."""
    local = cells.str.replace(_ZONE, r"\1", regex=True).str.replace(NAMED_ZONE, r"\1\3", regex=True)
    times = TimeParser(where, order).parse(local)
    if (bad := times.isna() & ~cells.str.strip().str.lower().isin(MISSING_VALUES)).any():
        _refuse(cells, bad, where, "is not a date. Write it as 2019-04-30")
    return times.dt.tz_localize(None).dt.normalize()


def parse_moment(
    given: str | date, option: str, order: str | None = None, *, last: bool = False
) -> pd.Timestamp:
    """The time in UTC that a date option gives.

    A year, a month or a day stands for its first second or, if asked, its `last`.
    """
    text = str(given).strip()
    parts = len(text.split("-")) if re.fullmatch(r"\d{4}(-\d\d?)?", text) else 3
    full = text + "-01" * (3 - parts)
    try:
        moment = TimeParser(option, order).parse(pd.Series([full], dtype="str")).iloc[0]
    except InputError:
        moment = pd.NaT
    if pd.isna(moment):
        raise InputError(f"{option} {text!r} is not a clear date. Write it as 2019-06-09.")
    if last and ":" not in text and moment == moment.normalize():
        period = pd.DateOffset(**{("years", "months", "days")[parts - 1]: 1})
        return moment + period - pd.Timedelta(seconds=1)
    return moment


def parse_day(
    given: str | date, option: str, order: str | None = None, *, last: bool = False
) -> pd.Timestamp:
    """The calendar day that a date option gives, in whatever zone it was written."""
    local = re.sub(_ZONE, r"\1", str(given))
    return parse_moment(local, option, order, last=last).tz_localize(None).normalize()


@dataclass
class TimeParser:
    """Reads one column's batches. `order` is `dmy` or `mdy`, once it is given or has shown."""

    where: str
    order: str | None = None
    _noted: set[str] = field(default_factory=set)

    def parse(self, cells: pd.Series) -> pd.Series:
        """Times in UTC, NaT where a cell is not one. A time without a zone is taken as UTC."""
        if cells.str.fullmatch(_ISO).all():
            with suppress(pa.ArrowInvalid):
                bare = pa.array(cells.str.removesuffix("Z").mask(cells == ""))
                seconds = bare.cast(pa.timestamp("s")).to_numpy(zero_copy_only=False)
                return pd.Series(seconds, cells.index, name=cells.name).dt.tz_localize("UTC")
        codes, distinct = pd.factorize(cells.str.strip())
        text = _respelled(pd.Series(distinct, dtype="str"))
        times = pd.Series(pd.NaT, index=text.index, dtype=_TIME)
        left = text[text.str.contains(r"\d") & (text.str.len() < 80)]
        numbers = left.str.fullmatch(r"\d{5}(?:[.,]\d+)?|\d{9,13}(?:\.\d+)?|1\d{15}")
        steps: list[tuple[pd.Series, Callable[[pd.Series], pd.Series]]] = [
            (left[numbers], _from_number),
            (left[~numbers], lambda part: self._from_zoned(self._year_first(part, cells))),
        ]
        for part, read in steps:
            if len(part):
                times[part.index] = read(part).dt.floor("s").astype(_TIME)
        return times.take(codes).set_axis(cells.index).rename(cells.name)

    def _from_zoned(self, text: pd.Series) -> pd.Series:
        named = text.str.match(NAMED_ZONE) & ~text.str.contains(r" (?:UTC|GMT)\b")
        if not named.any():
            return _from_text(text)
        times = _from_text(text.str.replace(NAMED_ZONE, r"\1\3", regex=True))
        names = text[named].str.replace(NAMED_ZONE, r"\2", regex=True)
        for name, rows in names.groupby(names).groups.items():
            if name in SHARED and name not in self._noted:
                self._noted.add(name)
                log.warning(
                    f"{self.where}: several zones are called {name}; took {SHARED[name]}'s."
                )
            local = times[rows].dt.tz_localize(None)
            if zone := zone_named(name):
                summer = np.full(len(local), "Standard" not in name)
                local = local.dt.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward")
            times[rows] = local.dt.tz_convert("UTC") if zone else pd.NaT
        return times

    def _year_first(self, text: pd.Series, cells: pd.Series) -> pd.Series:
        if text.str.contains("年", regex=False).any():
            text = text.str.replace(
                r"(\d+)\s*年\s*(\d+)\s*月\s*(\d+)\s*日", r"\1-\2-\3", regex=True
            )
        parts = text[text.str.match(_NUMERIC_DATE)].str.extract(_NUMERIC_DATE)
        if parts.empty:
            return text
        first, second, year = (parts[number].astype(int) for number in (0, 2, 3))
        if self.order is None:
            day_first, month_first = first > 12, second > 12
            if day_first.any() and month_first.any():
                both = [text[shown.idxmax()] for shown in (day_first, month_first)]
                cause = f"has the day first, but {both[1]!r} the month. Write all dates one way"
                _refuse(cells, cells.str.strip() == both[0], self.where, cause)
            if day_first.any() or (not month_first.any() and (parts[1] == ".").all()):
                self.order = "dmy"
            elif month_first.any():
                self.order = "mdy"
            elif (first != second).any():
                unclear = cells.str.strip() == text[(first != second).idxmax()]
                cause = "could have the day or the month first. Give `date_order='dmy'` or mdy"
                _refuse(cells, unclear, self.where, cause)
        day, month = (first, second) if self.order == "dmy" else (second, first)
        year = year.where(year > 99, year + 1900 + 100 * (year < 69))
        month, day = (number.astype("str").str.zfill(2) for number in (month, day))
        iso = year.astype("str") + "-" + month + "-" + day + parts[4].str.removeprefix(",")
        return iso.combine_first(text)


def _respelled(text: pd.Series) -> pd.Series:
    """Take out what pandas can't read or, as the sign of `GMT+1`, reads the wrong way round."""
    text = text.str.strip('"').str.replace(r" \(.*\)$", "", regex=True)
    text = text.str.replace(r"\s*(?:GMT|UTC) ?([-+]\d)", r" \1", regex=True)
    text = text.str.replace("(?i)([ap])\\.[ \u00a0\u202f]?m\\.", r"\1m", regex=True)
    return text.str.replace(" [·@] | at |[\u00a0\u202f]", " ", regex=True)


def _from_number(text: pd.Series) -> pd.Series:
    """A spreadsheet's day count, or Unix time in seconds, milliseconds or microseconds."""
    number = text.str.replace(",", ".").astype(float)
    number = number.where(number < 1e14, number / 1000)
    seconds = number.where(number < 1e11, number / 1000).where(
        number > 1e5, (number - 25569) * 864e2
    )
    return pd.to_datetime(seconds.round().astype("int64"), unit="s", utc=True)


def _from_text(text: pd.Series) -> pd.Series:
    # pandas would take 2019-13-04 for the 13th of April, and "May 3" for this year's.
    dated = text.str.contains(r"\d{4}|\d+\W+\w+\W+\d+|\w+\W+\d+\W+\d+")
    text = text[dated & ~text.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)\b")].reindex(text.index)
    times = pd.Series(pd.NaT, index=text.index, dtype=_TIME)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        usual = guess_datetime_format(text.fillna("").iloc[0]) or "ISO8601"
        # Only the last is slow.
        for format in ("ISO8601", *([] if re.match("%Y.%d", usual) else [usual]), "mixed"):
            if len(left := text[times.isna()].dropna()):
                read = pd.to_datetime(left, format=format, errors="coerce", utc=True)
                times[left.index] = read.dt.floor("s").astype(_TIME)
    return times.where(times.dt.year.between(1900, 2200))


def _refuse(cells: pd.Series, bad: pd.Series, where: str, cause: str) -> NoReturn:
    first = cells[bad.to_numpy()].head(1)
    column = f" in {cells.name!r}" if cells.name else ""
    raise InputError(f"{where}, line {first.index[0]}: {first.iloc[0][:40]!r}{column} {cause}.")


def as_text(column: pd.Series) -> pa.Array:
    """A column as it is spelled in CSV: ISO dates, `true` and `false`, nothing for missing."""
    values = pa.array(spell_times(column), from_pandas=True)
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    return values.cast(pa.large_string()).fill_null("")


def spell_times(column: pd.Series) -> pd.Series:
    """Times with a zone are moments, written in UTC; times without one are dates."""
    if column.dtype.kind != "M":
        return column.where(column.isna(), column.astype(str)) if column.dtype == object else column
    times = pa.array(column).cast(pa.timestamp("s"), safe=False)
    if column.dt.tz is None:
        text = times.cast(pa.date32()).cast(pa.string())
    else:
        text = pc.replace_substring_regex(times.cast(pa.string()), r" (.*)", r"T\1Z")
    return pd.Series(text.to_pandas().array, index=column.index)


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
