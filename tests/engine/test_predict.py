import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from misinfo_cli import api
from misinfo_cli.engine.data import chunks
from misinfo_cli.engine.fitting import blending
from misinfo_cli.studies.synthetic import BAIT, event_posts, spreader_posts
from misinfo_cli.text.entities import mask_entities

NEW = spreader_posts(seed=1, authors=10)


def test_predict_into_score(misinfo, save, author_model):
    verdicts = misinfo("pan-profile", "predict", author_model, save(NEW.drop(columns="label")))
    assert list(verdicts.table.columns) == ["id", "prediction", "probability", "note"]
    score = misinfo("score", "-", save(NEW, "truth.csv"), stdin=verdicts.out).table
    assert score["n"].tolist() == [20]
    assert score["accuracy"][0] >= 0.8


def test_raw_and_masked_posts_get_the_same_verdict_whoever_else_is_there(
    misinfo, save, author_model
):
    raw = misinfo("pan-profile", "predict", author_model, save(NEW)).table
    masked = NEW.assign(text=NEW["text"].map(mask_entities))[:25]
    alone = misinfo("pan-profile", "predict", author_model, save(masked)).table
    assert alone["probability"][0] == pytest.approx(raw["probability"][0])


def test_ranked_puts_the_likeliest_first_and_the_unjudged_last(misinfo, save, author_model):
    table = misinfo("pan-profile", "predict", author_model, save(NEW[20:]), "--ranked").table
    assert table["probability"][:-1].is_monotonic_decreasing
    assert table["id"].iloc[-1] == NEW["user"].iloc[0]


def test_chunks_that_workers_judge_get_the_same_verdicts(monkeypatch):
    model = api.train(api.PAN_PROFILE, spreader_posts(authors=12), method="ngrams", jobs=1)
    posts = NEW[:-20]  # the last author has too few
    whole = api.predict(api.PAN_PROFILE, model, posts, jobs=1)
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", 7000)
    monkeypatch.setattr(chunks, "_CHUNKS_IN_MEMORY", 0)
    pd.testing.assert_frame_equal(api.predict(api.PAN_PROFILE, model, posts, jobs=2), whole)
    assert whole["note"].iloc[-1].startswith("fewer")


def test_conspiracy_too_sees_raw_and_masked_posts_alike():
    raw = spreader_posts(authors=12).query("lang == 'en'")
    masked = raw.assign(text=raw["text"].map(mask_entities))
    options = {"method": "stack", "groups": ["readability"], "encoder": "none", "jobs": 1}
    model = api.train(api.CONSPIRACY, masked, **options)
    first, second = (api.predict(api.CONSPIRACY, model, posts, jobs=1) for posts in (raw, masked))
    assert first["probability"].tolist() == second["probability"].tolist()


def test_units_that_cannot_be_judged_keep_their_rows(misinfo, save, author_model, post_model):
    posts = pd.concat(
        [NEW[:25], NEW[25:50].assign(lang="fr"), NEW[50:51].assign(text=" "), NEW[75:77]]
    )
    table = misinfo(
        "pan-profile", "predict", author_model, save(posts), "--keep", "lang,label"
    ).table
    assert table["note"].astype(object).fillna("").tolist() == [
        "",
        "no model for language fr",
        "fewer than 10 usable posts",
        "fewer than 10 usable posts",
    ]
    assert table["probability"].isna().tolist() == [False, True, True, True]
    assert table["lang"].tolist() == ["en", "fr", "en", "en"]
    stdin = "tweet_id,tweet,lang,likes\n007,So it is!,en,3\n2,香港加油,zh,4\n3,,en,5\n"
    table = misinfo(
        "hkfake", "predict", post_model, "-", "--keep", "likes,tweet", stdin=stdin
    ).table
    assert table.astype(object).fillna("")[
        ["id", "note", "likes", "tweet"]
    ].to_numpy().tolist() == [
        ["007", "unlike the training data", 3, "So it is!"],
        ["2", "not in English", 4, "香港加油"],
        ["3", "without text", 5, ""],
    ]


