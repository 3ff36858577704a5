"""The one loader: posts, or a `features` table, → units."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs
from misinfo_cli.core.progress import track
from misinfo_cli.engine.data.chunks import chunks
from misinfo_cli.engine.data.fingerprints import read_fingerprints
from misinfo_cli.engine.data.units import (
    CONFLICT,
    NOT_ENGLISH,
    PostFilter,
    Unit,
    Units,
    gather,
    join,
)
from misinfo_cli.engine.fitting import plans
from misinfo_cli.engine.options import FeatureOptions
from misinfo_cli.engine.study import Study
from misinfo_cli.io.labels.join import TWO_LABELS
from misinfo_cli.io.labels.spelling import tidy
from misinfo_cli.io.posts.batches import Batch
from misinfo_cli.io.posts.duplicates import DUPLICATE, flag_duplicates, merge_labels
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.stream import GROUP, PostStream, report_drops
from misinfo_cli.io.posts.table import (
    TRANSLATED_FROM,
    has_text,
    is_translated,
    label_join,
)
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import choose_column, find_column, plain, require_column
from misinfo_cli.io.tables.profile import Column
from misinfo_cli.io.tables.values import as_text, parse_numbers
from misinfo_cli.text.language import UNKNOWN, language_code

log = logging.getLogger(__name__)

#: Fewer authors with posts of several classes are taken for slips in authors' labels.
_MIXED_AUTHORS = 0.1
_OWN = ["id", "user", "time", "lang", "text", "is_repost", "label"]
#: The columns of a `features` table that are never features; pandas' index is `column_1`.
_NOT_FEATURES = ("label", "fingerprint", TRANSLATED_FROM, "column_1")
_FEATURE = "feature:"
#: In a `features` table, the digest stands for the text.
_SAME_ROW = ("id", "digest")


class Loader:
    """Reads an input once. Units get the columns `keep` as `kept_0`, …, and `by` as `group`."""

    def __init__(
        self,
        study: Study,
        inputs: Inputs,
        reading: Reading | None = None,
        *,
        keep: Sequence[str] = (),
        by: str | None = None,
        jobs: int = 0,
    ) -> None:
        self.study, self.jobs = study, jobs
        self.stream = PostStream(inputs, reading, keep=keep, by=by)
        self.reading, self.keep, self.by = self.stream.reading, keep, by
        if (first := next(self.stream.cells, None)) is None:
            raise InputError("The input holds no posts.")
        self.stream.cells = chain([first], self.stream.cells)
        #: If the input is a `features` table: the study's groups in it, and what its rows are.
        self.table_groups, self.table_unit = self._recognise(first)

    @property
    def is_table(self) -> bool:
        return bool(self.table_groups)

    def posts(self, kind: Unit, every_row: bool = False) -> Iterator[pd.DataFrame]:
        """Batches of what units need of the post table. `kind` is what labels likely name."""
        batches = self.stream.batches("flag" if every_row else "drop", authors=kind == "author")
        for batch in track(batches, "Reading posts"):
            posts = batch[_OWN].assign(
                time=batch["time"].dt.tz_localize(None),
                english=batch["lang"].isin(["en", UNKNOWN]) | is_translated(batch),
                chosen=batch.get("chosen", ""),
                group=batch[GROUP] if self.by else "",
                **_as_units_have_them(batch),
            )
            kept = self.stream.kept(batch)
            for place, name in enumerate(self.keep):
                posts[f"kept_{place}"] = as_text(kept[name]).to_pandas().array
            yield posts
        if self.stream.head.empty:
            raise InputError("The input holds no posts.")

    def units(
        self, kind: Unit, post_filter: PostFilter, every_row: bool = False
    ) -> Iterator[Units]:
        """Chunks of whole units, in the order of their first posts.

        With `every_row`, a duplicate that would be a unit stays, and is marked in `duplicate`.
        """
        if self.is_table:
            return (_filter_table(units, post_filter) for units in self._table_units(every_row))
        posts = self.posts(kind, every_row and kind == "post")
        return self.gather(chunks(posts, kind), kind, post_filter)

    def read(self, per_post: bool | None, options: FeatureOptions) -> Unit:
        """Hold the whole input for `select`, and say what its units are."""
        if self.is_table:
            self._table = join(list(self._table_units()))
            return self.table_unit
        kind: Unit = "post" if per_post else self.study.unit
        self._posts = pd.concat(self.posts(kind), ignore_index=True)
        if per_post is None and self.study.per_post_if_needed and (why := self._why_posts(options)):
            log.info(f"Judging posts, not authors: {why}.")
            return "post"
        return kind

    def select(self, kind: Unit, post_filter: PostFilter) -> Units:
        """All the units, after `read`."""
        if self.is_table:
            return _filter_table(self._table, post_filter)
        [units] = self.gather([self._posts], kind, post_filter)
        return units

    def _why_posts(self, options: FeatureOptions) -> str:
        """Why the labels can't be taken for authors', if so."""
        labelled = self._posts["label"] != ""
        posts = self._posts[labelled] if labelled.any() else self._posts
        if (posts["user"] == "").mean() > 0.5:
            return "the posts have no authors"
        classes = posts["label"].str.lower().groupby(posts["user"]).agg(["nunique", "size"])
        if (classes["nunique"][classes["size"] > 1] > 1).mean() > _MIXED_AUTHORS:
            return "authors have posts of several classes"
        fewest = plans.post_filter(self.study, "author", options).min_posts
        feeds = self._posts["user"].value_counts()[classes.index]
        if feeds.quantile(0.9) < fewest and feeds.median() < 3:
            return "most authors have only a post or two"
        return ""

    def gather(
        self, parts: Iterable[pd.DataFrame], kind: Unit, post_filter: PostFilter
    ) -> Iterator[Units]:
        """Units from parts of `posts` that have whole authors."""
        dropped, any_unit = Counter[str](), False
        for posts in parts:
            units = gather(posts, kind, post_filter, self.study.clean, dropped)
            if len(units):
                any_unit = True
                yield replace(units, jobs=self.jobs)
        if not any_unit:
            raise InputError(
                "Authors are to be judged, but no post has one. Give `user_column=`, or "
                "`per_post=True` where you train or compute features."
            )
        report_drops("Left out", "post", dropped)

    def _recognise(self, first: Batch) -> tuple[set[str], Unit]:
        present = set(map(plain, first.cells.columns))
        for kind in [] if has_text(first, self.reading) else [self.study.unit, "post"]:
            found = [g for name, g in self.study.columns(kind).items() if plain(name) in present]
            # A post table may well have `hashtags` or `urls`; it is not made of little else.
            if found and (len(found) > 4 or len(found) >= len(present) - 5):
                # Where an author's features are plain means, only `user` marks rows as posts.
                return set(found), "post" if "user" in present else kind
        return set(), self.study.unit

    def _table_units(self, every_row: bool = False) -> Iterator[Units]:
        if self.by:
            raise InputError("`by=` needs posts, not a table of features.")
        batches = flag_duplicates(self._table_rows(), _SAME_ROW)
        for rows in batches if every_row else merge_labels(batches, _SAME_ROW):
            if not every_row:
                rows = self.stream.drop(rows, rows.pop(DUPLICATE), "duplicates")
            rows = rows.assign(**_as_units_have_them(rows))
            named = [name for name in rows if name.startswith(_FEATURE)]
            features = rows[named].rename(columns=lambda name: name.removeprefix(_FEATURE))
            table = rows.drop(columns=[*named, DUPLICATE, TWO_LABELS], errors="ignore")
            posts = pd.DataFrame({"unit": [], "id": [], "text": pd.Series([], dtype="str")})
            yield Units(self.table_unit, table, posts, features, self.jobs)
        report_drops("Left out", self.table_unit, self.stream.left_out)

    def _table_rows(self) -> Iterator[pd.DataFrame]:
        """Batches of the units' table, with their features beside them under a prefix."""
        labels = label_join(self.reading, self.table_unit == "author")
        column = None if labels else self.reading.label_column
        parts = (self._read_table(batch, column) for batch in self.stream.cells)
        batches = (pd.concat([table, own.add_prefix(_FEATURE)], axis=1) for table, own in parts)
        for rows in labels.apply(batches) if labels else batches:
            yield rows.assign(label=tidy(rows["label"], self.reading.label_map))

    def _read_table(
        self, batch: Batch, label: str | int | None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        columns = batch.cells.columns
        found = {
            "id": require_column(columns, ["id"], batch.name),
            "user": choose_column(columns, self.reading.user_column or "user"),
            "label": choose_column(columns, label, batch.name, "`label_column=`")
            if label
            else find_column(columns, names.LABEL),
        } | {name: find_column(columns, [name]) for name in ("lang", "fingerprint", "chosen")}
        others = batch.cells.drop(columns=[*found.values(), *_NOT_FEATURES], errors="ignore")
        spelled = {plain(name): name for name in self.study.columns(self.table_unit)}
        numbers = {
            spelled.get(plain(name), name): parse_numbers(column, batch.name)
            for name, column in others.items()
            if plain(name) in spelled or Column.of(column).is_numeric
        }
        features = pd.DataFrame(numbers, index=others.index).reset_index(drop=True)
        cells = batch.cells.reset_index(drop=True)
        table = pd.DataFrame({own: cells[n].str.strip() if n else "" for own, n in found.items()})
        table["lang"] = table["lang"].map(language_code).replace("", UNKNOWN)
        table = table.join(read_fingerprints(table.pop("fingerprint"), features))
        table["english"] = table["lang"].isin(["en", UNKNOWN]) | is_translated(cells)
        if self.table_unit == "author":
            table = table.assign(user=table["id"], english=True)
        for place, name in enumerate(self.keep):
            table[f"kept_{place}"] = cells[require_column(columns, [name], batch.name, "`keep=`")]
        return table.assign(note="", group=""), features


def _as_units_have_them(rows: pd.DataFrame) -> dict[str, pd.Series | bool]:
    """What the stream found of duplicates: `duplicate`, and `CONFLICT` in `label`."""
    label = rows["label"].mask(rows[TWO_LABELS], CONFLICT) if TWO_LABELS in rows else rows["label"]
    return {"label": label, "duplicate": rows.get(DUPLICATE, False)}


def _filter_table(units: Units, post_filter: PostFilter) -> Units:
    table = units.table
    if units.kind == "author":
        unfit, note = table["posts"] < post_filter.min_posts, post_filter.too_few
    else:
        unfit, note = ~table["english"] & post_filter.english_only, NOT_ENGLISH
    return units.assign(note=table["note"].mask(unfit, note))
