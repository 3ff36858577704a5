import importlib.util
import re

import numpy as np
import pandas as pd
import pytest

from misinfo_cli.hatecrime.forecasting import cnn
from misinfo_cli.hatecrime.synthetic import PLANTED_LAG, PLANTED_TERM, TERMS

COLUMNS = ["term", "lag", "mae", "baseline_mae", "p_value", "p_adjusted", "significant"]


@pytest.fixture
def quick(misinfo):
    return lambda *arguments: misinfo("hatecrime", "test", *arguments, "--no-cnn")


@pytest.fixture
def counted(misinfo, save, study):
    def count(*options):
        return save(misinfo("hatecrime", "crimes", study[0], *options).out, "weekly.csv")

    return count


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "cache"))


def test_only_the_planted_link_is_found_and_the_page_says_so(quick, study, save, tmp_path):
    searches = pd.read_csv(study[1]).rename(columns={TERMS[1]: "<b>$a$"})
    result = quick(study[0], save(searches), "--report", tmp_path / "page.html")
    table = result.table
    assert list(table.columns[:7]) == COLUMNS
    assert len(table) == 5 * len(TERMS)
    assert table[table["significant"]][["term", "lag"]].values.tolist() == [
        [PLANTED_TERM, PLANTED_LAG]
    ]
    page = (tmp_path / "page.html").read_text()
    for words in ("more crime 2 weeks later", "would have shown", "Prediction is not cause"):
        assert words in page
        assert words in result.err
    assert "<b>$a$" not in page


def test_a_weekly_table_gives_what_its_incidents_give(quick, study, counted):
    assert quick(counted(), study[1]).out == quick(*study).out


def test_incidents_are_counted_in_the_searches_weeks(quick, study, counted, save):
    searches = pd.read_csv(study[1], parse_dates=["week"])
    thursdays = save(searches.assign(week=searches["week"] + pd.Timedelta(days=4)))
    expected = quick(counted("--week-start", "thursday"), thursdays).table
    pd.testing.assert_frame_equal(quick(study[0], thursdays).table, expected)


@pytest.mark.parametrize("day", ["monday", "saturday"])
def test_weeks_a_day_off_are_paired_with_the_nearest(quick, study, counted, day):
    result = quick(counted("--week-start", day), study[1])
    assert "paired with the nearest" in result.err
    assert result.table.sort_values("p_value").iloc[0]["lag"] == PLANTED_LAG


def test_a_larger_offset_is_an_error(quick, study, counted):
    result = quick(counted("--week-start", "tuesday"), study[1])
    assert result.code == 2
    assert "--week-start sunday" in result.err


@pytest.mark.parametrize(("geo", "code"), [("US-MI", 0), ("US", 0), ("US-OH", 2), ("DE", 2)])
def test_another_places_searches_are_an_error(quick, study, counted, geo, code):
    result = quick(counted("--state", "MI"), study[1], "--geo", geo, "--lags", "2")
    assert result.code == code
    assert ("crimes are from US-MI" in result.err) == (geo != "US-MI")


def test_terms_with_nothing_to_test_are_named(quick, study, save):
    searches = pd.read_csv(study[1]).assign(flat=5, late=np.r_[[np.nan] * 240, range(20)])
    result = quick(study[0], save(searches), "--lags", "0,2..3")
    assert tuple(result.table["term"].unique()) == TERMS
    assert result.table["lag"].tolist() == [0, 2, 3] * len(TERMS)
    assert "week: flat." in result.err
    assert "weeks: late." in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--lags", "x"), "--lags"),
        (("--lags", "3..1"), "--lags"),
        (("--lags", "200"), "allow 65"),
        (("--alpha", "5"), "--alpha"),
        (("--protocol", "paper"), "--no-cnn"),
        (("--to", "2015-06-01"), "needs 52"),
    ],
)
def test_wrong_usage(quick, study, options, message):
    result = quick(*study, *options)
    assert result.code == 2
    assert message in result.err


def test_the_cnn_stands_beside_the_same_p_values(misinfo, quick, small_study):
    table = misinfo("hatecrime", "test", *small_study, "--lags", "0,2").table
    assert table["p_adjusted"].equals(quick(*small_study, "--lags", "0,2").table["p_adjusted"])
    assert table["mae"].nunique() == 2
    assert np.allclose(table["gain_percent"], 100 * (1 - table["mae"] / table["baseline_mae"]))


