"""Do searches go with crime in one place, more than chance allows?

Two kinds of link are looked for. A quick one shows in the innovations: what trend, season and each
series' own past do not predict. A slow or spread-out one shows in the level of the searches over
four lags, which is regressed on by generalised least squares.

The null distribution comes from resampling the crime's residuals in two ways. A block permutation
assumes that their variance is constant, and sign flips assume that they are symmetric.
Real counts may be neither, so a link has to stand out from both.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from misinfo_cli.hatecrime.inference import baseline, grid, predictors
from misinfo_cli.hatecrime.inference.effects import (
    COPIES,
    SIZES,
    NullFit,
    detectable_percent,
    effect_table,
    would_be_found,
)
from misinfo_cli.hatecrime.inference.predictors import DEFAULT_LAGS, Predictors, lagged
from misinfo_cli.hatecrime.inference.regression import (
    orthonormal,
    poisson_means,
    residuals,
    shift,
    unit_length,
)
from misinfo_cli.hatecrime.inference.resampling import (
    DRAWS,
    Correlations,
    check_alpha,
    group_sums,
    step_down,
    times_of_year,
)
from misinfo_cli.hatecrime.inference.whitening import NoiseModels, dct, idct, innovations
from misinfo_cli.hatecrime.steps import PER_YEAR, step_of

#: Real counts fit neither null exactly. Without this margin on the quick links, which is 2.5% over
#: five years of weeks, their false alarms run a point above the level asked for.
_MARGIN = 0.4
_TERMS_AT_ONCE = 12


def lag_tests(
    counts: pd.Series | pd.DataFrame,
    searches: pd.DataFrame | pd.Series,
    lags: Sequence[int] = DEFAULT_LAGS,
    *,
    controls: pd.DataFrame | None = None,
    alpha: float = 0.05,
    draws: int = DRAWS,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each term and lag k, which sets searches in period t − k against crime in t.

    The tables have the same unbroken periods, and NaN where unknown. Several columns of counts are
    tested under one adjustment, and named in `group`. `p_adjusted` holds the chance of any false
    alarm in the whole table. Effects are for one standard deviation of the searches.
    """
    groups, searches = pd.DataFrame(counts), pd.DataFrame(searches)
    predictors.check_lags(lags, groups.index)
    check_alpha(alpha, draws)
    terms = Predictors.of(searches.set_axis(groups.index))
    adjusting = predictors.control_columns(controls, lags, len(groups))
    known = groups.notna().all(axis=1)
    tests = [_Test(crime.where(known), terms, adjusting, lags) for _, crime in groups.items()]

    observed = np.concatenate([test.observed for test in tests])
    nulls = [
        step_down(observed, map(np.vstack, zip(*parts, strict=True)))
        for parts in (
            [part for test in tests for part in test.shuffled(draws, seed)],
            [part for test in tests for part in test.flipped(draws, seed)],
        )
    ]
    raw, adjusted = np.max([(null.raw, null.adjusted) for null in nulls], axis=0)
    raw = grid.with_normal_tail(raw, observed * np.sqrt(tests[0].noise.df), draws)
    maxima = np.max([null.maxima for null in nulls], axis=0)
    few_events = predictors.rests_on_few_events(terms.levels[known], groups.index) | terms.is_step

    tables, by_group = [], np.split(np.array([raw, adjusted]), len(tests), axis=1)
    for test, p_values in zip(tests, by_group, strict=True):
        z = test.profile * np.sqrt(test.noise.df)
        table = grid.grid_table(searches.columns, lags, p_values, z, few_events, alpha)
        detectable = np.where(few_events, np.nan, test.detectable(maxima, alpha, seed))
        table["correlation"] = grid.at_lags(test.profile, lags)
        table["detectable_percent"] = detectable.repeat(len(lags))
        periods = searches[known.to_numpy()].count().to_numpy()
        table[f"{test.step}s"] = periods.repeat(len(lags))
        tables.append(table.join(test.effects()))
    if isinstance(counts, pd.Series):
        return tables[0]
    named = [table.assign(group=name) for name, table in zip(groups, tables, strict=True)]
    return pd.concat(named, ignore_index=True)


