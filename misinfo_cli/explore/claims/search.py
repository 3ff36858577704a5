"""Each post's best claims, by one encoder. Nothing here looks from one post to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from misinfo_cli.core.workers import parallel_map
from misinfo_cli.explore.claims import scoring
from misinfo_cli.explore.claims.index import WordIndex
from misinfo_cli.explore.claims.prose import passages
from misinfo_cli.explore.claims.terms import TermVectors
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.encoders.embeddings import embed

CALIBRATED = {hub.ENCODER_MODEL: scoring.ENGLISH, hub.MULTILINGUAL_MODEL: scoring.MULTILINGUAL}

_POSTS_A_TASK = 2_000
_CELLS_A_BLOCK, _MOST_ROWS = 1 << 23, 256


@dataclass(frozen=True)
class Passages:
    """Posts in passages, each with its post's number and language, and its embedding."""

    posts: np.ndarray
    texts: list[str]
    languages: np.ndarray
    vectors: np.ndarray

    def of_posts(self, first: int, end: int) -> Passages:
        rows = slice(*np.searchsorted(self.posts, [first, end]))
        return Passages(
            self.posts[rows], self.texts[rows], self.languages[rows], self.vectors[rows]
        )


@dataclass(frozen=True)
class Searcher:
    """The claims' index with their embeddings by `encoder`."""

    encoder: str
    index: WordIndex
    vectors: np.ndarray
    weights: scoring.Weights

    @classmethod
    def of(cls, texts: Sequence[str], index: WordIndex, encoder: str, jobs: int = 1) -> Searcher:
        vectors = _embed(texts, encoder, jobs)
        searcher = cls(encoder, index, vectors, CALIBRATED.get(encoder, scoring.ENGLISH))
        return searcher if encoder in CALIBRATED else searcher._rescaled()

    def unrelated(self) -> float:
        """The mean cosine between two general topics."""
        topics = self.vectors[self.index.size :]
        return float((topics @ topics.T)[np.triu_indices(len(topics), 1)].mean())

    def read(self, texts: Sequence[str], languages: Sequence[str], jobs: int = 1) -> Passages:
        """Cut posts, which are `prose` already, and embed them."""
        cut = [passages(text) for text in texts]
        posts = np.repeat(np.arange(len(cut)), [len(parts) for parts in cut])
        parts = list(chain.from_iterable(cut))
        return Passages(posts, parts, np.array(languages)[posts], _embed(parts, self.encoder, jobs))

    def search(
        self, texts: Sequence[str], languages: Sequence[str], top: int, jobs: int = 1
    ) -> pd.Series:
        """Scores by `post` and `claim`, both as numbers, with at least each post's `top` best."""
        found = self.read(texts, languages, jobs)
        starts = range(0, len(texts), _POSTS_A_TASK)
        tasks = [found.of_posts(start, start + _POSTS_A_TASK) for start in starts]
        score = partial(self._score, max(top, scoring.RIVALS))
        return pd.concat(parallel_map(score, tasks, jobs=jobs, threads=True))

    def blend(
        self, vectors: np.ndarray, terms: sparse.csr_array, languages: np.ndarray
    ) -> np.ndarray:
        """Passages × claims and topics. `terms` is over the index's."""
        blends = vectors @ self.vectors.T
        blends *= self.weights.meaning
        shared = terms @ self.index.postings
        shared.data = self.weights.words * np.sqrt(shared.data)
        blends += shared.toarray()
        for language in np.unique(languages) if self.weights.foreign else ():
            foreign = np.float32(self.weights.foreign) * (self.index.languages != language)
            blends[languages == language] += foreign
        return blends + np.float32(self.weights.shift) if self.weights.shift else blends

    def _rescaled(self) -> Searcher:
        """Stretch another encoder's cosines so that topics are as far apart as the default's."""
        stretch = (1 - self.weights.unrelated) / max(1 - self.unrelated(), 1e-3)
        meaning = self.weights.meaning * stretch
        weights = replace(
            self.weights,
            meaning=meaning,
            shift=self.weights.meaning - meaning,
            same_claim=1 - (1 - self.weights.same_claim) / stretch,
        )
        return replace(self, weights=weights)

    def _score(self, count: int, found: Passages) -> pd.Series:
        vectors = TermVectors.of(found.texts, found.languages.tolist())
        terms, size, weights = vectors.over(self.index.terms), self.index.size, self.weights
        # Each passage is one more chance of a false match.
        passages_a_post = np.bincount(found.posts)[found.posts]
        prior = weights.bias + weights.length * vectors.log_lengths() - np.log(passages_a_post)
        step = min(_MOST_ROWS, max(1, _CELLS_A_BLOCK // len(self.vectors)))
        claims, log_odds = [], []
        for start in range(0, len(found.texts), step):
            rows = slice(start, start + step)
            blends = self.blend(found.vectors[rows], terms[rows], found.languages[rows])
            best = scoring.best_columns(blends[:, :size], count)
            own, topics = np.take_along_axis(blends, best, axis=1), blends[:, size:]
            rivals = scoring.rival_blend(own, best, topics, self.vectors, weights.same_claim)
            claims.append(best)
            log_odds.append(own - weights.rivals * rivals + prior[rows, None])
        posts = np.repeat(found.posts, claims[0].shape[1])
        pairs = {"post": posts, "claim": np.ravel(np.vstack(claims))}
        return best_by_pair(pd.DataFrame(pairs | {"log_odds": np.ravel(np.vstack(log_odds))}))


def best_by_pair(found: pd.DataFrame) -> pd.Series:
    """The highest of `log_odds`, as a probability, by `post` and `claim`."""
    return expit(found.groupby(["post", "claim"])["log_odds"].max())


def _embed(texts: Sequence[str], encoder: str, jobs: int) -> np.ndarray:
    """In steps of 2⁻¹¹, whose products float32 sums exactly, in whatever order BLAS takes them."""
    return np.round(embed(texts, model=encoder, jobs=jobs) * 2048) / 2048
