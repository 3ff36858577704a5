"""Vocabulary features: the type-token ratio, and the stems that entropy is learned from."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from misinfo_cli.text.tagged import Strings, count_distinct, ratio
from misinfo_cli.text.words import Tokens

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = ("ttr",)


def describe(texts: Sequence[str]) -> DataFrame:
    """ttr = different tokens, whatever their case / tokens."""
    from pandas import DataFrame

    tokens = Tokens.of(texts)
    types: dict[str, int] = {}
    codes = tokens.text.map(lambda token: types.setdefault(token.lower(), len(types)), int)
    distinct = count_distinct(tokens.post, codes, len(texts))
    return DataFrame({"ttr": ratio(distinct, tokens.count(np.ones_like(codes)))})


def stems(texts: Sequence[str]) -> list[list[str]]:
    """Each post's words, in lower case and Porter-stemmed. Mentions and hashtags stay whole."""
    tokens = Tokens.of(texts)
    stem = _stemmer()
    stemmed = Strings([stem(token) for token in tokens.text.values], tokens.text.codes)
    words = stemmed.tolist(tokens.is_word)
    ends = np.cumsum(tokens.count(tokens.is_word), dtype=int).tolist()
    return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer

    porter = PorterStemmer()

    @lru_cache(maxsize=200_000)
    def stem(token: str) -> str:
        word = token.lower().removesuffix("'s")
        # The stemmer recurses once for each "y" in a row, and no English word is this long.
        return porter.stem(word) if word.isalpha() and len(word) < 50 else word

    return stem
