"""Read the Trends website's downloads, and other tables of values by date, as pulls."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Names
from misinfo_cli.core.wording import counted
from misinfo_cli.hatecrime.inputs import Item, NamedTable, sources
from misinfo_cli.hatecrime.steps import Step, last_days, period_ends, periods
from misinfo_cli.hatecrime.trends import layouts, pulls, regions
from misinfo_cli.hatecrime.trends.layouts import HEADING, Part
from misinfo_cli.hatecrime.trends.pulls import MARKER, TRACE, Pull, Timeline, measure_of_file
from misinfo_cli.io.tables.columns import find_column, plain
from misinfo_cli.io.tables.reader import read_table
from misinfo_cli.io.tables.values import parse_dates, parse_flags, parse_numbers

log = logging.getLogger(__name__)

#: Only the heading has letters, which are too few to tell more code pages apart.
_CODE_PAGES = ("cp1252", "cp1254", "gb18030")
#: The newer website names the region and the span only in the file's name.
_FILE_NAME = re.compile(r"time_series_([A-Za-z0-9-]+)_\d{8}-\d{4}_(\d{4})(\d\d)(\d\d)-\d{4}")
_HOUR = r"^(.*\d)[T ]\d\d?(?::\d\d)*(?: ?[AP]M)?(?:Z|[-+]\d\d:?\d\d)?$"


@dataclass(frozen=True)
class FileOptions:
    """What a file does not say itself."""

    #: The region, for a file that names none.
    geo: str | None = None
    date_order: str | None = None
    #: The website does not mark its last point as partial, so it is taken to be unless this.
    keep_last: bool = False
    absent_as_zero: bool = False
    #: The kind of search, such as `news`, if not the web's.
    kind: str | None = None
    #: A name that may be a country's or a US state's is the state's.
    among_states: bool = False
    sheet: Names | None = None


def read_exports(inputs: Sequence[Item], options: FileOptions) -> Iterator[tuple[Pull, bytes]]:
    """Each file as a pull named after it, or one for each period in it, with the file's bytes."""
    for path in (Path(item) for item in inputs if not isinstance(item, pd.Series | pd.DataFrame)):
        if path.is_dir() and (marker := next(path.rglob(MARKER), None)):
            raise InputError(f"{path} holds the store {marker.parent}. Name the files one by one.")
    places = _Places(options.geo, options.among_states)
    for source in sources(inputs, "searches", options.sheet):
        if isinstance(source, NamedTable):
            table, original = source.cells, source.cells.to_csv(index=False).encode()
        else:
            with source.open() as stream:
                original = stream.read()
            table = read_table(replace(source, code_pages=_CODE_PAGES), layouts.DATES)
        request = {"file": Path(source.name).name}
        for timelines in _read_table(table, source.name, original, places, options):
            yield Pull(source.name, pulls.now(), "import", request, timelines), original


class _Places:
    """Turns the names in headings into codes. `geo` may stand for one name that has none."""

    def __init__(self, geo: str | None, among_states: bool) -> None:
        self._geo, self._among_states = geo, among_states
        self._unrecognised: set[str] = set()

    def code(self, name: str, where: str) -> str:
        # A comparison of periods has dates in the region's place.
        if not name or re.search(r"\d{4}|\d+[/.]\d+", name):
            named = _FILE_NAME.match(Path(where).name)
            return regions.parse_geo(named[1]) if named else self._geo or regions.UNKNOWN
        codes = regions.codes_named(name)
        if self._geo in codes:
            return self._geo
        if len(codes) > 1 and self._among_states:
            codes = [code for code in codes if code.startswith("US-")] or codes
        if len(codes) == 1:
            return codes[0]
        if codes or not self._geo:
            meaning = f"could be {' or '.join(codes)}" if codes else "is not one that misinfo knows"
            raise InputError(f"{where}: the region {name!r} {meaning}. Give its code with `geo=`.")
        if name not in self._unrecognised:
            self._unrecognised.add(name)
            if len(self._unrecognised) > 1:
                both = " and ".join(map(repr, sorted(self._unrecognised)))
                raise InputError(
                    f"{where}: {both} can't both be {self._geo}. Import them one at a time."
                )
            log.warning("%s: took the region %r to be %s.", where, name, self._geo)
        return self._geo


def _read_table(
    table: pd.DataFrame, where: str, original: bytes, places: _Places, options: FileOptions
) -> list[list[Timeline]]:
    if table.empty:
        raise InputError(f"{where} has no rows. Did the term have too few searches?")
    read = [
        (part, _timelines(part, where, places, options)) for part in layouts.parts(table, where)
    ]
    usual = measure_of_file(original, [line.values for _, lines in read for line in lines])
    by_period: dict[str, list[Timeline]] = defaultdict(list)
    for part, lines in read:
        measure = " ".join(
            filter(None, [options.kind, usual if part.measure is None else part.measure])
        )
        by_period[part.period] += [replace(line, measure=measure) for line in lines]
    return list(by_period.values())


