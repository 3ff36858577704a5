import numpy as np
import pandas as pd
import pytest

from misinfo_cli.hatecrime import event_test

WEEKS = pd.date_range("2010-01-03", periods=520, freq="7D", name="week")
TIME = np.arange(520)


def series(ratio=1.0, seed=0):
    rate = 20 * np.exp(TIME / 600 + 0.3 * np.sin(2 * np.pi * TIME / 52.18))
    return pd.Series(np.random.default_rng(seed).poisson(rate * ratio ** (TIME >= 400)), WEEKS)


@pytest.mark.parametrize(("ratio", "verdict"), [(1.6, "rose"), (0.5, "fell"), (1, "No change")])
def test_a_change_is_told_from_trend_and_season(misinfo, save, tmp_path, ratio, verdict):
    file, page = save(series(ratio).rename("count").reset_index()), tmp_path / "page.html"
    result = misinfo("hatecrime", "event", file, "--date", WEEKS[400].date(), "--report", page)
    assert list(result.table)[:5] == [
        "date",
        "rate_ratio",
        "rate_ratio_low",
        "rate_ratio_high",
        "p_value",
    ]
    row = result.table.iloc[0]
    assert row["rate_ratio_low"] < ratio < row["rate_ratio_high"]
    assert row["rate_ratio"] == pytest.approx(ratio, rel=0.15)
    assert verdict in result.err
    assert "placebo dates" in page.read_text()


def test_the_interval_agrees_with_the_p_value_and_random_dates_pass():
    rng = np.random.default_rng(0)
    wandering = pd.Series(rng.poisson(30 * np.exp(rng.normal(0, 0.04, 520).cumsum())), WEEKS)
    rows = pd.concat([event_test(wandering, day).table for day in WEEKS[60:490:15]])
    excludes_one = (rows["rate_ratio_low"] > 1) | (rows["rate_ratio_high"] < 1)
    assert excludes_one.equals(rows["p_value"] < 0.05)
    assert excludes_one.sum() <= 3


def test_incidents_are_counted_from_the_very_day():
    days = pd.date_range("2015-01-01", "2018-12-31")
    incidents = pd.Series(days.repeat(np.where(days < "2018-03-07", 1, 3)))
    row = event_test(incidents, "2018-03-07", weeks=4).table.iloc[0]
    assert (row["count"], row["rate_ratio"]) == (84, pytest.approx(3, rel=1e-3))


def test_months_and_a_window_that_the_data_cuts_short():
    counts = pd.Series([20, 22] * 24 + [60] * 3, pd.period_range("2015-01", periods=51, freq="M"))
    row = event_test(counts, "2019-01-15").table.iloc[0]
    assert (row["months"], row["count"]) == (3, 180)
    assert row["p_value"] < 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--date", "2030-01-01"), "is outside"),
        (("--date", "2010-02-01"), "needs half a year"),
        (("--date", "03/04/2015"), "not a clear date"),
        (("--date", "2015-01-04", "--weeks", "0"), "--weeks"),
        (("--date", "2015-01-04", "--exclude", "2015-01-01..2016-01-01"), "no whole week"),
    ],
)
def test_wrong_usage(misinfo, save, options, message):
    result = misinfo("hatecrime", "event", save(series().rename("count").reset_index()), *options)
    assert (result.code, message in result.err) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bias", "day", "least", "most"),
    [("islamic", "2001-09-11", 10, 30), ("asian", "2020-03-11", 1.4, 2)],
)
def test_the_known_events(misinfo, shared, bias, day, least, most):
    file = shared / "fbi/hate_crime_1991_2020.zip"
    row = misinfo("hatecrime", "event", file, "--bias", bias, "--date", day).table.iloc[0]
    assert least < row["rate_ratio"] < most
    assert row["p_value"] < 0.01
