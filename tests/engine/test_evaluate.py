import random

import pandas as pd
import pytest

from misinfo_cli import api
from misinfo_cli.studies.synthetic import conspiracy_posts, event_posts, spreader_posts

HEADER = ["method", "n", "accuracy", "precision", "recall", "f1", "macro_f1", "roc_auc"]
QUICK = ("--groups", "morphology", "--classifier", "logistic", "--jobs", 1)


def test_a_row_a_method_and_language_and_jobs_change_nothing(misinfo, save):
    command = "pan-profile", "evaluate", save(spreader_posts(authors=24)), "--folds", 3
    command += "--method", "ngrams,stack", "--encoder", "none"
    one = misinfo(*command, "--jobs", 1)
    assert list(one.table.columns[:9]) == [*HEADER, "accuracy_low"]
    assert one.table[["method", "lang"]].agg(" ".join, axis=1).tolist() == [
        "ngrams en",
        "stack en",
        "ngrams es",
        "stack es",
    ]
    assert (one.table["roc_auc"] > 0.85).all()
    assert misinfo(*command, "--jobs", 2).out == one.out


def catchphrases(accounts=40):
    """Labels that say nothing, on accounts that each have a word of their own."""
    posts = event_posts(authors=accounts).assign(
        text=lambda t: t["text"].str.replace("[!.]", "", regex=True)
    )
    chance = random.Random(0)
    words = {user: "".join(chance.choices("bcdfgqxz", k=9)) for user in posts["user"]}
    return posts.assign(text=posts["text"] + " " + posts["user"].map(words))


def test_accounts_stay_on_one_side_unless_the_paper_is_asked_for():
    options = {
        "methods": ["stack"],
        "groups": ["vocabulary"],
        "encoder": "none",
        "folds": 3,
        "jobs": 1,
    }
    sound = api.evaluate(api.HKFAKE, catchphrases(), **options)
    assert sound.predictions.groupby(sound.predictions["id"].str[:7])["fold"].nunique().max() == 1
    assert sound.metrics["roc_auc"][0] < 0.65
    assert (
        api.evaluate(api.HKFAKE, catchphrases(), protocol="paper", **options).metrics["roc_auc"][0]
        > 0.95
    )


def test_copies_stay_on_one_side(misinfo, save, tmp_path):
    posts = event_posts(authors=10).drop(columns="user")
    copies = posts.assign(id=posts["id"] + "c", text="RT @x: " + posts["text"])
    misinfo(
        "hkfake",
        "evaluate",
        save(pd.concat([posts, copies])),
        *QUICK,
        "--predictions",
        tmp_path / "p.csv",
    )
    held = pd.read_csv(tmp_path / "p.csv")
    assert len(held) == 200
    assert held.groupby(held["id"].str.rstrip("c"))["fold"].nunique().max() == 1


def test_accounts_that_all_share_a_slogan_can_still_be_evaluated(misinfo, save):
    posts = event_posts(authors=20)
    posts.loc[(posts["label"] == "fake") & posts["id"].str.endswith("-0"), "text"] = (
        "One slogan for all of us!"
    )
    result = misinfo("hkfake", "evaluate", save(posts), *QUICK)
    assert result.table["n"][0] == 200
    assert "left out of training" in result.err


def test_a_language_that_gives_the_class_away_is_shown(misinfo, save):
    posts = event_posts(authors=20).assign(
        lang=lambda t: t["label"].map({"fake": "zh", "real": "en"})
    )
    refused = misinfo("hkfake", "evaluate", save(posts), *QUICK)
    assert refused.code == 2
    assert "100 not in English" in refused.err
    translated = posts.assign(original_text=posts["lang"].map({"zh": "原文", "en": ""}))
    result = misinfo("hkfake", "evaluate", save(translated), *QUICK)
    assert "Language alone: accuracy 1.000" in result.err
    assert "within zh" in result.err


