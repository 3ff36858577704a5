"""Readability indices: the paper's "subject-specific" family.

They are textstat's, unrounded, on the post without its links, mentions and hashtags. Each word
is judged once, and each post is counted once for all nine. A post with no word, or mostly
in another script than Latin, has no index.

W is the number of words, S of sentences, Y of syllables.
"""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex

from misinfo_cli.core.errors import InputError
from misinfo_cli.text.canonical import canonical_text
from misinfo_cli.text.entities import strip_entities

COLUMNS = (
    "flesch_reading_ease",
    "smog_index",
    "flesch_kincaid_grade",
    "coleman_liau_index",
    "automated_readability_index",
    "dale_chall_readability_score",
    "difficult_words",
    "linsear_write_formula",
    "gunning_fog",
)

# The constant, and the weights of W/S and Y/W. The Spanish ones are Fernández Huerta's.
_FLESCH = {"en": (206.835, 1.015, 84.6), "es": (206.84, 1.02, 60.0)}
_LINSEAR_SAMPLE = 100
_CACHED_WORDS = 2**17

_SENTENCE = re.compile(r"\b[^.!?]+")
_PUNCTUATION = re.compile(r"[^\w\s]")
_SPELLING = re.compile(r"[\w=']+")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}]")


class _Prose(NamedTuple):
    text: str
    words: list[str]
    syllables: list[int]
    sentences: int


def flesch_reading_ease(text: str, lang: str) -> float:
    """206.835 - 1.015 W/S - 84.6 Y/W for "en"; 206.84 - 1.02 W/S - 60 Y/W for "es"."""
    if lang not in _FLESCH:
        raise InputError(f"Reading ease is defined for {' and '.join(_FLESCH)}, not for {lang!r}.")
    prose = _read(canonical_text(text), lang)
    return math.nan if prose is None else _flesch(prose, lang)


def describe(texts: Sequence[str]) -> dict[str, np.ndarray]:
    """The nine indices of English posts in canonical spelling."""
    rows = np.full((len(texts), len(COLUMNS)), np.nan)
    for number, text in enumerate(texts):
        if prose := _read(text, "en"):
            rows[number] = _indices(prose)
    return dict(zip(COLUMNS, rows.T, strict=True))


def _indices(prose: _Prose) -> tuple[float, ...]:
    """The values of `COLUMNS`. D(n) counts distinct unfamiliar words of n syllables or more.

    smog_index                    1.043 sqrt(30 (words of 3 syllables or more) / S) + 3.1291
    flesch_kincaid_grade          0.39 W/S + 11.8 Y/W - 15.59
    coleman_liau_index            5.8 letters/W - 29.6 S/W - 15.8
    automated_readability_index   4.71 characters/W + 0.5 W/S - 21.43
    dale_chall_readability_score  15.79 D(1)/W + 0.0496 W/S, plus 3.6365 if D(1)/W > 0.05
    difficult_words               D(2)
    gunning_fog                   0.4 (W/S + 100 D(3)/W)
    """
    words, sentences = len(prose.words), prose.sentences
    length = words / sentences
    letters = sum(map(len, prose.words))
    characters = len(prose.text) - prose.text.count(" ")
    polysyllables = sum(count >= 3 for count in prose.syllables)
    spellings = set(_SPELLING.findall(prose.text.lower()))
    unfamiliar = [count for count in map(_syllables_if_unfamiliar, spellings) if count]
    share = len(unfamiliar) / words
    return (
        _flesch(prose, "en"),
        1.043 * math.sqrt(30 * polysyllables / sentences) + 3.1291,
        0.39 * length + 11.8 * sum(prose.syllables) / words - 15.59,
        5.8 * letters / words - 29.6 / length - 15.8,
        4.71 * characters / words + 0.5 * length - 21.43,
        15.79 * share + 0.0496 * length + (3.6365 if share > 0.05 else 0),
        sum(count >= 2 for count in unfamiliar),
        _linsear_write(prose),
        0.4 * (length + 100 * sum(count >= 3 for count in unfamiliar) / words),
    )


def _flesch(prose: _Prose, lang: str) -> float:
    base, per_word, per_syllable = _FLESCH[lang]
    words = len(prose.words)
    return base - per_word * words / prose.sentences - per_syllable * sum(prose.syllables) / words


def _linsear_write(prose: _Prose) -> float:
    """Of the first 100 words, r = (short ones + 3 long ones) / S; r/2 if r > 20, else r/2 - 1."""
    sentences = prose.sentences
    if len(prose.words) > _LINSEAR_SAMPLE:
        pieces = [piece for piece in prose.text.split() if _PUNCTUATION.sub("", piece)]
        sentences = _count_sentences(" ".join(pieces[:_LINSEAR_SAMPLE]))
    points = sum(3 if count >= 3 else 1 for count in prose.syllables[:_LINSEAR_SAMPLE]) / sentences
    return points / 2 if points > 20 else points / 2 - 1


def _read(canonical: str, lang: str) -> _Prose | None:
    text = strip_entities(canonical, hashtags=True)
    words = _PUNCTUATION.sub("", text).split()
    if not words or (not text.isascii() and _is_foreign(text)):
        return None
    return _Prose(text, words, [_syllables(word, lang) for word in words], _count_sentences(text))


def _is_foreign(text: str) -> bool:
    others = len(_OTHER_SCRIPT.findall(text))
    return others > 0 and others >= len(_LATIN.findall(text))


def _count_sentences(text: str) -> int:
    """Count stretches of three words or more between stops, and at least one, as textstat does."""
    stretches = _SENTENCE.findall(text)
    if len(stretches) == 1:
        return 1
    return max(1, sum(len(_PUNCTUATION.sub("", stretch).split()) > 2 for stretch in stretches))


@lru_cache(_CACHED_WORDS)
def _syllables(word: str, lang: str) -> int:
    """Count one more than the places where the word may be hyphenated, as textstat does."""
    parts = re.sub(r"[^\w\s]", "", word.lower()).split()
    return sum(len(_hyphenator(lang).positions(part)) + 1 for part in parts)


@lru_cache(_CACHED_WORDS)
def _syllables_if_unfamiliar(word: str) -> int:
    """0 for a word on Dale and Chall's list of those that children know."""
    return 0 if word in _easy_words() else _syllables(word, "en")


@cache
def _hyphenator(lang: str) -> Any:
    from pyphen import Pyphen

    return Pyphen(lang={"en": "en_US"}.get(lang, lang))


@cache
def _easy_words() -> frozenset[str]:
    """textstat's list. Its own syllable count is not used, since that downloads a dictionary."""
    path = distribution("textstat").locate_file("textstat/resources/en/easy_words.txt")
    return frozenset(line.strip() for line in Path(str(path)).read_text("utf-8").splitlines())
