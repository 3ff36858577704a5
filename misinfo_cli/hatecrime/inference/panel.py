"""Pool several regions, each with its own searches.

Each region has its own trend and season, and each period an effect that all share, which takes
out the national news. What is left says whether crime is higher than elsewhere where the searches
are. The null distribution comes from flipping the signs of whole regions' residuals.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.hatecrime.inference import baseline, grid, predictors
from misinfo_cli.hatecrime.inference.effects import (
    COPIES,
    SIZES,
    NullFit,
    detectable_percent,
    effect_table,
    estimate,
    would_be_found,
)
from misinfo_cli.hatecrime.inference.predictors import DEFAULT_LAGS, Predictors, lagged
from misinfo_cli.hatecrime.inference.regression import (
    dispersions,
    orthonormal,
    poisson_means,
    residuals,
    residuals_where_known,
    unit_length,
)
from misinfo_cli.hatecrime.inference.resampling import (
    DRAWS,
    check_alpha,
    flipped_sums,
    group_sums,
    step_down,
)
from misinfo_cli.hatecrime.steps import PER_YEAR, step_of

#: Fewer regions have too few ways to change sign, so spans of time do, in all regions at once.
FEWEST_TO_FLIP = 15

_SPANS = 10
_ROUNDS = 4
#: The periods' effects hold the season that all share, so a region's own needs one harmonic.
_HARMONICS = 1
#: The level is tested at every lag here, which leaves little for the innovations to add.
_INNOVATIONS_WEIGHT = 0.85


@dataclass(frozen=True, eq=False)
class _Region:
    """A region's known periods, its crime in them, and the design of its baseline."""

    times: np.ndarray
    crime: np.ndarray
    design: np.ndarray


