"""The tokenizer for every word that a user is shown, in any script.

Stored numbers depend on the other ways to cut a text, so those can't change: the n-grams' tokens
and the features' are part of the model format, the copies' of a `features` table, and the claims'
of their calibration. New code uses this module.
"""

from collections.abc import Iterable

import regex

from misinfo_cli.text.entities import HASHTAG_MASK, LINK, MENTION

#: The names that `find_words` gives to what is no word.
LINKS, MENTIONS, HASHTAGS, PUNCTUATION = "(links)", "(mentions)", "(hashtags)", "(punctuation)"

_LETTERS = r"[^\W\p{Han}]+"
_KINDS = {
    "link": LINK.pattern,
    "mention": MENTION.pattern,
    "mask": HASHTAG_MASK,
    "word": rf"\p{{Han}}+|#?{_LETTERS}(?:['’-]{_LETTERS})*|\p{{Extended_Pictographic}}",
    "mark": r"\S",
}
_NAMES = {"link": LINKS, "mention": MENTIONS, "mask": HASHTAGS, "mark": PUNCTUATION}
_TOKEN = regex.compile("|".join(_KINDS.values()))
_NAMED_TOKEN = regex.compile("|".join(f"(?P<{kind}>{it})" for kind, it in _KINDS.items()))
_HAN = regex.compile(r"\p{Han}")


def tokenize(text: str) -> list[str]:
    """The words, hashtags, mentions, links, emoji and marks of a text, as they are written."""
    tokens = _TOKEN.findall(text)
    if text.isascii() or not _HAN.search(text):
        return tokens
    return [word for token in tokens for word in _cut(token)]


def find_words(text: str) -> list[tuple[int, int, str]]:
    """Each token's start, end and name: a word's lower case, or a kind such as `LINKS`."""
    found = []
    for match in _NAMED_TOKEN.finditer(text):
        start, kind = match.start(), _NAMES.get(match.lastgroup or "")
        for word in _cut(match[0]):
            found.append((start, start := start + len(word), kind or word.lower()))
    return found


def _cut(token: str) -> Iterable[str]:
    """Chinese has no spaces, so a dictionary finds its words."""
    if token.isascii() or not _HAN.match(token):
        return (token,)
    from rjieba import cut

    return cut(token)
