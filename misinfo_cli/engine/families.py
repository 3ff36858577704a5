"""Feature families: posts → named columns → a row a unit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from misinfo_cli.core.workers import parallel_map
from misinfo_cli.engine.data.units import Unit, Units
from misinfo_cli.engine.options import FeatureOptions

#: Marks a field that a declaration gives, or only fitting needs, so a model file leaves it out.
NOT_STORED = {"stored": False}

_QUARTILES = {"q1": 0.25, "q3": 0.75}
#: Fewer posts than this are described before a worker could start.
_FEW_POSTS = 10_000
_POSTS_A_TASK = 2_000


@dataclass(frozen=True)
class Family:
    """Features that are computed together. A subclass's fields go into the model file."""

    name: str
    #: What `groups=` can name. A plan keeps those that were chosen.
    groups: tuple[str, ...]
    #: How an author's posts are summed up. The mean alone keeps the column's name.
    statistics: tuple[str, ...] = field(default=("mean",), metadata=NOT_STORED)

    #: Whether the columns depend on the training units: see `fit`.
    learns = False

    def configured(self, options: FeatureOptions) -> Self:
        """Return a copy that follows a command's options."""
        return self

    def post_columns(self, group: str) -> Sequence[str]:
        """A group's columns for one post."""
        raise NotImplementedError

    def describe(self, posts: pd.DataFrame, jobs: int) -> pd.DataFrame:
        """A row for each post, which has `unit`, `text`, `lang` and `is_repost`."""
        raise NotImplementedError

    def pinned(self) -> Self:
        """Return a copy that names its networks exactly, for a model file to keep."""
        return self

    def hub_models(self) -> list[tuple[str, str | None]]:
        """The name and commit of each Hugging Face model that it runs."""
        return []

    def fit(self, views: Iterable[Any]) -> Any:
        """If it `learns`: something whose `transform` turns the family's view into columns."""
        raise NotImplementedError

    def scorer_name(self) -> str:
        """What made the scores, where users have a choice of that."""
        return ""

    def columns(self, kind: Unit) -> dict[str, str]:
        """A unit's columns, each with its group."""
        plain = kind == "post" or self.statistics == ("mean",)
        suffixes = [""] if plain else [f"_{statistic}" for statistic in self.statistics]
        return {
            column + suffix: group
            for group in self.groups
            for column in self.post_columns(group)
            for suffix in suffixes
        }

    def transform(self, units: Units) -> Any:
        """The family as a view: a row a unit."""
        if units.kind == "post":
            return self.post_values(units)
        feeds = self.post_values(units).groupby(units.owners)
        statistics = [
            feeds.quantile(_QUARTILES[name]) if name in _QUARTILES else feeds.agg(name)
            for name in self.statistics
        ]
        names = list(self.columns("author"))
        cells = np.stack(statistics, axis=2).reshape(len(units), len(names))
        return pd.DataFrame(cells, columns=names)

    def post_values(self, units: Units) -> pd.DataFrame:
        """`describe`, with each post in its unit's language."""
        if self not in units.post_values:
            posts = units.posts.assign(lang=units.table["lang"].array[units.owners])
            described = self.describe(posts, units.jobs) if len(posts) else pd.DataFrame()
            values = described.reindex(columns=list(self.columns("post"))).astype(float)
            units.post_values[self] = values.set_axis(posts.index)
        return units.post_values[self]


@dataclass(frozen=True)
class SimpleFamily(Family):
    """One group that has no options and needs no network. Make it with `simple_family`."""

    names: tuple[str, ...] = field(default=(), metadata=NOT_STORED)
    function: Callable[[Any], pd.DataFrame] = field(default=pd.DataFrame, metadata=NOT_STORED)
    whole_posts: bool = field(default=False, metadata=NOT_STORED)

    def post_columns(self, group: str) -> Sequence[str]:
        return self.names

    def describe(self, posts: pd.DataFrame, jobs: int) -> pd.DataFrame:
        return pd.concat(map_parts(self.function, posts, jobs, self.whole_posts))


def simple_family(
    name: str,
    columns: Sequence[str],
    describe: Callable[[Any], pd.DataFrame],
    *,
    whole_posts: bool = False,
    statistics: tuple[str, ...] = ("mean",),
) -> Family:
    """`describe` takes a list of texts or, if asked, the posts, and gives a row for each."""
    return SimpleFamily(name, (name,), statistics, tuple(columns), describe, whole_posts)


def map_parts[R](
    function: Callable[[Any], R], posts: pd.DataFrame, jobs: int, whole_posts: bool = False
) -> Iterator[R]:
    """`function` of the texts, or whole posts, a few thousand at a time. A unit stays together."""
    first_rows = posts["unit"].searchsorted(posts["unit"])
    parts = [part for _, part in posts.groupby(first_rows // _POSTS_A_TASK)]
    tasks = [part if whole_posts else part["text"].tolist() for part in parts]
    return parallel_map(function, tasks, jobs=jobs if len(posts) > _FEW_POSTS else 1)
