"""Quinlan's C4.5, release 8, for numeric features."""

from dataclasses import dataclass
from numbers import Integral, Real
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

LEAF, UNDEFINED = -1, -2

# C4.5's own margins: on the average gain, in bits, and in favour of a smaller tree, in errors.
_GAIN_MARGIN, _ERROR_MARGIN = 1e-3, 0.1
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Tree:
    """A tree in scikit-learn's layout. The root is node 0, and `x <= threshold` goes left."""

    children_left: np.ndarray
    children_right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray  # (nodes, 1, classes): each class's share of the node's training rows
    n_node_samples: np.ndarray
    max_depth: int

    @property
    def node_count(self) -> int:
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        return int((self.children_left == LEAF).sum())

    def apply(self, X: np.ndarray) -> np.ndarray:
        """The leaf that each row reaches."""
        nodes, rows = np.zeros(len(X), int), np.arange(len(X))
        while len(rows := rows[self.children_left[nodes[rows]] != LEAF]):
            at = nodes[rows]
            left = X[rows, self.feature[at]] <= self.threshold[at]
            nodes[rows] = np.where(left, self.children_left[at], self.children_right[at])
        return nodes


class C45Classifier(ClassifierMixin, BaseEstimator):
    """A decision tree grown by gain ratio and pruned by its estimated errors.

    `confidence` is the pruning's confidence factor: smaller prunes more, and None not at all.
    `min_samples_leaf` is the least size of a branch. `max_depth` stops the growth, before pruning.
    As in scikit-learn's trees, features are compared as float32. They may not be NaN.
    """

    def __init__(
        self,
        *,
        confidence: float | None = 0.25,
        min_samples_leaf: int = 2,
        max_depth: int | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth

    def fit(self, X: Any, y: Any) -> C45Classifier:
        check_scalar(self.min_samples_leaf, "min_samples_leaf", Integral, min_val=1)
        if self.max_depth is not None:
            check_scalar(self.max_depth, "max_depth", Integral, min_val=1)
        if self.confidence is not None:
            bounds = {"min_val": 0, "max_val": 0.5, "include_boundaries": "right"}
            check_scalar(self.confidence, "confidence", Real, **bounds)
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        data = _Data(np.ascontiguousarray(X.T, float), codes, len(self.classes_))
        root = _grow(data, self.min_samples_leaf, self.max_depth)
        if self.confidence is not None:
            _prune(root, data, self.confidence)
        self.tree_ = _flatten(root)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, reset=False)
        return self.tree_.value[self.tree_.apply(X), 0]

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def estimated_errors(counts: np.ndarray, confidence: float) -> float:
    """A leaf's rows times the upper confidence limit of its error rate."""
    rows = int(counts.sum())
    wrong = rows - int(counts.max())
    if wrong == 0:
        return rows * (1 - confidence ** (1 / rows))
    # Wilson's limit, with a correction for continuity.
    z, seen = NormalDist().inv_cdf(1 - confidence), wrong + 0.5
    spread = z * (seen * (1 - seen / rows) + z**2 / 4) ** 0.5
    return rows * (seen + z**2 / 2 + spread) / (rows + z**2)


@dataclass(frozen=True)
class _Data:
    columns: np.ndarray  # (features, rows)
    classes: np.ndarray
    num_classes: int

    def counts(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.classes[rows], minlength=self.num_classes)


@dataclass(eq=False)
class _Node:
    counts: np.ndarray
    feature: int = UNDEFINED
    threshold: float = UNDEFINED
    children: tuple[_Node, ...] = ()
    errors: float = 0  # of the subtree: seen while it grows, estimated once it is pruned

    def route(self, rows: np.ndarray, data: _Data) -> list[tuple[_Node, np.ndarray]]:
        if not self.children:
            return []
        left = data.columns[self.feature, rows] <= self.threshold
        return list(zip(self.children, (rows[left], rows[~left]), strict=True))


# Gain ratio favours lopsided cuts, so a tree can be deeper than Python's stack: nothing recurses.
def _grow(data: _Data, min_leaf: int, max_depth: int | None) -> _Node:
    everyone = np.argsort(data.columns, axis=1)
    ascending = np.take_along_axis(data.columns, everyone, axis=1)
    sizes = np.arange(everyone.shape[1] + 1)
    n_log_n = xlogy(sizes, sizes) / np.log(2)
    root = _Node(data.counts(everyone[0]))
    grown, waiting = [], [(root, everyone, 0)]
    while waiting:
        node, order, depth = waiting.pop()
        grown.append(node)
        if depth == max_depth or node.counts.max() == order.shape[1]:
            continue
        if (cut := _best_cut(data, order, node.counts, min_leaf, n_log_n)) is None:
            continue
        node.feature, midpoint = cut
        # The threshold is a value that occurs in the training set: the largest below the midpoint.
        seen = ascending[node.feature]
        node.threshold = seen[np.searchsorted(seen, midpoint, side="right") - 1]
        left = data.columns[node.feature][order] <= node.threshold
        parts = [order[side].reshape(len(order), -1) for side in (left, ~left)]
        node.children = tuple(_Node(data.counts(part[0])) for part in parts)
        waiting += zip(node.children, parts, (depth + 1, depth + 1), strict=True)
    _collapse(grown)
    return root


