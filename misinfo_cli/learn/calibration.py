"""Turn held-out scores into log-odds that mean what they say.

Scores and log-odds always have a column for each class. Only their differences matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

#: With few units a free blend would chase noise. So each member after the first is drawn towards
#: the part `prior` of the weight that it would have alone, by a normal prior with this SD.
_PRIOR_SD = 0.2
#: Scores that follow the labels by this many standard errors keep half of their slope.
_HALF_SHRUNK_Z = 2.5

#: Marks a field whose last axis is the classes. Of two, a model file holds only their difference.
BY_CLASS = {"by_class": True}


@dataclass(frozen=True)
class Blend:
    """A weight for each member, and a bias for each class."""

    weights: np.ndarray
    bias: np.ndarray = field(metadata=BY_CLASS)

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """`scores` is indexed by unit, member and class."""
        return np.einsum("umc,m->uc", scores, self.weights) + self.bias

    def shifted(self, by: np.ndarray) -> Blend:
        return replace(self, bias=self.bias + by)


def scored_classes(classes: int) -> range:
    """The classes that need a predictor. Of two, the negative one's score is always zero."""
    return range(classes) if classes > 2 else range(1, 2)


def for_each_class(scores: np.ndarray) -> np.ndarray:
    """The scores of the `scored_classes`, along the last axis, as those of every class."""
    if scores.shape[-1] > 1:
        return scores
    return np.concatenate([np.zeros_like(scores), scores], axis=-1)


def softmax(log_odds: np.ndarray) -> np.ndarray:
    """Every class's probability."""
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def prior_shift(trained: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """What to add to log-odds learned at one set of class shares for them to hold at another."""
    return np.log(actual) - np.log(trained)


def class_shares(targets: np.ndarray, classes: int) -> np.ndarray:
    """Each class's share; a class that is absent counts as half a unit."""
    counts = np.bincount(targets, minlength=classes).clip(0.5)
    return counts / counts.sum()


def calibrate(
    scores: np.ndarray,
    targets: np.ndarray,
    groupings: Sequence[np.ndarray],
    randomly_sampled: np.ndarray,
    prior: float,
) -> Blend:
    """Platt's scaling of several members' held-out scores, shrunk where the evidence is weak.

    Units that share a group in any of `groupings` (an account, a text) are not independent, and
    count as one. The `randomly_sampled` units, which stand for the population, set the bias. No
    weight is negative: a member that did worse than chance is ignored, not turned around.
    """
    members, classes = scores.shape[1:]
    truth = np.eye(classes)[targets]
    # Platt's soft targets keep the slope finite when the classes separate.
    sizes = [[len(np.unique(of[targets == c])) for c in range(classes)] for of in groupings]
    smoothing = (1 / (np.min(sizes, axis=0) + 2))[targets, None]
    soft = truth * (1 - smoothing) + (1 - truth) * smoothing / (classes - 1)

    centred = scores - scores.mean(axis=0)
    spreads = centred.std(axis=(0, 2)).clip(1e-9)
    slopes = np.array([_fit(centred[:, [m]] / spreads[m], soft)[0][0] for m in range(members)])
    slopes /= spreads
    weights = (
        slopes * _fit(centred * slopes[:, None], soft, prior=prior)[0] if members > 1 else slopes
    )

    blended = np.einsum("umc,m->uc", centred, weights)
    evidence = min(_z_score(blended, truth, groups) for groups in groupings)
    weights = weights * evidence**4 / (evidence**4 + _HALF_SHRUNK_Z**4)

    fixed = np.einsum("umc,m->uc", scores[randomly_sampled], weights)
    shares = np.tile(class_shares(targets[randomly_sampled], classes), (len(fixed), 1))
    bias = _fit(scores[randomly_sampled][:, :0], shares, fixed - fixed.mean(axis=0))[1]
    return Blend(weights, bias - fixed.mean(axis=0))


def _z_score(log_odds: np.ndarray, truth: np.ndarray, groups: np.ndarray) -> float:
    """How clearly the scores follow the labels, against flipping whole groups' signs."""
    residuals = truth - truth.mean(axis=0)
    totals = np.bincount(groups, (residuals * log_odds).sum(axis=1))
    return max(0.0, totals.sum() / np.sqrt(np.square(totals).sum() + 1e-18))


def _fit(
    scores: np.ndarray, truth: np.ndarray, offset: np.ndarray | float = 0.0, prior: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression with weights that are shared by the classes, and never negative."""
    from scipy.optimize import minimize

    members, classes = scores.shape[1:]
    precision = np.append(0, np.full(members, _PRIOR_SD**-2))[:members]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = np.split(parameters, [members])
        probabilities = softmax(Blend(weights, bias).log_odds(scores) + offset)
        errors, apart = probabilities - truth, weights - prior
        value = precision @ apart**2 / 2 - (truth * np.log(probabilities.clip(1e-300))).sum()
        slopes = np.einsum("umc,uc->m", scores, errors) + precision * apart
        return value, np.append(slopes, errors.sum(axis=0))

    bounds = [(0, None)] * members + [(None, None)] * classes
    found = minimize(loss, np.zeros(members + classes), jac=True, bounds=bounds).x
    return found[:members], found[members:]
