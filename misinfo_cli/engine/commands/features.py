"""The table that `features` gives, which `evaluate` and `train` take in place of posts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.engine.data.chunks import chunks
from misinfo_cli.engine.data.fingerprints import write_fingerprints
from misinfo_cli.engine.data.units import CONFLICT, PostFilter, Units, gather
from misinfo_cli.engine.fitting.plans import chosen_groups, families, post_filter
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.options import FeatureOptions, FitOptions
from misinfo_cli.io.files.scratch import Spool
from misinfo_cli.io.posts.stream import report_drops
from misinfo_cli.io.posts.table import TRANSLATED_FROM
from misinfo_cli.text.language import UNKNOWN


def feature_batches(
    loader: Loader, options: FeatureOptions, per_post: bool
) -> Iterator[pd.DataFrame]:
    """One row a unit: `id`, `label` where known, the features, then what folds and checks need."""
    study = loader.study
    chosen = families(
        study, chosen_groups(study, study.methods[study.feature_method], options), options
    )
    if not chosen or loader.is_table:
        raise InputError(f"Give posts, and choose `groups=` from {', '.join(study.groups)}.")
    keeps, per_post = _post_filter(loader, options, per_post), per_post or study.unit == "post"
    found, unjudged = Counter[str](), Counter[str]()

    with Spool() as spool:
        parts = chunks(_note_columns(loader.posts(study.unit), per_post, found), study.unit)
        tickets = list(map(spool.put, parts))

        def quietly() -> Iterator[Units]:
            for posts in map(spool.get, tickets):
                units = gather(posts, study.unit, keeps, study.clean, Counter())
                yield replace(units.take(units.table["note"] == ""), jobs=loader.jobs)

        learned = {f: f.fit(map(f.transform, quietly())) for f in chosen if f.learns}
        everything = loader.gather(map(spool.get, tickets), study.unit, keeps)
        for units in track(everything, "Features", len(tickets)):
            unjudged.update(units.table["note"].value_counts().to_dict())
            units = units.take(units.table["note"] == "")
            tables = [
                learned[f].transform(f.transform(units))
                if f.learns
                else f.post_values(units)
                if per_post
                else f.transform(units)
                for f in chosen
            ]
            yield _with_keys(_as_posts(units) if per_post else units, tables, found)
    if study.unit == "post" or not per_post:
        report_drops("Left out", study.unit, unjudged)
    report_drops(
        "Left the label empty for", "row", Counter({"with conflicting labels": found[CONFLICT]})
    )


def _post_filter(loader: Loader, options: FeatureOptions, per_post: bool) -> PostFilter:
    study = loader.study
    if study.unit == "post":
        return post_filter(study, "post", options)
    chosen: FitOptions = {**study.methods[study.feature_method].options, **options}
    if study.min_described:
        chosen.setdefault("min_posts", study.min_described)
    if per_post:
        chosen["min_posts"], chosen["max_posts"] = 1, 0
    return post_filter(study, "author", chosen)


def _note_columns(
    batches: Iterable[pd.DataFrame], per_post: bool, found: Counter[str]
) -> Iterator[pd.DataFrame]:
    """Count the posts that have a `label`, or a translation."""
    for posts in batches:
        found["label"] += int((posts["label"] != "").sum())
        found[TRANSLATED_FROM] += int(_translated(posts).sum())
        # A post needs no author here, but an author's posts must still meet.
        alone = per_post & (posts["user"] == "")
        yield posts.assign(user=posts["user"].mask(alone, posts["id"]))


def _translated(posts: pd.DataFrame) -> pd.Series:
    return posts["english"] & ~posts["lang"].isin(["en", UNKNOWN])


def _as_posts(units: Units) -> Units:
    return Units("post", units.posts.assign(posts=1), units.posts.assign(unit=units.posts.index))


def _with_keys(units: Units, features: list[pd.DataFrame], found: Counter[str]) -> pd.DataFrame:
    table = units.table
    found[CONFLICT] += int((table["label"] == CONFLICT).sum())
    first = table[["id", "label"] if found["label"] else ["id"]].replace(CONFLICT, "")
    last = table[["lang"]].assign(fingerprint=pd.Series(write_fingerprints(units), dtype="str"))
    if units.kind == "post":
        if found[TRANSLATED_FROM]:
            last.insert(1, TRANSLATED_FROM, table["lang"].where(_translated(table), ""))
        last["user"] = table["user"].mask(table["user"] == table["id"], "")
    return pd.concat([first, *features, last], axis=1)
