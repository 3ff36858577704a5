"""The 72 linguistic features of the conspiracy study, in five families."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import parallel_map
from misinfo_cli.features import lexical, readability, semantic, structural, syntactical
from misinfo_cli.networks.tagger.tagging import Tagger, batches, map_tagged
from misinfo_cli.text.canonical import canonical_text
from misinfo_cli.text.tagged import TaggedPosts

if TYPE_CHECKING:
    from pandas import DataFrame

_TAGGED_FAMILIES = {
    "lexical": lexical,
    "syntactical": syntactical,
    "semantic": semantic,
    "structural": structural,
}

GROUPS: dict[str, tuple[str, ...]] = {
    **{name: family.COLUMNS for name, family in _TAGGED_FAMILIES.items()},
    "readability": readability.COLUMNS,
}


def describe_posts(
    texts: Sequence[str], *, groups: Collection[str], tagger: Tagger = None, jobs: int = 1
) -> DataFrame:
    """One row a post, with the columns of `groups` in the order of `GROUPS`. Undefined is NaN.

    `tagger` is None for the bundled pipeline, a Path for a file like it, or a str for the name or
    folder of any English spaCy model. Readability alone needs none.
    """
    # The workers import this module, and have no use for pandas.
    from pandas import DataFrame

    if unknown := sorted(set(groups) - set(GROUPS)):
        raise InputError(f"No linguistic group {unknown[0]!r}. Choose from {', '.join(GROUPS)}.")
    chosen = [group for group in GROUPS if group in groups]
    columns = [column for group in chosen for column in GROUPS[group]]
    if not chosen or len(texts) == 0:
        return DataFrame(np.empty((len(texts), len(columns))), columns=columns)
    if chosen == ["readability"]:
        blocks = parallel_map(_describe_untagged, batches(list(texts)), jobs=jobs)
    else:
        describe = partial(describe_tagged, groups=chosen)
        blocks = map_tagged(describe, list(texts), tagger=tagger, jobs=jobs)
    return DataFrame(np.concatenate(list(blocks)), columns=columns)


def describe_tagged(posts: TaggedPosts, groups: Sequence[str]) -> np.ndarray:
    """The columns of `groups`, for posts that are tagged already."""
    values: dict[str, np.ndarray] = {}
    for group in groups:
        family = _TAGGED_FAMILIES.get(group)
        values |= family.describe(posts) if family else readability.describe(posts.texts)
    return _matrix(values, groups)


def _describe_untagged(texts: Sequence[str]) -> np.ndarray:
    return _matrix(readability.describe([canonical_text(text) for text in texts]), ["readability"])


def _matrix(values: dict[str, np.ndarray], groups: Sequence[str]) -> np.ndarray:
    columns = [values[column] for group in groups for column in GROUPS[group]]
    return np.stack(columns, axis=1, dtype=float)
