import numpy as np
import pytest
from scipy.special import logit

from misinfo_cli import api
from misinfo_cli.features.wording import describe_value
from misinfo_cli.studies.synthetic import conspiracy_posts
from misinfo_cli.text.highlights import split_marked
from misinfo_cli.text.words import find_words

KNOWN, NEW = conspiracy_posts(authors=60), conspiracy_posts(seed=1, authors=6)


@pytest.fixture(scope="module")
def model():
    return api.train("conspiracy", KNOWN, per_post=True, encoder="none", jobs=1)


def log_odds(model, posts):
    return logit(api.predict("conspiracy", model, posts, judge_all=True, jobs=1)["probability"])


def test_reasons_are_whole_words_and_add_up_to_the_verdict(model):
    reasons = api.reasons("conspiracy", model, NEW, judge_all=True, jobs=1)
    totals = reasons.groupby("id", sort=False)["contribution"].sum()
    assert totals.tolist() == pytest.approx(log_odds(model, NEW).tolist())
    for row in reasons.query("group == 'words'").itertuples():
        assert row.feature in {word for *_, word in find_words(row.text)}
        assert row.highlighted.replace("**", "") == row.text != row.highlighted


def test_removing_the_highlighted_words_moves_it_more_than_removing_others(model):
    reasons = api.reasons("conspiracy", model, NEW, top=3, judge_all=True, jobs=1)
    listed = reasons.query("group == 'words'").groupby("id")["feature"].agg(set)
    random = np.random.default_rng(0)

    def moved(choose):
        texts = [
            "".join(
                piece for piece, word in split_marked(text, choose(text, listed[key])) if not word
            )
            for key, text in zip(NEW["id"], NEW["text"], strict=True)
        ]
        return np.abs(log_odds(model, NEW.assign(text=texts)) - log_odds(model, NEW)).mean()

    def others(text, words):
        return set(
            random.choice(sorted({w for *_, w in find_words(text)} - words), 3, replace=False)
        )

    assert moved(lambda _, words: words) > 1.5 * moved(others)


def test_the_nearest_labelled_examples_are_shown(model):
    post = KNOWN[16:17].assign(id="new", text=KNOWN["text"][16] + " Really.")
    examples = api.reasons("conspiracy", model, post, examples=KNOWN).query("group == 'example'")
    assert examples[["post_id", "feature"]].iloc[0].tolist() == [KNOWN["id"][16], "conspiracy"]


def test_words_and_features_as_a_reader_sees_them():
    found = [word for *_, word in find_words("Don't @ann! https://t.co/x #Vote 香港警察")]
    assert found == ["don't", "(mentions)", "(punctuation)", "(links)", "#vote", "香港", "警察"]
    assert (
        describe_value("num_lower_case_words_min", 2, 5)
        == "the least lower case words in any post: 2, usually 5"
    )
