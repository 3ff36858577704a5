"""Time without reports, which is not time without crime, in incidents and in tables of totals."""

import logging

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted, first_few
from misinfo_cli.hatecrime.crimes.incidents import keep
from misinfo_cli.hatecrime.steps import (
    DAY,
    PER_YEAR,
    Step,
    describe_span,
    last_days,
    periods,
    runs,
    step_of,
)

log = logging.getLogger(__name__)

#: The first and last day of a span about which the files say nothing.
Gap = tuple[pd.Timestamp, pd.Timestamp]

_SHORTEST_RUN = 4
_RUN_PROBABILITY = 0.005
#: Absent days that should have held this many incidents were not days without any.
_SURELY_SOME = 12
#: With fewer incidents a year than this, a year without any may be true.
_FEWEST_A_YEAR = 5
#: An unlikely run of zeros that lasts this long is left out, and a shorter one pointed out.
_SILENT_YEARS = 0.5
#: A silence this long, which should have held this many incidents, is not part of the records.
_STRAY_DAYS, _STRAY_EXPECTED = 90, 50


def empty_years(
    days: pd.Series, start: pd.Timestamp, end: pd.Timestamp, *, of_state: bool
) -> list[Gap]:
    """The calendar years without a single record. A state that reports has some every year."""
    years = set(days.dt.year.unique())
    if not of_state and len(days) < _FEWEST_A_YEAR * len(years):
        return []
    return [
        (max(pd.Timestamp(year, 1, 1), start), min(pd.Timestamp(year, 12, 31), end))
        for year in range(start.year, end.year + 1)
        if year not in years
    ]


