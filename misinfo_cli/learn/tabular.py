"""A classifier on a table of features, with the filling, selection and scaling that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.learn.classifiers import Classifier
from misinfo_cli.learn.predictors import Booster, Linear, Predictor
from misinfo_cli.learn.splits import Split
from misinfo_cli.learn.tuning import tune

_BACKGROUND = 8


@dataclass(frozen=True)
class Tabular:
    """Reads `columns`, fills gaps with `medians`, scales, and asks `predictor`."""

    columns: list[str]
    medians: np.ndarray
    shift: np.ndarray
    scale: np.ndarray
    predictor: Predictor
    #: A few prepared training rows, to stand for "unknown" in Shapley values.
    background: np.ndarray

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return self.predictor.score(self._rows(table))

    def shapley(self, table: pd.DataFrame, threads: int = 1) -> np.ndarray:
        """Each feature's share of each score: exact if linear or LightGBM, else sampled."""
        rows = self._rows(table)
        if isinstance(self.predictor, Booster):
            return self.predictor.shapley(rows, threads)
        if isinstance(self.predictor, Linear):
            return (rows - self.background.mean(axis=0)) * self.predictor.weights
        return np.array([self._sampled(row) for row in rows]).reshape(rows.shape)

    def _rows(self, table: pd.DataFrame) -> np.ndarray:
        return _prepare(table[self.columns].to_numpy(float), self.medians, self.shift, self.scale)

    def _sampled(self, row: np.ndarray) -> np.ndarray:
        """Turn each background row into `row`, a feature at a time in random order."""
        random, shares = np.random.default_rng(0), np.zeros(len(row))
        for start in self.background:
            turn = random.permutation(len(row))
            path = np.where(turn < np.arange(len(row) + 1)[:, None], row, start)
            shares += np.diff(self.predictor.score(path))[turn]
        return shares / len(self.background)


def fit_tabular(
    classifier: Classifier,
    table: pd.DataFrame,
    targets: np.ndarray,
    splits: Sequence[Split],
    seed: int,
    *,
    need_scores: bool = True,
) -> tuple[Tabular, np.ndarray]:
    """The model, and each row's held-out score."""
    medians = table.median().fillna(0.0)
    table = table.fillna(medians) if table.isna().to_numpy().any() else table
    if classifier.top and classifier.top < table.shape[1]:
        table = table[information(table, targets, seed).index[: classifier.top]]
    values = table.to_numpy(float)
    shift, scale = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if classifier.scaling == "standard":
        shift, scale = values.mean(axis=0), values.std(axis=0)
    elif classifier.scaling == "minmax":
        shift, scale = values.min(axis=0), np.ptp(values, axis=0)
    preparation = medians[table.columns].to_numpy(), shift, np.where(scale > 1e-12, scale, 1.0)
    rows = _prepare(values, *preparation)
    predictor, scores = tune(classifier, rows, targets, splits, seed, need_scores=need_scores)
    if isinstance(predictor, Booster | Linear):
        background = rows.mean(axis=0, keepdims=True)
    else:
        background = np.random.default_rng(seed).permutation(rows)[:_BACKGROUND]
    return Tabular(list(table.columns), *preparation, predictor, background), scores


def information(table: pd.DataFrame, targets: np.ndarray, seed: int) -> pd.Series:
    """Each feature's mutual information with the class, the highest first."""
    from sklearn.feature_selection import mutual_info_classif

    values = mutual_info_classif(table, targets, random_state=seed)
    return pd.Series(values, table.columns).sort_values(ascending=False, kind="stable")


def _prepare(
    values: np.ndarray, medians: np.ndarray, shift: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    rows = (np.where(np.isnan(values), medians, values) - shift) / scale
    # Trees are grown on single precision, and their thresholds assume it.
    return rows.clip(-1e30, 1e30).astype(np.float32).astype(float)
