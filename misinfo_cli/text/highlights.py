"""Add up the scores of n-grams by whole words, and mark those words in a text."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from misinfo_cli.text import ngrams
from misinfo_cli.text.words import find_words


def word_totals(
    texts: Sequence[str], symbols: ngrams.Symbols, values: Mapping[int, np.ndarray]
) -> pd.DataFrame:
    """`post`, `word` and `total`: the `values` of each kind of symbol, added up by word."""
    lengths = np.fromiter(map(len, texts), int, len(texts))
    starts, by_character = lengths.cumsum() - lengths, values[ngrams.CHARS].copy()
    tokens = [
        s + at for s, text in zip(starts, texts, strict=True) for at in ngrams.token_starts(text)
    ]
    by_character[tokens] += values[ngrams.WORDS]
    rows = [(post, start, word) for post, t in enumerate(texts) for start, _, word in find_words(t)]
    words = pd.DataFrame(rows, columns=["post", "start", "word"]).astype(
        {"post": int, "start": int}
    )
    # The spaces after a word go with it, and those that open a text with its first word.
    opening = words["start"].where(words["post"].duplicated(), 0) + starts[words["post"]]
    words["total"] = np.add.reduceat(by_character, opening.to_numpy()) if rows else 0.0
    if isinstance(found := symbols.get(ngrams.EMOJI), Sequence):
        emoji = [(post, mark) for post, marks in enumerate(found) for mark in marks]
        apart = pd.DataFrame(emoji, columns=["post", "word"]).astype({"post": int})
        words = pd.concat([words, apart.assign(total=values[ngrams.EMOJI])], ignore_index=True)
    return words[["post", "word", "total"]]


def split_marked(text: str, words: Collection[str]) -> list[tuple[str, str]]:
    """The text in pieces, each with the name of its word if that is among `words`."""
    pieces, at = [], 0
    for start, end, word in find_words(text):
        if word in words:
            pieces += [(text[at:start], ""), (text[start:end], word)]
            at = end
    return [*pieces, (text[at:], "")]