def strays(days: pd.Series) -> pd.Series:
    """True for a few first or last incidents that a long silence parts from all the others.

    Such a date is mistyped, or of an old case that was reported late. The silence is no zero.
    """
    ordered = days.sort_values().to_numpy("datetime64[D]")
    if not (few := len(ordered) // 100):
        return pd.Series(False, days.index)
    silences = np.diff(ordered).astype(int)
    rate = (len(ordered) - 2 * few) / max(1, silences[few:-few].sum())
    long = np.flatnonzero((silences >= _STRAY_DAYS) & (silences * rate > _STRAY_EXPECTED))
    first = max(long[long < few] + 1, default=0)
    last = min(long[long >= len(silences) - few], default=-1)
    return (days < ordered[first]) | (days > ordered[last])


def absent_days(totals: pd.DataFrame) -> list[Gap]:
    """The days that daily totals lack, unless they may be days without an incident.

    A table that lists zeros would have listed these too. In one that does not, only a long run
    of absent days is unlikely.
    """
    by_day = totals.groupby("date")["count"].sum().asfreq("D")
    absent = by_day.isna().to_numpy()
    gaps = runs(absent)
    if not (by_day == 0).any():
        lengths = gaps[:, 1] - gaps[:, 0]
        shares = (absent.sum() - lengths + 0.5) / (len(absent) - lengths + 1)
        # Overdispersed counts have more empty days than their mean suggests.
        rates = np.minimum(by_day.sum() / (len(absent) - lengths), -np.log(shares))
        gaps = gaps[lengths * rates > _SURELY_SOME]
    return [(by_day.index[first], by_day.index[after - 1]) for first, after in gaps]


def touched(gaps: list[Gap], starts: pd.Index, ends: np.ndarray) -> np.ndarray:
    """True for the periods, given by their first day and the day after, that touch a gap."""
    marks = np.zeros(len(starts) + 1, int)
    if gaps:
        first, last = (np.array(days, "datetime64[D]") for days in zip(*gaps, strict=True))
        np.add.at(marks, ends.searchsorted(first, "right"), 1)
        np.add.at(marks, starts.to_numpy("datetime64[D]").searchsorted(last, "right"), -1)
    return marks.cumsum()[:-1] > 0


def describe_gaps(gaps: list[Gap]) -> str:
    """The first few gaps, with those that follow one another joined."""
    joined: list[Gap] = []
    for first, last in sorted(gaps):
        if joined and first <= joined[-1][1] + DAY:
            first = joined.pop()[0]
        joined.append((first, last))
    return first_few([f"{first:%Y-%m-%d} to {last:%Y-%m-%d}" for first, last in joined])


def zero_runs(counts: pd.Series) -> list[pd.Index]:
    """The periods of each run of zeros that chance hardly explains.

    A run is set against the share of empty periods around it, which allows for rare crime.
    """
    empty, year = counts.to_numpy() == 0, int(PER_YEAR[step_of(counts.index)])
    known, found = counts.notna().to_numpy(), []
    for first, after in runs(empty):
        if (length := after - first) < _SHORTEST_RUN:
            continue
        around = np.r_[max(0, first - year) : first, after : min(after + year, len(empty))]
        zeros, others = empty[around].sum() + 1, (known & ~empty)[around].sum() + 1
        # Beta-binomial, since the share is itself uncertain.
        probability = np.prod((zeros + np.arange(length)) / (zeros + others + np.arange(length)))
        if len(empty) * probability < _RUN_PROBABILITY:
            found.append(counts.index[first:after])
    return found


def without_zero_runs(counts: pd.Series, years: float = 0) -> pd.Series:
    """The counts, unknown in the runs of zeros that last at least so many `years`."""
    for run in zero_runs(counts):
        if len(run) >= years * PER_YEAR[step_of(counts.index)]:
            counts = counts.mask(counts.index.isin(run))
    return counts


def without_silences(counts: pd.Series) -> tuple[pd.Series, str]:
    """The counts, unknown in the long runs of zeros, and the warning that was given, if any."""
    reported = without_zero_runs(counts, _SILENT_YEARS)
    if not (silent := counts.count() - reported.count()):
        return counts, ""
    spans = counted(silent, step_of(counts.index))
    log.warning(caveat := f"Left out {spans} of zeros, which look like not reporting.")
    return reported, caveat


def warn_zero_runs(counts: pd.Series) -> str:
    """Warn of the runs of zeros that look like missing reports, and return the warning."""
    step = step_of(counts.index)
    spans = [f"{describe_span(run)} ({counted(len(run), step)})" for run in zero_runs(counts)]
    if not spans:
        return ""
    message = (
        f"No incident from {first_few(spans)}. That looks like an agency not reporting; "
        "`start=` and `end=` choose a span without it, and a test can `exclude=` it."
    )
    log.warning(message)
    return message


def once_a_period(rows: pd.DataFrame, step: Step, name: str) -> pd.DataFrame:
    """The rows without those that repeat a period. `file` numbers the file of each."""
    if step == "week" and rows["date"].dt.day_of_week.nunique() > 1:
        raise InputError(f"{name}: the tables' weeks start on different days.")
    keys = [column for column in rows if column not in ("count", "partial", "file")]
    if step != "week":
        rows = pd.concat([_by_period(part, keys) for _, part in rows.groupby("file")])
    rows = keep(rows, ~rows.duplicated([*keys, "count", "partial"]), f"repeating a {step}")
    if (twice := rows.duplicated(keys)).any():
        raise InputError(
            f"{name} has two counts for the {step} of {rows['date'][twice].iloc[0]:%Y-%m-%d}. "
            "Keep one or, if they are for different places, add a `region` column."
        )
    return rows


def lacking(
    rows: pd.DataFrame, step: Step, start: pd.Timestamp, end: pd.Timestamp, absent_as_zero: bool
) -> list[Gap]:
    """The periods with an empty count and, unless they are zeros, those without a row."""
    starts = pd.DatetimeIndex(rows["date"][rows["count"].isna()].unique())
    if absent_as_zero:
        return _as_gaps(starts, step)
    if step == "day":
        first, last = rows["date"].min(), rows["date"].max()
        ends = [(start, first - DAY), (last + DAY, end)]
        long_ends = [(early, late) for early, late in ends if (late - early).days > 31]
        return _as_gaps(starts, step) + absent_days(rows) + long_ends
    return _as_gaps(starts.union(absent_periods(rows, step, start, end)), step)


def absent_periods(
    rows: pd.DataFrame, step: Step, start: pd.Timestamp, end: pd.Timestamp
) -> pd.DatetimeIndex:
    """The periods from `start` to `end` that have no row."""
    return periods(start, end, step, start.weekday()).difference(pd.DatetimeIndex(rows["date"]))


def require_unbroken(
    rows: pd.DataFrame, step: Step, start: pd.Timestamp, end: pd.Timestamp, name: str
) -> None:
    """An absent week or month may as well be a zero that `groupby` left out as a lost report."""
    if len(absent := absent_periods(rows, step, start, end)):
        raise InputError(
            f"{name} lacks {counted(len(absent), step)}, first {absent[0]:%Y-%m-%d}. If they had "
            "no incident, give `absent_as_zero=True`; if unknown, add them with an empty count."
        )


def _by_period(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """One file's rows for a period are parts of its total, unless two tables were pasted."""
    again = rows.duplicated().to_numpy()
    if again.any() and not rows[~again].duplicated(keys).any():
        # Parts of one period stand together, or come in no order; a pasted table starts over.
        steps_back = (rows["date"].diff() < pd.Timedelta(0)).to_numpy()
        if (again & steps_back).any() and steps_back.mean() < 0.2:
            rows = keep(rows, pd.Series(~again, rows.index), "listed twice")
    groups = rows.groupby(keys, dropna=False, sort=False)
    totals = groups[["count"]].sum(skipna=False).assign(partial=groups["partial"].any())
    return totals.reset_index()


def _as_gaps(starts: pd.DatetimeIndex, step: Step) -> list[Gap]:
    return list(zip(starts, pd.DatetimeIndex(last_days(starts, step)), strict=True))
