"""Vocabulary features: the type-token ratio, and entropy.

A post's entropy is -Σ P log P over its words, where P is a stem's share of the training words. A
stem that training never saw adds nothing, which is the limit as P goes to 0.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from misinfo_cli.text.ngrams import Counts
from misinfo_cli.text.tagged import Strings, count_distinct, ratio
from misinfo_cli.text.tokens import Tokens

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


@dataclass(frozen=True)
class Entropy:
    """Each stem's term of the sum."""

    keys: np.ndarray
    terms: np.ndarray

    def transform(self, stems: Counts) -> pd.DataFrame:
        """Each unit's entropy."""
        return pd.DataFrame({"entropy": stems.matrix @ stems.align(self.keys, self.terms)})


def learn_entropy(parts: Iterable[Counts]) -> Entropy:
    """Learn the stems' probabilities, from counts that may come in parts."""
    keys = np.zeros(0, np.uint64)
    totals: np.ndarray = np.zeros(0)
    for stems in parts:
        keys, places = np.unique(np.concatenate([keys, stems.keys]), return_inverse=True)
        totals = np.bincount(
            places, np.concatenate([totals, stems.matrix.sum(axis=0, dtype=float)])
        )
    shares = totals[totals > 0] / totals.sum()
    return Entropy(keys[totals > 0], -shares * np.log(shares))
