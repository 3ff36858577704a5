"""The paper's filter: keep the posts that carry a seed, or a hashtag often seen with one.

The input is read once. Posts that have hashtags wait in a temporary file, unparsed, until the
counts are known.
"""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.missing import MISSING
from misinfo_cli.core.options import Hashtags, Inputs, PathLike
from misinfo_cli.core.wording import strings
from misinfo_cli.explore.options import HASHTAG_THRESHOLD
from misinfo_cli.io import exports
from misinfo_cli.io.files.scratch import Spool, Ticket
from misinfo_cli.io.posts.batches import Batch, read_cells, roles_of
from misinfo_cli.io.posts.conversion import post_texts
from misinfo_cli.io.posts.duplicates import SAME_POST, Duplicates
from misinfo_cli.io.posts.hashtags import listed_tags, lists_tags, tag_keys, written_tags
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.selection import Selection
from misinfo_cli.io.posts.stream import PostStream
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column
from misinfo_cli.io.tables.delimited import unpack
from misinfo_cli.io.tables.header import BATCH_ROWS
from misinfo_cli.io.tables.reader import read_list
from misinfo_cli.io.tables.values import as_text

log = logging.getLogger(__name__)

HONG_KONG_SEEDS = Path(__file__).with_name("data") / "hongkong_seeds.txt"

_LIST_HEADERS = ("hashtag", "hashtags", "tag", "tags", "seed", "seeds")


def read_hashtags(path: PathLike) -> list[str]:
    """Hashtags typed one or several a line, or those that a table of counts marks as `kept`."""
    tags = []
    for line in read_list(path, _LIST_HEADERS, where="kept"):
        if not re.match(r"#+ +[^\s#]+ +[^\s#]", line):  # a comment
            tags += re.split(r"[,;\t，、]|\s+(?=[#＃])", line)
    return [tag.strip(" \"'") for tag in tags]


class Filtered(NamedTuple):
    """The kept posts, and the counts of `HashtagFilter.hashtags`."""

    posts: pd.DataFrame
    hashtags: pd.DataFrame


def given_hashtags(given: Hashtags) -> list[str]:
    """Hashtags, parted by commas, and the contents of files: no hashtag has a dot or a slash."""
    if isinstance(given, Path):
        return read_hashtags(given)
    lists = (read_hashtags(it) if set(it) & set("./\\") else it.split(",") for it in strings(given))
    return [tag.strip() for tags in lists for tag in tags]


@dataclass(frozen=True)
class _Tags:
    """A batch's hashtags: post `rows[n]` carries `keys[codes[n]]`, and no pair comes twice."""

    rows: np.ndarray
    codes: np.ndarray
    keys: pa.Array

    @classmethod
    def of(cls, spaced: pd.Series) -> _Tags:
        lists = pc.ascii_split_whitespace(as_text(spaced))
        written = lists.flatten().dictionary_encode()
        folded = tag_keys(written.dictionary).dictionary_encode()
        rows, keys = lists.value_parent_indices().to_numpy(), folded.dictionary
        pairs = pd.unique(rows * len(keys) + folded.indices.take(written.indices).to_numpy())
        rows, codes = np.divmod(pairs, max(1, len(keys)))
        return cls(rows.astype(np.int32), codes.astype(np.int32), keys)

    def carrying(self, wanted: pa.Array) -> np.ndarray:
        """The posts that carry any of `wanted`."""
        return np.unique(self.rows[self._among(wanted)[self.codes]])

    def counts_in(self, rows: np.ndarray) -> dict[str, int]:
        """Each hashtag of these posts, with the number of them that carry it."""
        return self._counts(self.codes[np.isin(self.rows, rows)])

    def counts_of(self, wanted: pa.Array) -> dict[str, int]:
        """Each of these hashtags, with the number of posts that carry it."""
        return self._counts(self.codes[self._among(wanted)[self.codes]])

    def _among(self, wanted: pa.Array) -> np.ndarray:
        return pc.is_in(self.keys, wanted).to_numpy(zero_copy_only=False)

    def _counts(self, codes: np.ndarray) -> dict[str, int]:
        present, counts = np.unique(codes, return_counts=True)
        return dict(zip(self.keys.take(present).to_pylist(), counts.tolist(), strict=True))


