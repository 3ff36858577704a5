"""From no labels to a share: `sample` and `estimate`."""

import numpy as np
import pandas as pd
import pytest

from misinfo_cli import api
from misinfo_cli.core.errors import InputError
from misinfo_cli.studies.synthetic import conspiracy_posts, event_posts
from misinfo_cli.text.everyday import everyday_posts


def collection(seed, size, share):
    posts = event_posts(seed, authors=2 * size, posts=1).drop(columns="user")
    fake = np.random.default_rng(seed).random(size) < share
    return posts.iloc[2 * np.arange(size) + fake].reset_index(drop=True)


def filled(sheet, posts):
    return sheet.assign(label=sheet["id"].map(posts.set_index("id")["label"]))


@pytest.fixture(scope="module")
def model():
    return api.train("hkfake", collection(0, 1500, 0.5), method="ngrams", jobs=1)


def test_later_batches_find_the_rare_class_and_the_share_stays_true():
    posts, sheets = collection(1, 2500, 0.1), []
    unlabelled = posts.drop(columns="label")
    for _ in range(3):
        sheet = api.sample("hkfake", unlabelled, 120, labels=sheets or None, jobs=1)
        assert list(sheet) == ["id", "label", "text", "chosen"]
        assert set(sheet["label"]) == {""}
        sheets.append(filled(sheet, posts))
    labelled = pd.concat(sheets)
    assert labelled["id"].is_unique
    assert (labelled.query("chosen == 'uncertain'")["label"] == "fake").mean() > 0.25
    options = {"reading": api.Reading(labels=sheets), "jobs": 1}
    drawn = labelled.query("chosen == 'random'")
    assert api.evaluate("hkfake", unlabelled, methods="ngrams", **options).metrics["n"][0] == len(
        drawn
    )
    trained = api.train("hkfake", unlabelled, method="ngrams", **options)
    assert trained.submodels["all"].ensemble.shares[1] == pytest.approx(
        (drawn["label"] == "fake").mean()
    )


def test_a_first_batch_has_no_copies_and_then_claims_no_randomness():
    posts = collection(1, 300, 0.5).drop(columns="label")
    posts.loc[:150, "text"] = "Share this before they delete it"
    sheet = api.sample("hkfake", posts, 40, jobs=1)
    assert (len(sheet), sheet["text"].nunique(), set(sheet["chosen"])) == (40, 40, {"coverage"})
    assert set(api.sample("hkfake", posts, 40, random=True)["chosen"]) == {"random"}


def test_an_authors_sheet_goes_back_in(misinfo, save, tmp_path):
    posts = conspiracy_posts(authors=30)
    path = save(posts.drop(columns="label"))
    sheet = misinfo("conspiracy", "sample", path, "-n", 20, "--random").table
    assert sheet["text"][0].count("\n") == 11
    sheet["label"] = sheet["id"].map(posts.groupby("user")["label"].first())
    trained = misinfo(
        "conspiracy", "train", path, "--labels", save(sheet, "sheet.csv"), "-o", tmp_path / "m"
    )
    assert "on 20 authors" in trained.err


@pytest.mark.parametrize("share", [0.05, 0.4])
def test_the_interval_is_narrow_and_holds_the_true_share(model, share):
    posts = collection(2, 2500, share)
    truth = (posts["label"] == "fake").mean()
    [row] = api.estimate("hkfake", model, posts).to_dict("records")
    assert row["share_low"] < truth < row["share_high"] < truth + 0.08


def test_the_estimate_of_a_rare_class_is_nearer_than_counting_verdicts(model):
    posts = collection(2, 2500, 0.05)
    truth = (posts["label"] == "fake").mean()
    counted = (api.predict("hkfake", model, posts)["prediction"] == "fake").mean()
    assert abs(api.estimate("hkfake", model, posts)["share"][0] - truth) < abs(counted - truth) / 2


def test_by_week_hides_no_gap(misinfo, save, model, tmp_path):
    model.save(tmp_path / "m")
    weeks = {"2021-01-03": 0.1, "2021-01-17": 0.6}
    posts = pd.concat(
        collection(3 + n, 400, s).assign(time=w) for n, (w, s) in enumerate(weeks.items())
    )
    table = misinfo("hkfake", "estimate", tmp_path / "m", save(posts), "--by", "week").table
    assert list(table.columns[:5]) == ["week", "n", "share", "share_low", "share_high"]
    assert table["week"].tolist() == ["2021-01-03", "2021-01-10", "2021-01-17"]
    truth = (posts["label"] == "fake").groupby(posts["time"]).mean()
    assert table["week"].map(truth).between(table["share_low"], table["share_high"]).tolist() == [
        True,
        False,
        True,
    ]
    assert table["n"][1] == 0


def test_unfamiliar_posts_are_refused_unless_labels_vouch_for_the_share(model):
    texts = everyday_posts("en")
    posts = pd.DataFrame(
        {"id": map(str, range(120)), "text": texts, "label": ["fake", "real", "real"] * 40}
    )
    with pytest.raises(InputError, match="Most posts are unlike"):
        api.estimate("hkfake", model, posts)
    sheet = filled(api.sample("hkfake", posts.drop(columns="label"), 60, random=True), posts)
    [row] = api.estimate("hkfake", model, posts.drop(columns="label"), labels=sheet).to_dict(
        "records"
    )
    assert row["n"] == 120
    assert 0.1 < row["share_low"] < 1 / 3 < row["share_high"] < 0.6


def test_training_posts_are_estimated_as_new_ones_would_be(model):
    posts = collection(0, 1500, 0.5)
    share = api.estimate(
        "hkfake", model, posts[(posts["label"] == "real") | (posts.index % 8 == 0)]
    )
    assert share["share"][0] == pytest.approx(1 / 9, abs=0.04)
