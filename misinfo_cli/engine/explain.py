"""What drives a model, and what lies behind each of its verdicts."""

from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import pandas as pd

from misinfo_cli.engine import grams
from misinfo_cli.engine.drivers import WHOLE_GROUP
from misinfo_cli.engine.judging import Request, Seen, check_study, judge
from misinfo_cli.engine.members import EmbeddingMember, NgramMember, TableMember
from misinfo_cli.engine.model import Model
from misinfo_cli.engine.shares import Shares, find_shares
from misinfo_cli.engine.study import Study
from misinfo_cli.engine.views import embed_posts
from misinfo_cli.io.posts import Inputs, Reading
from misinfo_cli.text import ngrams

_REASON = {"row": int, "feature": "str", "group": "str", "contribution": float, "value": float}
_REASON |= {"post_id": "str", "text": "str"}


def drivers(study: Study, model: Model, *, by_group: bool = False, top: int = 20) -> pd.DataFrame:
    """Each member's `top` features (0 is all), or the groups, by mean absolute log-odds."""
    check_study(study, model)
    table = pd.DataFrame(model.drivers)
    whole = table["feature"] == WHOLE_GROUP
    if by_group:
        return table.loc[whole, ["group", "importance", "lang"]].reset_index(drop=True)
    listed = table[~whole].groupby(["lang", "member"]).head(top or len(table))
    return listed.drop(columns="member").reset_index(drop=True)


def reason_batches(
    study: Study,
    model: Model,
    inputs: Inputs,
    *,
    by_group: bool = False,
    top: int = 3,
    threshold: float = 0.5,
    prevalence: float | None = None,
    reading: Reading | None = None,
    jobs: int = 0,
) -> Iterator[pd.DataFrame]:
    """Each verdict with each member's `top` reasons, and the post that best shows each.

    A contribution is in log-odds, above zero for the positive class.
    """
    reading = reading or Reading()
    request = Request(study, model, (), threshold, prevalence, reading, jobs, explained=True)
    for verdicts, parts in judge(request, inputs):
        found: list[tuple[Any, ...]] = []
        for seen in parts:
            for shares in find_shares(seen.ensemble, seen.views, model.features, jobs):
                found += (
                    _groups(shares, seen) if by_group else _reasons(shares, seen, model, top, jobs)
                )
        reasons = pd.DataFrame(found, columns=list(_REASON)).astype(_REASON)
        reasons = reasons.sort_values("contribution", key=abs, ascending=False, kind="stable")
        shown = ["group", "contribution"] if by_group else list(_REASON)[1:]
        table = verdicts[["id", "prediction", "probability", "note"]].reset_index(names="row")
        table = table.merge(reasons, on="row", how="left")
        yield table[["id", "prediction", "probability", *shown, "note"]]


def reasons(study: Study, model: Model, inputs: Inputs, **options: Any) -> pd.DataFrame:
    """`reason_batches` as one table."""
    return pd.concat(reason_batches(study, model, inputs, **options), ignore_index=True)


def _groups(shares: Shares, seen: Seen) -> list[tuple[Any, ...]]:
    return [
        (row, WHOLE_GROUP, group, total, np.nan, "", "")
        for group, totals in shares.by_group().items()
        for row, total in zip(seen.rows, totals, strict=True)
    ]


def _reasons(
    shares: Shares, seen: Seen, model: Model, top: int, jobs: int
) -> list[tuple[Any, ...]]:
    posts = seen.corpus.posts if seen.corpus else pd.DataFrame({"unit": [], "id": [], "text": []})
    ids, texts = posts["id"].tolist(), posts["text"].tolist()
    starts = np.searchsorted(posts["unit"], np.arange(len(seen.rows) + 1))
    scores = _post_scores(shares, seen, texts, model, jobs)
    described = () if seen.post_values is None else seen.post_values.items()
    values = {str(name): cells.to_numpy() for name, cells in described}
    units, columns, sizes = _largest(shares, top)
    spelled, found = {}, []
    if isinstance(shares.member, NgramMember):
        symbols = grams.symbols(texts, model.settings)
        keys = shares.features[columns]
        spelled = ngrams.spell_by_unit(keys, units, symbols, posts["unit"].to_numpy())
    for unit, column, size in zip(units, columns, sizes, strict=True):
        feed = slice(*starts[unit : unit + 2])
        feature, value, post = shares.features[column].item(), np.nan, None
        if spelled:
            feature, post = spelled[feature, unit]
        elif scores is not None:
            post = feed.start + int(np.argmax(np.sign(size) * scores[feed]))
        elif isinstance(shares.member, TableMember) and shares.values is not None:
            value = shares.values[unit, column]
            post = _example(values, feed, feature, not value < shares.member.model.medians[column])
        shown = ("", "") if post is None else (ids[post], texts[post])
        found.append((seen.rows[unit], feature, str(shares.groups[column]), size, value, *shown))
    return found


def _largest(shares: Shares, top: int) -> list[np.ndarray]:
    """The units, columns and sizes of each unit's `top` shares."""
    matrix, parts = shares.matrix, []
    for unit, cells in enumerate(starmap(slice, pairwise(matrix.indptr))):
        columns = matrix.indices[cells][matrix.data[cells] != 0]
        sizes = matrix.data[cells][matrix.data[cells] != 0] - shares.offsets[columns]
        best = np.argsort(-np.abs(sizes), kind="stable")[: top or None]
        parts.append((np.full(len(best), unit), columns[best], sizes[best]))
    return [np.concatenate(part) for part in zip(*parts, strict=True)]


def _post_scores(
    shares: Shares, seen: Seen, texts: list[str], model: Model, jobs: int
) -> np.ndarray | None:
    """A score for each post, for the members that average over posts."""
    member = shares.member
    if isinstance(member, TableMember | NgramMember):
        return None
    if isinstance(member, EmbeddingMember):
        assert seen.corpus
        # A step from the unit's mean towards a post shows which way that post pulls.
        means = seen.views["embeddings"][seen.corpus.posts["unit"]]
        return member.model.score(0.9 * means + 0.1 * embed_posts(texts, model.settings, jobs))
    return member.score_posts(texts, jobs)


def _example(values: dict[str, np.ndarray], feed: slice, feature: str, high: bool) -> int | None:
    """The unit's post with the most of a feature or, where the unit has little of it, the least."""
    column = feature if feature in values else feature.rpartition("_")[0]
    if column not in values or np.isnan(own := values[column][feed]).all():
        return feed.start if feed.stop - feed.start == 1 else None
    return feed.start + int(np.nanargmax(own if high else -own))
