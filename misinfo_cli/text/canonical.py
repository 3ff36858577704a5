"""One spelling of a post, whether it comes from a raw export or from a masked corpus."""

import html

import regex

from misinfo_cli.text.entities import HASHTAG_MASK, URL_MASK, USER_MASK, mask_entities

# What the tagger reads in place of each mask: tokens that look like the real thing.
LINK, MENTION, HASHTAG = "https://t.co", "@user", "#hashtag"
STAND_INS = {URL_MASK: LINK, USER_MASK: MENTION, HASHTAG_MASK: HASHTAG}
MASK = regex.compile("|".join(STAND_INS))
EMOJI = regex.compile(
    r"\p{Extended_Pictographic}\p{Emoji_Modifier}?|\p{Regional_Indicator}{1,2}",
)
MAX_CHARACTERS = 100_000

_ESCAPE = regex.compile(r"&#?\w+;")
_STRAIGHT = {"’": "'", "‘": "'", "“": '"', "”": '"'}
# Curly quotes, then the joiner and variation selector of emoji, and unpaired surrogates.
_VARIANT = regex.compile("[’‘“”\u200d\ufe0f\ud800-\udfff]")
# spaCy's tokenizer takes quadratic time over a run without spaces.
_LONG_RUN = regex.compile(r"(?<!\S)\S{200,}")


def canonical_text(text: str) -> str:
    """Undo HTML escapes, straighten quotes, and mask links, mentions and hashtags."""
    text = _ESCAPE.sub(lambda match: html.unescape(match[0]), text[:MAX_CHARACTERS])
    return mask_entities(_VARIANT.sub(lambda match: _STRAIGHT.get(match[0], ""), text))


def tagger_input(canonical: str) -> str:
    """Put stand-ins for the masks, and single spaces between words and around emoji."""
    text = MASK.sub(lambda match: f" {STAND_INS[match[0]]} ", canonical)
    if not text.isascii():
        text = EMOJI.sub(r" \g<0> ", text)
    if len(text) >= 200:
        text = _LONG_RUN.sub(lambda match: " ".join(regex.findall(r".{1,200}", match[0])), text)
    return " ".join(text.split())
