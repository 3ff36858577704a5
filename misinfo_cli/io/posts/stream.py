"""The stream from which every command takes its posts.

It owns the selection, duplicates, `keep=`, `by=`, and the count of what was left out.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs, PathLike
from misinfo_cli.core.wording import counted
from misinfo_cli.io.files.scratch import same_columns
from misinfo_cli.io.files.unpacking import find_sources
from misinfo_cli.io.labels.join import TWO_LABELS, LabelJoin
from misinfo_cli.io.labels.matching import TEXT
from misinfo_cli.io.labels.spelling import Spellings
from misinfo_cli.io.posts.batches import read_cells
from misinfo_cli.io.posts.duplicates import DUPLICATE, flag_duplicates, merge_labels
from misinfo_cli.io.posts.periods import PERIODS, period_keys, period_named
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.selection import Selection
from misinfo_cli.io.posts.table import to_posts
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column, require_column
from misinfo_cli.io.tables.reader import is_json, listed
from misinfo_cli.io.tables.values import as_text

log = logging.getLogger(__name__)

#: The column with each post's period or value under `by=`. It is empty for a post that has none.
GROUP = "@group"

#: The names under which a file may have had each column of the post table.
_FORMER_NAMES = {"label": names.LABEL, "handle": names.HANDLE, "id": names.POST_ID}
_FORMER_NAMES |= {"lang": names.LANG, "time": names.TIME, "user": names.USER, "text": names.TEXT}


class PostStream:
    """Iterate over it, once, for the post table in batches without duplicates.

    With `by`, the batches also have `GROUP`. At the end it reports what was left out.
    """

    def __init__(
        self,
        inputs: Inputs,
        reading: Reading | None = None,
        *,
        selection: Selection | None = None,
        keep: Sequence[str] = (),
        by: str | None = None,
    ) -> None:
        self.inputs, self.reading = listed(inputs), reading or Reading()
        self.selection, self.keep, self.by = selection or Selection(), keep, by
        #: The rows as the files have them. Replace it to look at them, or thin them out, first.
        self.cells = read_cells(self.inputs, self.reading)
        #: The name of the period or the column that `by` turned out to be.
        self.group_name = period_named(by or "") or by or ""
        #: The first posts, with all their columns, once they have been read.
        self.head = pd.DataFrame()
        self.left_out: Counter[str] = Counter()
        self._posts = 0

    @property
    def sources(self) -> list[PathLike | pd.DataFrame]:
        """All that is read: the posts, and any files of labels."""
        labels = self.reading.labels
        return [*self.inputs, *([] if labels is None else listed(labels))]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self.batches()

    def batches(
        self, duplicates: Literal["drop", "flag", "keep"] = "drop", *, authors: bool = False
    ) -> Iterator[pd.DataFrame]:
        """The posts. `authors` says that a file of labels likely lists authors.

        A command that gives each post a row of its own asks to `keep` the duplicates or, if it
        counts posts too, to `flag` them in the column `DUPLICATE`.
        """
        batches = to_posts(self.cells, self.reading, authors=authors)
        if self.reading.labels is None:
            batches = self._pooled(batches, duplicates == "drop")
        batches = self._selected(batches)
        if self.keep or (self.by and not period_named(self.by)):
            batches = self._with_all_columns(batches)
        if self.by:
            batches = self._grouped(batches, self.by)
        if duplicates != "keep":
            batches = flag_duplicates(batches)
        if duplicates == "drop":
            merged = merge_labels(batches)
            batches = (self.drop(posts, posts.pop(DUPLICATE), "duplicates") for posts in merged)
        for posts in batches:
            self.head = self.head if len(self.head) else _own_columns(posts.head(1000))
            yield posts if duplicates != "keep" else posts.drop(columns=TWO_LABELS, errors="ignore")
        report_drops("Left out", "post", self.left_out, warn=self._posts == 0)

    def table(self) -> Iterator[pd.DataFrame]:
        """Every post, duplicates too, in batches that share their columns, as a file needs."""
        return self._with_all_columns(self.batches("keep"))

    def drop(
        self, posts: pd.DataFrame, unwanted: pd.Series | np.ndarray, reason: str
    ) -> pd.DataFrame:
        """A batch without the `unwanted` posts, which are counted under `reason`."""
        self.left_out[reason] += (count := int(unwanted.sum()))
        self._posts -= count
        return posts[~unwanted].reset_index(drop=True) if count else posts

    def kept(self, posts: pd.DataFrame) -> pd.DataFrame:
        """The columns that `keep` names, under those names."""
        columns = _own_columns(posts).columns
        found = {}
        for name in self.keep:
            renamed = [own for own, former in _FORMER_NAMES.items() if find_column([name], former)]
            found[name] = posts[require_column(columns, [name, *renamed], "The input", "`keep=`")]
        return pd.DataFrame(found, index=posts.index)

    def _pooled(self, batches: Iterator[pd.DataFrame], wanted: bool) -> Iterator[pd.DataFrame]:
        """Posts that come with a row for each coder get their majority's label, if `wanted`."""
        first = next(batches)
        coder = find_column(first.columns, names.CODER)
        if wanted and coder and (first["label"] != "").any():
            held = [first, *batches]
            rows = pd.concat(
                posts.filter(["id", "text", "label", coder, "chosen"]) for posts in held
            )
            table = rows.fillna("").rename(columns={"text": TEXT})
            join = LabelJoin([("The input", table)], False, None, self.reading.disagreements)
            yield from join.apply(held)
        elif self.reading.disagreements:
            raise InputError("`disagreements=` needs the coders' files. Give them with `labels=`.")
        else:
            yield from chain([first], batches)

    def _selected(self, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for posts in batches:
            self._posts += len(posts)
            for reason, is_unwanted in self.selection.rules():
                posts = self.drop(posts, is_unwanted(posts), reason)
            yield posts

    def _with_all_columns(self, batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        return batches if _is_one_table(self.inputs) else same_columns(batches)

    def _grouped(self, batches: Iterable[pd.DataFrame], by: str) -> Iterator[pd.DataFrame]:
        period, spell = period_named(by), Spellings()
        any_post = any_key = False
        for posts in batches:
            if period:
                keys = period_keys(posts["time"], period)
            elif column := find_column(posts.columns, [by]):
                cells = pd.Series(as_text(posts[column]), posts.index, dtype="str")
                keys = spell(cells.str.replace("[\\s\u00a0\u3000]+", " ", regex=True).str.strip())
                self.group_name = column
            else:
                raise InputError(
                    f"The posts have no column {by!r} to group by. "
                    f"Give {', '.join(PERIODS)} or one of: {', '.join(posts.columns)}."
                )
            any_post, any_key = any_post or len(posts) > 0, any_key or (keys != "").any()
            yield posts.assign(**{GROUP: keys})
        if any_post and not any_key:
            raise InputError(
                f"No post has a time, so the posts can't be grouped by {period}."
                if period
                else f"The column {by!r} is empty, so the posts can't be grouped by it."
            )


def report_drops(
    verb: str, what: str, reasons: Counter[str] | Iterable[str], *, warn: bool = False
) -> None:
    """Say how many posts or authors were left out, and why. An empty reason is none."""
    counts = +Counter(reasons)
    del counts[""]
    if counts:
        each = "; ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
        level = logging.WARNING if warn else logging.INFO
        log.log(level, f"{verb} {counted(counts.total(), what)}: {each}.")


def _own_columns(posts: pd.DataFrame) -> pd.DataFrame:
    return posts.drop(columns=[GROUP, DUPLICATE, TWO_LABELS], errors="ignore")


def _is_one_table(inputs: Inputs) -> bool:
    """Whether all batches will have the first one's columns, so that they need not wait."""
    if len(paths := listed(inputs)) != 1:
        return False
    if isinstance(path := paths[0], pd.DataFrame):
        return True
    if str(path) == "-" or not Path(path).is_file():
        return False
    first = next(find_sources([path]), None)
    return first is not None and not first.listed and not is_json(first)