@dataclass
class HashtagFilter:
    """Iterate over `posts`; `hashtags` then has the counts.

    Without `expand`, the seeds alone choose the posts. An excluded tag chooses none.
    """

    seeds: Collection[str]
    threshold: int = HASHTAG_THRESHOLD
    exclude: Collection[str] = ()
    expand: bool = True
    _with_seed: Counter[str] = field(default_factory=Counter, init=False)
    #: The part of `_with_seed` that is in duplicates.
    _repeated: Counter[str] = field(default_factory=Counter, init=False)
    _in_all: Counter[str] = field(default_factory=Counter, init=False)
    _posts: Counter[str] = field(default_factory=Counter, init=False)

    def __post_init__(self) -> None:
        self._excluded = set(tag_keys(self.exclude).to_pylist())
        self._seeds = set(tag_keys(self.seeds).to_pylist()) - self._excluded - {""}
        if not self._seeds:
            raise InputError("No seed is left. List hashtags in `seeds=`, and exclude fewer.")

    def posts(
        self, inputs: Inputs, reading: Reading | None = None, languages: Collection[str] = ()
    ) -> Iterator[pd.DataFrame]:
        """The kept posts, in batches of the post table. Posts in any language are counted."""
        stream = PostStream(inputs, reading, selection=Selection(languages))
        for counter in (self._with_seed, self._repeated, self._in_all, self._posts):
            counter.clear()
        reading, duplicates = stream.reading, Duplicates()
        with Spool() as spool:
            batches = read_cells(stream.inputs, reading, partial(_tag_column, reading=reading))
            tickets = [
                (batch.name, *self._count(batch, reading, duplicates, spool)) for batch in batches
            ]
            stream.cells = _joined(self._keep(tickets, spool, stream.left_out))
            yield from stream.table()

    def hashtags(self) -> pd.DataFrame:
        """The seeds and every hashtag seen with one, the commonest first.

        `count` is its posts that have a seed, `posts` all its posts, and `lift` how many times
        likelier it is in a post with a seed than in any post. Only posts with a seed are parsed
        far enough to tell duplicates, so `count` leaves them out, and the other two are of rows.
        """
        tags = sorted(self._with_seed.keys() | self._seeds)
        counts = {"count": self._with_seed, "posts": self._in_all}
        table = pd.DataFrame(
            {"hashtag": tags} | {n: [c[t] for t in tags] for n, c in counts.items()}
        )
        seeded_share = self._posts["seeded"] / max(1, self._posts["read"])
        table["lift"] = (table["count"] / table["posts"] / seeded_share).round(2)
        table["count"] -= [self._repeated[tag] for tag in tags]
        table["seed"] = table["hashtag"].isin(self._seeds)
        table["kept"] = table["hashtag"].isin(self._wanted())
        return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)

    def _count(
        self, batch: Batch, reading: Reading, duplicates: Duplicates, spool: Spool
    ) -> tuple[Ticket, Ticket]:
        cells = batch.cells
        spaced = _hashtags(batch, reading)
        tagged = spaced.index.to_numpy()
        tags = _Tags.of(spaced)
        seeded = tags.carrying(_array(self._seeds))
        self._with_seed.update(tags.counts_in(seeded))
        if len(seeded) and (roles := roles_of(batch, reading)).id:
            parsed = exports.adapt_table(unpack(cells.take(tagged[seeded])))
            posts = parsed[[roles.id, roles.text[-1]]].set_axis(SAME_POST, axis=1)
            repeated = duplicates.find(posts) & ~posts["id"].isin(MISSING).to_numpy()
            self._repeated.update(tags.counts_in(seeded[repeated]))
        self._posts.update(read=len(cells), tagged=len(tagged), seeded=len(seeded))
        return spool.put(tags), spool.put(replace(batch, cells=cells.take(tagged)))

    def _keep(
        self, tickets: list[tuple[str, Ticket, Ticket]], spool: Spool, left_out: Counter[str]
    ) -> Iterator[Batch]:
        wanted, seen, file = _array(self._wanted()), _array(self._with_seed), None
        for name, tags_ticket, batch_ticket in tickets:
            tags = spool.get(tags_ticket)
            self._in_all.update(tags.counts_of(seen))
            rows = tags.carrying(wanted)
            self._posts["kept"] += len(rows)
            # Even a file that keeps nothing has columns to give, or a missing one to report.
            if len(rows) or name != file:
                batch, file = spool.get(batch_ticket), name
                yield replace(batch, cells=batch.cells.take(rows))
        left_out["without a hashtag"] = self._posts["read"] - self._posts["tagged"]
        left_out["with only other hashtags"] = self._posts["tagged"] - self._posts["kept"]
        self._report(self._wanted() - self._seeds)

    def _wanted(self) -> set[str]:
        often = {
            tag
            for tag, count in (self._with_seed - self._repeated).items()
            if count > self.threshold
        }
        return self._seeds | (often - self._excluded if self.expand else set())

    def _report(self, added: set[str]) -> None:
        read, seeded, kept = (self._posts[name] for name in ("read", "seeded", "kept"))
        log.info(f"The hashtags keep {kept:,} of {read:,} posts, {seeded:,} of them by a seed.")
        barred = self._seeds | self._excluded
        others = [
            (tag, n)
            for tag, n in (self._with_seed - self._repeated).most_common()
            if tag not in barred
        ]
        if not seeded:
            log.warning("No post carries a seed, so the highest count is 0. Check `seeds=`.")
        elif added:
            listed = ", ".join(f"#{tag} ({n:,})" for tag, n in others[: min(8, len(added))])
            log.info(
                f"Added {len(added):,} hashtags: {listed}" + (", …" if len(added) > 8 else ".")
            )
        elif self.expand:
            highest = f"{others[0][1]:,} (#{others[0][0]})" if others else "0"
            log.warning(
                f"No other hashtag occurs with a seed more than {self.threshold:,} times: the "
                f"highest count is {highest}. Lower `threshold=` to add some."
            )