def test_the_papers_rule_permutes_the_cells_that_beat_the_baseline(misinfo, small_study):
    result = misinfo("hatecrime", "test", *small_study, "--protocol", "paper", "--lags", "-1,3")
    table = result.table
    better = table["mae"] < table["baseline_mae"]
    assert better.any()
    assert table["permuted_mae"].notna().equals(better)
    assert table["significant"].equals(better & (table["permuted_mae"] > table["mae"]))
    assert table["p_value"].isna().all()
    assert "links that can't exist" in result.err


@pytest.mark.usefixtures("empty_cache")
def test_a_stopped_run_resumes_and_jobs_change_nothing(misinfo, small_study, monkeypatch):
    command = ("hatecrime", "test", *small_study, "--lags", "0,1")
    whole = misinfo(*command, "--jobs", "2").out
    misinfo("cache", "clear")
    calls, train = [], cnn.forecast

    def stop_at_the_third(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return train(*arguments)

    monkeypatch.setattr(cnn, "forecast", stop_at_the_third)
    assert misinfo(*command, "--jobs", "1").code == 130
    resumed = misinfo(*command, "--jobs", "1")
    assert (resumed.out, len(calls)) == (whole, 4)
    assert "2 of 3 fits are in the cache" in resumed.err


def test_the_flu_control_is_found(quick, shared):
    file = shared / "flu/michigan.csv"
    table = quick(file, file, "--count-column", "ili_pct").table
    assert table[table["lag"] == 0]["significant"].tolist() == [True] * 4


@pytest.mark.slow
def test_the_papers_report_has_its_tables_and_figures(misinfo, small_study, tmp_path):
    outputs = ("--report", tmp_path / "page.html", "--figures", tmp_path / "figures")
    assert misinfo("hatecrime", "test", *small_study, "--protocol", "paper", *outputs).code == 0
    page = (tmp_path / "page.html").read_text()
    assert "Table 2" in page
    assert "Table 3" in page
    assert [file.stem[3:] for file in sorted((tmp_path / "figures").glob("*.png"))] == [
        "error-by-term-and-lag", "models-compared", "forecasts-against-truth",
        "the-weekly-series", "offence-mix", "each-offence-against-the-total",
    ]  # fmt: skip


@pytest.mark.slow
def test_the_keras_engine_runs_quietly_and_agrees_roughly(misinfo, small_study):
    if not importlib.util.find_spec("tensorflow"):
        pytest.skip("needs the tensorflow extra")
    command = ("hatecrime", "test", *small_study, "--lags", "0", "--quiet", "--jobs", "1")
    keras = misinfo(*command, "--engine", "keras")
    assert keras.err == ""
    assert keras.table["mae"][0] == pytest.approx(misinfo(*command).table["mae"][0], rel=0.25)


def test_a_null_result_has_its_interval_and_its_methods(quick, study, save, tmp_path):
    searches = save(pd.read_csv(study[1]).drop(columns=PLANTED_TERM))
    result = quick(study[0], searches, "--report", tmp_path / "page.html")
    assert re.search(r"No link .* [+−]\d+% \([+−]\d+ to [+−]\d+\)", result.err)
    page = (tmp_path / "page.html").read_text()
    assert "Westfall and Young" in page
    assert "The response at each lag" in page


def test_crime_that_came_first_is_not_headed_as_a_link(quick, study, save):
    searches = pd.read_csv(study[1])
    searches[PLANTED_TERM] = searches[PLANTED_TERM].shift(PLANTED_LAG + 1)
    result = quick(study[0], save(searches))
    assert result.table.query("significant")["lag"].tolist() == [-1]
    assert "A link was found" not in result.err
    assert "the crime came first" in result.err


def test_absent_days_are_unknown_unless_they_are_zeros(quick, study, save):
    days = pd.date_range("2015-01-04", periods=7 * 200)
    posts = pd.DataFrame({"date": days, "posts": np.random.default_rng(0).poisson(2, len(days))})
    whole = posts.groupby(posts.index // 7)["posts"].min().gt(0).sum()
    result = quick(study[0], file := save(posts[posts["posts"] > 0]))
    assert set(result.table["weeks"]) == {whole}
    assert f"over {whole} weeks" in result.err
    assert "--absent-as-zero" in result.err
    assert quick(study[0], file, "--absent-as-zero").out == quick(study[0], save(posts)).out


@pytest.mark.parametrize("last", [103, 259])
def test_a_step_or_a_pulse_points_to_event(quick, study, save, last):
    weeks = pd.read_csv(study[1])[["week"]]
    result = quick(study[0], save(weeks.assign(ban=weeks.index.isin(range(100, last + 1)) * 1)))
    assert result.code == 2
    assert f"event CRIMES --date {weeks['week'][100]}" in result.err


def test_an_excluded_span_changes_nothing_whatever_it_holds(quick, study, counted, save):
    weekly, span = pd.read_csv(counted()), ("--exclude", "2017-01-01..2017-06-30")
    wild = weekly["count"].mask(weekly["week"].between("2017-01-01", "2017-06-30"), 900)
    result = quick(save(weekly.assign(count=wild)), study[1], *span)
    assert result.out == quick(*study, *span).out
    assert result.table["weeks"][0] == quick(*study).table["weeks"][0] - 26


def test_a_copy_of_the_term_as_a_control_takes_the_link_away(quick, study, save):
    control = save(pd.read_csv(study[1], usecols=[0, 1]).set_axis(["date", "news"], axis=1))
    table = quick(*study, "--control", control).table
    assert not table["significant"].any()


def test_groups_share_one_adjustment(quick, study, save):
    incidents = pd.read_csv(study[0]).assign(bias="Anti-A")
    days = np.random.default_rng(0).choice(pd.date_range("2015-01-04", "2019-12-28"), 1500)
    others = pd.DataFrame({"incident_date": pd.to_datetime(days).date, "bias": "Anti-B"})
    others.loc[:9, "bias"] = "Anti-Rare"
    file = save(pd.concat([incidents.drop(columns="incident_id"), others]))
    result = quick(file, study[1], "--by", "bias")
    table = result.table
    assert table.query("significant")[["bias", "term"]].values.tolist() == [
        ["Anti-A", PLANTED_TERM]
    ]
    alone = quick(file, study[1], "--bias", "Anti-B").table["p_adjusted"]
    assert table.query("bias == 'Anti-B'")["p_adjusted"].mean() > alone.mean()
    assert "Anti-Rare" in result.err


@pytest.mark.parametrize(("step", "size", "frequency"), [("day", 250, "D"), ("month", 72, "MS")])
def test_days_and_months(quick, save, tmp_path, step, size, frequency):
    rng, dates = np.random.default_rng(0), pd.date_range("2015-01-01", periods=size, freq=frequency)
    scores = rng.normal(size=size)
    crimes = save(pd.DataFrame({step: dates, "count": rng.poisson(30 * 1.3 ** np.roll(scores, 1))}))
    searches = save(pd.DataFrame({step: dates, "a": 50 + 10 * scores}), "a.csv")
    result = quick(crimes, searches, "--step", step, "--report", tmp_path / "page.html")
    assert result.table.query("significant")[["lag", f"{step}s"]].values.tolist() == [[1, size]]
    assert f"1 {step} later" in result.err


def test_the_tables_of_match_and_estimate_are_searches(misinfo, study):
    def tested(table):
        stdin = table.to_csv(index=False)
        return misinfo("hatecrime", "test", study[0], "-", "--no-cnn", stdin=stdin).table

    searches = pd.read_csv(study[1])
    claims = tested(searches.set_axis(["week", "7", "12", "moon: (hollow)", "term"], axis=1))
    assert claims["term"].unique().tolist() == ["7", "12", "moon: (hollow)", "term"]
    share = (searches[PLANTED_TERM] / 200).mask(searches.index % 20 == 5)
    estimate = searches[["week"]].assign(n=9, share=share, share_low=0.1, share_high=0.9, note="x")
    assert tested(estimate).query("significant")[["term", "lag"]].values.tolist() == [["share", 2]]
    assert set(tested(estimate)["term"]) == {"share"}
