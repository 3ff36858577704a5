"""Read the Trends website's downloads, and plain tables of a date column and one column a term."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.trends import pulls, regions
from misinfo_cli.hatecrime.trends.pulls import TRACE, Pull, Step, Timeline
from misinfo_cli.hatecrime.trends.store import MARKER
from misinfo_cli.io.columns import find_column, plain
from misinfo_cli.io.sources import PathLike, Source
from misinfo_cli.io.tables import read_table
from misinfo_cli.io.unpacking import find_sources
from misinfo_cli.io.values import MISSING, parse_dates, parse_flags, parse_numbers

log = logging.getLogger(__name__)

_WEEK_ENDS = ("week_end", "week_ending")
_WEEK_STARTS = ("week_start", "week_starting", "week_of")
_DATES = (*_WEEK_STARTS, *_WEEK_ENDS, "date", "week", "time", "day", "month")
_CALENDAR = (*_WEEK_STARTS, *_WEEK_ENDS, "week", "month", "year")
#: Only the heading has letters, which are too few to tell more code pages apart.
_CODE_PAGES = ("cp1252", "cp1254", "gb18030")
#: The website's older layout heads a column `term: (Region)`; the newer has only the term.
_HEADING = re.compile(r"(.*\S)\s*[:：]\s*[(（](.+)[)）]")


class NotATimelineError(InputError):
    """A table without dates, such as the website's map."""


def read_exports(
    inputs: Sequence[PathLike],
    geo: str | None = None,
    date_order: str | None = None,
    keep_last: bool = False,
) -> Iterator[tuple[Pull, bytes]]:
    """Each file as a pull named after it, with its bytes. `geo` is for files that name no region.

    The website does not mark its last point as partial, so it is taken to be unless `keep_last`.
    """
    for path in map(Path, inputs):
        if path.is_dir() and (marker := next(path.rglob(MARKER), None)):
            raise InputError(f"{path} holds the store {marker.parent}. Name the files one by one.")
    places = _Places(geo)
    for source in find_sources(inputs):
        try:
            timelines = _read_timelines(source, places, date_order, keep_last)
        except NotATimelineError:
            if not source.listed:
                raise
            log.warning("Skipped %s, which is not a timeline.", source.name)
            continue
        with source.open() as stream:
            original = stream.read()
        request = {"file": Path(source.name).name}
        yield Pull(source.name, pulls.now(), "import", request, timelines), original


class _Places:
    """Turns the names in headings into codes. `geo` may stand for one name that has none."""

    def __init__(self, geo: str | None) -> None:
        self._geo = geo
        self._unrecognised: set[str] = set()

    def code(self, name: str, where: str) -> str:
        # A comparison of periods has dates in the region's place.
        if not name or re.search(r"\d{4}|\d+[/.]\d+", name):
            return self._geo or regions.UNKNOWN
        codes = regions.codes_named(name)
        if self._geo in codes:
            return self._geo
        if len(codes) == 1:
            return codes[0]
        if codes or not self._geo:
            meaning = f"could be {' or '.join(codes)}" if codes else "is not one that misinfo knows"
            raise InputError(f"{where}: the region {name!r} {meaning}. Give its code with --geo.")
        if name not in self._unrecognised:
            self._unrecognised.add(name)
            if len(self._unrecognised) > 1:
                both = " and ".join(map(repr, sorted(self._unrecognised)))
                raise InputError(f"{where}: {both} can't both be {self._geo}. Regions never mix.")
            log.warning("%s: took the region %r to be %s.", where, name, self._geo)
        return self._geo


