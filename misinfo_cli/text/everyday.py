"""What everyday text is like: how often it uses each token, and some synthetic posts."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from misinfo_cli.text import ngrams
from misinfo_cli.text.entities import strip_entities
from misinfo_cli.text.ngrams import EMOJI, WORDS, Counts

#: Token counts of TweetEval's tweets: `keys`, then an array for each topic and for `all`.
FREQUENCIES = Path(__file__).parent / "data" / "everyday.npz"
CASUAL_TOPICS = ("emoji", "emotion", "irony", "sentiment")

_POSTS = Path(__file__).parent / "data" / "everyday_posts.json"
#: The kind of key for tokens that are not words: marks, numbers and emoji.
_MARKS = EMOJI


def count_tokens(texts: Sequence[str], units: np.ndarray, n_units: int) -> Counts:
    """Each unit's words and marks. Links and mentions differ by export, so they are left out."""
    texts = [text.removeprefix("RT ") for text in texts]
    tokens = cache(lambda run: ngrams.tokens(run if run.isalpha() else strip_entities(run)))
    symbols = {
        WORDS: ngrams.code_tokens(texts, lambda run: [t for t in tokens(run) if t[0].isalpha()]),
        _MARKS: ngrams.code_tokens(
            texts, lambda run: [t for t in tokens(run) if not t[0].isalpha()]
        ),
    }
    return ngrams.count(symbols, {WORDS: [1], _MARKS: [1]}, units, n_units)


def is_word(keys: np.ndarray) -> np.ndarray:
    """Which of `count_tokens`' keys are words."""
    return ngrams.kind_of(keys) == WORDS


def word_frequencies(keys: np.ndarray, languages: Iterable[str]) -> np.ndarray:
    """Each key's share of everyday words, in whichever language uses it most."""
    english = (_share_of_words(_tweets("all"), keys) + _share_of_words(_language("en"), keys)) / 2
    others = [_share_of_words(_language(lang), keys) for lang in set(languages) - {"en"}]
    return np.max([english, *others], axis=0)


def has_frequencies(lang: str) -> bool:
    """Whether everyday words are known for the language."""
    from wordfreq import available_languages

    return lang in available_languages("small")


def sample_tokens(
    lengths: np.ndarray, count: int, languages: Iterable[str], random: np.random.Generator
) -> Counts:
    """`count` bags of everyday tokens for each topic and language, as long as `lengths`."""
    sources = [_tweets(topic) for topic in CASUAL_TOPICS]
    sources += [_language(lang) for lang in sorted({"en", *languages})]
    parts = []
    for keys, frequencies in sources:
        rows = np.repeat(np.arange(count), random.choice(lengths, count))
        columns = random.choice(len(keys), len(rows), p=frequencies / frequencies.sum())
        cells = np.ones(len(rows), np.float32), (rows, columns)
        parts.append(Counts(keys, sparse.csr_array(cells, shape=(count, len(keys)))))
    return ngrams.stack(parts)


def everyday_posts(lang: str) -> list[str]:
    """Synthetic small talk in English, Spanish or Chinese; English for any other language."""
    posts = json.loads(_POSTS.read_bytes())
    return posts.get(lang, posts["en"])


@cache
def _tweets(topic: str) -> tuple[np.ndarray, np.ndarray]:
    with np.load(FREQUENCIES) as table:
        return table["keys"], table[topic] / table[topic].sum()


@cache
def _language(lang: str) -> tuple[np.ndarray, np.ndarray]:
    """wordfreq's words, with the tweets' marks, since it lists none."""
    from wordfreq import get_frequency_dict

    listed = get_frequency_dict(lang, "small")
    counts = count_tokens(list(listed), np.arange(len(listed)), len(listed))
    words = np.array(list(listed.values())) @ counts.matrix * is_word(counts.keys)
    keys, tweets = _tweets("all")
    marks = ~is_word(keys)
    words *= tweets[~marks].sum() / words.sum()
    return np.append(counts.keys[words > 0], keys[marks]), np.append(
        words[words > 0], tweets[marks]
    )


def _share_of_words(source: tuple[np.ndarray, np.ndarray], wanted: np.ndarray) -> np.ndarray:
    keys, frequencies = source
    return ngrams.align(keys, frequencies / frequencies[is_word(keys)].sum(), wanted)
