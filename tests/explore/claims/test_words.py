import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.explore.claims.language import claim_languages, confirmed
from misinfo_cli.explore.claims.names import find_names, index_names
from misinfo_cli.explore.claims.prose import PASSAGE_WORDS, passages, prose
from misinfo_cli.explore.claims.terms import TermVectors, term_weights, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ann: #DeepState https://t.co/x", "Deep State"),
        ("#BushFirespic.twitter.com/abc by @NASAEarth", "Bush Fires by NASA Earth"),
        ("#USER# it’s a ‘𝐡𝐨𝐚𝐱’ #URL#", "it's a hoax"),
    ],
)
def test_prose(text, expected):
    assert prose(text) == expected


@given(st.lists(st.sampled_from(["a", "word", "end.", "谣言", "x" * 90]), max_size=400))
def test_passages_lose_nothing_and_stay_short(units):
    parts = passages(" ".join(units))
    assert "".join("".join(parts).split()) == "".join(units)
    assert max(len(part.split()) for part in parts) <= PASSAGE_WORDS + 24


def test_words_in_any_script():
    assert words("Él DIJO: vacunación") == ["el", "dijo", "vacunacion"]
    assert words("5G疫苗有毒") == ["5g", "疫苗", "苗有", "有毒"]
    assert words("टीका ज़हर है")[0] == "टीका"


def test_rare_words_weigh_most_in_the_texts_own_language():
    english = term_weights("the people took hydroxychloroquine que", "en")
    assert "the" not in english and english["hydroxychloroquine"] > 2 * english["people"]
    assert "que" in english and "que" not in term_weights("que", "es")


@given(st.lists(st.text("ab c", max_size=12), min_size=1, max_size=4), st.text("abd ", max_size=12))
def test_the_product_is_that_of_the_shared_terms(texts, other):
    claim = TermVectors.of([other], ["en"])
    product = TermVectors.of(texts, ["en"] * len(texts)).over(claim.terms) @ claim.matrix.T
    theirs = term_weights(other, "en")
    for text, found in zip(texts, product.toarray()[:, 0], strict=True):
        ours = term_weights(text, "en")
        expected = sum(weight * theirs.get(term, 0) for term, weight in ours.items())
        assert np.isclose(found, expected, rtol=1e-4)


def named(text, titles, keywords=""):
    listed = [keywords] + [""] * (len(titles) - 1)
    names = index_names([[title] for title in titles], listed, ["en"] * len(titles))
    return set(find_names([prose(text)], names).query("log_odds > 0")["claim"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#greatreset and Q-Anon", {0, 1}),
        ("a Rothschild's bank", {2}),
        ("llega el Gran Reinicio", {0}),
        ("a great pizza, then reset the police car", set()),
    ],
)
def test_rare_names_are_found_however_they_are_spaced(text, expected):
    titles = ["The Great Reset", "QAnon", "Rothschilds", "Pizzagate", "Police"]
    assert named(text, titles, "gran reinicio; build back") == expected


def test_a_title_is_no_name_in_a_long_list():
    assert (
        named("I love Mountain Dew", ["Mountain Dew", *["The same long old claim"] * 999]) == set()
    )


@pytest.mark.parametrize(
    ("text", "stated", "expected"),
    [
        ("las vacunas no sirven para nada", "es", "es"),
        ("te quiero mucho gracias", "und", "es"),
        ("so cute omg", "es", "en"),
        ("вакцина", "und", "und"),
        ("lol", "und", "en"),
    ],
)
def test_another_language_must_be_clear(text, stated, expected):
    assert confirmed(text, stated, "en") == expected


def test_a_name_takes_the_lists_language():
    texts = ["Las vacunas contienen un microchip para controlar a la población", "QAnon"]
    assert claim_languages(texts) == ("es", ["es", "es"])
