"""Fit the blend of the members' out-of-fold scores, and score units that it was not fitted on."""

import numpy as np

from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.fitting.ensemble import SURE
from misinfo_cli.learn.calibration import Blend, calibrate, class_shares, prior_shift, softmax

#: The part of the weight that it would have alone which a member is expected to keep in a blend:
#: a quick one beside the first, and a slow one beside all the quick ones.
_QUICK_PRIOR, _SLOW_PRIOR = 0.25, 0.55
#: The slow members stay only if they cut the loss on the units that they are asked about by this.
_WORTH_ASKING = 0.01
_FOLDS = 5


def fit_blends(
    scores: np.ndarray, slow: np.ndarray, data: TrainingSet
) -> tuple[list[Blend], list[Blend]]:
    """For each length of feed: the quick members' blend and, if the slow ones help, that of all.

    `scores` is indexed by length, unit, member and class.
    """
    blends = [_calibrate(each, ~slow, data) for each in scores]
    if not slow.any():
        return blends, []
    full_blends = [_with_slow(*pair, slow, data) for pair in zip(blends, scores, strict=True)]
    quick, full, asked = _cascade(blends[0], full_blends[0], scores[0])
    before, after = (_loss(each[asked], data.targets[asked]) for each in (quick, full))
    return blends, full_blends if after < (1 - _WORTH_ASKING) * before else []


def cross_fitted_log_odds(
    scores: np.ndarray, slow: np.ndarray, data: TrainingSet, seed: int
) -> np.ndarray:
    """Each unit's log-odds from a blend that was fitted on other units' scores, or NaN.

    The folds are new ones, since the members may have been scored on a single fold.
    """
    log_odds = np.full(scores.shape[::2], np.nan)
    rows = np.flatnonzero(~np.isnan(scores[:, ~slow]).any(axis=(1, 2)))
    if len(np.unique(data.targets[rows])) < len(data.classes):
        return log_odds
    scored = data.take(rows)
    folds = max(2, min(_FOLDS, scored.splitter.fewest_groups()))
    for train, test in scored.splitter.split(folds, seed + 2):
        [blend], with_slow = fit_blends(scores[None, rows[train]], slow, scored.take(train))
        quick, full, asked = _cascade(blend, next(iter(with_slow), blend), scores[rows[test]])
        log_odds[rows[test]] = np.where(asked[:, None], full, quick)
    return log_odds + prior_shift(scored.shares, data.shares)


def _cascade(
    quick: Blend, full: Blend, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log-odds of both blends, and the units that the slow members would be asked about."""
    first, second = quick.log_odds(np.nan_to_num(scores)), full.log_odds(scores)
    return first, second, (softmax(first).max(axis=1) < SURE) & ~np.isnan(second[:, 0])


def _with_slow(quick: Blend, scores: np.ndarray, slow: np.ndarray, data: TrainingSet) -> Blend:
    """The quick members count as one here, and a slow one is expected to count as much."""
    first = np.einsum("umc,m->uc", scores[:, ~slow], quick.weights[~slow])
    both = np.concatenate([first[:, None], scores[:, slow]], axis=1)
    blend = _calibrate(both, np.ones(both.shape[1], bool), data, _SLOW_PRIOR)
    weights = quick.weights * blend.weights[0]
    weights[slow] = blend.weights[1:]
    return Blend(weights, blend.bias)


def _calibrate(
    scores: np.ndarray, used: np.ndarray, data: TrainingSet, prior: float = _QUICK_PRIOR
) -> Blend:
    """The blend of the `used` members, for a population with the training set's shares."""
    rows, weights = ~np.isnan(scores[:, used]).any(axis=(1, 2)), np.zeros(len(used))
    classes, randomly_sampled = len(data.classes), data.column("randomly_sampled")[rows]
    even = np.full(classes, 1 / classes)
    if len(np.unique(data.targets[rows])) < classes or not randomly_sampled.any():
        return Blend(weights, prior_shift(even, data.shares))
    groupings = [data.column("account")[rows], data.column("copy")[rows]]
    blend = calibrate(scores[rows][:, used], data.targets[rows], groupings, randomly_sampled, prior)
    weights[used] = blend.weights
    seen = class_shares(data.targets[rows][randomly_sampled], classes)
    return Blend(weights, blend.bias + prior_shift(seen, data.shares))


def _loss(log_odds: np.ndarray, targets: np.ndarray) -> float:
    return -np.log(softmax(log_odds)[np.arange(len(log_odds)), targets].clip(1e-12)).sum()
