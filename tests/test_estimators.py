import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from misinfo_cli import StudyClassifier, StudyFeatures, api
from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.fitting.plans import families
from misinfo_cli.studies import find_study
from misinfo_cli.studies.synthetic import conspiracy_posts, event_posts

POSTS = event_posts(authors=20).rename(index=lambda row: f"row {row}")
FAKE = POSTS["label"] == "fake"
#: The others feed an estimator with numbers.
CHECKS = [
    "estimator_cloneable",
    "estimator_tags_renamed",
    "valid_tag_types",
    "estimator_repr",
    "mixin_order",
    "no_attributes_set_in_init",
    "parameters_default_constructible",
    "get_params_invariance",
    "set_params",
    "estimators_unfitted",
    "do_not_raise_errors_in_init_or_set_params",
]


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("estimator", [StudyClassifier(), StudyFeatures()], ids=repr)
def test_scikit_learns_checks(estimator, check):
    getattr(estimator_checks, f"check_{check}")(type(estimator).__name__, estimator)


def test_cross_validation():
    classifier = StudyClassifier("hkfake", groups="morphology", classifier="logistic", jobs=1)
    options = {"groups": POSTS["user"], "cv": GroupKFold(3), "scoring": "roc_auc"}
    assert cross_val_score(classifier, POSTS["text"], POSTS["label"], **options).min() > 0.8


@pytest.mark.parametrize("y", [FAKE * 1, FAKE, POSTS["label"], FAKE.map({True: "NA", False: "b"})])
def test_the_index_and_the_labels_type_are_kept_through_a_file(y, tmp_path):
    fitted = StudyClassifier(method="ngrams", jobs=1).fit(POSTS["text"], y, POSTS["user"])
    fitted.save(tmp_path / "m")
    loaded = StudyClassifier.load(tmp_path / "m")
    assert (loaded.predict(POSTS) == y).mean() > 0.85
    assert loaded.predict(list(POSTS["text"])).tolist() == fitted.predict(POSTS["text"]).tolist()
    assert set(loaded.explain(POSTS["text"][:2]).index) == {"row 0", "row 1"}


def test_predict_answers_for_all_and_warns_where_verdicts_withholds():
    fitted = StudyClassifier(method="ngrams", jobs=1).fit(POSTS, FAKE * 1)
    texts = [POSTS["text"].iloc[10], "", None, "Happy birthday mum!"]
    with pytest.warns(UserWarning, match="75% of the samples"):
        assert fitted.predict_proba(texts).sum(axis=1) == pytest.approx(np.ones(4))
    assert fitted.verdicts(texts)["prediction"].isna().tolist() == [False, True, True, True]


def test_feeds_are_authors():
    authors = conspiracy_posts(authors=40).groupby("user").agg({"text": list, "label": "first"})
    fitted = StudyClassifier("conspiracy", method="ngrams", jobs=1).fit(
        authors["text"], authors["label"]
    )
    assert fitted.model_.unit == "author"
    assert fitted.score(authors["text"], authors["label"]) > 0.9
    table = StudyFeatures("conspiracy", groups="feed", jobs=1).fit_transform(authors["text"])
    assert table.index.equals(authors.index)
    assert "feed_words_std" in table


def test_features_in_a_pipeline_have_names_and_no_gaps():
    texts = pd.concat([POSTS["text"][:38], pd.Series(["https://t.co/a", ""], ["link", "empty"])])
    features = StudyFeatures("conspiracy", groups=["emotions"], jobs=1)
    pipeline = make_pipeline(features, LogisticRegression()).fit(texts, FAKE[:40])
    assert pipeline[:-1].get_feature_names_out()[0] == "emotion_anger"
    assert features.transform(texts).index.equals(texts.index)


def test_the_functions_take_names_strings_and_tables_and_name_parameters():
    assert api.evaluate("hkfake", POSTS, methods="ngrams", folds=2, jobs=1).metrics["n"][0] == 200
    assert len(api.inspect(POSTS).findings) > 5
    with pytest.raises(InputError, match="`positive=`"):
        api.train("hkfake", POSTS.replace({"fake": "a"}), method="ngrams")
    with pytest.raises(TypeError, match="metod"):
        api.train("hkfake", POSTS, metod="ngrams")


def test_a_zero_shot_model_asks_for_the_exact_scorer():
    options = {"zero_shot_model": "some/model"}
    [family] = families(find_study("conspiracy"), ["emotions"], options)
    assert family.scorer_name() == "some/model"


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, misinfo_cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
