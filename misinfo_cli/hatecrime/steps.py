"""Days, weeks and months: what a series can be counted in."""

import calendar
from typing import Literal

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError

Step = Literal["day", "week", "month"]

PER_YEAR: dict[Step, float] = {"day": 365.25, "week": 365.25 / 7, "month": 12}
ADJECTIVES: dict[Step, str] = {"day": "daily", "week": "weekly", "month": "monthly"}
DAY, WEEK = pd.Timedelta(days=1), pd.Timedelta(days=7)

FREQUENCIES: dict[Step, str] = {"day": "D", "week": "7D", "month": "MS"}


def check_step(step: str) -> None:
    """Refuse a step that is not day, week or month."""
    if step not in PER_YEAR:
        raise InputError(f"The step is {step!r}; it can be {', '.join(PER_YEAR)}.")


def step_of(index: pd.Index) -> Step:
    """The step of an unbroken series. One without dates is taken to be weekly."""
    if index.name in PER_YEAR:
        return index.name  # type: ignore[return-value]
    if not isinstance(index, pd.DatetimeIndex) or len(index) < 2:
        return "week"
    days = (index[1] - index[0]).days
    return "day" if days == 1 else "month" if days >= 28 else "week"


def period_starts(days: np.ndarray, step: Step, weekday: int = calendar.SUNDAY) -> np.ndarray:
    """The first day of each day's period, as `datetime64[D]`. Weeks start on `weekday`."""
    days = days.astype("datetime64[D]")
    if step == "month":
        return days.astype("datetime64[M]").astype("datetime64[D]")
    if step == "day":
        return days
    # Day 0, the first of January 1970, was a Thursday.
    return days - ((days.astype(int) + calendar.THURSDAY - weekday) % 7).astype("timedelta64[D]")


def period_ends(starts: np.ndarray | pd.Index, step: Step) -> np.ndarray:
    """The day after each period."""
    days = np.asarray(starts).astype("datetime64[D]")
    if step == "month":
        return (days.astype("datetime64[M]") + np.timedelta64(1, "M")).astype("datetime64[D]")
    return days + np.timedelta64(7 if step == "week" else 1, "D")


def last_days(starts: np.ndarray | pd.Index, step: Step) -> np.ndarray:
    """The last day of each period."""
    return period_ends(starts, step) - np.timedelta64(1, "D")


def periods(
    first: pd.Timestamp, last: pd.Timestamp, step: Step, weekday: int = calendar.SUNDAY
) -> pd.DatetimeIndex:
    """Every period that touches the days from `first` to `last`, by its first day."""
    start = period_starts(np.array([first.to_datetime64()]), step, weekday)[0]
    return pd.date_range(start, last, freq=FREQUENCIES[step], unit="s", name=step)


def describe_span(index: pd.Index) -> str:
    """The first day of the first period and the last day of the last."""
    return f"{index[0]:%Y-%m-%d} to {last_days(index[-1:], step_of(index))[0]}"


def runs(flags: np.ndarray) -> np.ndarray:
    """For each run of true values, its first place and the place after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
