"""Three classes or more, and `conspiracy` on single posts."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from misinfo_cli import api
from misinfo_cli.studies.synthetic import event_posts, spreader_posts

CUES = {"conspiracy": " they hide it", "debunking": " fact check", "unrelated": " nice weather"}
QUICK = "--encoder", "none", "--jobs", 1


def coded(seed, authors=30):
    posts = event_posts(seed, authors).drop(columns="user")
    labels = pd.Series(np.random.default_rng(seed).choice(list(CUES), len(posts)))
    return posts.assign(label=labels, text=posts["text"] + labels.map(CUES))


@pytest.mark.parametrize("method", [(), ("--groups", "morphology", "--classifier", "logistic")])
def test_from_evaluate_to_score(misinfo, save, tmp_path, method):
    path, new = save(coded(0)), save(coded(1, 8), "new.csv")
    result = misinfo("hkfake", "evaluate", path, "--folds", 3, *QUICK, *method)
    assert {"mcc", "recall_debunking", "f1_unrelated"} <= set(result.table)
    assert "Verdicts on 'debunking'" in result.err
    misinfo("hkfake", "train", path, "-o", tmp_path / "m", *QUICK, *method)
    verdicts = misinfo("hkfake", "predict", tmp_path / "m", new, "--judge-all")
    each = verdicts.table[[f"probability_{label}" for label in CUES]]
    assert list(verdicts.table.columns[4:]) == list(each)
    assert each.sum(axis=1).tolist() == pytest.approx([1] * 80)
    assert verdicts.table["probability"].equals(each.max(axis=1))
    score = misinfo("score", "-", new, stdin=verdicts.out).table.iloc[0]
    assert min(score["macro_f1"], score["roc_auc"]) > (0.45 if method else 0.95)


def test_reasons_are_for_the_predicted_class():
    model = api.train("hkfake", coded(0), method="ngrams", jobs=1)
    new = coded(1, 2).query("label == 'debunking'")
    reasons = api.reasons("hkfake", model, new, judge_all=True, jobs=1)
    assert set(reasons.groupby("id")["feature"].first()) <= {"fact", "check"}
    units = reasons.groupby("id").agg({"contribution": "sum", "probability": "first"})
    assert units["contribution"].tolist() == pytest.approx(logit(units["probability"]).tolist())
    top = api.drivers("hkfake", model).set_index("feature")["points_to"]
    assert (top["hide"], top["weather"]) == ("conspiracy", "unrelated")


def test_positive_sets_one_class_against_the_rest():
    model = api.train("hkfake", coded(0), method="ngrams", positive="debunking", jobs=1)
    verdicts = api.predict("hkfake", model, new := coded(1, 8), judge_all=True, jobs=1)
    assert set(verdicts["prediction"]) == {"debunking", "not debunking"}
    assert api.score(verdicts, new)["recall"][0] == 1


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda posts: posts.drop(columns="user"), "no authors"),
        (lambda posts: posts.assign(user=np.arange(len(posts)) % 15), "several classes"),
    ],
)
def test_conspiracy_judges_posts_where_it_must(misinfo, save, tmp_path, change, why):
    path = save(change(event_posts(authors=20)))
    assert why in misinfo("conspiracy", "train", path, "-o", tmp_path / "m", *QUICK).err
    new = save(event_posts(seed=1, authors=4), "new.csv")
    assert len(misinfo("conspiracy", "predict", tmp_path / "m", new).table) == 40
    users = misinfo("conspiracy", "predict", tmp_path / "m", new, "--by-user").table
    assert users["prediction"].tolist() == ["real", "fake"] * 2


def test_only_the_papers_features_are_held_to_english(misinfo, save):
    path = save(spreader_posts(authors=12).query("lang == 'es'"))
    assert misinfo("conspiracy", "evaluate", path, *QUICK).table["n"][0] == 12
    assert "for English only" in misinfo("conspiracy", "evaluate", path, "--method", "paper").err
