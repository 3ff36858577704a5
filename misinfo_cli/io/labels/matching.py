"""Find the post or the author that each row of a file of labels is about.

A labelling tool renumbers its rows, so an `id` that matches proves little. Each way to join is
tried, and checked against the texts where both sides have them.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.labels.spelling import as_key, is_damaged
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column, plain, require_column
from misinfo_cli.io.tables.profile import Column
from misinfo_cli.io.tables.values import as_text
from misinfo_cli.text.words import tokenize

log = logging.getLogger(__name__)

#: The column with the text of a row's post, and that which says it is surely no coder's remark.
TEXT, IS_POST = "@text", "@is_post"

#: Tools count their rows with such numbers, so one may match by chance.
_COUNTER = r"\d{1,8}"
#: With a greater share of its rows against their texts, a key is not the posts' own.
_MOST_AGAINST = 0.1
_SHOWN = ["id", "user", "text"]


class PostKeys:
    """A batch of posts, whose columns are made comparable once for all files."""

    def __init__(self, posts: pd.DataFrame) -> None:
        self.posts, self._keys = posts, dict[str, pd.Series]()

    def matching(self, column: str, wanted: pd.Index) -> pd.DataFrame:
        """The posts whose `column` has one of the `wanted` keys, with that `key`."""
        if column not in self._keys:
            is_text = column in ("text", "original_text")
            self._keys[column] = (_folded if is_text else as_key)(self.posts[column].astype("str"))
        found = wanted.get_indexer(self._keys[column].astype(object)) >= 0
        hits = self.posts.loc[found, self.posts.columns.intersection(_SHOWN)]
        return hits.reindex(columns=_SHOWN, fill_value="").assign(key=self._keys[column][found])


@dataclass
class _Route:
    """One way to join: the rows' `keys`, and the posts' `columns` to look for them in."""

    #: What to call it in a note.
    name: str
    kind: Literal["post", "user", "text"]
    keys: pd.Series
    columns: Sequence[str]
    _hits: list[pd.DataFrame] = field(default_factory=list)

    def look_up(self, batch: PostKeys) -> None:
        for column in filter(None, (find_column(batch.posts, [name]) for name in self.columns)):
            hits = batch.matching(column, self._wanted)
            self._hits.append(hits.drop_duplicates(self._distinct))

    @cached_property
    def hits(self) -> pd.DataFrame:
        """Each `key` that was found, with its posts."""
        none = pd.DataFrame(columns=[*_SHOWN, "key"], dtype="str")
        return pd.concat([none, *self._hits]).drop_duplicates(self._distinct)

    @cached_property
    def rows(self) -> pd.Index:
        """The rows whose key was found."""
        return self.keys.index[among(self.keys, self.hits["key"])].unique()

    @property
    def _distinct(self) -> list[str]:
        return ["key", "user"] if self.kind == "user" else ["key", "id", "text"]

    @cached_property
    def _wanted(self) -> pd.Index:
        keys = self.keys if self.kind == "text" else self.keys[~is_damaged(self.keys)]
        return pd.Index(keys.unique(), dtype=object)


@dataclass(frozen=True)
class Match:
    """A file's rows with what each is about."""

    route: str
    #: `row`, and its post's `id`, `user` and `text`. For an author, the post is their first.
    pairs: pd.DataFrame
    of_authors: bool
    rows: int


