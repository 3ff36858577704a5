"""A linear SVM on n-gram counts, with its vocabulary and weighting learned from its own units."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse

from misinfo_cli.core.errors import numerical_warnings_off
from misinfo_cli.text.ngrams import KINDS, Counts, align, kind_of

Frequency = Literal["log", "binary", "raw"]
#: What is scaled to unit length: each kind of n-gram, the whole row, or nothing.
Norm = Literal["kind", "row", "none"]


@dataclass(frozen=True)
class Weighting:
    """How counts become the SVM's features. The default is sublinear TF-IDF."""

    tf: Frequency = "log"
    idf: bool = True
    #: The power of each n-gram's log-count ratio between the classes (Wang and Manning's NBSVM).
    contrast: float = 0
    norm: Norm = "kind"
    C: float = 1
    balanced: bool = False


@dataclass(frozen=True)
class NgramSvm:
    """Each n-gram's frequency is multiplied by its `scales`, normalised, then by its `weights`."""

    keys: np.ndarray
    scales: np.ndarray
    weights: np.ndarray
    bias: float
    tf: Frequency
    norm: Norm

    def decision_function(self, counts: Counts) -> np.ndarray:
        frequencies, parts, norms = self._prepare(counts)
        products = parts * counts.align(self.keys, self.scales * self.weights)[:, None]
        return (frequencies @ products / norms).sum(axis=1, dtype=float) + self.bias

    def transform(self, counts: Counts) -> sparse.csr_array:
        """The SVM's features, in the layout of `counts`."""
        rows, parts, norms = self._prepare(counts)
        starts = np.arange(rows.shape[0], dtype=np.int32) * norms.shape[1]
        places = np.repeat(starts, np.diff(rows.indptr)) + parts.argmax(axis=1)[rows.indices]
        scaled = counts.align(self.keys, self.scales)[rows.indices] / norms.ravel()[places]
        return _like(rows, rows.data * scaled)

    def contributions(self, counts: Counts) -> sparse.csr_array:
        """What each n-gram adds to each unit's score."""
        rows = self.transform(counts)
        return _like(rows, rows.data * counts.align(self.keys, self.weights)[rows.indices])

    def _prepare(self, counts: Counts) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """The frequencies, which part of a row each column is in, and each part's length."""
        data = counts.matrix.data
        if self.tf != "raw":
            data = 1 + np.log(data) if self.tf == "log" else np.ones_like(data)
        kinds = kind_of(counts.keys) if self.norm == "kind" else np.zeros(len(counts.keys), int)
        parts = np.eye(len(KINDS), kinds.max(initial=0) + 1, dtype=np.float32)[kinds]
        norms = np.ones((counts.matrix.shape[0], parts.shape[1]), np.float32)
        if self.norm != "none":
            squares = parts * np.square(counts.align(self.keys, self.scales))[:, None]
            norms = np.sqrt(_like(counts.matrix, np.square(data)) @ squares).clip(1e-12)
        return _like(counts.matrix, data), parts, norms


def fit_ngram_svm(
    shards: Iterable[tuple[Counts, np.ndarray]], weighting: Weighting, seed: int
) -> NgramSvm:
    """Fit on counts and their targets, 0 or 1. Several shards' SVMs are averaged.

    The vocabulary is what at least two units of the first shard use.
    """
    from sklearn.svm import LinearSVC

    model, weights, biases = None, [], []
    for counts, targets in shards:
        model = model or _vocabulary(counts, targets, weighting)
        if not len(model.keys):
            return model
        svm = LinearSVC(C=weighting.C, tol=0.03, dual=True, max_iter=200, random_state=seed)
        svm.set_params(class_weight="balanced" if weighting.balanced else None)
        with numerical_warnings_off():  # the last digits need not converge
            svm.fit(model.transform(counts), targets)
        weights.append(align(counts.keys, svm.coef_[0], model.keys))
        biases.append(svm.intercept_[0])
    assert model
    mean = np.mean(weights, axis=0).astype(np.float32)
    return replace(model, weights=mean, bias=float(np.mean(biases)))


def _vocabulary(counts: Counts, targets: np.ndarray, weighting: Weighting) -> NgramSvm:
    users = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
    known = users >= 2
    scales = np.ones(known.sum())
    if weighting.idf:
        scales *= np.log((1 + len(targets)) / (1 + users[known])) + 1
    if weighting.contrast and known.any():
        used = counts.matrix.indices[np.repeat(targets == 1, np.diff(counts.matrix.indptr))]
        positive = np.bincount(used, minlength=len(users))[known] + 1
        negative = users[known] + 2 - positive
        ratio = np.log(positive / positive.sum()) - np.log(negative / negative.sum())
        scales *= (np.abs(ratio) + 0.1) ** weighting.contrast
    scales = scales.astype(np.float32)
    return NgramSvm(counts.keys[known], scales, 0 * scales, 0.0, weighting.tf, weighting.norm)


def _like(matrix: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)