def test_the_stack_takes_the_languages_that_the_paper_leaves_out(misinfo, save):
    posts = event_posts(authors=12)
    posts.loc[::10, "lang"] = "zh"
    options = "--method", "paper,stack", "--encoder", "none"
    result = misinfo("hkfake", "evaluate", save(posts), *options, *QUICK)
    assert result.table["n"].tolist() == [108, 120]
    assert "Left out 12 posts: 12 not in English" in result.err


def test_a_features_table_with_an_added_column(misinfo, save, tmp_path):
    path = save(event_posts(authors=20))
    table = misinfo("hkfake", "features", path, "--groups", "morphology").table
    direct = misinfo("hkfake", "evaluate", path, *QUICK).table
    again = misinfo("hkfake", "evaluate", "-", *QUICK, stdin=table.to_csv(index=False)).table
    assert again["accuracy"][0] == pytest.approx(direct["accuracy"][0], abs=0.03)
    added = save(table.assign(followers=(table["label"] == "real") * 100, remark="x"), "added.csv")
    assert misinfo("hkfake", "evaluate", added, "--classifier", "tree").table["accuracy"][0] == 1
    misinfo("hkfake", "train", added, "--classifier", "tree", "-o", tmp_path / "m")
    assert (
        misinfo("hkfake", "predict", tmp_path / "m", added)
        .table["prediction"]
        .equals(table["label"])
    )
    assert "'followers'" in misinfo("hkfake", "predict", tmp_path / "m", path).err


def test_the_papers_protocols(misinfo, save):
    command = "evaluate", "--protocol", "paper", "--jobs", 1
    table4 = misinfo(
        "conspiracy",
        *command,
        save(conspiracy_posts(authors=40)),
        "--classifier",
        "ridge,knn",
    ).table
    assert table4["groups"].tolist() == ["emotions", "idioms", "linguistic", "all"] * 2
    assert set(table4["n"]) == {6}
    english = save(spreader_posts(authors=20).query("lang == 'en'"))
    table1 = misinfo(
        "pan-profile",
        *command,
        english,
        "--groups",
        "style",
        "--classifier",
        "tree",
        "--repeats",
        3,
    ).table
    assert table1["train_accuracy"][0] >= table1["accuracy"][0]
    assert table1["accuracy_sd"].notna().all()
    assert misinfo("pan-profile", *command, english, "--method", "ngrams").table["roc_auc"][0] > 0.7


def test_fewer_posts_score_worse():
    posts = spreader_posts().query("lang == 'en'")
    result = api.evaluate(api.PAN_PROFILE, posts, methods=["ngrams"], fewer_posts=[25, 1], jobs=1)
    same, one = result.checks["roc_auc"]
    assert same == pytest.approx(result.metrics["roc_auc"][0])
    assert one < same - 0.1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(label="fake"), "only one class"),
        (lambda t: t.drop(columns="label"), "--labels"),
        (lambda t: t.assign(label=t["id"]), "--label-map"),
        (lambda t: t.replace({"label": {"fake": "a", "real": "b"}}), "--positive"),
        (lambda t: t.replace({"label": {"fake": "false", "real": "true"}}), "--positive"),
        (lambda t: t[:60], "Too few accounts"),
        (lambda t: t[:13], "Too few posts"),
        (lambda t: t.drop(columns="text"), "--text-column"),
    ],
)
def test_refusals_leave_the_output_alone(misinfo, save, tmp_path, change, message):
    (tmp_path / "out.csv").write_text("before")
    result = misinfo(
        "hkfake",
        "evaluate",
        save(change(event_posts(authors=12))),
        *QUICK,
        "-o",
        tmp_path / "out.csv",
        "-q",
    )
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert (tmp_path / "out.csv").read_text() == "before"


def test_label_spellings_change_nothing(misinfo, save):
    posts = event_posts(authors=12)
    clean = misinfo("hkfake", "evaluate", save(posts), *QUICK).out
    posts.loc[::3, "label"] = posts["label"].str.title() + " "
    assert misinfo("hkfake", "evaluate", save(posts), *QUICK).out == clean
