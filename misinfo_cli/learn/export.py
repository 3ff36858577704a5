"""A fitted two-class estimator → the same function as plain arrays."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from misinfo_cli.learn import predictors
from misinfo_cli.learn.predictors import Gaussians, Kernel, Linear, Predictor, join_trees


def export(fitted: Any) -> Predictor:
    """An estimator that `EXPORTS` does not name must be linear."""
    return EXPORTS.get(type(fitted).__name__, _linear)(fitted)


def _linear(fitted: Any) -> Linear:
    return Linear(np.ravel(fitted.coef_).astype(float), float(np.ravel(fitted.intercept_)[0]))


def _svm(fitted: Any) -> Predictor:
    svm, gamma = fitted.svm_, float(fitted.gamma_)
    if fitted.kernel == "linear":
        return _linear(svm)
    if hasattr(svm, "support_vectors_"):
        return Kernel(svm.support_vectors_, svm.dual_coef_[0], gamma, float(svm.intercept_[0]))
    nystroem, linear = svm[0], _linear(svm[1])
    weights = nystroem.normalization_.T @ linear.weights
    return Kernel(nystroem.components_, weights, gamma, linear.bias)


def _gaussians(means: Any, whiteners: Any, variances: Any, priors: Any) -> Gaussians:
    constants = np.log(priors) - np.log(variances).sum(axis=1) / 2
    return Gaussians(means, whiteners, float(constants[1] - constants[0]))


def _naive_bayes(fitted: Any) -> Gaussians:
    variances = np.maximum(fitted.var_, 1e-12)
    return _gaussians(fitted.theta_, variances**-0.5, variances, fitted.class_prior_)


def _qda(fitted: Any) -> Gaussians:
    variances = np.array(fitted.scalings_)
    whiteners = np.array(fitted.rotations_) / np.sqrt(variances)[:, None]
    return _gaussians(fitted.means_, whiteners, variances, fitted.priors_)


def _perceptron(fitted: Any) -> Predictor:
    output = Linear(fitted.coefs_[1][:, 0], float(fitted.intercepts_[1][0]))
    return predictors.Perceptron(fitted.coefs_[0], fitted.intercepts_[0], output)


def _voting(fitted: Sequence[Any]) -> Predictor:
    trees = [estimator.tree_ for estimator in fitted]
    shares = [tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1) for tree in trees]
    parts = [
        (tree.children_left, tree.children_right, tree.feature, tree.threshold, share)
        for tree, share in zip(trees, shares, strict=True)
    ]
    return join_trees(parts, votes=True)


def _xgboost(fitted: Any) -> Predictor:
    saved = json.loads(fitted.get_booster().save_raw("json"))
    parts = []
    for tree in saved["learner"]["gradient_booster"]["model"]["trees"]:
        values = np.float32(tree["split_conditions"])  # a leaf's holds its output
        below = np.nextafter(values, np.float32("-inf"))  # XGBoost goes left on <, not <=
        parts.append(
            (tree["left_children"], tree["right_children"], tree["split_indices"], below, values)
        )
    return join_trees(parts, votes=False)


EXPORTS: dict[str, Callable[[Any], Predictor]] = {
    "C45Classifier": lambda fitted: _voting([fitted]),
    "DecisionTreeClassifier": lambda fitted: _voting([fitted]),
    "GaussianNB": _naive_bayes,
    "KernelSvm": _svm,
    "LGBMClassifier": lambda fitted: predictors.Booster(fitted.booster_.model_to_string().encode()),
    "MLPClassifier": _perceptron,
    "QuadraticDiscriminantAnalysis": _qda,
    "RandomForestClassifier": lambda fitted: _voting(fitted.estimators_),
    "XGBClassifier": _xgboost,
}
