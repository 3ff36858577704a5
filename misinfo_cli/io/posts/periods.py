"""The periods that posts can be grouped by."""

from collections.abc import Iterable

import pandas as pd

from misinfo_cli.io.tables.columns import plain
from misinfo_cli.io.tables.values import as_text

#: Each period, as pandas names it. Weeks end on Saturday, as Google Trends' do.
PERIODS = {"day": "D", "week": "W-SAT", "month": "M"}


def period_named(by: str) -> str | None:
    """`day`, `week` or `month`, if `by` is one of them in any letter case."""
    return plain(by) if plain(by) in PERIODS else None


def all_periods(keys: Iterable[str], by: str) -> list[str]:
    """Every period from the first of `keys` to the last, so that a timeline hides no gap."""
    known = set(keys) - {""}
    if not known:
        return []
    periods = pd.period_range(min(known), max(known), freq=PERIODS[plain(by)])
    return periods.start_time.strftime("%Y-%m-%d").tolist()


def period_keys(times: pd.Series, period: str) -> pd.Series:
    """The ISO date, in UTC, of the first day of each time's period; empty where there is none."""
    starts = times.dt.tz_localize(None).dt.to_period(PERIODS[period]).dt.start_time
    return pd.Series(as_text(starts), index=times.index, dtype="str")