def test_prevalence_threshold_and_by_user(misinfo, save, post_model):
    command = "hkfake", "predict", post_model, save(event_posts(seed=1, authors=4))
    usual = misinfo(*command).table
    rare = misinfo(*command, "--prevalence", 0.01).table
    assert logit(usual["probability"]).to_numpy() - logit(
        rare["probability"]
    ).to_numpy() == pytest.approx(np.log(99))
    assert set(misinfo(*command, "--threshold", 0).table["prediction"]) == {"fake"}
    users = misinfo(*command, "--by-user").table
    assert users["probability"][0] == pytest.approx(usual["probability"][:10].sum() / 11)
    assert users["prediction"].tolist() == ["real", "fake"] * 2
    assert misinfo(*command, "--prevalence", 1).code == 2


def test_undersampling_keeps_probabilities_true_to_the_labelled_set():
    def rare(seed):
        posts = event_posts(seed=seed, authors=100)
        return posts[(posts["label"] == "real") | posts["id"].str.endswith(("-0", "-1"))]

    model = api.train(
        api.HKFAKE, rare(0), groups=["morphology"], classifier="ridge", undersample=True
    )
    assert api.predict(api.HKFAKE, model, rare(1))["probability"].mean() == pytest.approx(
        1 / 6, abs=0.05
    )


def test_pan_answers_can_be_scored(misinfo, save, author_model, tmp_path):
    verdicts = misinfo(
        "pan-profile", "predict", author_model, save(NEW), "--pan-output", tmp_path / "out"
    ).table
    assert list(verdicts.columns) == ["id", "prediction", "probability", "note"]
    first = verdicts.iloc[0]
    answer = (tmp_path / "out" / "en" / f"{first['id']}.xml").read_text()
    assert answer == f'<author id="{first["id"]}" lang="en" type="{first["prediction"]}"/>\n'
    (tmp_path / "truth.txt").write_text(
        "".join(f"{row.id}:::{row.prediction}\n" for row in verdicts.itertuples())
    )
    assert set(misinfo("score", tmp_path / "out", tmp_path / "truth.txt").table["accuracy"]) == {1}


def test_explain_finds_what_was_planted(misinfo, save, author_model):
    words = misinfo("pan-profile", "explain", author_model).table.query("group == 'words'")
    for lang, bait in BAIT.items():
        top = words[words["lang"] == lang].head(3)
        assert top.loc[top["feature"] == bait, "points_to"].tolist() == [1]
    reasons = misinfo("pan-profile", "explain", author_model, save(NEW[25:50])).table
    shown = reasons[reasons["feature"] == BAIT["en"]].iloc[0]
    assert shown["contribution"] > 0
    assert BAIT["en"] in NEW.set_index("id")["text"][shown["post_id"]]


def test_the_groups_contributions_add_up_to_the_log_odds(misinfo, save, author_model):
    table = misinfo("pan-profile", "explain", author_model, save(NEW[:250]), "--by-group").table
    authors = table.groupby("id").agg({"contribution": "sum", "probability": "first"})
    assert logit(authors["probability"]).tolist() == pytest.approx(authors["contribution"].tolist())
    assert np.ptp(table.query("group == 'remainder'")["contribution"]) < 1e-3


@pytest.mark.parametrize("method", ["stack", pytest.param("transformer", marks=pytest.mark.slow)])
def test_methods_with_an_encoder(misinfo, save, encoder, tmp_path, monkeypatch, method):
    # A random encoder adds nothing, so it has to be kept by force.
    monkeypatch.setattr(blending, "_loss", lambda *_: -1)
    posts = save(spreader_posts(authors=16, posts=10).query("lang == 'en'"))
    options = "--method", method, "--encoder", encoder, "--jobs", 1
    misinfo("pan-profile", "train", posts, "-o", tmp_path / "m", *options)
    members = api.load_model(tmp_path / "m").submodels["en"].ensemble.members
    assert {"stack": "embeddings", "transformer": "transformer"}[method] in members
    reasons = misinfo("pan-profile", "explain", tmp_path / "m", posts, "--jobs", 1).table
    assert reasons["id"].nunique() == 16
    assert reasons["probability"].between(0, 1).all()


def test_an_encoder_that_adds_nothing_is_left_out(misinfo, save, encoder, tmp_path):
    options = "-o", tmp_path / "m", "--encoder", encoder, "--jobs", 1
    trained = misinfo("hkfake", "train", save(event_posts(authors=40)), *options)
    assert "added nothing" in trained.err
    assert "embeddings" not in api.load_model(tmp_path / "m").submodels["all"].ensemble.members