def pooled_lag_tests(
    counts: pd.DataFrame,
    searches: Mapping[str, pd.DataFrame],
    lags: Sequence[int] = DEFAULT_LAGS,
    *,
    controls: Mapping[str, pd.DataFrame] | None = None,
    alpha: float = 0.05,
    draws: int = DRAWS,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pooled table, as `lag_tests` gives it, and each region's effect at each term's best lag.

    `counts` has a column for each region, and `searches` a table with the same periods and terms.
    """
    index, names = counts.index, searches[counts.columns[0]].columns
    predictors.check_lags(lags, index)
    check_alpha(alpha, draws)
    panel = _Panel(
        [_region(crime, (controls or {}).get(name), lags) for name, crime in counts.items()], index
    )
    terms = [Predictors.of(searches[name]) for name in counts]
    known = np.array([searches[name].notna() for name in counts])
    smooth = baseline.smooth_calendar(index, _HARMONICS)
    gapped = np.where(known, [term.levels for term in terms], np.nan)
    detrended = [residuals_where_known(smooth, each) for each in gapped]
    levels = _local(np.array(detrended), known)
    innovations = _local(np.array([term.innovations for term in terms]), known)

    around = panel.columns([lagged(level, predictors.nearby_lags(lags)) for level in levels])
    tested = around[:, :, np.searchsorted(predictors.nearby_lags(lags), lags)]
    windows = panel.columns([predictors.spread(level, lags) for level in levels])
    lagged_innovations = panel.columns([lagged(each, lags) for each in innovations])
    innovation_scores = _INNOVATIONS_WEIGHT * panel.scores(lagged_innovations)
    level_scores = np.concatenate([panel.scores(tested), panel.scores(windows)], axis=2)

    def statistics(totals: np.ndarray) -> np.ndarray:
        single, grouped = np.split(np.abs(totals), [innovation_scores[0].size])
        return np.vstack([single, grouped.reshape(*level_scores.shape[1:], -1).max(axis=1)])

    def null() -> Iterator[np.ndarray]:
        return map(statistics, flipped_sums(scores * panel.corrections[:, None], draws, seed))

    scores = np.hstack([part.reshape(len(part), -1) for part in (innovation_scores, level_scores)])
    observed = statistics(scores.sum(axis=0)[:, None])[:, 0]
    p = step_down(observed, null())
    p_values = np.array([grid.with_normal_tail(p.raw, observed, draws), p.adjusted])
    profile = panel.scores(around).sum(axis=0)
    few_events = predictors.rests_on_few_events(np.linalg.norm(levels, axis=0), index)
    table = grid.grid_table(names, lags, p_values, profile, few_events, alpha)
    table["correlation"] = grid.at_lags(profile, lags) / np.sqrt(len(around))
    detectable = panel.detectable(windows[:, :, -1], p.maxima, alpha, seed)
    table["detectable_percent"] = np.where(few_events, np.nan, detectable).repeat(len(lags))
    paired = known & counts.notna().to_numpy().T[:, :, None]
    table[f"{step_of(index)}s"] = paired.any(axis=0).sum(axis=0).repeat(len(lags))
    table["regions"] = paired.any(axis=1).sum(axis=0).repeat(len(lags))
    table = table.join(effect_table(panel.expected, tested, lags))

    best = grid.strongest(table).sort_index()
    effects = panel.by_region(tested.reshape(len(tested), -1)[:, best.index])
    effects[:, ~paired.any(axis=1)] = np.nan
    rows = best[["term", "lag"]].merge(pd.DataFrame({"region": counts.columns}), how="cross")
    rows[["effect_percent", "effect_low", "effect_high"]] = effects.T.reshape(-1, 3)
    return table, rows


def _region(counts: pd.Series, controls: pd.DataFrame | None, lags: Sequence[int]) -> _Region:
    times = np.flatnonzero(counts.notna())
    adjusting = predictors.control_columns(controls, lags, len(counts))
    # Jumps are not searched for: picking them in every region takes a part of the effect away.
    design = np.hstack([baseline.smooth_calendar(counts.index, _HARMONICS), adjusting])
    return _Region(times, counts.to_numpy(float)[times], design[times])


def _local(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(region, period, term) less the national mean, which regions follow to different degrees."""
    national = unit_length(values.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    seen = national * known
    loadings = (values * seen).sum(axis=1) / np.maximum((seen * seen).sum(axis=1), 1e-9)
    return values - seen * loadings[:, None]


class _Panel:
    """The fit without searches. Its rows are the known periods of one region after another."""

    def __init__(self, regions: list[_Region], index: pd.Index) -> None:
        self._regions = regions
        sizes = [len(region.times) for region in regions]
        ends = np.cumsum(sizes)
        self._rows = [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]
        self._times = np.concatenate([region.times for region in regions])
        crime = np.concatenate([region.crime for region in regions])
        per_year = PER_YEAR[step_of(index)]

        shared, means, weights = np.zeros(len(index)), np.zeros(len(crime)), np.ones(len(crime))
        for _ in range(_ROUNDS):
            for region, rows in zip(regions, self._rows, strict=True):
                means[rows] = poisson_means(region.crime, region.design, shared[region.times])
                errors, share = (
                    region.crime - means[rows],
                    region.design.shape[1] / len(region.crime),
                )
                both = dispersions(errors[None], means[None, rows], share, per_year)
                # Weights that followed the slow noise alone would follow a slow effect too.
                weights[rows] = 1 / np.sqrt(both.prod())
            seen, fitted = (
                np.bincount(self._times, weights * values, len(index)) for values in (crime, means)
            )
            # The constant keeps a period without any crime from going to minus infinity.
            change = np.log((seen + 1e-3) / (fitted + 1e-3))
            shared, means = shared + change, means * np.exp(change[self._times])

        self._means = np.maximum(weights * means, 1e-12)
        self._bases = [
            orthonormal(region.design * np.sqrt(self._means[rows, None]))
            for region, rows in zip(regions, self._rows, strict=True)
        ]
        many = len(regions) >= FEWEST_TO_FLIP
        clusters = (
            np.repeat(range(len(regions)), sizes) if many else self._times * _SPANS // len(index)
        )
        taken = sum(basis.shape[1] for basis in self._bases) + len(np.unique(self._times))
        self.expected = NullFit(weights * crime, self._means, clusters, taken)
        shares = group_sums(self._means, clusters) / self._means.sum()
        #: As in a jackknife: the fit has used a part of each cluster's residuals.
        self.corrections = 1 / (1 - np.minimum(shares, 0.5))

    def columns(self, by_region: Sequence[np.ndarray]) -> np.ndarray:
        """Arrays of (period, term, lag) as rows, less the baselines and the periods' effects."""
        pairs = zip(self._regions, by_region, strict=True)
        stacked = np.concatenate([values[region.times] for region, values in pairs])
        flat, roots = stacked.reshape(len(stacked), -1), np.sqrt(self._means)[:, None]
        totals = np.maximum(np.bincount(self._times, self._means), 1e-12)[:, None]
        for _ in range(3):
            sums = np.zeros((len(totals), flat.shape[1]))
            for rows, basis in zip(self._rows, self._bases, strict=True):
                flat[rows] = residuals(basis, flat[rows] * roots[rows]) / roots[rows]
                sums[self._times[rows]] += flat[rows] * self._means[rows, None]
            flat -= (sums / totals)[self._times]
        return stacked

    def scores(self, columns: np.ndarray) -> np.ndarray:
        """Each cluster's part of the z statistic for each column."""
        errors = self.expected.counts - self._means
        sums = group_sums(columns * errors[:, None, None], self.expected.clusters)
        information = np.tensordot(self._means, columns**2, 1)
        return sums / np.sqrt(np.where(information > 1e-6, information, np.inf))

    def detectable(
        self, signals: np.ndarray, maxima: np.ndarray, alpha: float, seed: int
    ) -> np.ndarray:
        """Plant each term's signal in copies of the residuals whose clusters have changed sign."""
        parts = group_sums(signals**2 * self._means[:, None], self.expected.clusters)
        information = np.maximum(parts.sum(axis=0), 1e-12)
        scores = self.scores(signals[:, :, None]) * self.corrections[:, None, None]
        signs = np.random.default_rng(seed).choice([-1, 1], (len(scores), COPIES, 1, 1))
        planted = signs * scores[:, None] + (parts / information)[:, None, :, None] * SIZES
        found = would_be_found(np.abs(planted.sum(axis=0)), planted, maxima, alpha)
        return detectable_percent(found, information**-0.5)

    def by_region(self, columns: np.ndarray) -> np.ndarray:
        """Percent changes and their bounds: (3, region, column)."""
        effects = []
        for rows, basis in zip(self._rows, self._bases, strict=True):
            own = NullFit.in_spans(self.expected.counts[rows], self._means[rows], basis.shape[1])
            effects.append(estimate(own, columns[rows].T[:, :, None], np.ones((1, 1)))[:, :, 0])
        return np.stack(effects, axis=1)
