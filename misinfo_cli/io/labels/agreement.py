"""Labels from several coders: how well they agree, and which label stands."""

import numpy as np
import pandas as pd

_DRAWS = 2_000
#: Past so many kinds of vote, a draw takes too long to be worth it, and fewer are made.
_MOST_CELLS = 20_000_000


def krippendorff_alpha(counts: pd.DataFrame) -> float:
    """Alpha for nominal labels, from each unit's (row's) votes for each label (column).

    1 is perfect agreement, and 0 that of chance. Units with one vote say nothing.
    """
    votes = counts[counts.sum(axis=1) > 1].to_numpy(float)
    return float(_alphas(votes, np.ones((1, len(votes))))[0])


def alpha_interval(counts: pd.DataFrame) -> tuple[float, float]:
    """A 95% interval, from a Bayesian bootstrap of the units. It needs two labels.

    As in Jeffreys' interval, each way that two coders can vote on the two commonest labels counts
    as half a unit. Without that, coders who agree on ten posts would seem sure to agree on all.
    """
    votes, repeats = np.unique(counts[counts.sum(axis=1) > 1], axis=0, return_counts=True)
    unseen = np.zeros((3, votes.shape[1]))
    unseen[:, np.argsort(repeats @ votes)[-2:]] = [[2, 0], [1, 1], [0, 2]]
    votes, repeats = np.vstack([votes, unseen]), np.append(repeats, [0.5] * 3)
    draws = int(np.clip(_MOST_CELLS // len(votes), 200, _DRAWS))
    weights = np.random.default_rng(0).dirichlet(repeats, draws) * repeats.sum()
    low, high = np.quantile(_alphas(votes, weights), [0.025, 0.975])
    alpha = krippendorff_alpha(counts)
    return min(float(low), alpha), max(float(high), alpha)


def majority(counts: pd.DataFrame) -> pd.Series:
    """Each unit's commonest label; empty where there is a tie."""
    tied = counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1
    return counts.idxmax(axis=1).mask(tied, "")


def _alphas(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Alpha for each row of `weights`, which says how often each unit counts."""
    sizes, totals = votes.sum(axis=1), weights @ votes
    observed = weights @ ((sizes**2 - (votes**2).sum(axis=1)) / (sizes - 1))
    expected = totals.sum(axis=1) ** 2 - (totals**2).sum(axis=1)
    return 1 - (totals.sum(axis=1) - 1) * observed / np.where(expected > 0, expected, np.nan)
