"""What `evaluate` holds out, other than folds, and what a `features` table carries."""

import numpy as np
import pandas as pd
import pytest

from misinfo_cli import api
from misinfo_cli.core.errors import InputError
from misinfo_cli.studies.synthetic import event_posts

POSTS = event_posts(authors=24)
QUICK = {"groups": "morphology", "classifiers": "logistic", "jobs": 1}


def test_a_test_file_is_scored_without_what_it_shares_with_training(misinfo, save):
    test = pd.concat([event_posts(seed=1, authors=6), POSTS[:1], POSTS[50:51].assign(user="other")])
    options = "--test", save(test, "test.csv"), "--method", "ngrams", "--jobs", 1
    result = misinfo("hkfake", "evaluate", save(POSTS), *options)
    assert result.table["n"].tolist() == [62]
    assert "10 by accounts that are tested, and 1 copies" in result.err
    assert "Length alone" in result.err


def test_from_a_date_on():
    posts = POSTS.assign(time=pd.date_range("2020-01-01", periods=240))
    result = api.evaluate("hkfake", posts, test_from="2020-07-19", keep="time", **QUICK)
    assert len(result.predictions) == 40
    assert result.predictions["time"].min().startswith("2020-07-19")
    with pytest.raises(InputError, match="needs posts with times"):
        api.evaluate("hkfake", POSTS, test_from="2020-07-19", **QUICK)


def test_each_event_is_left_out_in_turn():
    posts = POSTS.assign(event=np.repeat(["flood", "vote", "fire"], 80))
    result = api.evaluate("hkfake", posts, leave_out="event", **QUICK)
    assert result.predictions["fold"].tolist() == posts["event"].tolist()
    assert result.checks["check"][:3].tolist() == [
        "fire left out",
        "flood left out",
        "vote left out",
    ]


def test_repeated_methods_all_run_and_are_compared_on_the_same_units(misinfo, save, tmp_path):
    options = "--method", "ngrams", "--method", "paper", "--groups", "vocabulary", "--jobs", 1
    table = misinfo("hkfake", "evaluate", save(POSTS), *options, "--classifier", "ridge").table
    assert table["method"].tolist() == ["ngrams", "paper"]
    assert table["difference"][1] == pytest.approx(table["accuracy"].diff()[1])
    assert table["difference_high"][1] < 0
    assert (
        "has one --method"
        in misinfo("hkfake", "train", save(POSTS), *options, "-o", tmp_path / "m").err
    )


def test_a_table_has_the_posts_languages_copies_and_score():
    posts = POSTS.drop(columns="user")
    posts = pd.concat([posts, posts.assign(id=posts["id"] + "c", text=posts["text"] + " wow")])
    table = api.features("hkfake", posts, groups="morphology", jobs=1)
    direct, again = (api.evaluate("hkfake", inputs, **QUICK) for inputs in (posts, table))
    pd.testing.assert_frame_equal(direct.predictions, again.predictions)
    pd.testing.assert_frame_equal(direct.checks, again.checks)
    assert (
        again.predictions.groupby(again.predictions["id"].str.rstrip("c"))["fold"].nunique().max()
        == 1
    )
    by_language = table.assign(lang=table["label"].map({"fake": "zh", "real": "en"}))
    with pytest.raises(InputError, match="for English only"):
        api.evaluate("hkfake", by_language, **QUICK)