def _array(tags: Collection[str]) -> pa.Array:
    return pa.array(list(tags), pa.large_string())


def _tag_column(columns: list[str], reading: Reading) -> str | None:
    """The one column that is likely to tell a post's hashtags."""
    text = find_column(columns, reading.text_columns[:1] or names.TEXT)
    if text is None:
        return None
    return find_column(columns, names.HASHTAGS) or (None if exports.table_format(columns) else text)


def _hashtags(batch: Batch, reading: Reading) -> pd.Series:
    """The hashtags of the posts that have any, by their places in the batch."""
    roles = roles_of(batch, reading)
    if not roles.text:
        return pd.Series(dtype="str", index=np.zeros(0, int))
    if not set([roles.hashtags] if roles.hashtags else roles.text) <= set(batch.cells.columns):
        batch = replace(batch, cells=unpack(batch.cells))
    if roles.hashtags:
        cells = batch.cells[roles.hashtags].reset_index(drop=True)
        spaced = listed_tags(cells[lists_tags(cells)])
    else:
        texts = post_texts(batch, roles).reset_index(drop=True)
        spaced = written_tags(texts[texts.str.contains("[#＃]")])
    return spaced[spaced != ""]


def _joined(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Parsed batches of the usual size: few rows cost nearly as much as many."""

    def join(parts: list[Batch]) -> Batch:
        return replace(parts[0], cells=unpack(pd.concat([part.cells for part in parts])))

    for _, alike in groupby(batches, lambda batch: (batch.name, *batch.cells, batch.cells.attrs)):
        parts, rows = [], 0
        for batch in alike:
            parts.append(batch)
            if (rows := rows + len(batch.cells)) >= BATCH_ROWS:
                yield join(parts)
                parts, rows = [], 0
        if parts:
            yield join(parts)
