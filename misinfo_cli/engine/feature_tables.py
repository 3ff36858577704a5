"""`features` tables: write them from posts, and read them back in place of posts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.corpus import CONFLICT, Corpus, report_drops, spool
from misinfo_cli.engine.settings import Settings
from misinfo_cli.engine.study import ENTROPY, Study
from misinfo_cli.engine.views import describe_posts, make_views, summarise
from misinfo_cli.features.entropy import learn_entropy
from misinfo_cli.io import names
from misinfo_cli.io.columns import find_column, plain, require_column
from misinfo_cli.io.labels import tidy
from misinfo_cli.io.language import UNKNOWN, language_code
from misinfo_cli.io.posts import Batch, Inputs, Reading, has_text, label_join, read_cells, to_posts
from misinfo_cli.io.values import parse_numbers


def feature_batches(
    study: Study,
    inputs: Inputs,
    *,
    per_post: bool = False,
    reading: Reading | None = None,
    jobs: int = 0,
    **given: Any,
) -> Iterator[pd.DataFrame]:
    """One row a unit: `id`, `label` where known, the features, then what the folds need."""
    reading, per_author = reading or Reading(), study.unit == "author" and not per_post
    settings = study.settings(study.feature_method, given)
    if study.unit == "post":
        settings = replace(settings, english_only=bool(given.get("english_only")))
    elif per_post:
        settings = replace(settings, min_posts=1, max_posts=0)
    elif not given.get("min_posts"):
        settings = replace(settings, min_posts=min(settings.min_posts, study.defaults.min_posts))
    if not study.feature_groups(settings):
        raise InputError(f"Choose --groups from {', '.join(study.groups)}.")
    posts = to_posts(read_cells(inputs, reading), reading, authors=study.unit == "author")
    if per_post and study.unit == "author":
        # A post needs no author here, but an author's posts must still meet.
        posts = (
            batch.assign(user=batch["user"].mask(batch["user"] == "", batch["id"]))
            for batch in posts
        )
    unjudged: Counter[str] = Counter()

    with spool(posts, study, settings) as spooled:

        def usable(description: str) -> Iterator[Corpus]:
            unjudged.clear()
            for chunk in spooled.chunks(description):
                unjudged.update(chunk.units["note"][chunk.units["note"] != ""])
                yield chunk.take(chunk.units["note"] == "")

        entropy = None
        if ENTROPY in settings.groups:
            stems = (
                make_views(study, chunk, settings, ["stems"], jobs) for chunk in usable("Words")
            )
            entropy = learn_entropy(views["stems"] for views in stems)
        for chunk in usable("Features"):
            table = describe_posts(study, chunk, settings, jobs)
            if entropy:
                table[ENTROPY] = entropy.of(
                    make_views(study, chunk, settings, ["stems"], jobs)["stems"]
                )
            rows = chunk.units if per_author or study.unit == "post" else chunk.posts
            first = rows[["id", "label"] if spooled.has_labels else ["id"]].replace(CONFLICT, "")
            last = ["lang"] * (study.by_language and per_author)
            last += ["user"] * (study.unit == "post" and spooled.has_users)
            table = summarise(study, chunk, table, settings) if per_author else table
            yield pd.concat([first, table, rows[last]], axis=1)
    if not per_post or study.unit == "post":
        report_drops("Left out", study.unit, unjudged)


def features(study: Study, inputs: Inputs, **options: Any) -> pd.DataFrame:
    """`feature_batches` as one table."""
    return pd.concat(feature_batches(study, inputs, **options), ignore_index=True)


def peek(study: Study, inputs: Inputs, reading: Reading) -> tuple[set[str], Iterator[Batch]]:
    """The study's groups in the input if it is a `features` table, none if posts; its batches."""
    batches = read_cells(inputs, reading)
    first = next(batches, None)
    if first is None:
        raise InputError("The input holds no posts.")
    columns, groups = first.cells.columns, set()
    if not has_text(first, reading):
        present, known = set(map(plain, columns)), known_features(study, study.defaults)
        # A post table may well have `hashtags` or `urls`; it is not made of little else.
        found = [group for name, group in known.items() if plain(name) in present]
        groups = set(found) if len(found) > 4 or len(found) >= len(columns) - 3 else set()
    return groups, chain([first], batches)


def known_features(study: Study, settings: Settings) -> dict[str, str]:
    """Every feature that the study can compute for a unit, with its group."""
    return study.feature_groups(replace(settings, groups=tuple(study.groups)))


def read_feature_table(
    study: Study, batches: Iterable[Batch], reading: Reading, settings: Settings
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame, Batch]]:
    """For each batch: its units as a corpus has them, its columns that hold numbers, and itself."""
    join = label_join(reading, study.unit == "author")
    spelled = {plain(name): name for name in known_features(study, settings)}
    for batch in batches:
        cells = batch.cells
        label = None if join else reading.label_column
        found = {
            "id": require_column(cells.columns, ["id"], batch.name),
            "user": find_column(cells.columns, [reading.user_column or "user"]),
            "lang": find_column(cells.columns, ["lang"]),
            "label": require_column(cells.columns, [label], batch.name, "--label-column")
            if label
            else find_column(cells.columns, names.LABEL),
        }
        units = pd.DataFrame(
            {own: cells[name].str.strip() if name else "" for own, name in found.items()}
        )
        if study.unit == "author":
            units["user"] = units["id"]
        units["lang"] = units["lang"].map(language_code).replace("", UNKNOWN)
        units["label"] = tidy(join(units) if join else units["label"], reading.label_map)
        # The usual label column is never a feature, nor is the index that pandas writes.
        others = cells.drop(
            columns=[*filter(None, found.values()), "label", "column_1"], errors="ignore"
        )
        numbers = {
            spelled.get(plain(name), name): parse_numbers(column, batch.name)
            for name, column in others.items()
            if plain(name) in spelled or _is_numeric(column)
        }
        table = pd.DataFrame(numbers, index=cells.index).reset_index(drop=True)
        yield units.assign(english=True, note="").reset_index(drop=True), table, batch
    if join:
        join.report()


def _is_numeric(cells: pd.Series) -> bool:
    filled = cells[cells.str.strip() != ""]
    return (
        len(filled) > 0 and filled.str.fullmatch(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*").mean() > 0.5
    )
