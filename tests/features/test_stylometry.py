import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.features import feed, stylometry
from misinfo_cli.features.vocabulary import learn_entropy
from misinfo_cli.text import ngrams


def test_counts_leave_out_the_masks():
    texts = ["RT #USER#: ¡Él SÍ! #URL# #HASHTAG# #HASHTAG#", "The cat sat."]
    posts = pd.DataFrame(
        {"text": texts, "unit": 0, "lang": ["es", "fr"], "is_repost": [True, False]}
    )
    first, second = stylometry.describe(posts).to_dict("records")
    assert first | {"readability": 0} == {
        "diversity": 1, "readability": 0, "hash_avg": 2, "usr_avg": 1, "url_avg": 1, "retweet": 1,
        "lower": 1, "upper": 3, "punctuation": 2, "alpha": 4,
    }  # fmt: skip
    assert first["readability"] > 100
    assert np.isnan(second["readability"])


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.sets(st.sampled_from("abcde"), min_size=1)), min_size=1
    )
)
def test_diversity_is_one_minus_the_nearest_jaccard(posts):
    found = stylometry.diversity(
        [" ".join(words) for _, words in posts], np.array([a for a, _ in posts])
    )
    for at, (author, words) in enumerate(posts):
        others = [w for n, (a, w) in enumerate(posts) if a == author and n != at]
        nearest = max((len(words & w) / len(words | w) for w in others), default=np.nan)
        assert found[at] == pytest.approx(1 - nearest, nan_ok=True)


def test_feed_statistics_are_the_same_raw_and_masked():
    raw, masked = feed.describe(
        ["@bo WOW, Big News… https://t.co/1", "#USER# WOW, Big News… #URL#"]
    ).to_dict("records")
    assert raw == masked
    assert (raw["feed_replies"], raw["feed_title_words"], raw["feed_link_endings"]) == (1, 2, 1)


def test_entropy_uses_the_training_words_alone():
    def stems(*posts):
        words = {ngrams.WORDS: [post.split() for post in posts]}
        return ngrams.count(words, {ngrams.WORDS: [1]}, np.arange(len(posts)), len(posts))

    entropy = learn_entropy([stems("a a"), stems("a b")])
    a, b = -0.75 * np.log(0.75), -0.25 * np.log(0.25)
    assert entropy.transform(stems("a b b", "new a", "new"))["entropy"].tolist() == pytest.approx(
        [a + 2 * b, a, 0]
    )
