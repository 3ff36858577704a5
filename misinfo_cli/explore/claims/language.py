"""Which language to take a claim or a post to be in.

Detectors and platforms often misname a short text or leave it undecided, so a text is taken to be
in the claims' main language unless its own words speak clearly for another.
"""

import math
from collections import Counter
from collections.abc import Sequence

import pandas as pd
import regex

from misinfo_cli.explore.claims.terms import DEFAULT_FREQUENCY, UNLISTED, word_frequencies
from misinfo_cli.text.language import UNKNOWN, languages
from misinfo_cli.text.words import tokenize

#: What an undecided text in Latin letters is tried against.
_LIKELY = ("en", "es", "pt", "fr", "de", "it", "nl", "pl", "tr", "id")
#: In nats: the other language must be 3,000 times as likely.
_CLEARLY = 8
_NOT_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")


def claim_languages(texts: Sequence[str]) -> tuple[str, list[str]]:
    """The language of most of the list's text, and each claim's."""
    column = pd.Series(texts, dtype="str")
    detected = languages(pd.Series("", column.index, dtype="str"), column).tolist()
    sizes: Counter[str] = Counter()
    for text, language in zip(texts, detected, strict=True):
        sizes[confirmed(text, language, "en")] += len(text)
    [(main, _)] = sizes.most_common(1)
    return main, [confirmed(*pair, main) for pair in zip(texts, detected, strict=True)]


def confirmed(text: str, stated: str, main: str) -> str:
    """The language that the text is clearly in, and else `main`."""
    if stated == main:
        return main
    if not text.isascii() and 4 * len(_NOT_LATIN.findall(text)) > sum(map(str.isalpha, text)):
        return main if stated == UNKNOWN and main not in _LIKELY else stated
    words = [word for word in tokenize(text.casefold()) if len(word) > 1 and word[0].isalpha()]
    fits = {code: _fit(words, code) for code in (_LIKELY if stated == UNKNOWN else [stated])}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] - _fit(words, main) > _CLEARLY else main


def _fit(words: Sequence[str], language: str) -> float:
    """The words' log-likelihood."""
    known = word_frequencies(language)
    return sum(
        math.log(known.get(word, UNLISTED) if known else DEFAULT_FREQUENCY) for word in words
    )
