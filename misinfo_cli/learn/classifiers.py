"""The classifiers by name. Their libraries are imported only when one is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

import numpy as np

from misinfo_cli.core.errors import InputError

FOREST = "sklearn.ensemble.RandomForestClassifier"
TREE = "sklearn.tree.DecisionTreeClassifier"
NEIGHBOURS = "sklearn.neighbors.KNeighborsClassifier"
NAIVE_BAYES = "sklearn.naive_bayes.GaussianNB"
LOGISTIC = "sklearn.linear_model.LogisticRegression"
LIGHTGBM = "lightgbm.LGBMClassifier"
SVM = "misinfo_cli.learn.kernel_svm.KernelSvm"
C45 = "misinfo_cli.learn.c45.C45Classifier"


@dataclass(frozen=True)
class Classifier:
    """A scikit-learn estimator, the grid to tune it on, and how to prepare features for it."""

    estimator: str
    grid: Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    scaling: Literal["standard", "minmax"] | None = "standard"
    #: Keep only so many features, by mutual information.
    top: int | None = None

    def make(self, shape: tuple[int, ...], seed: int) -> Any:
        """The estimator, unfitted, for a table of that shape."""
        module, _, name = self.estimator.rpartition(".")
        try:
            estimator = getattr(import_module(module), name)()
        except ModuleNotFoundError as error:
            raise InputError(f'{name} is an extra: run pip install ".[{module}]".') from error
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        if self.estimator == LIGHTGBM:
            estimator.set_params(**_lightgbm_defaults(*shape))
        return estimator.set_params(**self.parameters)


def _lightgbm_defaults(rows: int, columns: int) -> dict[str, Any]:
    return {
        "n_estimators": 200,
        "learning_rate": 0.05,
        "min_child_samples": int(np.clip(rows // 20, 1, 20)),
        "min_data_in_bin": 1,
        "max_bin": 63,
        # About as many features as a few random forests' splits would see.
        "colsample_bytree": min(0.7, 3 / np.sqrt(columns)),
        "n_jobs": 1,
        "deterministic": True,
        "force_col_wise": True,
        "feature_pre_filter": False,
        "verbosity": -1,
    }


_SHRINKAGE = {"shrinkage": [0.1, 0.5, 0.9]}
_XGBOOST = {"n_estimators": 150, "learning_rate": 0.1, "base_score": 0.5, "max_bin": 64}

CLASSIFIERS = {
    "lightgbm": Classifier(
        LIGHTGBM, {"num_leaves": [4, 31], "extra_trees": [True, False]}, scaling=None
    ),
    "logistic": Classifier(LOGISTIC, {"alpha": [1000, 100, 10, 1]}, {"max_iter": 500}),
    "knn": Classifier(NEIGHBOURS, {"n_neighbors": [5, 11, 21]}),
    "naive-bayes": Classifier(NAIVE_BAYES),
    "svm": Classifier(SVM, {"C": [0.1, 1, 10]}),
    "mlp": Classifier(
        "sklearn.neural_network.MLPClassifier", {"alpha": [0.01, 1]}, {"max_iter": 100, "tol": 1e-3}
    ),
    "ridge": Classifier("sklearn.linear_model.RidgeClassifier", {"alpha": [1, 100, 1000, 10_000]}),
    "lda": Classifier(
        "sklearn.discriminant_analysis.LinearDiscriminantAnalysis", _SHRINKAGE, {"solver": "lsqr"}
    ),
    "qda": Classifier(
        "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis",
        _SHRINKAGE,
        {"solver": "eigen"},
    ),
    "tree": Classifier(TREE, {"max_depth": [3, 6, 12]}, scaling=None),
    "forest": Classifier(FOREST, {"min_samples_leaf": [1, 5]}, scaling=None),
    "xgboost": Classifier(
        "xgboost.XGBClassifier",
        {"max_depth": [3, 6]},
        _XGBOOST | {"colsample_bytree": 0.3, "n_jobs": 1},
        scaling=None,
    ),
}