class LabelFile:
    """One file's labelled `rows`, numbered from 0, with `coder` and `vote`. Show it every post."""

    def __init__(self, name: str, rows: pd.DataFrame, authors_first: bool) -> None:
        self.name, self.rows = name, rows
        self._texts = (
            _folded(rows[TEXT]) if TEXT in rows else pd.Series("", rows.index, dtype="str")
        )
        self._by_text = _Route(
            "text", "text", self._texts[self._texts != ""], ["text", "original_text"]
        )
        self._routes = [*self._by_ids(authors_first), *self._by_other_keys()]
        if not self._routes and self._by_text.keys.empty:
            require_column(rows.columns, ["id"], name)

    def look_up(self, batch: PostKeys) -> None:
        """Keep the posts of a batch that any row may be about."""
        for route in (*self._routes, self._by_text):
            if len(route.keys):
                route.look_up(batch)

    def match(self) -> Match | None:
        """The join that fits best, after `look_up`; None if nothing matches."""
        scored, refuted, clashes = [], [], []
        for route in (route for route in self._routes if len(route.rows)):
            pairs = route.keys.rename("key").rename_axis("row").reset_index().merge(route.hits)
            pairs = (
                self._checked(pairs)
                if route.kind == "post"
                else pairs.assign(same=False, against=False)
            )
            matched, against = (each["row"].nunique() for each in (pairs, pairs[pairs["against"]]))
            if against > _MOST_AGAINST * matched:
                refuted.append((route, pairs[pairs["against"]].iloc[0], against, matched))
            elif (clash := self._clash(pairs)) is not None:
                clashes.append((matched, clash))
            elif route.name in ("post", "user") or len(pairs) < 1.5 * matched:
                scored.append((matched * _weight(route, pairs), route, pairs))
        if len(self._by_text.rows):
            scored.append((1.5 * len(self._by_text.rows), self._by_text, pd.DataFrame()))
        _, best, pairs = max(scored, key=lambda each: each[0], default=(0, None, pd.DataFrame()))
        found = len(best.rows) if best else 0
        for route, example, against, matched in refuted:
            if 2 * found < matched:
                raise InputError(
                    f"{self.name}: {against:,} of the {matched:,} rows that match by {route.name} "
                    f"have another text than their post, as {example['key']!r} has. Export the "
                    "labels with the posts' own ids or, if only the texts changed, without those."
                )
        if clashes and 2 * found <= max(clashes)[0]:
            raise InputError(
                f"{self.name} gives {max(clashes)[1]!r} two labels. Keep one, or say who gave "
                "each in a column called `coder`."
            )
        if best and refuted:
            log.info(
                f"{self.name}: its ids are not the posts' own, so it is joined by {best.name}."
            )
        return self._as_match(best, pairs) if best else None

    def _as_match(self, route: _Route, pairs: pd.DataFrame) -> Match:
        if route.kind == "text":
            return Match("text", self._text_pairs(route.rows), False, len(route.rows))
        # A row whose id is wrong, or was rounded by a spreadsheet, may still be found by its text.
        rounded = route.keys.index[_is_rounded(route.keys)].difference(pairs["row"])
        wrong = pairs["row"][pairs["against"]].unique()
        mended = self._by_text.rows.intersection(rounded.union(wrong))
        if len(wrong):
            log.warning(
                f"{self.name}: {len(wrong):,} rows have another text than the post with their id. "
                "They count only where that text is found."
            )
        pairs = pairs[~pairs["against"]]
        rows = pairs["row"].nunique() + len(mended)
        pairs = pd.concat([pairs[["row", *_SHOWN]], self._text_pairs(mended)])
        return Match(route.name, pairs, route.kind == "user", rows)

    def _text_pairs(self, rows: pd.Index) -> pd.DataFrame:
        """Every post with a row's text gets its label, unless its coder gave the text two."""
        votes = self.rows.loc[rows, ["coder", "vote"]].assign(key=self._texts).drop_duplicates()
        if (twice := votes.duplicated(["coder", "key"], keep=False)).any():
            log.warning(f"{self.name}: left out {twice.sum():,} labels that differ for one text.")
        pairs = votes[~twice].rename_axis("row").reset_index().merge(self._by_text.hits)
        return pairs[["row", *_SHOWN]]

    def _checked(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Add whether a row has its post's text (`same`), or surely another's (`against`)."""
        own = self._texts.loc[pairs["row"]].set_axis(pairs.index)
        found = self._by_text.hits.rename(columns={"key": "own"})[["own", "id", "text"]]
        same = pairs.assign(own=own).merge(found, how="left", indicator=True)["_merge"] == "both"
        # Of several posts with one id, the text tells which is meant.
        pairs = pairs.assign(same=same, own=own)
        pairs = pairs[pairs["same"] | ~pairs["row"].isin(pairs["row"][same])]
        differing = pairs[~pairs["same"] & (pairs["own"] != "") & (pairs["text"] != "")]
        elsewhere = among(differing["own"], self._by_text.hits["key"])
        by_chance = differing["key"].str.fullmatch(_COUNTER) & (IS_POST in self.rows)
        against = [
            own not in text and (moved or (unsure and not _are_similar(own, text)))
            for own, text, moved, unsure in zip(
                differing["own"], _folded(differing["text"]), elsewhere, by_chance, strict=True
            )
        ]
        return pairs.assign(against=pairs.index.isin(differing.index[against]))

    def _clash(self, pairs: pd.DataFrame) -> str | None:
        """A key for whose post, or author, one coder gives two labels."""
        votes = pairs[~pairs["against"]].join(self.rows[["coder", "vote"]], on="row")
        unit = ["coder", "key", "id", "text"]
        votes = votes.drop_duplicates([*unit, "vote"])
        return next(iter(votes["key"][votes.duplicated(unit)]), None)

    def _by_ids(self, authors_first: bool) -> list[_Route]:
        """By the posts' ids or their authors', the likelier first."""
        rows, post = self.rows, find_column(self.rows.columns, names.POST_ID)
        found = (find_column(rows.columns, known) for known in (names.USER, names.HANDLE))
        users = list(dict.fromkeys(filter(None, found)))

        def by_user(columns: Sequence[str]) -> _Route:
            return _Route("user", "user", self._keys(columns), ["handle", "user"])

        if not post:
            return [by_user(users)] if users else []
        by_post, coded = _Route("post", "post", self._keys([post]), ["id"]), rows.groupby("coder")
        # Labels of single posts must not spread to their authors' other posts.
        repeat = (
            users and as_key(rows[users[0]]).groupby(rows["coder"]).nunique().lt(coded.size()).any()
        )
        if plain(post) not in ("id", "idstr") or repeat:
            return [by_post]
        counted = rows[post].str.fullmatch(r"[0-9]{1,8}").all()
        if users and counted and coded[post].agg(_counts_rows).all():
            return [by_user(users), by_post]
        return [by_user([post, *users]), by_post][:: 1 if authors_first else -1]

    def _by_other_keys(self) -> Iterator[_Route]:
        """By a column that the posts have too, or that has their ids under another name."""
        used = [
            find_column(self.rows, known) for known in (names.POST_ID, names.USER, names.HANDLE)
        ]
        for name in self.rows.columns.drop(list(filter(None, used))):
            column = Column(name, self.rows[:1000])
            if column.ends_in({*names.ID_WORDS, "url", "link"}) and not column.has(
                names.CODER_WORDS | names.AUTHOR_WORDS
            ):
                own = [name.rpartition(".")[2], name]
                is_own = column.share(_COUNTER) < 0.5 and not column.has(names.OTHER_WORDS)
                yield _Route(repr(name), "post", self._keys([name]), [*own, *["id"] * is_own])

    def _keys(self, columns: Sequence[str]) -> pd.Series:
        keys = pd.concat(as_key(self.rows[name]) for name in columns)
        return keys[keys != ""]


def among(values: pd.Series, wanted: pd.Series) -> np.ndarray:
    """`values.isin(wanted)` for texts, without pandas' loop in Python over `wanted`."""
    return pc.is_in(as_text(values), as_text(wanted)).to_numpy(zero_copy_only=False)


def _weight(route: _Route, pairs: pd.DataFrame) -> float:
    """How much a row that matches counts, beside the 1.5 of one that matches by its text alone."""
    if pairs["same"].mean() >= 0.5:
        return 2
    return 1.2 if route.kind == "post" and route.name != "post" else 1


def _counts_rows(ids: pd.Series) -> bool:
    numbers = ids.astype(int)
    return bool(numbers.iloc[0] <= 1 and (numbers.diff().dropna() == 1).all())


def _is_rounded(keys: pd.Series) -> pd.Series:
    return is_damaged(keys) | keys.str.fullmatch(r"\d{15}0{3,}")


def _folded(texts: pd.Series) -> pd.Series:
    return texts.str.lower().str.replace("[\\s\u00a0]+", " ", regex=True).str.strip()


def _are_similar(one: str, other: str) -> bool:
    """Whether the shorter may be the longer one cleaned or cut: they share half of its words."""
    first, second = (
        {word for word in tokenize(text[:2000]) if word[0].isalnum()} for text in (one, other)
    )
    return 2 * len(first & second) >= min(len(first), len(second))
