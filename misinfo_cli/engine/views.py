"""Views: the forms in which a model's members see the units."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from misinfo_cli.engine import grams
from misinfo_cli.engine.corpus import Corpus
from misinfo_cli.engine.settings import Settings
from misinfo_cli.engine.study import Study, map_parts
from misinfo_cli.text import ngrams

#: By name; each has one row a unit.
Views = dict[str, Any]

_QUARTILES = {"q1": 0.25, "q3": 0.75}
_EMBEDDED_AT_ONCE = 50_000


def describe_posts(study: Study, corpus: Corpus, settings: Settings, jobs: int) -> pd.DataFrame:
    """The families' features, one row a post."""
    posts = corpus.posts
    if study.by_language:
        posts = posts.assign(lang=corpus.units["lang"].array[posts["unit"]])
    parts = [pd.DataFrame(index=posts.index)]
    for family in study.families:
        columns = list(family.post_columns(settings))
        if columns:
            described = family.describe(posts, settings, jobs) if len(posts) else pd.DataFrame()
            parts.append(described.reindex(columns=columns).astype(float).set_axis(posts.index))
    return pd.concat(parts, axis=1)


def summarise(
    study: Study, corpus: Corpus, values: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """The posts' features as the units'."""
    if study.unit == "post":
        return values
    parts = [pd.DataFrame(index=corpus.units.index)]
    for family in study.families:
        columns = list(family.post_columns(settings))
        if not columns:
            continue
        feeds = values[columns].groupby(corpus.posts["unit"])
        statistics = [
            feeds.quantile(_QUARTILES[name]) if name in _QUARTILES else feeds.agg(name)
            for name in family.statistics
        ]
        names = [name for column in columns for name in family.summary_names(column)]
        cells = np.stack(statistics, axis=2).reshape(len(corpus.units), len(names))
        table = pd.DataFrame(cells, columns=names)
        if family.finish and len(table):
            table = family.finish(table, corpus.units["lang"], settings)
        parts.append(table)
    return pd.concat(parts, axis=1)


def embed_posts(texts: list[str], settings: Settings, jobs: int) -> np.ndarray:
    """Each text's sentence embedding."""
    from misinfo_cli.networks.encoder import embed

    return embed(texts, model=settings.encoder, revision=settings.encoder_revision, jobs=jobs)


def make_views(
    study: Study, corpus: Corpus, settings: Settings, names: Iterable[str], jobs: int
) -> Views:
    """The named views of units that all have posts."""
    return {name: _VIEWS[name](study, corpus, settings, jobs) for name in names}


def take(views: Views, rows: np.ndarray) -> Views:
    """Some units' rows of each view."""
    return {
        name: view.iloc[rows] if isinstance(view, pd.DataFrame | pd.Series) else view[rows]
        for name, view in views.items()
    }


def _table(study: Study, corpus: Corpus, settings: Settings, jobs: int) -> pd.DataFrame:
    return summarise(study, corpus, describe_posts(study, corpus, settings, jobs), settings)


def _stems(study: Study, corpus: Corpus, settings: Settings, jobs: int) -> ngrams.Counts:
    from misinfo_cli.features.vocabulary import stems

    words = {ngrams.WORDS: [post for part in map_parts(stems, corpus.posts, jobs) for post in part]}
    return ngrams.count(
        words, {ngrams.WORDS: [1]}, corpus.posts["unit"].to_numpy(), len(corpus.units)
    )


def _embeddings(study: Study, corpus: Corpus, settings: Settings, jobs: int) -> np.ndarray:
    """The mean of each unit's posts' embeddings."""
    units, texts = corpus.posts["unit"].to_numpy(), corpus.posts["text"].tolist()
    means = sparse.csc_array((1 / np.bincount(units)[units], (units, np.arange(len(units)))))
    parts = [slice(at, at + _EMBEDDED_AT_ONCE) for at in range(0, len(texts), _EMBEDDED_AT_ONCE)]
    return np.asarray(sum(means[:, at] @ embed_posts(texts[at], settings, jobs) for at in parts))


_VIEWS: dict[str, Callable[[Study, Corpus, Settings, int], Any]] = {
    "table": _table,
    "stems": _stems,
    "ngrams": lambda study, corpus, settings, jobs: grams.count(corpus, settings),
    "embeddings": _embeddings,
    "texts": lambda study, corpus, settings, jobs: pd.Series(corpus.feeds()),
}
