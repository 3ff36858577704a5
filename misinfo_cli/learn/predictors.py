"""Fitted classifiers as plain arrays, which outlive any library's version.

Each has `score(rows)`, which is above zero for the positive class. Their fields are part of the
model file's format.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.special import logit

from misinfo_cli.core.errors import InputError

_CELLS_AT_ONCE = 4_000_000


class Predictor(Protocol):
    """A fitted classifier."""

    def score(self, rows: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Linear:
    """Logistic and ridge regression, linear discriminants and linear SVMs."""

    weights: np.ndarray
    bias: float

    def score(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.weights + self.bias


@dataclass(frozen=True)
class Trees:
    """Trees in one set of arrays. A node's children are later nodes; a leaf's are -1.

    With `votes`, a leaf holds the positive class's share, and these are averaged; without, it
    holds log-odds, and these are added.
    """

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray
    votes: bool = True

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.left >= 0)
        if (self.left[inner] <= inner).any() or (self.right[inner] <= inner).any():
            raise ValueError("a tree has a loop")

    def first(self, count: int) -> "Trees":
        """The model as it was with `count` trees."""
        return replace(self, roots=self.roots[:count])

    def score(self, rows: np.ndarray) -> np.ndarray:
        totals = np.concatenate([self._walk(part) for part in _parts(rows, len(self.roots))])
        return _odds(totals / len(self.roots)) if self.votes else totals

    def _walk(self, rows: np.ndarray) -> np.ndarray:
        nodes = np.tile(self.roots, len(rows))
        moving = np.flatnonzero(self.left[nodes] >= 0)
        while len(moving):
            at = nodes[moving]
            values = rows[moving // len(self.roots), self.feature[at]]
            nodes[moving] = at = np.where(
                values <= self.threshold[at], self.left[at], self.right[at]
            )
            moving = moving[self.left[at] >= 0]
        return self.value[nodes].reshape(len(rows), len(self.roots)).sum(axis=1)


@dataclass(frozen=True)
class Booster:
    """LightGBM's own text format."""

    model: bytes

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        try:
            return lightgbm.Booster(model_str=self.model.decode())
        except lightgbm.basic.LightGBMError as error:
            raise InputError(f"The model's trees are damaged ({error}).") from error

    def score(self, rows: np.ndarray) -> np.ndarray:
        return self._booster.predict(rows, raw_score=True, num_threads=1)

    def shapley(self, rows: np.ndarray, threads: int = 1) -> np.ndarray:
        """Exact SHAP values. A row is one thread's work, so they do not depend on `threads`."""
        return self._booster.predict(rows, pred_contrib=True, num_threads=threads)[:, :-1]


@dataclass(frozen=True)
class Neighbours:
    """The share of positives among the `k` nearest training rows."""

    rows: np.ndarray
    targets: np.ndarray
    k: int

    def score(self, rows: np.ndarray) -> np.ndarray:
        k = min(self.k, len(self.rows))
        nearest = [
            np.argpartition(_distances(part, self.rows), k - 1, axis=1)[:, :k]
            for part in _parts(rows, len(self.rows))
        ]
        return _odds(self.targets[np.concatenate(nearest)].mean(axis=1))


@dataclass(frozen=True)
class Kernel:
    """An SVM with the RBF kernel."""

    vectors: np.ndarray
    weights: np.ndarray
    gamma: float
    bias: float

    def score(self, rows: np.ndarray) -> np.ndarray:
        kernels = (
            np.exp(-self.gamma * _distances(part, self.vectors))
            for part in _parts(rows, len(self.vectors))
        )
        return np.concatenate([kernel @ self.weights for kernel in kernels]) + self.bias


@dataclass(frozen=True)
class Gaussians:
    """One normal distribution a class: naive Bayes (`whiteners` are vectors) or QDA (matrices)."""

    means: np.ndarray
    whiteners: np.ndarray
    bias: float

    def score(self, rows: np.ndarray) -> np.ndarray:
        whiten = np.matmul if self.whiteners.ndim == 3 else np.multiply
        negative, positive = (
            np.square(whiten(rows - mean, whitener)).sum(axis=1)
            for mean, whitener in zip(self.means, self.whiteners, strict=True)
        )
        return (negative - positive) / 2 + self.bias


@dataclass(frozen=True)
class Perceptron:
    """One hidden layer of rectified units."""

    weights: np.ndarray
    biases: np.ndarray
    output: Linear

    def score(self, rows: np.ndarray) -> np.ndarray:
        return self.output.score(np.maximum(rows @ self.weights + self.biases, 0))


PREDICTORS = (Linear, Trees, Booster, Neighbours, Kernel, Gaussians, Perceptron)


def _odds(shares: np.ndarray) -> np.ndarray:
    # A unanimous vote is strong evidence, not certainty.
    return logit(0.01 + 0.98 * shares)


def _distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.maximum(squares - 2 * rows @ others.T, 0)


def _parts(rows: np.ndarray, cells_a_row: int) -> list[np.ndarray]:
    return np.array_split(rows, 1 + len(rows) * cells_a_row // _CELLS_AT_ONCE)