def _best_cut(
    data: _Data, order: np.ndarray, counts: np.ndarray, min_leaf: int, n_log_n: np.ndarray
) -> tuple[int, float] | None:
    """The feature and midpoint to cut at. `order` has the node's rows sorted by each feature.

    Each feature is cut where it gains most. Of those that gain at least the average, the one with
    the highest gain ratio wins.
    """
    rows = order.shape[1]
    values = np.take_along_axis(data.columns, order, axis=1)
    left = np.arange(1, rows)
    smallest = max(min_leaf, min(25, rows / (10 * data.num_classes)))
    allowed = (values[:, :-1] < values[:, 1:]) & (np.minimum(left, rows - left) >= smallest)

    # Every entropy here is multiplied by the number of rows.
    classes = data.classes[order[:, :-1]]
    branches = n_log_n[left] + n_log_n[rows - left]
    gains = np.where(allowed, n_log_n[rows] - n_log_n[counts].sum() - branches, -np.inf)
    for number in np.flatnonzero(counts):
        below = np.cumsum(classes == number, axis=1)
        gains += n_log_n[below] + n_log_n[counts[number] - below]
    cuts = _first_best(gains / rows)
    # Release 8 charges a feature for the choice among its thresholds.
    gain = gains.max(axis=1) - np.log2(np.maximum(allowed.sum(axis=1), 1))
    useful = gain > _ROUNDING * rows
    if not useful.any():
        return None
    useful &= gain >= gain[useful].mean() - _GAIN_MARGIN * rows
    feature = int(_first_best(np.where(useful, gain / (n_log_n[rows] - branches[cuts]), -np.inf)))
    return feature, values[feature, cuts[feature] : cuts[feature] + 2].mean()


def _first_best(scores: np.ndarray) -> np.ndarray:
    """An argmax whose ties are not settled by rounding."""
    return (scores >= scores.max(axis=-1, keepdims=True) - _ROUNDING).argmax(axis=-1)


def _collapse(parents_first: list[_Node]) -> None:
    """Drop the subtrees that get no more training rows right than a leaf would."""
    for node in reversed(parents_first):
        node.errors = node.counts.sum() - node.counts.max()
        below = sum(child.errors for child in node.children)
        if node.children and below < node.errors:
            node.errors = below
        else:
            node.children = ()


def _prune(root: _Node, data: _Data, confidence: float) -> None:
    """From the leaves up, put a leaf or the larger branch in the place of a subtree no better."""
    waiting = [(root, np.arange(len(data.classes)), False)]
    while waiting:
        node, rows, children_done = waiting.pop()
        if not children_done:
            node.counts = data.counts(rows)
            waiting.append((node, rows, True))
            waiting += [(child, part, False) for child, part in node.route(rows, data)]
            continue
        node.errors = as_leaf = estimated_errors(node.counts, confidence)
        if not node.children:
            continue
        as_is = sum(child.errors for child in node.children)
        larger = max(reversed(node.children), key=lambda child: child.counts.sum())
        raised = _errors_on(larger, rows, data, confidence)
        if as_leaf <= min(as_is, raised) + _ERROR_MARGIN:
            node.children = ()
        elif raised <= as_is + _ERROR_MARGIN:
            node.feature, node.threshold = larger.feature, larger.threshold
            node.children = larger.children
            waiting.append((node, rows, False))
        else:
            node.errors = as_is


def _errors_on(subtree: _Node, rows: np.ndarray, data: _Data, confidence: float) -> float:
    """The errors estimated for a subtree if it were given `rows`."""
    errors, waiting = 0.0, [(subtree, rows)]
    while waiting:
        node, part = waiting.pop()
        waiting += node.route(part, data)
        if not node.children:
            errors += estimated_errors(data.counts(part), confidence)
    return errors


def _flatten(root: _Node) -> Tree:
    nodes, deepest, waiting = [], 0, [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        nodes.append(node)
        deepest = max(deepest, depth)
        waiting += [(child, depth + 1) for child in reversed(node.children)]
    place = {node: number for number, node in enumerate(nodes)}
    left, right = np.array(
        [[place[child] for child in node.children] or [LEAF, LEAF] for node in nodes]
    ).T
    counts = np.array([node.counts for node in nodes])
    return Tree(
        children_left=left,
        children_right=right,
        feature=np.where(left == LEAF, UNDEFINED, [node.feature for node in nodes]),
        threshold=np.where(left == LEAF, UNDEFINED, [float(node.threshold) for node in nodes]),
        value=(counts / counts.sum(axis=1, keepdims=True))[:, None, :],
        n_node_samples=counts.sum(axis=1),
        max_depth=deepest,
    )
