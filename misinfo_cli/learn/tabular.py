"""A classifier on a table of features: a scikit-learn pipeline, then the same as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import numerical_warnings_off
from misinfo_cli.learn.calibration import for_each_class
from misinfo_cli.learn.classifiers import NEIGHBOURS, Classifier
from misinfo_cli.learn.export import export
from misinfo_cli.learn.metrics import merit
from misinfo_cli.learn.predictors import Booster, Linear, Neighbours, Predictor

_BACKGROUND = 8


@dataclass(frozen=True)
class Tabular:
    """Reads `columns`, fills gaps with `medians`, scales, and asks `predictor`."""

    columns: Sequence[str]
    medians: np.ndarray
    shift: np.ndarray
    scale: np.ndarray
    predictor: Predictor
    #: A few prepared training rows, to stand for "unknown" in SHAP values.
    background: np.ndarray

    def decision_function(self, table: pd.DataFrame) -> np.ndarray:
        return self.predictor.decision_function(self._rows(table))

    def shap_values(self, table: pd.DataFrame, threads: int = 1) -> np.ndarray:
        """Each feature's part of each score: exact if linear or LightGBM, else sampled."""
        rows = self._rows(table)
        if isinstance(self.predictor, Booster):
            return self.predictor.shap_values(rows, threads)
        if isinstance(self.predictor, Linear):
            return (rows - self.background.mean(axis=0)) * self.predictor.weights
        return np.array([self._sampled(row) for row in rows]).reshape(rows.shape)

    def _rows(self, table: pd.DataFrame) -> np.ndarray:
        values = _values(table[list(self.columns)])
        rows = (np.where(np.isnan(values), self.medians, values) - self.shift) / self.scale
        # Trees are grown on single precision, and their thresholds assume it.
        return rows.clip(-1e30, 1e30).astype(np.float32).astype(float)

    def _sampled(self, row: np.ndarray) -> np.ndarray:
        """Turn each background row into `row`, a feature at a time in random order."""
        random, total = np.random.default_rng(0), np.zeros(len(row))
        for start in self.background:
            turn = random.permutation(len(row))
            path = np.where(turn < np.arange(len(row) + 1)[:, None], row, start)
            total += np.diff(self.predictor.decision_function(path))[turn]
        return total / len(self.background)


def make_pipeline(classifier: Classifier, shape: tuple[int, int], seed: int) -> Any:
    """Filling, selection, scaling and the classifier, so that a fold fits them all."""
    from sklearn.feature_selection import SelectKBest, mutual_info_classif
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    steps = [("fill", SimpleImputer(strategy="median", keep_empty_features=True))]
    if classifier.top and classifier.top < shape[1]:
        information = partial(mutual_info_classif, random_state=seed)
        steps.append(("select", SelectKBest(information, k=classifier.top)))
    if classifier.scaling:
        scalers = {"standard": StandardScaler, "minmax": MinMaxScaler}
        steps.append(("scale", scalers[classifier.scaling]()))
    return Pipeline([*steps, ("classify", classifier.make(shape, seed))])


def tune(
    classifier: Classifier,
    table: pd.DataFrame,
    targets: np.ndarray,
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
    seed: int,
) -> Classifier:
    """The classifier with the best of its grid as parameters."""
    from sklearn.model_selection import GridSearchCV, ParameterGrid

    candidates = list(ParameterGrid(classifier.grid))
    best = 0
    if len(candidates) > 1 and splits:
        grid = [{f"classify__{name}": [each[name]] for name in each} for each in candidates]
        pipeline = make_pipeline(classifier, table.shape, seed)
        search = GridSearchCV(pipeline, grid, scoring=_merit, cv=splits, refit=False, error_score=0)
        # A setting that does not converge, or needs more rows than there are, just loses.
        with numerical_warnings_off():
            best = search.fit(_values(table), targets).best_index_
    chosen = candidates[best] if candidates else {}
    return replace(classifier, grid=(), parameters={**classifier.parameters, **chosen})


def fit_tabular(
    classifier: Classifier, table: pd.DataFrame, targets: np.ndarray, seed: int
) -> Tabular:
    """Fit the pipeline on two classes, and export it."""
    values = _values(table)
    with numerical_warnings_off():
        pipeline = make_pipeline(classifier, table.shape, seed).fit(values, targets)
    steps, rows = pipeline.named_steps, pipeline[:-1].transform(values)
    kept = steps["select"].get_support() if "select" in steps else slice(None)
    shift, scale = np.zeros(rows.shape[1]), np.ones(rows.shape[1])
    if classifier.scaling == "standard":
        shift, scale = steps["scale"].mean_, steps["scale"].scale_
    elif classifier.scaling == "minmax":
        shift, scale = steps["scale"].data_min_, 1 / steps["scale"].scale_
    if classifier.estimator == NEIGHBOURS:  # scikit-learn keeps its copy of the rows private
        predictor: Predictor = Neighbours(rows, targets, steps["classify"].n_neighbors)
    else:
        predictor = export(steps["classify"])
    if isinstance(predictor, Booster | Linear):
        background = rows.mean(axis=0, keepdims=True)
    else:
        background = np.random.default_rng(seed).permutation(rows)[:_BACKGROUND]
    columns, medians = table.columns[kept].tolist(), steps["fill"].statistics_[kept]
    return Tabular(columns, medians, shift, scale, predictor, background)


def _values(table: pd.DataFrame) -> np.ndarray:
    return table.to_numpy(float).clip(-1e30, 1e30)


def _merit(pipeline: Any, rows: np.ndarray, targets: np.ndarray) -> float:
    if hasattr(pipeline, "decision_function"):
        return merit(
            for_each_class(pipeline.decision_function(rows).reshape(len(rows), -1)), targets
        )
    return merit(pipeline.predict_proba(rows), targets)
