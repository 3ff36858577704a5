"""Habits that show in a feed: how long the posts are, and what they carry. Each is a count."""

from collections.abc import Sequence

import pandas as pd

from misinfo_cli.text.entities import HASHTAG_MASK, URL_MASK, USER_MASK, mask_entities

_PATTERNS = {
    "feed_words": r"\S+",
    "feed_links": URL_MASK,
    "feed_mentions": USER_MASK,
    "feed_hashtags": HASHTAG_MASK,
    "feed_reposts": "^RT ",
    "feed_replies": f"^{USER_MASK}",
    "feed_link_endings": rf"{URL_MASK}\s*$",
    "feed_cut_off": r"…|\.\.\.",
    "feed_emoji": r"\p{So}",
    "feed_digits": r"\d",
    "feed_title_words": r"(?:^|\s)\p{Lu}\p{Ll}",
    "feed_shouted_words": r"(?:^|\s)\p{Lu}{3}",
    "feed_exclamations": "[!¡！]",
    "feed_questions": "[?¿？]",
    "feed_quotes": '["“”«»‘]',
    "feed_colons": "[:：]",
    "feed_commas": "[,，]",
}
COLUMNS = ("feed_characters", *_PATTERNS)


def describe(texts: Sequence[str]) -> pd.DataFrame:
    """One row a post."""
    masked = pd.Series(map(mask_entities, texts), dtype="str")
    counts = {name: masked.str.count(pattern) for name, pattern in _PATTERNS.items()}
    return pd.DataFrame({"feed_characters": masked.str.len(), **counts}, dtype=float)
