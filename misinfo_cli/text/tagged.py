"""A batch of tagged posts as flat arrays, one entry a token, so that counting needs no loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from misinfo_cli.text.canonical import STAND_INS


@dataclass(frozen=True)
class Strings:
    """A column of strings, kept as its distinct values and each entry's index among them."""

    values: Sequence[str]
    codes: np.ndarray

    @classmethod
    def from_keys(cls, keys: np.ndarray, spell: Callable[[int], str]) -> Strings:
        distinct, codes = np.unique(keys, return_inverse=True)
        return cls([spell(key) for key in distinct.tolist()], codes)

    def map(self, function: Callable[[str], Any], dtype: type = bool) -> np.ndarray:
        """`function` of every entry, called once for each distinct value."""
        return np.fromiter(map(function, self.values), dtype, len(self.values))[self.codes]

    def isin(self, *wanted: str) -> np.ndarray:
        return self.map(frozenset(wanted).__contains__)

    def tolist(self, where: np.ndarray | None = None) -> list[str]:
        codes = self.codes if where is None else self.codes[where]
        return [self.values[code] for code in codes.tolist()]


@dataclass(frozen=True)
class TaggedPosts:
    """Tokens of several posts, in order. All but `texts` have one entry a token."""

    texts: Sequence[str]  # in canonical spelling
    post: np.ndarray  # index into `texts`
    text: Strings
    lower: Strings
    norm: Strings  # lower case with contractions spelled out: "n't" is "not"
    tag: Strings  # Penn Treebank
    pos: Strings  # Universal Dependencies
    dep: Strings  # ClearNLP, as in spaCy's English models
    entity: Strings  # the pipeline's own kinds; empty outside an entity
    head: np.ndarray  # index of the head token; a root's is its own
    is_stop: np.ndarray
    starts_sentence: np.ndarray
    starts_entity: np.ndarray
    starts_noun_chunk: np.ndarray

    @cached_property
    def is_word(self) -> np.ndarray:
        """Tokens with a letter or digit. A link, a mention or a hashtag is one word."""
        return self.text.map(lambda text: text.isalnum() or any(map(str.isalnum, text)))

    @cached_property
    def is_spelled(self) -> np.ndarray:
        """Words whose letters are the author's: all but links, mentions and hashtags."""
        return self.is_word & ~self.text.isin(*STAND_INS.values())

    @cached_property
    def length(self) -> np.ndarray:
        return self.text.map(len, int)

    @cached_property
    def sentence(self) -> np.ndarray:
        """Each token's sentence, numbered through the batch."""
        return np.cumsum(self.starts_sentence) - 1

    @cached_property
    def num_words(self) -> np.ndarray:
        return self.count(self.is_word)

    @cached_property
    def num_sentences(self) -> np.ndarray:
        """Sentences that have a word."""
        return self.count_distinct(self.sentence, self.is_word)

    @cached_property
    def num_unique_words(self) -> np.ndarray:
        return self.count_distinct(self.lower.codes, self.is_word)

    def has_pos(self, *wanted: str) -> np.ndarray:
        """Words, never marks or emoji, with one of these parts of speech."""
        return self.is_word & self.pos.isin(*wanted)

    def count(self, amounts: np.ndarray) -> np.ndarray:
        """The sum, for each post, of a flag or number for each token."""
        return np.bincount(self.post, amounts, len(self.texts))

    def count_distinct(self, codes: np.ndarray, where: np.ndarray) -> np.ndarray:
        return count_distinct(self.post[where], codes[where], len(self.texts))

    def has_child(self, where: np.ndarray) -> np.ndarray:
        """Tokens that are the head of one of the flagged tokens."""
        return np.bincount(self.head, where, len(self.head)) > 0

    def first_of_sentence(self, where: np.ndarray) -> np.ndarray:
        """The first flagged token of each sentence."""
        flagged = np.flatnonzero(where)
        first = np.zeros_like(where)
        first[flagged[np.unique(self.sentence[flagged], return_index=True)[1]]] = True
        return first


def count_distinct(post: np.ndarray, codes: np.ndarray, num_posts: int) -> np.ndarray:
    """How many different codes each post has."""
    base = codes.max(initial=0) + 1
    return np.bincount(np.unique(post * base + codes) // base, minlength=num_posts)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, NaN where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
