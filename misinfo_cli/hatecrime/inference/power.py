"""The smallest effect that a study would have found, learned by planting effects."""

import math

import numpy as np

from misinfo_cli.hatecrime.inference.effects import percent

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
