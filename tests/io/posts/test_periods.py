from datetime import date, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.posts.periods import all_periods, period_keys
from misinfo_cli.io.posts.stream import GROUP, PostStream


def group_keys(table, by):
    stream = PostStream(table, by=by)
    return pd.concat(stream)[GROUP].rename(stream.group_name)


def posts(**columns):
    return pd.DataFrame(columns).assign(text="words", lang="en")


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("day", ["2020-02-29", "2020-03-01", "2020-02-29", ""]),
        ("Week", ["2020-02-23", "2020-03-01", "2020-02-23", ""]),
        ("month", ["2020-02-01", "2020-03-01", "2020-02-01", ""]),
    ],
)
def test_a_period_is_its_first_day_in_utc(by, expected):
    times = ["2020-02-29T23:59:59Z", "2020-03-01T00:00:00Z", "2020-03-01T00:30:00+01:00", ""]
    keys = group_keys(posts(time=times), by)
    assert (keys.name, keys.tolist()) == (by.lower(), expected)


def test_a_column_is_found_in_any_case_and_spelled_as_text():
    table = posts(Event=["fire ", "", "flood"], is_repost=["1", "0", "0"])
    assert group_keys(table, "event").tolist() == ["fire", "", "flood"]
    assert group_keys(table, "is_repost").tolist() == ["true", "false", "false"]


def test_values_that_differ_in_case_or_spacing_are_one_group():
    events = ["Flood ", "flood", "flood", " Forest\u00a0 fire", "FOREST FIRE", "Forest fire"]
    assert group_keys(posts(event=events), "event").tolist() == ["flood"] * 3 + ["Forest fire"] * 3


@pytest.mark.parametrize(
    ("by", "message"),
    [("week", "No post has a time"), ("user", "'user' is empty"), ("year", "no column 'year'")],
)
def test_nothing_to_group_by_is_an_error(by, message):
    with pytest.raises(InputError, match=message):
        group_keys(posts(event=["fire"]), by)


@pytest.mark.parametrize(("by", "key"), [("week", "2020-03-01"), ("event", "fire")])
def test_one_batch_may_lack_what_another_has(by, key):
    batches = [posts(id=["1"]), posts(time=["2020-03-04"], event=["fire"])]
    assert group_keys(batches, by).tolist() == ["", key]


def test_months_without_posts_are_listed():
    months = all_periods(["2020-02-01", "", "2019-12-01"], "month")
    assert months == ["2019-12-01", "2020-01-01", "2020-02-01"]
    assert all_periods([""], "day") == []


@given(st.lists(st.datetimes(datetime(1960, 1, 1), datetime(2040, 1, 1)), min_size=1, max_size=4))
def test_weeks_start_on_the_sunday_before_and_leave_no_gap(times):
    keys = period_keys(pd.Series(pd.to_datetime(times, utc=True)), "week")
    for time, start in zip(times, map(date.fromisoformat, keys), strict=True):
        assert start.isoweekday() == 7 and 0 <= (time.date() - start).days < 7
    weeks = all_periods(keys, "week")
    assert (weeks[0], weeks[-1]) == (keys.min(), keys.max())
    assert set(pd.to_datetime(weeks).diff()[1:]) <= {timedelta(days=7)}
