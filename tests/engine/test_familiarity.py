import pandas as pd
import pytest

from misinfo_cli import api
from misinfo_cli.engine.fitting.familiarity import UNLIKE
from misinfo_cli.studies.synthetic import event_posts, spreader_posts
from misinfo_cli.text.everyday import everyday_posts

NEW = event_posts(seed=1, authors=40)
STRANGE = [
    "Happy birthday mum, love you!",
    ".",
    "https://t.co/x",
    "Hoy hace un día precioso!!",
    "香港加油！",
]


@pytest.fixture(scope="module")
def model():
    return api.train("hkfake", event_posts(authors=60), encoder="none", jobs=1)


def predict(model, texts, **options):
    return api.predict("hkfake", model, pd.DataFrame({"text": texts}), jobs=1, **options)


def test_its_own_kind_is_judged_and_the_rest_is_not(model):
    assert (predict(model, NEW["text"])["prediction"] != "").mean() >= 0.95
    strange = predict(model, STRANGE + everyday_posts("en"))
    assert (strange["note"][: len(STRANGE)] == UNLIKE).all()
    assert strange["probability"].notna().mean() <= 0.03


def test_judge_all_gives_every_verdict_and_the_rest_of_the_input_changes_none(model):
    assert predict(model, STRANGE, judge_all=True)["probability"].notna().all()
    alone, among = (predict(model, [*NEW["text"][:5], *others]) for others in ([], STRANGE * 50))
    pd.testing.assert_frame_equal(alone, among[:5], atol=1e-6)


def test_explain_and_by_user_withhold_too(model):
    posts = pd.concat([NEW[:20], pd.DataFrame({"user": "mum", "text": STRANGE})])
    users = api.predict("hkfake", model, posts, by_user=True, jobs=1)
    assert users["note"].tolist() == ["", "", UNLIKE]
    reasons = api.reasons("hkfake", model, posts[20:], jobs=1)
    assert reasons["note"].tolist() == [UNLIKE] * len(STRANGE)


def test_one_post_does_not_outrank_fifty(model):
    fake = NEW[NEW["label"] == "fake"]
    sure = fake.loc[[fake["text"].str.count("!").idxmax()]].assign(user="one")
    posts = pd.concat([sure, fake[:50].assign(user="fifty")])
    ranked = api.predict("hkfake", model, posts, by_user=True, ranked=True, jobs=1)
    assert ranked[["id", "prediction"]].to_numpy().tolist() == [["fifty", "fake"], ["one", "real"]]


def test_everyday_feeds_get_no_verdict_but_pan_gets_its_answers(
    misinfo, save, author_model, tmp_path
):
    texts = everyday_posts("en")
    feeds = save(pd.DataFrame({"user": [n // 30 for n in range(len(texts))], "text": texts}))
    result = misinfo("pan-profile", "predict", author_model, feeds)
    assert set(result.table["note"]) == {UNLIKE}
    assert "0% of the input is like the training data" in result.err
    assert "mistakes" not in result.err
    misinfo("pan-profile", "predict", author_model, feeds, "--pan-output", tmp_path / "answers")
    assert len(list((tmp_path / "answers" / "en").iterdir())) == 4


def test_a_model_from_a_table_checks_its_features():
    def table(posts):
        return api.features("hkfake", posts, groups="morphology", jobs=1)

    model = api.train("hkfake", table(event_posts(authors=40)), classifier="logistic", jobs=1)
    strange = pd.DataFrame({"text": ["Happy birthday mum, love you!", "."]})
    for inputs in (strange, table(strange)):
        assert api.predict("hkfake", model, inputs, jobs=1)["note"].tolist() == [UNLIKE] * 2
    assert api.predict("hkfake", model, table(NEW), jobs=1)["probability"].notna().mean() >= 0.95


def test_training_says_how_much_everyday_text_it_would_flag(misinfo, save, tmp_path):
    posts = save(spreader_posts(authors=12).query("lang == 'en'"))
    for command in (("train", "-o", tmp_path / "m"), ("evaluate",)):
        result = misinfo("pan-profile", *command, posts, "--method", "ngrams", "--jobs", 1)
        assert "of synthetic everyday feeds" in result.err


def test_units_that_it_was_trained_on_are_noted_and_score_says_so(misinfo, save, post_model):
    path = save(event_posts(authors=30).drop(columns="id"))
    verdicts = misinfo("hkfake", "predict", post_model, path)
    assert set(verdicts.table["note"]) == {"in the training data"}
    assert "trained on 300 of these 300" in misinfo("score", "-", path, stdin=verdicts.out).err


def test_equal_texts_keep_their_rows(misinfo, save, post_model):
    posts = NEW.iloc[[0, 10, 0, 1]][["text", "label"]]
    verdicts = misinfo("hkfake", "predict", post_model, save(posts), "--keep", "text")
    assert verdicts.table["text"].tolist() == posts["text"].tolist()
    assert misinfo("score", "-", save(posts), stdin=verdicts.out).table["n"][0] == 4
