"""Join files of labels to posts, by whichever key fits them best."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.scratch import Spool
from misinfo_cli.io.labels import agreement
from misinfo_cli.io.labels.reader import as_key, is_damaged, tidy
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column, plain, require_column

log = logging.getLogger(__name__)

#: The post table's columns in which each kind of key is looked up.
_KEY_COLUMNS = {"post": ["id"], "user": ["handle", "user"], "text": ["text"]}


@dataclass
class _Route:
    """One way to join: the `label`, and perhaps `chosen`, of keys that stand for a `unit`."""

    unit: str
    rows: pd.DataFrame
    #: The votes for each label, of the keys that several files label.
    votes: pd.DataFrame
    matched: set[str] = field(default_factory=set)

    def look_up(self, posts: pd.DataFrame) -> pd.DataFrame:
        found, keys = np.full(len(posts), -1), self.rows.index
        for column in _KEY_COLUMNS[self.unit]:
            if column in posts:
                places = keys.get_indexer(as_key(posts[column]))
                self.matched.update(keys[np.unique(places[places >= 0])])
                found = np.where(places >= 0, places, found)
        taken = {
            name: cells.array.take(found, allow_fill=True, fill_value="")
            for name, cells in self.rows.items()
        }
        return pd.DataFrame(taken, posts.index, dtype="str")


@dataclass
class LabelJoin:
    """Gives batches of posts the labels of some files, by post id, user id or handle.

    Each file is one coder's. Where they differ, after `label_map`, the majority's label stands.
    """

    tables: Sequence[tuple[str, pd.DataFrame]]
    #: Whether an `id` that fits posts and authors equally is taken as an author's.
    authors_first: bool
    label_map: Mapping[str, str] = field(default_factory=dict)
    _route: _Route | None = None
    _posts: int = 0

    def __call__(self, posts: pd.DataFrame) -> pd.Series:
        """The labels of a batch, not yet renamed by `label_map`."""
        return self.join(posts)["label"]

    def join(self, posts: pd.DataFrame) -> pd.DataFrame:
        """A batch with `label`, and with `chosen` if a file has that column.

        The first batch in which any key matches settles the kind of key.
        """
        if self._route is None:
            self._settle([posts])
        found = (self._route or self._routes[0]).look_up(posts)
        self._posts += int((found["label"] != "").sum())
        return posts.assign(**found)

    def apply(self, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """The batches with their labels, joined on the kind of key that fits all of them best."""
        with Spool() as spool:
            if len(self._routes) > 1:
                tickets = [spool.put(posts) for posts in batches]
                self._settle(map(spool.get, tickets))
                batches = map(spool.get, tickets)
            yield from map(self.join, batches)
        self.report()

    def report(self) -> None:
        """Say how many labels matched, and how well the files agree. No match is an error."""
        if self._route is None:
            raise InputError(
                f"{self._where}: no row matches a post id, user id or handle in the posts. "
                "Check the ids (spreadsheets round long ones), or give `user_column=`."
            )
        route = self._route
        matched, rows = self._rows_matched(route), len(self._labelled)
        log.info(
            f"{self._where}: {matched:,} of {rows:,} labels matched by {route.unit}, "
            f"covering {self._posts:,} posts."
        )
        if len(route.votes):
            log.info(agreement.describe(route.votes))

    @property
    def _where(self) -> str:
        return ", ".join(dict.fromkeys(name for name, _ in self.tables))

    def _settle(self, batches: Iterable[pd.DataFrame]) -> None:
        for posts in batches:
            for route in self._routes:
                route.look_up(posts)
        best = max(self._routes, key=self._rows_matched)
        self._route = best if best.matched else None

    def _rows_matched(self, route: _Route) -> int:
        columns = self._columns[route.unit]
        hits = [as_key(self._labelled[name]).isin(route.matched).to_numpy() for name in columns]
        return int(np.any(hits, axis=0).sum())

    @cached_property
    def _labelled(self) -> pd.DataFrame:
        """The rows that have a label, with their `file`, and one name for each kind of key."""
        parts, keys = [], (names.POST_ID, names.USER, names.HANDLE)
        first_names: dict[Sequence[str], str] = {}
        for number, (where, table) in enumerate(self.tables):
            require_column(table.columns, ("id", *chain.from_iterable(keys)), where)
            columns = {"label": tidy(table["label"]), "file": number}
            for known in (*keys, ("chosen",), ("text",)):
                if name := find_column(table.columns, known):
                    columns[first_names.setdefault(known, name)] = table[name]
            parts.append(pd.DataFrame(columns))
        table = pd.concat(parts, ignore_index=True).fillna("")
        if (table["label"] == "").all():
            raise InputError(f"{self._where}: no label is filled in.")
        return table[table["label"] != ""]

    @cached_property
    def _columns(self) -> dict[str, list[str]]:
        """The key columns of each unit that the file may be about, the likelier unit first."""
        table = self._labelled
        post = find_column(table.columns, names.POST_ID)
        found = (find_column(table.columns, known) for known in (names.USER, names.HANDLE))
        users = list(dict.fromkeys(filter(None, found)))
        if not post:
            return {"user": users}
        # A coder's spreadsheet rounds long ids when it saves the sheet, but leaves the text.
        rounded = is_damaged(table[post]) | table[post].str.fullmatch(r"\d{15}0{3,}")
        if rounded.any() and (text := find_column(table.columns, ["text"])):
            return {"post": [post], "text": [text]}
        bare = plain(post) in ("id", "idstr")
        by_file = [rows for _, rows in table.groupby("file")]
        # Labels of single posts must not spread to their authors' other posts.
        if not bare or (users and not all(as_key(rows[users[0]]).is_unique for rows in by_file)):
            return {"post": [post]}
        numbers = [str(number) for number in range(len(table) + 1)]
        counts_rows = bool(users) and all(
            rows[post].tolist() in (numbers[1 : len(rows) + 1], numbers[: len(rows)])
            for rows in by_file
        )
        units = {"post": [post], "user": users if counts_rows else [post, *users]}
        return dict(reversed(units.items())) if self.authors_first or counts_rows else units

    @cached_property
    def _routes(self) -> list[_Route]:
        table, routes, clashes = self._labelled, [], []
        chosen = find_column(table.columns, ["chosen"])
        rows = table[["label", "file"]].assign(vote=tidy(table["label"], self.label_map))
        rows["vote"] = rows["vote"].str.lower()
        if chosen:
            rows["chosen"] = table[chosen].str.strip()
        for unit, columns in self._columns.items():
            pairs = pd.concat(rows.assign(key=as_key(table[name])) for name in columns)
            pairs = pairs[(pairs["key"] != "") & ~is_damaged(pairs["key"])]
            pairs = pairs.drop_duplicates(["key", "file", "vote"]).reset_index(drop=True)
            twice = pairs[pairs.duplicated(["key", "file"])]
            if twice.empty:
                routes.append(_Route(unit, *_voted(pairs)))
            else:
                clashes.append(twice.iloc[0])
        if routes:
            return routes
        raise InputError(
            f"{self.tables[clashes[0]['file']][0]} gives {clashes[0]['key']!r} two labels. "
            "Keep one, or give each coder a file of their own."
        )


def _voted(pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row a key, with the label that most files give it, and the votes where there are more."""
    cast = pairs[pairs["vote"] != ""]
    shared = cast[cast.duplicated("key", keep=False)]
    votes = shared.groupby(["key", "vote"]).size().unstack(fill_value=0)
    rows = pairs.drop_duplicates("key").set_index("key").filter(["label", "chosen"])
    winners = cast.drop_duplicates("key").set_index("key")["vote"]
    if len(votes):
        winners[votes.index] = agreement.majority(votes)
    won = cast[cast["vote"] == cast["key"].map(winners)].drop_duplicates("key")
    rows.loc[winners.index, "label"] = ""
    rows.loc[won["key"], "label"] = won["label"].to_numpy()
    if "chosen" in rows:
        # A unit that any sheet drew at random belongs to the random sample.
        rows.loc[pairs["key"][pairs["chosen"].str.lower() == "random"], "chosen"] = "random"
    return rows, votes
