from datetime import date

import numpy as np
import pandas as pd
import pytest

from misinfo_cli.hatecrime.crimes.series import read_crimes
from misinfo_cli.hatecrime.forecasting.forecast import forecast_crimes


def weekly(counts, first="2015-01-04"):
    weeks = pd.date_range(first, periods=len(counts), freq="7D")
    return pd.DataFrame({"week": weeks, "count": counts})


def test_four_weeks_with_intervals_that_hold(misinfo, save, tmp_path):
    file = save(weekly(np.random.default_rng(0).poisson(30, 200)))
    result = misinfo("hatecrime", "forecast", file, "--report", tmp_path / "page.html")
    table = result.table
    assert table["week"].tolist() == ["2018-11-04", "2018-11-11", "2018-11-18", "2018-11-25"]
    assert table["forecast"].between(27, 33).all()
    assert (table["upper"] - table["lower"]).between(14, 24).all()
    assert table["coverage"].between(0.82, 0.98).all()
    assert (table["mae"] < table[["naive_mae", "seasonal_mae"]].min(axis=1)).all()
    assert table["past"].all()
    assert "already past" in result.err
    assert "already past" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(("day", "past"), [(17, 0), (23, 0), (24, 1), (31, 2)])
def test_a_week_is_past_once_it_has_ended(save, day, past):
    crimes = read_crimes([save(weekly(np.arange(80) % 5))])
    result = forecast_crimes(crimes, today=date(2016, 7, day))
    assert result.table["past"].sum() == past
    assert bool(result.caveats) == bool(past)


def test_leading_searches_help_and_later_ones_are_not_used(misinfo, save, study):
    def run(searches):
        file = save(searches, "cut.csv")
        return misinfo("hatecrime", "forecast", incidents, file).table

    every = pd.read_csv(study[0])
    incidents, searches = save(every[every["incident_date"] < "2018-01-04"]), pd.read_csv(study[1])
    table = run(searches)
    assert table["week"][0] == "2017-12-31"
    assert table["mae"][1] < table["no_searches_mae"][1]
    pd.testing.assert_frame_equal(run(searches[searches["week"] < "2017-12-31"]), table)


def test_the_backtest_does_not_see_a_jump_coming(misinfo, save):
    table = misinfo("hatecrime", "forecast", save(weekly([5] * 179 + [109]))).table
    assert np.allclose(table["mae"], 1, atol=0.01)
    assert np.allclose(table["coverage"], 103 / 104)


@pytest.mark.parametrize("counts", [[0] * 80, [0] * 70 + [1] + [0] * 9, [0] * 40 + [900] * 40])
def test_odd_series_give_ordered_finite_forecasts(misinfo, save, counts):
    table = misinfo("hatecrime", "forecast", save(weekly(counts))).table
    assert table["forecast"].between(table["lower"], table["upper"]).all()
    assert table["forecast"].max() <= 2 * max(counts) + 0.01


def test_too_few_weeks_or_stale_searches_are_errors(misinfo, save, study):
    short = misinfo("hatecrime", "forecast", save(weekly([1, 2] * 10)))
    assert (short.code, "needs 78" in short.err) == (2, True)
    stale = misinfo("hatecrime", "forecast", study[0], save(pd.read_csv(study[1]).head(100)))
    assert (stale.code, "--to" in stale.err) == (2, True)


@pytest.mark.parametrize("weeks", [1, 9])
def test_any_number_of_weeks(weeks):
    table = forecast_crimes(weekly(np.random.default_rng(0).poisson(30, 100)), weeks=weeks).table
    assert len(table) == weeks
    assert table["forecast"].between(table["lower"], table["upper"]).all()
    assert table["mae"].between(3, 7).all()
