"""The ten stylometric features of the behavioural paper, for masked posts. An author's are means.

`diversity` is 1 minus the highest Jaccard similarity of a post's words with another of its
author's. The counts of letters and punctuation leave out the masks and a repost's `RT`.
"""

import numpy as np
import pandas as pd

from misinfo_cli.features.readability import flesch_reading_ease
from misinfo_cli.text import ngrams
from misinfo_cli.text.entities import HASHTAG_MASK, URL_MASK, USER_MASK

_MASKS = {"hash_avg": HASHTAG_MASK, "usr_avg": USER_MASK, "url_avg": URL_MASK}
_CHARACTERS = {"lower": r"\p{Ll}", "upper": r"\p{Lu}", "punctuation": r"\p{P}", "alpha": r"\p{L}"}
COLUMNS = ("diversity", "readability", *_MASKS, "retweet", *_CHARACTERS)

_FLESCH_LANGUAGES = ("en", "es")
_POSTS_AT_ONCE = 1000


def describe(posts: pd.DataFrame) -> pd.DataFrame:
    """One row a post, from `unit`, `text`, `lang` and `is_repost`."""
    texts, words = posts["text"], own_words(posts["text"])
    readability = [
        flesch_reading_ease(text, lang) if lang in _FLESCH_LANGUAGES else np.nan
        for text, lang in zip(words.tolist(), posts["lang"].tolist(), strict=True)
    ]
    return pd.DataFrame(
        {
            "diversity": diversity(texts.tolist(), posts["unit"].to_numpy()),
            "readability": readability,
            **{name: texts.str.count(mask) for name, mask in _MASKS.items()},
            "retweet": posts["is_repost"],
            **{name: words.str.count(kind) for name, kind in _CHARACTERS.items()},
        },
        dtype=float,
    )


def own_words(texts: pd.Series) -> pd.Series:
    """Masked posts without their masks and the mark of a repost."""
    return texts.str.replace(f"^RT (?:{USER_MASK}:)?|{'|'.join(_MASKS.values())}", "", regex=True)


def diversity(texts: list[str], authors: np.ndarray) -> np.ndarray:
    """Each post's distance from the nearest other by its author; NaN for an author's only post."""
    words = {ngrams.WORDS: [text.lower().split() for text in texts]}
    has = ngrams.count(words, {ngrams.WORDS: [1]}, np.arange(len(texts)), len(texts)).matrix
    has.data[:] = 1
    sizes, distances = np.diff(has.indptr), np.full(len(texts), np.nan)
    for feed in pd.Series(authors).groupby(authors).indices.values():
        others = has[feed].T
        for start in range(0, len(feed) * (len(feed) > 1), _POSTS_AT_ONCE):
            part = feed[start : start + _POSTS_AT_ONCE]
            shared = (has[part] @ others).toarray()
            jaccard = shared / np.maximum(sizes[part, None] + sizes[feed] - shared, 1)
            np.fill_diagonal(jaccard[:, start:], 0)
            distances[part] = 1 - jaccard.max(axis=1)
    return distances
