"""On labels that mean nothing, a model is never sure."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misinfo_cli import api
from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.data.training_set import training_sets
from misinfo_cli.engine.data.units import PostFilter
from misinfo_cli.engine.fitting.blending import cross_fitted_log_odds
from misinfo_cli.engine.loader import Loader
from misinfo_cli.learn.calibration import for_each_class
from misinfo_cli.studies import find_study
from misinfo_cli.studies.synthetic import event_posts

WORDS = [
    a + b + c for a in "bdfgkmpt" for b in ("a", "ei", "o", "u") for c in ("l", "n", "rs", "x")
]


def texts(random, count):
    return np.array([" ".join(random.choice(WORDS, 9)) for _ in range(count)])


def by_accounts(users, written):
    return pd.DataFrame({"user": users, "text": written, "label": users % 2, "lang": "en"})


def copies(random):
    """24 accounts pass 120 texts around, and each class has its favourites."""
    users = np.repeat(np.arange(24), 20)
    return by_accounts(users, texts(random, 120)[random.integers(70, size=480) + 50 * (users % 2)])


def busy_accounts(random):
    users = np.repeat(np.arange(8), random.integers(10, 60, 8))
    habits = [" ".join(random.choice(WORDS[10 * user :][:12], 3)) for user in users]
    return by_accounts(users, np.char.add(np.char.add(texts(random, len(users)), " "), habits))


def few_units(random):
    return by_accounts(np.arange(14), texts(random, 14))


@pytest.mark.parametrize("make", [copies, busy_accounts, few_units])
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), method=st.sampled_from(["stack", "paper"]))
def test_a_model_of_meaningless_labels_is_never_sure(make, seed, method):
    random = np.random.default_rng(seed)
    options = {"groups": "morphology", "classifier": "logistic"} if method == "paper" else {}
    model = api.train("hkfake", make(random), method=method, encoder="none", jobs=1, **options)
    new = pd.DataFrame({"text": texts(random, 200), "lang": "en"})
    probabilities = api.predict("hkfake", model, new, judge_all=True, jobs=1)["probability"]
    assert probabilities.between(0.1, 0.9).all()


def test_an_account_with_most_of_a_class_is_thinned_and_named(caplog):
    posts = event_posts(authors=40, posts=5)
    busy = event_posts(seed=1, authors=2, posts=900).query("label == 'fake'")
    posts = pd.concat([posts, busy.assign(text=busy["text"] + " zzz")])
    result = api.evaluate("hkfake", posts, methods="ngrams", jobs=1)
    assert "'en1_001' has 90% of the class 'fake'" in caplog.text
    assert result.metrics["roc_auc"][0] > 0.8
    model = api.train("hkfake", posts, method="ngrams", jobs=1)
    new = event_posts(seed=2, authors=10)
    verdicts = api.predict("hkfake", model, new, prevalence=0.5, judge_all=True, jobs=1)
    assert (verdicts["prediction"] == new["label"]).mean() > 0.75


def test_a_class_of_one_account_is_refused_by_name():
    posts = event_posts(authors=12)
    posts.loc[posts["label"] == "fake", "user"] = "ann"
    with pytest.raises(InputError, match=r"'fake' has 1 \('ann'\)"):
        api.train("hkfake", posts, method="ngrams", jobs=1)


def test_the_order_of_the_rows_changes_nothing():
    posts = event_posts(authors=16).drop(columns="id")
    first, second = (
        api.evaluate("hkfake", rows, encoder="none", folds=3, jobs=1).metrics
        for rows in (posts, posts.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(first, second)


def test_a_short_feed_is_calibrated_for_its_length():
    def feeds(seed, authors, posts):
        random = np.random.default_rng(seed)
        users = np.repeat(np.arange(authors), posts)
        marked = random.random(len(users)) < np.where(users % 2, 0.2, 0.08)
        return by_accounts(
            users, np.char.add(texts(random, len(users)), np.where(marked, " shocking", ""))
        )

    model = api.train("conspiracy", feeds(0, 120, 90), method="ngrams", jobs=1)
    found = api.predict("conspiracy", model, feeds(1, 400, 10), judge_all=True, jobs=1)
    right = found["prediction"].astype(int) == found["id"].astype(int) % 2
    confidence = np.maximum(found["probability"], 1 - found["probability"])
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.06)


def test_a_unit_takes_no_part_in_the_blend_that_scores_it():
    random, loader = np.random.default_rng(0), Loader(find_study("hkfake"), event_posts(authors=20))
    units = loader.select(loader.read(True, {}), PostFilter())
    [data] = training_sets(units, None, False, 2)
    scores = for_each_class(random.normal(data.targets[:, None, None], 1, (len(data), 2, 1)))
    slow = np.array([False, True])
    before = cross_fitted_log_odds(scores, slow, data, 0)
    scores[0] = scores[0] * -50
    after = cross_fitted_log_odds(scores, slow, data, 0)
    same_fold = (after == before).all(axis=1)
    assert 0.15 < same_fold.mean() < 0.25
    assert same_fold[data.column("account") == data.column("account")[0]][1:].all()


def test_a_folds_prior_comes_from_its_training_part():
    """With no signal, a fold that holds a large account of one class can't know that class."""
    users = np.repeat(np.arange(10), [45, *[20] * 9])
    posts = by_accounts(users, texts(np.random.default_rng(0), len(users)))
    table = api.evaluate("hkfake", posts, methods="ngrams", jobs=1).predictions
    folds = table.assign(label=table["label"].astype(int)).groupby("fold")
    others = (folds["label"].sum().sum() - folds["label"].sum()) / (len(table) - folds.size())
    assert folds["probability"].mean().tolist() == pytest.approx(others.tolist(), abs=0.01)
