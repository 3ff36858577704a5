"""Texts as TF-IDF vectors whose weights come from the language at large, not from the input.

Five claims are too few to show which words are rare, and weights taken from the posts would make
one post's result depend on the others.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain

import numpy as np
import pandas as pd
import regex
import wordfreq
from scipy import sparse

from misinfo_cli.explore.claims.prose import UNSPACED

#: wordfreq lists the words that occur once in a million; any other is taken to be half as common.
UNLISTED = 5e-7
#: Every word's frequency in a language that has no list.
DEFAULT_FREQUENCY = 1e-5
_WORDS_A_POST = 20
_LONGEST = 45
#: Words more frequent than this, such as "the" and "with", are left out.
_COMMON = 2e-3
_PREFIX_LETTERS = 5
_PREFIX_WEIGHT, _PAIR_WEIGHT = 0.7, 0.7

_WORD = regex.compile(rf"(?V1)[{UNSPACED}]+|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\ufe0f]]+")
_ASCII_WORD = regex.compile("[a-z0-9]+")
_IS_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ACCENT = regex.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")


@dataclass(frozen=True)
class TermVectors:
    """A row for each text. `terms` has the columns' hashes, in rising order."""

    terms: np.ndarray
    matrix: sparse.csr_array

    @classmethod
    def of(cls, texts: Sequence[str], languages: Sequence[str]) -> TermVectors:
        """A row is no longer than a full tweet's, so that a wordy text can't match everything."""
        rows = [term_weights(*pair) for pair in zip(texts, languages, strict=True)]
        every = np.fromiter(chain.from_iterable(rows), object)
        terms, columns = np.unique(pd.util.hash_array(every), return_inverse=True)
        sizes = [len(row) for row in rows]
        weights = np.fromiter(chain.from_iterable(row.values() for row in rows), np.float32)
        weights /= np.repeat([max(1, math.hypot(*row.values()) / _LONGEST) for row in rows], sizes)
        layout = weights, columns.astype(np.int32), np.cumsum([0, *sizes], dtype=np.int32)
        return cls(terms, sparse.csr_array(layout, shape=(len(rows), len(terms))))

    def log_lengths(self) -> np.ndarray:
        """How much each text says: the logarithm of its row's length plus one."""
        return np.log1p(np.sqrt(self.matrix.power(2) @ np.ones(len(self.terms))))

    def over(self, terms: np.ndarray) -> sparse.csr_array:
        """The same rows with a column for each of `terms`, which rise, and for no other."""
        wanted = self.terms[self.matrix.indices]
        places = np.searchsorted(terms, wanted)
        shared = places < len(terms)
        shared[shared] = terms[places[shared]] == wanted[shared]
        starts = np.concatenate([[0], np.cumsum(shared)])[self.matrix.indptr]
        layout = self.matrix.data[shared], places[shared].astype(np.int32), starts.astype(np.int32)
        return sparse.csr_array(layout, shape=(self.matrix.shape[0], len(terms)))


def words(text: str) -> list[str]:
    """Words without case or accents. In a script without spaces, each two characters are one."""
    text = text.casefold().replace("'s ", " ").replace("'", "")
    if text.isascii():
        return _ASCII_WORD.findall(text)
    text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
    found = []
    for run in _WORD.findall(text):
        if _IS_UNSPACED.match(run):
            found += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        else:
            found.append(run)
    return found


def stem(word: str) -> str:
    """Take off a plural's s. Other endings are left to the prefix."""
    return word.removesuffix("s") if len(word) > 3 else word


def term_weights(text: str, language: str) -> dict[str, float]:
    """Each word, its first letters (a stem in any language) and each two neighbours, with its IDF.

    Neighbours are joined without a space, so that "deep state" meets "#deepstate".
    """
    weights: dict[str, float] = {}
    before, before_weight = "", 0.0
    for word in words(text):
        term, weight, prefix, prefix_weight = _weighted(word, language)
        if weight:
            weights[term], weights[prefix] = weight, prefix_weight
            if before_weight:
                weights.setdefault(before + term, _PAIR_WEIGHT * (before_weight + weight) / 2)
        before, before_weight = word, weight
    return weights


@cache
def word_frequencies(language: str) -> dict[str, float]:
    """Empty for a language that wordfreq does not have."""
    if language not in wordfreq.available_languages("small"):
        return {}
    return wordfreq.get_frequency_dict(language, "small")


def rarity(phrase: Sequence[str], language: str) -> float:
    """A phrase's IDF. Its words go together, so it counts as no rarer than an unlisted word."""
    return _idf(max(UNLISTED, math.prod(_frequency(stem(word), language) for word in phrase)))


@lru_cache(maxsize=1 << 17)
def _weighted(word: str, language: str) -> tuple[str, float, str, float]:
    term, prefix = stem(word), _prefix(stem(word))
    frequency = _frequency(term, language)
    if frequency > _COMMON:
        return term, 0, prefix, 0
    prefix_frequency = max(frequency, _frequency(prefix, language))
    return term, _idf(frequency), prefix, _PREFIX_WEIGHT * _idf(prefix_frequency)


def _idf(frequency: float) -> float:
    """Minus the log of the share of posts that have a word."""
    return -math.log(-math.expm1(-_WORDS_A_POST * frequency))


def _frequency(term: str, language: str) -> float:
    known = _frequencies(language)
    if not known:
        return DEFAULT_FREQUENCY
    if len(term) > 1 and term.isdecimal():
        # wordfreq counts all numbers of one length together, as zeros.
        return max(known.get("0" * len(term), 0) / 100, UNLISTED)
    return known.get(term, UNLISTED)


@cache
def _frequencies(language: str) -> dict[str, float]:
    """The frequency of each stem and each prefix."""
    totals: dict[str, float] = defaultdict(float)
    for entry, frequency in word_frequencies(language).items():
        for term in map(stem, words(entry)):
            totals[term] += frequency
            totals[_prefix(term)] += frequency
    return dict(totals)


def _prefix(term: str) -> str:
    return term[:_PREFIX_LETTERS] + "…"
