"""Each classifier, as plain arrays, against the pipeline that it was taken from."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.model_selection import KFold

from misinfo_cli.learn.classifiers import C45, CLASSIFIERS, LOGISTIC, SVM, Classifier
from misinfo_cli.learn.predictors import Trees
from misinfo_cli.learn.tabular import fit_tabular, make_pipeline, tune

ROWS, TARGETS = make_classification(260, 6, n_redundant=0, weights=[0.6], random_state=0)
TABLE = pd.DataFrame(ROWS.astype(np.float32), columns=list("abcdef")).assign(flat=1.0, empty=np.nan)
TABLE.iloc[::17, 0] = np.nan
TRAIN, NEW = (TABLE[:160], TARGETS[:160]), TABLE[160:]
SPLITS = list(KFold(2).split(TRAIN[0]))
ALL = CLASSIFIERS | {
    "c45": Classifier(C45, scaling=None, top=3),
    "linear svm": Classifier(SVM, parameters={"kernel": "linear"}, scaling="minmax"),
    "large svm": Classifier(SVM, parameters={"exact_rows": 10}),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] if n == "xgboost" else []) for n in ALL]
)
def test_the_export_is_the_same_function_and_its_shap_values_add_up(name):
    classifier = tune(ALL[name], *TRAIN, SPLITS, 0)
    model = fit_tabular(classifier, *TRAIN, 0)
    pipeline = make_pipeline(classifier, TRAIN[0].shape, 0).fit(TRAIN[0].to_numpy(float), TRAIN[1])
    scores, new = model.decision_function(NEW), NEW.to_numpy(float)
    if hasattr(pipeline, "decision_function"):
        assert scores == pytest.approx(pipeline.decision_function(new), abs=1e-3)
    else:
        expected = pipeline.predict_proba(new)[:, 1]
        votes = name in ("knn", "tree", "forest", "c45")
        assert expit(scores) == pytest.approx(
            0.01 + 0.98 * expected if votes else expected, abs=1e-4
        )
    assert ((scores > 0) == TARGETS[160:]).mean() > 0.7
    assert np.ptp(scores[:9] - model.shap_values(NEW[:9]).sum(axis=1)) < 1e-4


def test_tuning_picks_the_setting_that_learns():
    classifier = Classifier(SVM, {"gamma": [1000, 0.1]})
    assert tune(classifier, *TRAIN, SPLITS, 0).parameters == {"gamma": 0.1}


def test_the_top_features_are_chosen_from_the_rows_that_are_fitted_on():
    table = pd.DataFrame({"first": TARGETS, "second": TARGETS}, dtype=float)
    table.loc[130:, "first"], table.loc[:129, "second"] = 0, 0
    halves = slice(130), slice(130, None)
    models = (fit_tabular(Classifier(LOGISTIC, top=1), table[h], TARGETS[h], 0) for h in halves)
    assert [model.columns for model in models] == [["first"], ["second"]]


def test_a_tree_with_a_loop_is_refused():
    with pytest.raises(ValueError, match="loop"):
        Trees(*(np.array([0]) for _ in range(6)))
