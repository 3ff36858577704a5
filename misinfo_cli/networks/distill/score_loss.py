"""What it means to be close to the teacher, for every network that learns from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Below this, one rare high score would outweigh all else about a phrase.
_LEAST_SCORE_DEVIATION = 0.1


@dataclass(frozen=True)
class Scale:
    """Each phrase's mean and deviation of logits, and deviation of scores."""

    mean: np.ndarray
    deviation: np.ndarray
    score_deviation: np.ndarray

    @classmethod
    def of(cls, logits: np.ndarray) -> Scale:
        """From a row a post and a column a phrase, with NaN where unknown."""
        from scipy.special import expit

        logits = logits.astype(np.float32)
        return cls(
            np.nanmean(logits, axis=0),
            np.maximum(np.nanstd(logits, axis=0), 1e-3),
            np.maximum(np.nanstd(expit(logits), axis=0), _LEAST_SCORE_DEVIATION),
        )

    def standardise(self, logits: np.ndarray) -> np.ndarray:
        """Logits on the scale that the networks work on."""
        return ((logits - self.mean) / self.deviation).astype(np.float32)

    def errors(self, found: Any, wanted: Any) -> Any:
        """Squared errors between tensors of standardised logits, plus those between their scores.

        The logits order the many posts near 0; the scores are what the features are made of.
        """
        mean, deviation, score_deviation = (found.new_tensor(part) for part in vars(self).values())
        gap = (found * deviation + mean).sigmoid() - (wanted * deviation + mean).sigmoid()
        return (found - wanted) ** 2 + (gap / score_deviation) ** 2
