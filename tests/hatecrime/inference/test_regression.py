"""The quick routines give what the libraries give."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, stats

from misinfo_cli.hatecrime.inference import baseline, effects, regression, whitening

sm = pytest.importorskip("statsmodels.api")


@given(st.integers(2, 70), st.integers(0, 100))
def test_the_cosine_transform(size, seed):
    columns = np.random.default_rng(seed).normal(size=(size, 2))
    np.testing.assert_allclose(
        whitening.dct(columns), fft.dct(columns, axis=0, norm="ortho"), atol=1e-9
    )
    np.testing.assert_allclose(whitening.idct(whitening.dct(columns)), columns, atol=1e-9)


@pytest.mark.parametrize("df", [4, 9, 200])
def test_the_t_quantile(df):
    assert effects.t_quantile(df) == pytest.approx(stats.t.ppf(0.975, df), abs=0.01)


@pytest.mark.parametrize("rate", [0.5, 8, 3000])
def test_the_poisson_means(rate):
    design = baseline.smooth_calendar(pd.RangeIndex(200))
    counts = np.random.default_rng(0).poisson(rate * np.exp(np.sin(np.arange(200) / 30)))
    expected = sm.GLM(counts, design, sm.families.Poisson()).fit().mu
    np.testing.assert_allclose(regression.poisson_means(counts, design, 0.0), expected, rtol=1e-3)


def test_an_effect_is_that_of_a_quasi_poisson_regression():
    from misinfo_cli.hatecrime import lag_tests
    from misinfo_cli.hatecrime.inference.predictors import standardised

    rng = np.random.default_rng(0)
    searches = pd.DataFrame({"a": rng.normal(50, 10, 260)})
    scores = standardised(searches)
    counts = rng.poisson(10 * 1.2 ** scores[:, 0])
    design = np.hstack([scores, baseline.smooth_calendar(searches.index)])
    fit = sm.GLM(counts, design, sm.families.Poisson()).fit(scale="X2")
    row = lag_tests(pd.Series(counts), searches, [0], draws=99).iloc[0]
    low, high = effects.percent(fit.conf_int()[0])
    assert row["effect_percent"] == pytest.approx(effects.percent(fit.params[0]), abs=0.2)
    assert low - 2 < row["effect_low"] < low + 0.2
    assert high - 0.2 < row["effect_high"] < high + 2


def test_innovations_are_an_autoregressions_residuals():
    rng, design = np.random.default_rng(0), np.ones((400, 1))
    series = sm.tsa.arma_generate_sample([1, -0.5, -0.3], [1], 400, distrvs=rng.standard_normal)
    found, orders = whitening.innovations(design, series[:, None])
    assert orders.tolist() == [2]
    np.testing.assert_allclose(found[2:, 0], sm.tsa.AutoReg(series, 2).fit().resid, atol=0.03)
