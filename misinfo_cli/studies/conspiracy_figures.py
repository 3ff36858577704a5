"""The conspiracy paper's results, for the units at hand."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from misinfo_cli.core.workers import parallel_map
from misinfo_cli.engine.data.folds import Split
from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.study import Exhibit
from misinfo_cli.features.linguistic import GROUPS as LINGUISTIC
from misinfo_cli.learn.calibration import for_each_class, softmax
from misinfo_cli.learn.classifiers import LIGHTGBM, Classifier
from misinfo_cli.learn.metrics import measure
from misinfo_cli.learn.tabular import fit_tabular

_BOOSTED = Classifier(LIGHTGBM, parameters={"n_estimators": 100, "num_leaves": 8}, scaling=None)
_COUNTS = (1, 2, 4, 8, 14, 30, 60, 120, 250)


def exhibits(
    data: TrainingSet, table: pd.DataFrame, columns: Mapping[str, str], seed: int
) -> list[Exhibit]:
    """SHAP summaries, the linguistic groups ranked, F1 by number of features, and the idioms."""
    groups, found = pd.Series(columns), list[Exhibit]()

    def only(*wanted: str) -> pd.DataFrame:
        return table[groups.index[groups.isin(wanted)]]

    parts = {"all features": table, "emotions": only("emotions"), "linguistic": only(*LINGUISTIC)}
    for name, part in parts.items():
        if part.shape[1] and (not found or part.shape != table.shape):
            text = f"One dot for each {data.units.kind}, placed by how far the feature moved "
            text += "LightGBM's log-odds."
            shap = {"shap": _shap_values(part, data.targets, seed), "table": part}
            shown = shap | {"labels": data.classes}
            found.append(Exhibit(f"SHAP values: {name}", "" if found else text, "shap", shown))
    if not (splits := data.splitter.split(5, seed)):
        return found
    if len(present := [group for group in LINGUISTIC if group in set(groups)]) > 1:
        rows = {g: _by_count(data, only(g), [only(g).shape[1]], splits, seed)[0] for g in present}
        ranked = pd.DataFrame(rows).T.sort_values("f1", ascending=False)
        shown = {"names": list(ranked.index), "table": ranked, "metric": "f1"}
        shown["label"] = "F1 of the group alone, with its 95% interval"
        found.append(Exhibit("The linguistic groups ranked", "", "intervals", shown))
    counts = [count for count in _COUNTS if count < table.shape[1]] + [table.shape[1]]
    scores = pd.DataFrame(_by_count(data, table, counts, splits, seed), index=counts)
    text = "The features are ranked inside each fold, so the units scored had no say in it."
    found.append(Exhibit("F1 by the number of top features", text, "f1-curve", {"scores": scores}))
    if (idioms := only("idioms")).shape[1]:
        means = idioms.groupby(data.targets).mean()
        means = means.add_suffix("_mean") if data.units.kind == "post" else means
        text = "Each class's mean agreement, from 0 to 1, for the idioms on which they differ most."
        found.append(
            Exhibit("Idioms by class", text, "idioms", {"means": means, "labels": data.classes})
        )
    return found


def _shap_values(table: pd.DataFrame, targets: np.ndarray, seed: int) -> pd.DataFrame:
    """The SHAP values, with the most important feature first."""
    values = fit_tabular(_BOOSTED, table, targets, seed).shap_values(table)
    shap = pd.DataFrame(values, columns=table.columns)
    return shap[shap.abs().mean().sort_values(ascending=False, kind="stable").index]


def _by_count(
    data: TrainingSet, table: pd.DataFrame, counts: Sequence[int], splits: list[Split], seed: int
) -> list[dict[str, float]]:
    """The cross-validated metrics of so many top features, which are ranked inside each fold."""

    def fold(split: Split) -> list[np.ndarray]:
        train, test = (table.iloc[rows] for rows in split)
        known, ranked = data.targets[split[0]], table.columns
        if min(counts) < len(ranked):
            ranked = _shap_values(train, known, seed).columns
        models = (fit_tabular(_BOOSTED, train[ranked[:n]], known, seed) for n in counts)
        return [model.decision_function(test) for model in models]

    rows = np.concatenate([test for _, test in splits])
    targets, groups = data.targets[rows], data.splitter.groups()[rows]
    scores = np.hstack(list(parallel_map(fold, splits, jobs=data.units.jobs, threads=True)))
    return [
        measure(
            targets,
            (odds > 0) * 1,
            softmax(for_each_class(odds[:, None])),
            groups,
            data.classes,
            seed,
        )
        for odds in scores
    ]
