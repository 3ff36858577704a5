"""From how alike a post and a claim are to the probability that the one is about the other."""

from dataclasses import dataclass

import numpy as np

#: This many of a post's best claims are each other's rivals.
RIVALS = 8


@dataclass(frozen=True)
class Weights:
    """One encoder's calibration. `examples/claims/fit.py` gives the numbers."""

    #: The blend's weights: of the embeddings' cosine, and of the root of the TF-IDF product.
    meaning: float
    words: float
    #: Added for a claim in another language than the post's, with which it shares only names.
    foreign: float
    #: The share of the rivals' blend that is taken off a claim's own.
    rivals: float
    #: Of the post's `TermVectors.log_lengths`: a few words are near some claim by chance.
    length: float
    bias: float
    #: The mean cosine between the general topics, by which another encoder's scale is set.
    unrelated: float
    #: Claims whose embeddings are more alike than this say the same, and are not rivals.
    same_claim: float = 0.8
    #: Added to every blend, where another encoder's cosines have been stretched.
    shift: float = 0.0


ENGLISH = Weights(
    meaning=18.061,
    words=0.455,
    foreign=0.0,
    rivals=0.56,
    length=1.825,
    bias=-14.939,
    unrelated=0.224,
)
MULTILINGUAL = Weights(
    meaning=14.151,
    words=0.512,
    foreign=4.436,
    rivals=0.679,
    length=1.862,
    bias=-13.104,
    unrelated=0.151,
)


def best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """Each row's `count` highest columns, best first. Of equals, the first listed comes first."""
    scores, rows = scores.copy(), np.arange(len(scores))
    best = np.empty((len(scores), min(count, scores.shape[1])), int)
    for rank in range(best.shape[1]):
        best[:, rank] = scores.argmax(axis=1)
        scores[rows, best[:, rank]] = -np.inf
    return best


def rival_blend(
    blends: np.ndarray,
    claims: np.ndarray,
    topic_blends: np.ndarray,
    vectors: np.ndarray,
    same_claim: float,
) -> np.ndarray:
    """For each post's best `claims` and their `blends`: the soft maximum of their rivals' blends.

    A post that is as near to other claims, or to a general topic, is only on the same subject.
    `vectors` has every claim's embedding, and then the topics'.
    """
    own, topics = vectors[claims], vectors[-topic_blends.shape[1] :]
    cosines = [own @ own[:, :RIVALS].transpose(0, 2, 1), own @ topics.T]
    others = np.hstack([blends[:, :RIVALS], topic_blends]).astype(float)
    is_rival = np.concatenate(cosines, axis=2) <= same_claim
    return np.log1p((np.exp(others)[:, None] * is_rival).sum(axis=2))