class _Test:
    """One series of crime against every term, over the periods in which the crime is known."""

    def __init__(
        self, counts: pd.Series, terms: Predictors, controls: np.ndarray, lags: Sequence[int]
    ) -> None:
        self.step, self._lags, self._terms = step_of(counts.index), lags, terms
        times = self._times = np.flatnonzero(counts.notna())
        crime = self._crime = counts.to_numpy(float)[times]
        # The square root steadies a count's spread; 3/8 is Anscombe's offset, scaled for rates.
        self._roots = np.sqrt(crime + min(0.375, crime.mean() / 2))
        smooth = np.hstack([baseline.smooth_calendar(counts.index), controls])[times]
        breaks = baseline.find_breaks(self._roots, smooth, times, PER_YEAR[self.step])
        self._design = np.hstack([smooth, breaks])
        self._innovation_test = self._innovations()

        calendar = baseline.calendar(counts.index)
        # A jump that stands out in the crime alone may be the very effect that is sought.
        self._levels = baseline.without_level_shifts(terms.levels, calendar)
        self.noise = NoiseModels(np.hstack([calendar, controls])[times], PER_YEAR[self.step])
        self._transformed = dct(self._roots[:, None])
        self._model = int(self.noise.deviances(self.noise.squares(self._transformed)).argmin())
        self._level_test = self._whitened(predictors.spread(self._levels, lags))
        around = self._whitened(lagged(terms.levels, predictors.nearby_lags(lags)))
        #: The correlation with the level, by term and nearby lag.
        self.profile = np.tensordot(unit_length(around.residuals), around.columns, 1)
        self._ratios = self._likelihood_ratios()
        of_innovations = _largest(self._innovation_test) * (1 - _MARGIN / np.sqrt(len(crime)))
        self.observed = np.concatenate([of_innovations, self._ratios])

    def shuffled(self, draws: int, seed: int) -> list[Iterator[np.ndarray]]:
        return [
            part.shuffled(self.step, draws, seed)
            for part in (self._innovation_test, self._level_test)
        ]

    def flipped(self, draws: int, seed: int) -> list[Iterator[np.ndarray]]:
        # One shared event must not beat its own flips only because the likelihood ratio magnifies.
        plain = np.maximum(_largest(self._level_test), 3 / np.sqrt(self.noise.df))
        magnified = self._level_test.columns * np.maximum(self._ratios / plain, 1)[:, None]
        groups = times_of_year(self._times, self.step)
        parts = self._innovation_test, replace(self._level_test, columns=magnified)
        return [part.flipped(groups, draws, seed) for part in parts]

    def effects(self) -> pd.DataFrame:
        means = poisson_means(self._crime, self._design, 0.0)
        roots, size = np.sqrt(means)[:, None], len(means)
        basis = orthonormal(self._design * roots)
        columns = lagged(self._terms.levels, self._lags)[self._times]
        left = residuals(basis, columns.reshape(size, -1) * roots) / roots
        expected = NullFit.in_spans(self._crime, means, basis.shape[1])
        return effect_table(expected, left.reshape(columns.shape), self._lags)

    def detectable(self, maxima: np.ndarray, alpha: float, seed: int) -> np.ndarray:
        """Plant effects that are spread over four lags, which is the harder kind to find."""
        signals = dct(predictors.spread(self._levels, self._lags)[self._times, :, -1])
        pieces = np.array_split(signals, -(-signals.shape[1] // _TERMS_AT_ONCE), axis=1)
        return np.concatenate([self._plant(piece, maxima, alpha, seed) for piece in pieces])

    def _plant(
        self, signals: np.ndarray, maxima: np.ndarray, alpha: float, seed: int
    ) -> np.ndarray:
        noise, rng, white = self.noise, np.random.default_rng(seed), self._level_test.residuals
        shuffled = rng.permuted(np.tile(white[:, None], COPIES), axis=0)
        copies = dct(shuffled * np.sqrt(len(white) / noise.df)) / noise.scales[self._model]
        own = noise.squares(signals)
        errors = np.sqrt(white @ white / noise.df / own[self._model])
        sizes = errors[:, None] * SIZES

        # Planting adds to the square roots, so each sum of squares is a quadratic in the size.
        cross, base = noise.products(copies, signals), noise.squares(copies)[:, :, None]
        without = base[..., None] + sizes * (2 * cross[..., None] + sizes * own[:, None, :, None])
        with_term = (base - cross**2 / own[:, None])[..., None]
        ratios = noise.likelihood_ratio(without, with_term)

        groups, whitened = times_of_year(self._times, self.step), noise.whiten(self._model, signals)
        members, background = (
            groups == np.unique(groups)[:, None],
            noise.whiten(self._model, copies),
        )
        scores = np.array([background[rows].T @ whitened[rows] for rows in members])
        scores = scores[..., None] + group_sums(whitened**2, groups)[:, None, :, None] * sizes
        found = would_be_found(ratios, scores, maxima, alpha)
        # How far the square root moves when crime rises by a small share.
        slope = np.polyfit(self._crime, self._roots, 1)[0] * self._crime.mean()
        return detectable_percent(found, errors / slope)

    def _innovations(self) -> Correlations:
        unexplained, (order,) = innovations(self._design, self._roots[:, None])
        detrended = residuals(orthonormal(self._design), self._roots)
        past = [shift(detrended, lag) for lag in range(1, order + 1)]
        basis = orthonormal(np.column_stack([self._design, *past]))
        columns = lagged(self._terms.innovations, self._lags)[self._times].reshape(len(basis), -1)
        weighted = unit_length(residuals(basis, columns)) * self._terms.weights.repeat(
            len(self._lags)
        )
        return Correlations(unexplained[:, 0], basis, weighted[:, :, None])

    def _whitened(self, columns: np.ndarray) -> Correlations:
        known = columns[self._times]
        both = np.hstack([self._transformed, dct(known.reshape(len(known), -1))])
        white, basis = self.noise.whiten(self._model, both), idct(self.noise.bases[self._model])
        return Correlations(white[:, 0], basis, unit_length(white[:, 1:]).reshape(known.shape))

    def _likelihood_ratios(self) -> np.ndarray:
        windows = predictors.spread(self._levels, self._lags)[self._times]
        columns, noise = dct(windows.reshape(len(windows), -1)), self.noise
        without, own = noise.squares(self._transformed), noise.squares(columns)
        explained = noise.products(self._transformed, columns)[:, 0] ** 2 / own
        ratios = noise.likelihood_ratio(without, without - np.where(own > 1e-9, explained, 0))
        return ratios.reshape(windows.shape[1:]).max(axis=1)


def _largest(part: Correlations) -> np.ndarray:
    return np.abs(np.tensordot(unit_length(part.residuals), part.columns, 1)).max(axis=1)
