"""A post as prose for the encoder: no links, hashtags as words, and long ones in passages."""

import math
import unicodedata
from itertools import pairwise

import regex

from misinfo_cli.text.entities import HASHTAG_MASK, MENTION, USER_MASK

#: Scripts without spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
#: A whole tweet, which is what the score is calibrated on.
PASSAGE_WORDS = 64

# Unlike `entities.LINK`, this finds the link in `#firepic.twitter.com/x`, as web pages quote it.
_LINK = regex.compile(r"#URL#|(?:https?://|\bwww\.|pic\.twitter\.com/)[!-~]*")
_NOISE = regex.compile(rf"^RT (?:@\w+|{USER_MASK}):?|@user\b|{USER_MASK}|{HASHTAG_MASK}")
_TAG = regex.compile(r"[#@](\w+)")
_JOINT = regex.compile(r"(?<=\p{Ll})(?=[\p{Lu}\d])|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll})|_")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_QUOTE = regex.compile(r"""\"|'(?<!\w')|'(?!\w)""")
_UNIT = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]{{1,40}}")
_SENTENCE_ENDS = tuple(".!?…。؟।")


def prose(text: str) -> str:
    """`RT @a: #DeepState https://t.co/x` → `Deep State`. Quotes go; fancy letters turn plain."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_STRAIGHT)
    if "/" in text or "www." in text or "#URL#" in text:
        text = _LINK.sub(" ", text)
    if "@" in text or "#" in text:
        text = _TAG.sub(lambda tag: " " + _JOINT.sub(" ", tag[1]), _NOISE.sub(" ", text))
    return " ".join(_QUOTE.sub(" ", text).split())


def without_mentions(text: str) -> str:
    """A reply to @DeepStateWatch does not name the deep state."""
    return MENTION.sub(" ", text)


def passages(text: str) -> list[str]:
    """The text in even pieces of about `PASSAGE_WORDS` at most, cut at a sentence's end if near.

    A claim that takes up two lines of a long post would be lost in an average over all of it.
    """
    if len(text) <= 2 * PASSAGE_WORDS:
        return [text]
    ends = [unit.end() for unit in _UNIT.finditer(text)]
    count = math.ceil(len(ends) / PASSAGE_WORDS)
    cuts = [0]
    for number in range(1, count):
        even = number * len(ends) // count
        near = sorted(range(even - 12, even + 13), key=lambda place: abs(place - even))
        stops = (place for place in near if text.endswith(_SENTENCE_ENDS, 0, ends[place]))
        cuts.append(ends[next(stops, even)])
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]
