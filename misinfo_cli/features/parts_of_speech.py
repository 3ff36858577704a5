"""Part-of-speech features: six counts from the tagger, each divided by the post's length."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from misinfo_cli.features.morphology import lengths
from misinfo_cli.networks.tagger.tagging import Tagger, map_tagged
from misinfo_cli.text.tagged import TaggedPosts, ratio

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = ("verbs", "entities", "pronouns", "determiners", "adverbs", "to")

# The study counts Penn Treebank tags, so an auxiliary is a verb and "not" an adverb.
_TAGS = {
    "verbs": ("VB", "VBD", "VBG", "VBN", "VBP", "VBZ"),
    "pronouns": ("PRP", "PRP$", "WP", "WP$"),
    "determiners": ("DT", "PDT", "WDT"),
    "adverbs": ("RB", "RBR", "RBS", "WRB"),
}
_AMOUNTS = ("CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME")


def describe(texts: Sequence[str], *, tagger: Tagger = None, jobs: int = 1) -> DataFrame:
    """One row a post. `tagger` is None for the bundled pipeline, a Path, or a spaCy model."""
    # The workers import this module, and have no use for pandas.
    from pandas import DataFrame

    blocks = map_tagged(count_tagged, list(texts), tagger=tagger, jobs=jobs) if len(texts) else []
    counts = np.concatenate([np.empty((0, len(COLUMNS))), *blocks])
    return DataFrame(ratio(counts, lengths(texts)[:, None]), columns=list(COLUMNS))


def count_tagged(posts: TaggedPosts) -> np.ndarray:
    """The counts in the order of `COLUMNS`, not yet divided."""
    flags = {name: posts.is_spelled & posts.tag.isin(*tags) for name, tags in _TAGS.items()}
    flags["entities"] = posts.starts_entity & ~posts.entity.isin(*_AMOUNTS)
    flags["to"] = posts.lower.isin("to")
    return np.stack([posts.count(flags[name]) for name in COLUMNS], axis=1)
