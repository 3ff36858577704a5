"""A class's share of a collection, from a classifier that makes mistakes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, stdtrit


@dataclass(frozen=True)
class ClusteredSample:
    """A number for each unit. Units of one group, such as an account, are not independent."""

    values: np.ndarray
    groups: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> ClusteredSample:
        return ClusteredSample(self.values[rows], self.groups[rows])

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def size(self) -> int:
        """How many groups there are."""
        return len(np.unique(self.groups))

    @property
    def variance(self) -> float:
        """The cluster-robust variance of the mean, with half a group of the widest spread added."""
        groups = np.unique(self.groups, return_inverse=True)[1]
        totals = np.bincount(groups, self.values - self.mean) / len(groups)
        size = len(totals)
        return float(np.square(totals).sum() * size / max(1, size - 1) + 0.125 / size**2)


def adjusted_share(
    scores: ClusteredSample, negatives: ClusteredSample, positives: ClusteredSample
) -> tuple[float, float, float]:
    """The share and its 95% interval, by where the mean score lies between the two classes' means.

    It holds if each class scores as its labelled units did (Bella et al.'s scaled probability
    average). The interval is Fieller's, and covers the error of all three means.
    """
    shares = np.linspace(0, 1, 2001)
    gap = positives.mean - negatives.mean
    samples = scores, negatives, positives
    parts = np.square([np.ones_like(shares), 1 - shares, shares]).T * [
        each.variance for each in samples
    ]
    variance = parts.sum(axis=1)
    # Welch and Satterthwaite's degrees of freedom.
    df = variance**2 / (parts**2 / [max(1, each.size - 1) for each in samples]).sum(axis=1)
    half_width = stdtrit(df, 0.975) * np.sqrt(variance)
    if gap <= 0:
        return np.nan, 0.0, 1.0
    share = float(np.clip((scores.mean - negatives.mean) / gap, 0, 1))
    # A mean beyond either class's says that the share is at that end, not that it is certain.
    inside = shares[np.abs(share - shares) * gap <= half_width]
    return share, float(inside.min(initial=share)), float(inside.max(initial=share))


def prediction_powered_share(
    scores: ClusteredSample, labelled: np.ndarray, truth: np.ndarray
) -> tuple[float, float, float]:
    """The share and its 95% interval, given the `truth` of a random sample of rows, `labelled`.

    This is PPI++ (Angelopoulos et al., 2023): it holds however wrong the scores are. The
    interval is Jeffreys' at the effective sample size, which stays sound for a rare class.
    """
    known, count = scores[labelled], len(labelled)
    spread = known.values.var()
    lambda_ = (
        np.clip(np.mean((truth - truth.mean()) * known.values) / spread, 0, 1) if spread else 0
    )
    errors = ClusteredSample(truth - lambda_ * known.values, known.groups)
    share = float(np.clip(lambda_ * scores.mean + errors.mean, 0, 1))
    # Errors are rare events too, so a sample that happens to have none allows for one.
    variance = errors.variance + lambda_**2 * scores.variance + 0.5 / count**2
    smooth = (share * count + 0.5) / (count + 1)
    size = smooth * (1 - smooth) / variance
    low, high = betaincinv(share * size + 0.5, (1 - share) * size + 0.5, [0.025, 0.975])
    return share, min(low, share), max(high, share)