def _timelines(part: Part, where: str, places: _Places, options: FileOptions) -> list[Timeline]:
    column, days = str(part.dates.name), _days(part, where, options.date_order)
    dates, step = days.to_numpy("datetime64[D]"), _step(pd.DatetimeIndex(days), where)
    if step == "week" and find_column([column], layouts.WEEK_ENDS):
        dates = dates - np.timedelta64(6, "D")
    values = _values(part.values, where)[rows := days.index]
    partial = (
        np.zeros(len(dates), bool)
        if part.partial is None
        else parse_flags(part.partial).to_numpy()[rows]
    )
    if options.absent_as_zero or part.omits_zeros:
        dates, values, partial = _with_zeros(dates, values, partial, step)
    partial = partial | (period_ends(dates, step) > np.datetime64(pulls.now().date()))

    headings = [HEADING.fullmatch(name) for name in part.values.columns]
    named = _FILE_NAME.match(Path(where).name)
    is_whole = options.keep_last or (
        named and np.datetime64("-".join(named.groups()[1:])) >= last_days(dates, step)[-1]
    )
    timelines = []
    for name, heading, numbers in zip(part.values.columns, headings, values.T, strict=True):
        # In a download every column is headed so. Elsewhere a name may happen to look like it.
        heading = heading if all(headings) else None
        term, place = heading.groups() if heading else (name, "")
        geo = part.geo or places.code(place, where)
        timeline = Timeline.of(term, geo, step, dates, numbers, partial)
        if not is_whole and (heading or (plain(column) == "time" and timeline.is_rounded)):
            timeline.partial[timeline.dates == dates[-1]] = True
        timelines.append(timeline)
    return timelines


def _days(part: Part, where: str, order: str | None) -> pd.Series:
    """The dates of the rows that count, rising, by their places in the part."""
    cells = part.dates.str.replace(r"\s+[-–]\s+\d{4}-\d\d-\d\d\s*$", "", regex=True)
    if not cells.str.contains(r"\d").any():
        raise InputError(
            f"{where} is not a timeline: {cells.name!r} holds no dates. Download the chart "
            "'Interest over time', name the column of dates 'week', or leave the file out."
        )
    if cells.str.contains(r"\d[T ]\d").any():
        hours = cells[cells.str.match(_HOUR)].drop_duplicates()
        if hours.str.replace(_HOUR, r"\1", regex=True).duplicated().sum() > len(hours) / 2:
            raise InputError(
                f"{where} is hourly or finer, which Google gives for a span of up to 7 days. "
                "Download a longer span: up to 269 days for days, and up to 1,889 for weeks."
            )
    days = parse_dates(cells, where, order).reset_index(drop=True)
    if days.hasnans:
        log.warning("%s: left out %s without a date.", where, counted(days.isna().sum(), "row"))
        days = days.dropna()
    if not days.is_unique:
        repeated = (
            part.values.reset_index(drop=True).loc[days.index].assign(**{"": days}).duplicated()
        )
        if repeated.any():
            log.warning("%s: left out %s listed twice.", where, counted(repeated.sum(), "row"))
        days = days[~repeated]
        if len(again := days[days.duplicated()]):
            raise InputError(
                f"{where}, line {cells.index[again.index[0]]}: {again.iloc[0]:%Y-%m-%d} is there "
                "twice, with other values. Give one column a term, or `date, term, value`."
            )
    return days.sort_values()


def _step(dates: pd.DatetimeIndex, where: str) -> Step:
    gaps = np.diff(dates.to_numpy("datetime64[D]")).astype(int)
    if not len(gaps):
        raise InputError(f"{where} has fewer than two dates, which is too few for a timeline.")
    if dates.is_month_start.all() or dates.is_month_end.all():
        return "month"
    if np.median(gaps) < 6 or (gaps.min() == 1 and (gaps % 7 > 0).mean() > 0.5):
        return "day"
    if (gaps % 7).any():
        first, second = dates[np.argmax(gaps % 7 > 0) :][:2]
        raise InputError(
            f"{where} is not weekly: {first:%Y-%m-%d} is followed by {second:%Y-%m-%d}. "
            "Give each week's first day."
        )
    return "week"


def _with_zeros(
    dates: np.ndarray, values: np.ndarray, partial: np.ndarray, step: Step
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first, last = pd.Timestamp(dates[0]), pd.Timestamp(dates[-1])
    every = periods(first, last, step, first.weekday()).to_numpy("datetime64[D]")
    places = every.searchsorted(dates, "right") - 1
    filled, flags = np.zeros((len(every), values.shape[1])), np.zeros(len(every), bool)
    filled[places], flags[places] = values, partial
    return every, filled, flags


def _values(cells: pd.DataFrame, where: str) -> np.ndarray:
    """(row, term). Plain whole numbers, which most columns are, need no parsing."""
    columns = []
    for _, column in cells.items():
        texts = column.tolist()
        if all(map(str.isdecimal, texts)):
            columns.append(np.array(texts, float))
        else:
            trace = column.str.fullmatch(r"\s*(?:<|&lt;|＜)\s*1\s*")
            columns.append(np.where(trace, TRACE, parse_numbers(column.mask(trace, "0"), where)))
    return np.column_stack(columns)
