import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from misinfo_cli.hatecrime.inference.regression import shift
from misinfo_cli.hatecrime.inference.significance import lag_tests

WEEKS = 260
TIME = np.arange(WEEKS)


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


def swings(rng, terms=1):
    return lfilter([0.8], [1, -0.6], rng.normal(size=(terms, WEEKS))).T


def run(counts, searches, **options):
    return lag_tests(pd.Series(counts), pd.DataFrame(searches), **({"draws": 199} | options))


@pytest.mark.parametrize("lag", [-1, 0, 1, 2, 3])
@pytest.mark.parametrize("effect", [25, -20])
def test_a_planted_link_is_found_at_its_lag_with_its_size(lag, effect):
    rng = np.random.default_rng(lag + 1)
    terms = swings(rng, 3)
    counts = rng.poisson(20 * (1 + effect / 100) ** shift(terms[:, 1], lag))
    table = run(counts, 50 + 10 * terms)
    best = table.loc[table["p_value"].idxmin()]
    assert (best["term"], best["lag"], best["significant"]) == (1, lag, True)
    assert best["effect_percent"] == pytest.approx(effect, abs=6)
    assert not table[table["lag"] < lag]["significant"].any()


@pytest.mark.parametrize(
    "shared",
    [
        TIME / WEEKS + 0.5 * np.sin(2 * np.pi * TIME / 52.18),
        1.0 * (TIME % 52.18 < 1),
        1.5 * (TIME == 100),
        1.0 * (TIME > 130),
    ],
    ids=["trend and season", "an anniversary", "one event", "a step"],
)
def test_what_both_series_share_raises_few_alarms(shared):
    rng = np.random.default_rng(0)

    def alarm():
        counts = rng.poisson(8 * np.exp(0.2 * swings(rng)[:, 0] + shared))
        return run(counts, 20 * np.exp(0.2 * swings(rng) + shared[:, None]))["significant"].any()

    assert sum(alarm() for _ in range(30)) <= 4


@settings(max_examples=10)
@given(
    seed=st.integers(0, 1000), rate=st.sampled_from([0.1, 3, 500]), unit_length=st.floats(0.01, 1e4)
)
def test_p_values_are_ordered_and_free_of_the_searches_unit(seed, rate, unit_length):
    rng = np.random.default_rng(seed)
    counts, searches = rng.poisson(rate, WEEKS), np.exp(swings(rng, 2))
    searches[rng.random(searches.shape) < 0.1] = np.nan
    table = run(counts, searches)
    assert (table["p_value"] > 0).all()
    assert table["p_adjusted"].between(table["p_value"], 1).all()
    assert table["effect_percent"].between(table["effect_low"], table["effect_high"]).all()
    pd.testing.assert_frame_equal(run(counts, searches * unit_length), table)


def test_more_terms_or_less_crime_raise_the_detectable_effect():
    rng = np.random.default_rng(0)
    terms = 50 + 10 * swings(rng, 20)

    def limit(rate, width):
        return run(rng.poisson(rate, WEEKS), terms[:, :width])["detectable_percent"][0]

    assert limit(80, 1) < limit(8, 1) < limit(8, 20)


def test_a_term_that_is_all_trend_is_no_link():
    counts = np.random.default_rng(0).poisson(5 + TIME / 10)
    assert not run(counts, TIME + 1.0)["significant"].any()


def slow_study(seed, lags):
    rng = np.random.default_rng(seed)
    terms = lfilter([1], [1, -0.9], rng.normal(size=(6, WEEKS))).T
    terms = (terms - terms.mean(axis=0)) / terms.std(axis=0)
    signal = np.mean([shift(terms[:, 0], lag) for lag in lags], axis=0)
    return rng.poisson(10 * 1.22**signal), 50 + 10 * terms


@pytest.mark.parametrize("lags", [[2], [0, 1, 2, 3]])
def test_a_slow_effect_is_found_and_its_total_covered(lags):
    rows = pd.concat([run(*slow_study(seed, lags))[:5] for seed in range(20)])
    assert rows["significant"].to_numpy().reshape(20, 5).any(axis=1).sum() >= 18
    assert rows[rows["lag"] == -1]["significant"].sum() <= 1
    assert rows["total_percent"].mean() == pytest.approx(22, abs=3)
    assert ((rows["total_low"] < 22) & (rows["total_high"] > 22)).mean() >= 0.85


def test_searches_that_follow_crime_slowly_do_not_lead_it():
    rng = np.random.default_rng(0)
    counts = rng.poisson(20, WEEKS)
    searches = 200 + lfilter([1], [1, -0.9], shift(counts - 20.0, 1) + rng.normal(0, 6, WEEKS))
    assert run(counts, searches).query("significant")["lag"].tolist() == [-1]
    assert not run(counts, searches, lags=[1, 2, 3])["significant"].any()


def test_the_detectable_effect_is_detected():
    rng, found = np.random.default_rng(0), []
    for _ in range(20):
        term = swings(rng)[:, 0]
        size = run(rng.poisson(10, WEEKS), 50 + 10 * term)["detectable_percent"][0]
        signal = np.mean([shift(term / term.std(), lag) for lag in (1, 2, 3, 4)], axis=0)
        counts = rng.poisson(10 * (1 + size / 100) ** signal)
        found.append(run(counts, 50 + 10 * term)["significant"].any())
        assert 8 < size < 25
    assert sum(found) >= 15


@pytest.mark.parametrize("shape", [90.0 * np.isin(TIME, [80, 81, 190]), 60.0 * (TIME > 90)])
def test_a_term_of_one_or_two_events_claims_no_power(shape):
    rng = np.random.default_rng(0)
    table = run(rng.poisson(10, WEEKS), shape + rng.integers(1, 3, WEEKS))
    assert table["detectable_percent"].isna().all()
    assert set(table["note"]) == {"rests on one or two events"}


def test_a_short_steady_series_does_not_rest_on_events():
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=120)
    table = lag_tests(pd.Series(rng.poisson(5, 120), days), pd.Series(rng.normal(50, 9, 120)))
    assert set(table["note"]) == {""}


def test_a_control_takes_out_what_moves_both():
    rng = np.random.default_rng(0)
    news = swings(rng)[:, 0]
    counts, searches = (
        rng.poisson(20 * 1.3 ** shift(news, 1)),
        50 + 8 * news + rng.normal(0, 4, WEEKS),
    )
    assert run(counts, searches)["significant"].any()
    assert not run(counts, searches, controls=pd.DataFrame({"news": news}))["significant"].any()
