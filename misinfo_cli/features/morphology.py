"""Morphological features: a post's length, and its marks, words and letters for that length."""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from misinfo_cli.features.lexical import Characters
from misinfo_cli.text.entities import HASHTAG, URL_MASK
from misinfo_cli.text.stop_words import is_stop_word
from misinfo_cli.text.tagged import ratio
from misinfo_cli.text.tokens import Tokens, is_emoji

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = (
    "length",
    "tokens",
    "urls",
    "hashtags",
    "question_marks",
    "exclamation_marks",
    "question_exclamations",
    "punctuation",
    "emojis",
    "periods",
    "stop_words",
    "words",
    "vowels",
    "consonants",
    "upper_case",
    "lower_case",
    "digits",
    "letters",
    "chars_per_word",
    "words_per_period",
    "longest_vowel_run",
    "longest_consonant_run",
    "repeated_character",
)

_VOWELS = re.compile("[aeiou]+")
_CONSONANTS = re.compile("[b-df-hj-np-tv-z]+")
_QUESTION_EXCLAMATION = re.compile("[?？][!！]|[!！][?？]|[‽⁈⁉]")
_REPEATED = re.compile(r"(\S)\1{3}")


def describe(texts: Sequence[str]) -> DataFrame:
    """One row a post. The counts, from `tokens` to `letters`, are divided by `length`."""
    from pandas import DataFrame

    tokens = Tokens.of(texts)
    length, is_word = lengths(texts), tokens.is_word
    counts = _count_tokens(tokens) | _count_characters(tokens.texts)
    words = counts["words"]
    is_spelled = tokens.text.map(lambda token: token[0].isalnum()) & is_word
    values = {name: ratio(count, length) for name, count in counts.items()} | {
        "length": length,
        "chars_per_word": ratio(
            tokens.count(tokens.text.map(len, int) * is_spelled), tokens.count(is_spelled)
        ),
        # The end of a post closes a sentence that has no period.
        "words_per_period": words / np.maximum(counts["periods"], 1),
        "longest_vowel_run": tokens.largest(
            is_spelled * tokens.text.map(partial(_longest_run, _VOWELS), int)
        ),
        "longest_consonant_run": tokens.largest(
            is_spelled * tokens.text.map(partial(_longest_run, _CONSONANTS), int)
        ),
        "repeated_character": np.array([bool(_REPEATED.search(text)) for text in tokens.texts]),
    }
    return DataFrame({name: values[name] for name in COLUMNS}, dtype=float)


def lengths(texts: Sequence[str]) -> np.ndarray:
    """Characters as written, links included: what the study divides its counts by."""
    return np.fromiter(map(len, texts), float, len(texts))


def _count_tokens(tokens: Tokens) -> dict[str, np.ndarray]:
    count, text = tokens.count, tokens.text
    return {
        "tokens": count(np.ones_like(tokens.post)),
        "urls": count(text.isin(URL_MASK)),
        "hashtags": count(text.map(lambda token: HASHTAG.fullmatch(token) is not None)),
        "emojis": count(text.map(is_emoji)),
        "stop_words": count(text.map(is_stop_word)),
        "words": count(tokens.is_word),
    }


def _count_characters(texts: Sequence[str]) -> dict[str, np.ndarray]:
    text = Characters.of(texts)
    count, characters = text.count, text.characters
    return {
        "question_marks": count(characters.isin("?", "？")),
        "exclamation_marks": count(characters.isin("!", "！")),
        "question_exclamations": np.array(
            [len(_QUESTION_EXCLAMATION.findall(post)) for post in texts], int
        ),
        "punctuation": text.count_punctuation(),
        "periods": count(characters.isin(".", "。", "．", "｡")),
        "vowels": count(characters.map(partial(_is_one_of, _VOWELS))),
        "consonants": count(characters.map(partial(_is_one_of, _CONSONANTS))),
        "upper_case": count(characters.map(str.isupper)),
        "lower_case": count(characters.map(str.islower)),
        "digits": count(characters.map(str.isdecimal)),
        "letters": count(characters.map(str.isalpha)),
    }


def _is_one_of(letters: re.Pattern[str], character: str) -> bool:
    return character.isalpha() and letters.match(_unaccented(character)) is not None


def _longest_run(letters: re.Pattern[str], word: str) -> int:
    return max(map(len, letters.findall(_unaccented(word))), default=0)


def _unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text).lower()
    return "".join(part for part in parts if not unicodedata.combining(part))
