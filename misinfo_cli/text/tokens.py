"""The tokens that features count without a tagger. They are part of the model format."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import regex

from misinfo_cli.text.canonical import EMOJI
from misinfo_cli.text.entities import HASHTAG, LINK, MENTION, URL_MASK
from misinfo_cli.text.tagged import Strings

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_RUN = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}\ufe0f\u20e3]]*"
#: Letters and digits, with the apostrophes among them and the separators inside a number.
WORD = rf"{_RUN}(?:(?:'|(?<=\d)[.,](?=\d)){_RUN})*"
#: An emoji, with those that are joined to it.
PICTURE = rf"(?:{EMOJI.pattern})(?:\ufe0f?\u200d(?:{EMOJI.pattern}))*"
_TOKEN = regex.compile(
    rf"(?V1){WORD}|{URL_MASK}|{MENTION.pattern}|{HASHTAG.pattern}|{PICTURE}|[^\s\p{{M}}\p{{C}}]"
)


def plain_text(text: str) -> str:
    """The text with straight apostrophes, and a mask for each link, whose letters are chance."""
    return LINK.sub(URL_MASK, text.encode(errors="replace").decode().replace("’", "'"))


def is_emoji(token: str) -> bool:
    """Whether a token is a picture or a flag."""
    return EMOJI.match(token) is not None


def is_word(token: str) -> bool:
    """Whether a token has a letter or a digit, and is neither a link nor an emoji."""
    return token != URL_MASK and any(map(str.isalnum, token)) and not is_emoji(token)


@dataclass(frozen=True)
class Tokens:
    """The tokens of several posts, in order.

    A word, a link, a mention, a hashtag, an emoji, a mark and a Chinese character are one each.
    """

    texts: Sequence[str]  # as `plain_text` spells them
    text: Strings
    post: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Tokens:
        plain = [plain_text(text) for text in texts]
        found = [_TOKEN.findall(text) for text in plain]
        index: dict[str, int] = {}
        codes = [index.setdefault(token, len(index)) for token in chain.from_iterable(found)]
        post = np.repeat(np.arange(len(plain)), np.array([len(row) for row in found], int))
        return cls(plain, Strings(list(index), np.array(codes, int)), post)

    @cached_property
    def is_word(self) -> np.ndarray:
        return self.text.map(is_word)

    def count(self, amounts: np.ndarray) -> np.ndarray:
        """The sum, for each post, of a flag or number for each token."""
        return np.bincount(self.post, amounts, len(self.texts)).astype(float)

    def largest(self, amounts: np.ndarray) -> np.ndarray:
        """The maximum, for each post, of a count for each token."""
        largest = np.zeros(len(self.texts), int)
        np.maximum.at(largest, self.post, amounts)
        return largest
