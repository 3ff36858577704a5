"""The one loader: posts, or a `features` table, → units."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.engine.data.chunks import chunks
from misinfo_cli.engine.data.fingerprints import read_fingerprints
from misinfo_cli.engine.data.units import (
    NOT_ENGLISH,
    PostFilter,
    Unit,
    Units,
    gather,
    join,
    merge_duplicates,
    report_drops,
)
from misinfo_cli.engine.fitting import plans
from misinfo_cli.engine.fitting.plans import Options
from misinfo_cli.engine.study import Study
from misinfo_cli.io.labels.reader import tidy
from misinfo_cli.io.posts.batches import Batch, read_cells
from misinfo_cli.io.posts.periods import keyed_batches
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.table import (
    TRANSLATED_FROM,
    has_text,
    is_translated,
    label_join,
    to_posts,
)
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import choose_column, find_column, plain, require_column
from misinfo_cli.io.tables.reader import Inputs
from misinfo_cli.io.tables.values import as_text, parse_numbers
from misinfo_cli.text.language import UNKNOWN, language_code

log = logging.getLogger(__name__)

#: Fewer authors with posts of several classes are taken for slips in authors' labels.
_MIXED_AUTHORS = 0.1
_OWN = ["id", "user", "time", "lang", "text", "is_repost", "label"]
_RENAMED = {"text": names.TEXT, "user": names.USER, "time": names.TIME, "lang": names.LANG}
_RENAMED |= {"id": names.POST_ID, "handle": names.HANDLE, "label": names.LABEL}
#: The columns of a `features` table that are never features; pandas' index is `column_1`.
_NOT_FEATURES = ("label", "fingerprint", TRANSLATED_FROM, "column_1")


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
        self.study, self.reading, self.jobs = study, reading or Reading(), jobs
        self.keep, self.by = keep, by
        #: The start of the post table with all its columns, once it has been read.
        self.head = pd.DataFrame()
        batches = read_cells(inputs, self.reading)
        if (first := next(batches, None)) is None:
            raise InputError("The input holds no posts.")
        self._batches = chain([first], batches)
        #: If the input is a `features` table: the study's groups in it, and what its rows are.
        self.table_groups, self.table_unit = self._recognise(first)

    @property
    def is_table(self) -> bool:
        return bool(self.table_groups)

    def posts(self, kind: Unit) -> Iterator[pd.DataFrame]:
        """Batches of what units need of the post table. `kind` is what labels likely name."""
        batches = to_posts(self._batches, self.reading, authors=kind == "author")
        keyed = keyed_batches(batches, self.by) if self.by else ((each, "") for each in batches)
        unseen, rows = set(self.keep), 0
        for batch, groups in track(keyed, "Reading posts"):
            self.head = self.head if len(self.head) else batch.head(1000)
            posts = batch[_OWN].assign(
                time=batch["time"].dt.tz_localize(None),
                english=batch["lang"].isin(["en", UNKNOWN]) | is_translated(batch),
                chosen=batch.get("chosen", ""),
                group=groups,
            )
            for place, name in enumerate(self.keep):
                if found := _kept_column(list(batch.columns), name):
                    unseen.discard(name)
                posts[f"kept_{place}"] = as_text(batch[found]).to_pandas().array if found else ""
            rows += len(posts)
            yield posts
        for name in unseen:
            require_column(self.head.columns, [name], "The input", "`keep=`")
        if not rows:
            raise InputError("The input holds no posts.")

    def units(self, kind: Unit, post_filter: PostFilter) -> Iterator[Units]:
        """Chunks of whole units, in the order of their first posts."""
        if self.is_table:
            return (_filter_table(units, post_filter) for units in self._table_units())
        return self.gather(chunks(self.posts(kind), kind), kind, post_filter)

    def read(self, per_post: bool | None, options: Options) -> Unit:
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
        posts, dropped = self._posts, Counter[str]()
        if kind == "post":
            posts = merge_duplicates(posts, dropped)
            report_drops("Left out", "post", dropped)
        [units] = self.gather([posts], kind, post_filter)
        return units

    def _why_posts(self, options: Options) -> str:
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

    def _table_units(self) -> Iterator[Units]:
        if self.by:
            raise InputError("`by=` needs posts, not a table of features.")
        labels = label_join(self.reading, self.table_unit == "author")
        for batch in self._batches:
            table, features = self._read_table(batch, None if labels else self.reading.label_column)
            table = labels.join(table) if labels else table
            table["label"] = tidy(table["label"], self.reading.label_map)
            posts = pd.DataFrame({"unit": [], "id": [], "text": pd.Series([], dtype="str")})
            yield Units(self.table_unit, table, posts, features, self.jobs)
        if labels:
            labels.report()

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
            if plain(name) in spelled or _is_numeric(column)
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


def _filter_table(units: Units, post_filter: PostFilter) -> Units:
    table = units.table
    if units.kind == "author":
        unfit, note = table["posts"] < post_filter.min_posts, post_filter.too_few
    else:
        unfit, note = ~table["english"] & post_filter.english_only, NOT_ENGLISH
    return units.assign(note=table["note"].mask(unfit, note))


def _kept_column(columns: Sequence[str], name: str) -> str | None:
    """The post table has its own names for the columns that it recognised."""
    own = [column for column, known in _RENAMED.items() if find_column([name], known)]
    return find_column(columns, [name, *reversed(own)])


def _is_numeric(cells: pd.Series) -> bool:
    filled = cells[cells.str.strip() != ""]
    number = r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*"
    return len(filled) > 0 and filled.str.fullmatch(number).mean() > 0.5
