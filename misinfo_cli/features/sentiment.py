"""Sentiment features: sums over a post's words by AFINN, and over its emoji by their ranking."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import regex

from misinfo_cli.text.canonical import EMOJI
from misinfo_cli.text.entities import strip_entities
from misinfo_cli.text.tokens import WORD, plain_text

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = (
    "text_positive",
    "text_neutral",
    "text_negative",
    "emoji_positive",
    "emoji_neutral",
    "emoji_negative",
)

# The ranking is older than these.
_SKIN_TONE = regex.compile(r"\p{Emoji_Modifier}")


def describe(texts: Sequence[str]) -> DataFrame:
    """One row a post.

    text_positive, text_negative  the sum of the AFINN scores of that sign, as a size
    text_neutral                  words that AFINN gives no score
    emoji_*                       the sum, over emoji, of the share of their uses of that kind
    """
    from pandas import DataFrame

    rows = [(*_score_words(text), *_score_emoji(text)) for text in map(plain_text, texts)]
    return DataFrame(np.array(rows, float).reshape(-1, len(COLUMNS)), columns=list(COLUMNS))


def _score_words(text: str) -> tuple[int, int, int]:
    valence, terms = _afinn()
    found = terms.findall(strip_entities(text).lower())
    scores = [score for term in found if (score := valence.get(term.removesuffix("'s")))]
    positive = sum(score for score in scores if score > 0)
    return positive, len(found) - len(scores), positive - sum(scores)


def _score_emoji(text: str) -> Sequence[float]:
    ranking = _emoji_ranking()
    found = [] if text.isascii() else EMOJI.findall(_SKIN_TONE.sub("", text))
    shares = [ranking[emoji] for emoji in found if emoji in ranking]
    return [sum(column) for column in zip(*shares, strict=True)] or (0, 0, 0)


@cache
def _afinn() -> tuple[dict[str, int], regex.Pattern[str]]:
    """The scores, and a pattern for the terms to look up: a phrase, or else a word.

    The afinn package's matcher tries all 3,382 terms at each word, and finds "won" in "won't".
    """
    rows = (line.split("\t") for line in _lines("AFINN-en-165.txt"))
    valence = {term: int(score) for term, score in rows}
    phrases = [term for term in valence if " " in term or "-" in term]
    return valence, regex.compile(rf"(?V1)\b\L<phrases>\b|{WORD}", phrases=phrases)


@cache
def _emoji_ranking() -> dict[str, tuple[float, ...]]:
    rows = csv.DictReader(_lines("Emoji_Sentiment_Data_v1.0.csv"))
    return {
        row["Emoji"]: tuple(
            int(row[kind]) / int(row["Occurrences"]) for kind in ("Positive", "Neutral", "Negative")
        )
        for row in rows
    }


def _lines(name: str) -> list[str]:
    """Each list's authors and licence are in a file beside it."""
    return (Path(__file__).with_name("data") / name).read_text("utf-8").splitlines()
