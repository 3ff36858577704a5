"""Classification metrics with bootstrap intervals, for two classes or more."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from misinfo_cli.learn.calibration import scored_classes

HEADLINE = ("accuracy", "precision", "recall", "f1", "macro_f1", "roc_auc")
DRAWS = 1000

_CELLS_AT_ONCE = 4_000_000


def measure(
    targets: np.ndarray,
    verdicts: np.ndarray,
    probabilities: np.ndarray,
    groups: np.ndarray,
    classes: Sequence[str],
    seed: int = 0,
) -> dict[str, float]:
    """The headline metrics and MCC with 95% intervals, each class's figures, and the baseline.

    With two classes, precision, recall and F1 are the second's; with more, they and the AUC are
    means over the classes. The intervals resample whole groups, since one account's posts are not
    independent. They cover the choice of test units, not of training units. Undefined is NaN.
    """
    count = len(classes)
    found = _metrics(targets, verdicts, probabilities, np.ones((1, len(targets))), classes)
    point = {name: float(values[0]) for name, values in found.items()}
    # A perfect sample would otherwise claim certainty. As in Jeffreys' prior, each draw gets two
    # units more, spread over every pair of a class and a verdict.
    extra = np.divmod(np.arange(count**2), count)
    padded = np.append(targets, extra[0]), np.append(verdicts, extra[1])
    scores = np.vstack([probabilities, 3 * np.eye(count)[extra[1]] - 1])
    random, draws = np.random.default_rng(seed), []
    for weights in _resample(groups, random):
        prior = random.gamma(2 / count**2, size=(len(weights), count**2))
        draws.append(_metrics(*padded, scores, np.hstack([weights, prior]), classes))

    row = {name: point.pop(name) for name in HEADLINE}
    for name in (*HEADLINE, "mcc"):
        value = row.setdefault(name, point.pop(name, np.nan))
        ends = np.quantile(np.concatenate([draw[name] for draw in draws]), [0.025, 0.975])
        known = value if len(np.unique(groups)) > 1 else np.nan
        row[f"{name}_low"] = np.minimum(ends[0], known)
        row[f"{name}_high"] = np.maximum(ends[1], known)
    return row | point


def paired_difference(
    differences: np.ndarray, groups: np.ndarray, seed: int = 0
) -> dict[str, float]:
    """The mean of each unit's difference between two methods, with its 95% interval."""
    resampled = _resample(groups, np.random.default_rng(seed))
    means = np.concatenate([weights @ differences / weights.sum(axis=1) for weights in resampled])
    low, high = np.quantile(means, [0.025, 0.975])
    return {"difference": differences.mean(), "difference_low": low, "difference_high": high}


def merit(scores: np.ndarray, targets: np.ndarray) -> float:
    """What tuning maximises: accuracy plus AUC, since accuracy alone is noisy."""
    accuracy = (scores.argmax(axis=1) == targets).mean()
    return float(accuracy + np.nan_to_num(class_aucs(scores, targets), nan=0.5).mean())


def class_aucs(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The AUC of each of the `scored_classes` against the rest."""
    even = np.ones((1, len(targets)))
    truths = {each: (targets == each).astype(int) for each in scored_classes(scores.shape[1])}
    return np.array([roc_auc(truth, scores[:, each], even)[0] for each, truth in truths.items()])


def roc_auc(targets: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a positive outscores a negative, ties counting half, for each weighting."""
    if np.isnan(scores).any():
        return np.full(len(weights), np.nan)
    order = np.argsort(scores, kind="stable")
    ties = np.unique(scores[order], return_index=True)[1]
    weights = weights[:, order]
    positives = np.add.reduceat(weights * targets[order], ties, axis=1)
    negatives = np.add.reduceat(weights, ties, axis=1) - positives
    wins = (positives * (negatives.cumsum(axis=1) - negatives / 2)).sum(axis=1)
    return _ratio(wins, positives.sum(axis=1) * negatives.sum(axis=1))


def _resample(groups: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Batches of bootstrap draws of whole groups, each as a weight for every unit."""
    groups = np.unique(groups, return_inverse=True)[1]
    size, step = groups.max() + 1, max(1, _CELLS_AT_ONCE // len(groups))
    for start in range(0, DRAWS, step):
        picks = random.integers(size, size=(min(step, DRAWS - start), size))
        yield np.stack([np.bincount(pick, minlength=size) for pick in picks])[:, groups]


def _metrics(
    targets: np.ndarray,
    verdicts: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray,
    classes: Sequence[str],
) -> dict[str, np.ndarray]:
    count, units = len(classes), np.arange(len(targets))
    cells = np.ones(len(units)), (units, count * targets + verdicts)
    confusion = weights @ sparse.csr_array(cells, shape=(len(units), count**2))
    confusion = confusion.reshape(-1, count, count)
    hits, true, given = np.einsum("dcc->dc", confusion), confusion.sum(2), confusion.sum(1)
    total = true.sum(axis=1)
    each = {
        "precision": _ratio(hits, given),
        "recall": _ratio(hits, true),
        "f1": _ratio(2 * hits, true + given),
    }
    covariance = hits.sum(axis=1) * total - (true * given).sum(axis=1)
    variances = [total**2 - np.square(margin).sum(axis=1) for margin in (true, given)]
    aucs = [roc_auc(targets == c, scores[:, c], weights) for c in range(count == 2, count)]
    found = {
        "accuracy": hits.sum(axis=1) / total,
        "macro_f1": each["f1"].mean(axis=1),
        "roc_auc": np.mean(aucs, axis=0),
        "mcc": _ratio(covariance, np.sqrt(np.prod(variances, axis=0).clip(0))),
    }
    for name, values in each.items():
        if count == 2:
            found |= {name: values[:, 1], f"negative_{name}": values[:, 0]}
        else:
            found[name] = np.nan_to_num(values).mean(axis=1)
            found |= {f"{name}_{label}": values[:, c] for c, label in enumerate(classes)}
    return found | {"majority_accuracy": true.max(axis=1) / total}


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0)
