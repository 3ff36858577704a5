"""Join one term's pulls, each a sample on a scale of its own, into one series.

Two pulls' scales differ by the ratio of their sums over the points that they share. Unlike a
regression, that ratio is not shrunk by sampling noise; unlike a mean of ratios, it bears zeros.
All ratios are fitted at once, so errors don't pile up along years of weekly refreshes and the
order of the pulls does not matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from misinfo_cli.hatecrime.trends.pulls import TRACE

#: An overlap sets a scale only with this many points, which sum to this much in both pulls.
MIN_OVERLAP = 3
MIN_SUM = 10

#: A rough relative error of Google's sampling. It only sets where rounding starts to matter.
_SAMPLING_ERROR = 0.1
_MIN_COMPARED = 26
_MIN_AGREEMENT = 0.3


@dataclass(frozen=True, eq=False)
class Sample:
    """The whole periods of one pull. `rounded` is true of Google's whole numbers."""

    name: str
    dates: np.ndarray
    values: np.ndarray
    rounded: bool = True


@dataclass(frozen=True, eq=False)
class Stitched:
    """The series, and the pulls that a user should hear of."""

    dates: np.ndarray
    values: np.ndarray
    #: They have wanted dates that the series lacks, but no overlap sets their scale.
    unlinked: list[Sample]
    #: They are in the average, but hardly correlate with the rest of it.
    discordant: list[Sample]


def stitch(
    samples: Sequence[Sample], start: np.datetime64 | None = None, end: np.datetime64 | None = None
) -> Stitched:
    """One pull as it is, or the average of several with a peak of 100.

    Where the pulls fall into groups that can't be put on one scale, the group with the most dates
    from `start` to `end` is used.
    """
    # A reply that came twice is one sample.
    samples = list({(s.dates.tobytes(), s.values.tobytes()): s for s in samples}.values())
    if len(samples) == 1:
        return Stitched(samples[0].dates, samples[0].values, [], [])
    dates = np.unique(np.concatenate([sample.dates for sample in samples]))
    values = np.zeros((len(samples), len(dates)))
    known = np.zeros(values.shape, bool)
    for row, sample in enumerate(samples):
        places = np.searchsorted(dates, sample.dates)
        values[row, places], known[row, places] = sample.values, True
    rounded = np.array([sample.rounded for sample in samples])

    log_ratios, weights = _overlaps(values, known, rounded)
    wanted = (dates >= (start or dates[0])) & (dates <= (end or dates[-1]))
    used = _best_group(weights, values, known & wanted)
    covered = known[used].any(axis=0)
    lost = np.flatnonzero((known & wanted & ~covered).any(axis=1))
    unlinked = [samples[row] for row in lost]
    values, known = values[np.ix_(used, covered)], known[np.ix_(used, covered)]
    if len(used) == 1:
        return Stitched(dates[covered], values[0], unlinked, [])

    scales = _scales(log_ratios[np.ix_(used, used)], weights[np.ix_(used, used)])
    values = values * scales[:, None]
    series = _average(values, known, scales * rounded[used])
    discordant = [samples[row] for row in used[_disagree(values, known)]]
    return Stitched(dates[covered], 100 * series / series.max(), unlinked, discordant)


def _overlaps(
    values: np.ndarray, known: np.ndarray, rounded: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the log of the second's sum over the first's, and how far to trust it."""
    # `<1` may be a hundredth as well as a half, so it says nothing about the scale.
    mask = (known & ~(rounded[:, None] & (values == TRACE))).astype(float)
    sums = (values * mask) @ mask.T
    enough = np.where(rounded[:, None], sums >= MIN_SUM, sums > 0)
    enough &= values.min(axis=1, keepdims=True) >= 0  # standardised values have no ratio
    linked = enough & enough.T & (mask @ mask.T >= MIN_OVERLAP)
    sums = np.where(linked, sums, 1)
    # As for counts, the variance of a log ratio is 1/a + 1/b. Other units are first made Google's.
    peaks = np.where(rounded | (values.max(axis=1) <= 0), 100, values.max(axis=1))
    variances = peaks[:, None] / (100 * sums)
    return np.log(sums.T / sums), linked / (variances + variances.T)


def _best_group(weights: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    def merit(rows: np.ndarray) -> tuple[float, ...]:
        places = np.flatnonzero(wanted[rows].any(axis=0))
        return len(places), int(places.max(initial=0)), values[rows].sum()

    # Each pull takes the lowest number among those that it overlaps, until none changes.
    groups = np.arange(len(weights))
    while ((lowest := np.where(weights > 0, groups, groups[:, None]).min(axis=1)) < groups).any():
        groups = np.minimum(groups, lowest)
    return max((np.flatnonzero(groups == group) for group in np.unique(groups)), key=merit)


def _scales(log_ratios: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted least squares for `log s[i] - log s[j] = log_ratios[i, j]`, with `s[0] = 1`."""
    laplacian = np.diag(weights.sum(axis=1)) - weights
    logs = np.linalg.solve(laplacian[1:, 1:], (weights * log_ratios).sum(axis=1)[1:])
    return np.exp(np.concatenate([[0], logs]))


def _average(values: np.ndarray, known: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The mean, in which a pull counts less where a high peak has rounded its other weeks flat."""
    level = values.sum(axis=0) / known.sum(axis=0)
    variances = (_SAMPLING_ERROR * level) ** 2 + units[:, None] ** 2 / 12
    weights = known / np.where(variances > 0, variances, 1)
    return (weights * values).sum(axis=0) / weights.sum(axis=0)


def _disagree(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    totals, counts = values.sum(axis=0), known.sum(axis=0)
    found = np.zeros(len(values), bool)
    for row, shared in enumerate(known & (counts > 1)):
        own = values[row, shared]
        others = (totals[shared] - own) / (counts[shared] - 1)
        if len(own) >= _MIN_COMPARED and np.ptp(own) and np.ptp(others):
            found[row] = np.corrcoef(own, others)[0, 1] < _MIN_AGREEMENT
    return found
