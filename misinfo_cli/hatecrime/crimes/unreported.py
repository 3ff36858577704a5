"""Time without reports, which is not time without crime."""

import logging

import numpy as np
import pandas as pd

from misinfo_cli.core.wording import counted, first_few
from misinfo_cli.hatecrime.steps import DAY, PER_YEAR, describe_span, runs, step_of

log = logging.getLogger(__name__)

#: The first and last day of a span about which the files say nothing.
Gap = tuple[pd.Timestamp, pd.Timestamp]

_SHORTEST_RUN = 4
_RUN_PROBABILITY = 0.005
#: Absent days that should have held this many incidents were not days without any.
_SURELY_SOME = 12
#: With fewer incidents a year than this, a year without any may be true.
_FEWEST_A_YEAR = 5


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
