"""Fitted classifiers as plain arrays, which outlive any library's version.

Each has `decision_function(rows)`, which is above zero for the positive class. Their fields are
part of the model file's format.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.special import logit

_CELLS_AT_ONCE = 4_000_000


class Predictor(Protocol):
    """A fitted classifier."""

    def decision_function(self, rows: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Linear:
    """Logistic and ridge regression, linear discriminants and linear SVMs."""

    weights: np.ndarray
    bias: float

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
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

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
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


def join_trees(trees: Sequence[tuple[Any, ...]], votes: bool) -> Trees:
    """Each tree is its `left`, `right`, `feature`, `threshold` and `value`, numbered from 0."""
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left, right, feature, threshold, value = map(np.concatenate, zip(*trees, strict=True))
    left, right = (np.where(side < 0, -1, side + np.repeat(roots, sizes)) for side in (left, right))
    roots, left, right, feature = (a.astype(np.int32) for a in (roots, left, right, feature))
    return Trees(roots, left, right, feature, threshold.astype(float), value.astype(float), votes)


@dataclass(frozen=True)
class Booster:
    """LightGBM's own text format. Importing LightGBM takes longer than most predictions do."""

    model: bytes

    @cached_property
    def _trees(self) -> Trees:
        blocks = self.model.decode().partition("end of trees")[0].split("\nTree=")[1:]
        return join_trees(list(map(_read_tree, blocks)), votes=False)

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        return self._trees.decision_function(rows)

    def shap_values(self, rows: np.ndarray, threads: int = 1) -> np.ndarray:
        """Exact. A row is one thread's work, so they do not depend on `threads`."""
        import lightgbm

        booster = lightgbm.Booster(model_str=self.model.decode())
        return np.asarray(booster.predict(rows, pred_contrib=True, num_threads=threads))[:, :-1]


def _read_tree(block: str) -> tuple[np.ndarray, ...]:
    lines = dict(line.split("=") for line in block.splitlines() if "=" in line)
    names = ("left_child", "right_child", "split_feature", "threshold", "leaf_value")
    left, right, feature, threshold, leaves = (np.array(lines[n].split(), float) for n in names)
    # LightGBM numbers the leaves apart, as -1, -2, …. Here they follow the splits.
    left, right = (np.where(side < 0, len(side) - side - 1, side) for side in (left, right))
    splits = [np.append(part, [-1] * len(leaves)) for part in (left, right, feature, threshold)]
    return *splits, np.append(np.zeros(len(left)), leaves)


@dataclass(frozen=True)
class Neighbours:
    """The share of positives among the `k` nearest training rows."""

    rows: np.ndarray
    targets: np.ndarray
    k: int

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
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

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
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

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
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

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        return self.output.decision_function(np.maximum(rows @ self.weights + self.biases, 0))


def _odds(shares: np.ndarray) -> np.ndarray:
    # A unanimous vote is strong evidence, not certainty.
    return logit(0.01 + 0.98 * shares)


def _distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.maximum(squares - 2 * rows @ others.T, 0)


def _parts(rows: np.ndarray, cells_a_row: int) -> list[np.ndarray]:
    return np.array_split(rows, 1 + len(rows) * cells_a_row // _CELLS_AT_ONCE)
