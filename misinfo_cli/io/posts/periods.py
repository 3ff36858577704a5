"""What `--by` means: a post's day, week or month, or its value in a column."""

from collections.abc import Iterable, Iterator

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.tables.columns import find_column, plain
from misinfo_cli.io.tables.values import as_text

#: Each period, as pandas names it. Weeks end on Saturday, as Google Trends' do.
PERIODS = {"day": "D", "week": "W-SAT", "month": "M"}


def period_named(by: str) -> str | None:
    """`day`, `week` or `month`, if `by` is one of them in any letter case."""
    return plain(by) if plain(by) in PERIODS else None


def keyed_batches(
    batches: Iterable[pd.DataFrame], by: str
) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
    """Each batch with its `keys_or_empty`. It is an error if every key of every batch is empty."""
    columns: dict[str, None] = {}
    any_posts = any_key = False
    for posts in batches:
        keys = keys_or_empty(posts, by)
        columns |= dict.fromkeys(posts.columns)
        any_posts, any_key = any_posts or len(posts) > 0, any_key or (keys != "").any()
        yield posts, keys
    if period := period_named(by):
        if any_posts and not any_key:
            raise InputError(f"No post has a time, so the posts can't be grouped by {period}.")
    elif not find_column(columns, [by]):
        raise InputError(
            f"The posts have no column {by!r} to group by. "
            f"Give {', '.join(PERIODS)} or one of: {', '.join(columns)}."
        )
    elif any_posts and not any_key:
        raise InputError(f"The column {by!r} is empty, so the posts can't be grouped by it.")


def all_periods(keys: Iterable[str], by: str) -> list[str]:
    """Every period from the first of `keys` to the last, so that a timeline hides no gap."""
    known = set(keys) - {""}
    if not known:
        return []
    periods = pd.period_range(min(known), max(known), freq=PERIODS[plain(by)])
    return periods.start_time.strftime("%Y-%m-%d").tolist()


def keys_or_empty(posts: pd.DataFrame, by: str) -> pd.Series:
    """Each post's group as text, in a series that is named after the period or the column.

    A period is the ISO date of its first day, in UTC. The key is empty for a post that has no time,
    or no value in the column.
    """
    if period := period_named(by):
        times = posts["time"].dt.tz_localize(None)
        name, values = period, times.dt.to_period(PERIODS[period]).dt.start_time
    elif column := find_column(posts.columns, [by]):
        name, values = column, posts[column]
    else:
        return pd.Series("", index=posts.index, name=by, dtype="str")
    return pd.Series(as_text(values), index=posts.index, name=name, dtype="str").str.strip()
