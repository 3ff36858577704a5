"""Make a student's mean scores the teacher's.

A student that is unsure gives a middling logit, and the sigmoid of a mean logit lies further from
a half than the mean score does. So its logits are flattened, then shifted phrase by phrase.
"""

import numpy as np
from scipy.special import expit

_SLOPES = np.linspace(0.5, 1, 11)
_WIDEST_SHIFT = 30.0


def calibrate(
    logits: np.ndarray, unseen: np.ndarray, mean_scores: np.ndarray
) -> tuple[float, np.ndarray]:
    """The slope and each phrase's shift for `logits`, a row a post.

    `unseen` has the teacher's logits for the same posts where the student was not shown them,
    and NaN elsewhere. They choose the slope.
    """
    fits = [(slope, _shifts(slope * logits, mean_scores)) for slope in _SLOPES[::-1].tolist()]
    return min(
        fits, key=lambda fit: np.nansum((expit(fit[0] * logits + fit[1]) - expit(unseen)) ** 2)
    )


def _shifts(logits: np.ndarray, mean_scores: np.ndarray) -> np.ndarray:
    """By bisection, for all phrases at once."""
    shifts = np.zeros(len(mean_scores), np.float32)
    for step in _WIDEST_SHIFT / 2.0 ** np.arange(1, 17):
        shifts += step * np.sign(mean_scores - expit(logits + shifts).mean(axis=0))
    return shifts