def _read_timelines(
    source: Source, places: _Places, date_order: str | None, keep_last: bool
) -> list[Timeline]:
    table, where = read_table(replace(source, code_pages=_CODE_PAGES), _DATES), source.name
    if table.empty:
        raise NotATimelineError(f"{where} has no rows. Did the term have too few searches?")
    column = find_column(table.columns, _DATES) or table.columns[0]
    table = _dated(table, column, where, date_order)
    step = _step(table.index, where)
    dates = table.index.to_numpy("datetime64[D]")
    if step == "week" and find_column([column], _WEEK_ENDS):
        dates = dates - np.timedelta64(6, "D")

    partial = _ends(dates, step) > np.datetime64(pulls.now().date())
    if flags := find_column(table.columns, ["isPartial", "partial"]):
        partial |= parse_flags(table.pop(flags)).to_numpy()
    lines = table.pop("")
    geo = _region_column(table, where)
    timelines = []
    for name, cells in table.items():
        if not _is_term(name, cells):
            log.info("%s: left out the column %r, which is not a term.", where, name)
            continue
        heading = _HEADING.fullmatch(name)
        term, place = heading.groups() if heading else (name, "")
        values = _values(cells.set_axis(lines), where)
        code = geo or places.code(place, where)
        timeline = Timeline.of(term, code, step, dates, values, partial)
        if not keep_last and (heading or (plain(column) == "time" and timeline.is_rounded)):
            timeline.partial[timeline.dates == dates[-1]] = True
        timelines.append(timeline)
    if not timelines:
        raise InputError(f"{where} has dates but no term. Give it one column a term.")
    return timelines


def _dated(table: pd.DataFrame, column: str, where: str, order: str | None) -> pd.DataFrame:
    """The other columns by rising date, with the line numbers in a column named ''."""
    cells = table.pop(column).str.replace(r"\s+[-–]\s+\d{4}-\d\d-\d\d\s*$", "", regex=True)
    if not cells.str.contains(r"\d").any():
        raise NotATimelineError(
            f"{where} is not a timeline: {column!r} holds no dates. "
            "Download the chart 'Interest over time', or name the column of dates 'week'."
        )
    dates = pd.DatetimeIndex(parse_dates(cells, where, order))
    repeated = table.assign(**{"": dates}).duplicated().to_numpy() & dates.notna()
    for dropped, reason in ((dates.isna(), "without a date"), (repeated, "listed twice")):
        if dropped.any():
            log.warning("%s: left out %d row(s) %s.", where, dropped.sum(), reason)
    table = table.assign(**{"": table.index}).set_axis(dates)[dates.notna() & ~repeated]
    if table.index.has_duplicates:
        again = table[table.index.duplicated()]
        raise InputError(
            f"{where}, line {again[''].iloc[0]}: {again.index[0]:%Y-%m-%d} is there twice, with "
            "other values. Give one row a week or a day, and one column a term."
        )
    return table.sort_index()


def _step(dates: pd.DatetimeIndex, where: str) -> Step:
    gaps = np.diff(dates.to_numpy("datetime64[D]")).astype(int)
    if not len(gaps):
        raise InputError(f"{where} has fewer than two dates, which is too few for a timeline.")
    if dates.is_month_start.all() or dates.is_month_end.all():
        return "month"
    if np.median(gaps) == 1:
        return "day"
    if (gaps % 7).any():
        first, second = dates[np.argmax(gaps % 7 > 0) :][:2]
        raise InputError(
            f"{where} is not weekly: {first:%Y-%m-%d} is followed by {second:%Y-%m-%d}. "
            "Give each week's first day."
        )
    return "week"


def _ends(dates: np.ndarray, step: Step) -> np.ndarray:
    """The day after each period."""
    if step == "month":
        return (dates.astype("datetime64[M]") + 1).astype("datetime64[D]")
    return dates + np.timedelta64(7 if step == "week" else 1, "D")


def _region_column(table: pd.DataFrame, where: str) -> str | None:
    """Take out a column that names the region, and return its code."""
    column = find_column(table.columns, ["geo", "region"])
    if not column or not table[column].str.contains("[A-Za-z]{2}").all():
        return None
    codes = sorted({regions.parse_geo(name) for name in table.pop(column).unique()})
    if len(codes) > 1:
        raise InputError(f"{where} mixes {codes[0]} and {codes[1]}. Give each region its own file.")
    return codes[0]


def _is_term(name: str, cells: pd.Series) -> bool:
    """False for row numbers, further calendar columns and remarks."""
    if re.fullmatch(r"column_\d+|Unnamed: \d+", name) or find_column([name], _CALENDAR):
        return False
    filled = cells[~cells.str.strip().str.lower().isin(MISSING)]
    return bool(filled.empty or _HEADING.fullmatch(name) or filled.str.match(r"\W*\d").any())


def _values(cells: pd.Series, where: str) -> np.ndarray:
    trace = cells.str.fullmatch(r"\s*(?:<|&lt;|＜)\s*1\s*")
    return np.where(trace, TRACE, parse_numbers(cells.mask(trace, "0"), where))
