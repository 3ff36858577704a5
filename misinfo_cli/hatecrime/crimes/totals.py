"""Tables of totals: count each period once, and tell which periods they lack."""

import logging

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted
from misinfo_cli.hatecrime.crimes.incidents import keep
from misinfo_cli.hatecrime.crimes.unreported import Gap, absent_days
from misinfo_cli.hatecrime.steps import DAY, Step, last_days, periods

log = logging.getLogger(__name__)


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
