"""How much crime changes with the searches: quasi-Poisson estimates with 95% intervals.

The smallest effect that a study would have found is learned by planting effects.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.hatecrime.inference.regression import poisson_fits
from misinfo_cli.hatecrime.inference.resampling import group_sums

_Z = 1.959964
_SPANS, _FEWEST_DF = 16, 4
#: Fits are made together until their designs hold this many numbers.
_NUMBERS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class NullFit:
    """Counts, their means without searches, and clusters of rows whose errors may be related."""

    counts: np.ndarray
    means: np.ndarray
    clusters: np.ndarray
    #: The number of coefficients that the means took.
    fitted: int

    @classmethod
    def in_spans(cls, counts: np.ndarray, means: np.ndarray, fitted: int) -> NullFit:
        """For one series, whose clusters are spans of time."""
        return cls(counts, means, np.arange(len(counts)) * _SPANS // len(counts), fitted)


def effect_table(expected: NullFit, columns: np.ndarray, lags: Sequence[int]) -> pd.DataFrame:
    """A row for each term and lag, from (row, term, lag) less what the baseline explains.

    `effect` is from a model of that lag alone. `response` is from one of all the lags, and `total`
    is the sum of the responses at the lags in which crime does not come first.
    """
    rows, terms, width = columns.shape
    forward = np.array(lags) >= min(0, max(lags))
    joint = estimate(expected, columns.swapaxes(0, 1), np.vstack([np.eye(width), forward]))
    parts = {
        "effect": estimate(expected, columns.reshape(rows, -1).T[:, :, None], np.ones((1, 1))),
        "total": np.repeat(joint[:, :, -1], width, axis=1),
        "response": joint[:, :, :-1],
    }
    return pd.DataFrame(
        {
            f"{name}_{part}": values.reshape(terms * width)
            for name, three in parts.items()
            for part, values in zip(("percent", "low", "high"), three, strict=True)
        }
    )


def estimate(expected: NullFit, designs: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """Percent changes and their bounds: (3, fit, contrast), for designs of (fit, row, column)."""
    pieces = min(len(designs), -(-designs.size // _NUMBERS_AT_ONCE))
    fits = [_estimate(expected, piece, contrasts) for piece in np.array_split(designs, pieces)]
    return np.concatenate(fits, axis=1)


def percent(logs: np.ndarray) -> np.ndarray:
    """The change that a log rate ratio stands for."""
    return 100 * np.expm1(np.minimum(logs, 9))


def t_quantile(df: np.ndarray | float) -> np.ndarray | float:
    """The 97.5th percentile of Student's t, by Cornish and Fisher's expansion."""
    terms = (_Z**3 + _Z) / 4, (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    return _Z + terms[0] / df + terms[1] / df**2 + 2.9 / df**3


def _estimate(expected: NullFit, designs: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """The interval is the wider of the model's own and a jackknife over the clusters.

    The first is too short where errors are autocorrelated, and the second where one event decides.
    """
    empty = np.abs(designs).max(axis=(1, 2)) < 1e-6
    designs = np.concatenate([designs, np.ones((*designs.shape[:2], 1))], axis=2)
    weights, means = poisson_fits(expected.counts, designs, np.log(expected.means))
    information = (designs.swapaxes(1, 2) * means[:, None]) @ designs
    inverse = np.linalg.inv(information + 1e-9 * np.eye(designs.shape[2]))
    influence = (designs @ inverse[:, :, :-1] @ contrasts.T).swapaxes(0, 1)
    errors, means = (expected.counts - means).T[:, :, None], means.T[:, :, None]

    df = max(len(errors) - expected.fitted - designs.shape[2], _FEWEST_DF)
    absorbed = len(errors) / df
    dispersion = (errors**2).sum(axis=0) / means.sum(axis=0) * absorbed
    variances = group_sums(influence**2 * means, expected.clusters) + 1e-30
    modelled = t_quantile(df) * np.sqrt(dispersion * variances.sum(axis=0))

    leverages = np.minimum(variances / variances.sum(axis=0), 0.5)
    scores = group_sums(influence * errors, expected.clusters) / (1 - leverages)
    jackknife_df = np.maximum(1 / np.square(leverages).sum(axis=0), _FEWEST_DF)
    jackknifed = t_quantile(jackknife_df) * np.sqrt(np.square(scores).sum(axis=0) * absorbed)

    logs, half_width = weights[:, :-1] @ contrasts.T, np.maximum(modelled, jackknifed)
    return np.where(
        empty[:, None], np.nan, percent(np.array([logs, logs - half_width, logs + half_width]))
    )


#: The share of studies that should find an effect that is called detectable.
POWER = 0.8
#: The noisy copies of the data in which each effect is planted.
COPIES = 40
#: The sizes that are planted, in standard errors.
SIZES = np.geomspace(2.5, 40, 24)

#: So few copies measure a share only to within six points, so a higher one is asked for.
_ASKED = 0.9
_GRID = np.linspace(0, 6, 121)
_TAILS = np.array([math.erfc(z / math.sqrt(2)) for z in _GRID])


def would_be_found(
    statistics: np.ndarray, group_scores: np.ndarray, maxima: np.ndarray, alpha: float
) -> np.ndarray:
    """Whether planted effects stand out from the rest of the grid, and from their own sign flips.

    `group_scores` has the groups that flip on its first axis; `maxima` are sorted null draws.
    """
    others = 1 - np.searchsorted(maxima, statistics) / (len(maxima) + 1)
    z = np.abs(group_scores.sum(axis=0)) / np.sqrt(np.square(group_scores).sum(axis=0) + 1e-30)
    return others + np.interp(z, _GRID, _TAILS) < alpha


def detectable_percent(found: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """From `found` (copy, term, size) and each term's standard error; NaN if no size will do."""
    enough = found.mean(axis=0) >= _ASKED
    logs = SIZES[enough.argmax(axis=1)] * errors
    # Beyond a tripling of crime, planting on the square-root scale says little.
    return np.where(enough.any(axis=1) & (logs < math.log(3)), percent(logs), np.nan)
