"""Join a file of labels to posts, by whichever key fits them best."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.io import names
from misinfo_cli.io.columns import find_column, plain, require_column
from misinfo_cli.io.labels import as_key, is_damaged, tidy
from misinfo_cli.io.sources import PathLike
from misinfo_cli.io.spool import Spool

log = logging.getLogger(__name__)


@dataclass
class _Route:
    """One way to join: a label for each key, which stands for a `post` or a `user`."""

    unit: str
    labels: pd.Series
    matched: set[str] = field(default_factory=set)

    def look_up(self, posts: pd.DataFrame) -> pd.Series:
        found = np.full(len(posts), -1)
        for column in ["id"] if self.unit == "post" else ["handle", "user"]:
            if column in posts:
                places = self.labels.index.get_indexer(as_key(posts[column]))
                self.matched.update(self.labels.index[np.unique(places[places >= 0])])
                found = np.where(places >= 0, places, found)
        labels = self.labels.array.take(found, allow_fill=True, fill_value="")
        return pd.Series(labels, posts.index, dtype="str")


@dataclass
class LabelJoin:
    """Gives batches of posts the labels of a file, by post id, user id or handle."""

    path: PathLike
    table: pd.DataFrame
    #: Whether an `id` that fits posts and authors equally is taken as an author's.
    authors_first: bool
    _route: _Route | None = None
    _posts: int = 0

    def __call__(self, posts: pd.DataFrame) -> pd.Series:
        """The labels of a batch. The first batch in which any match settles the kind of key."""
        if self._route is None:
            self._settle([posts])
        labels = (self._route or self._routes[0]).look_up(posts)
        self._posts += int((labels != "").sum())
        return labels

    def apply(self, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """The batches with their labels, joined on the kind of key that fits all of them best."""
        with Spool() as spool:
            if len(self._routes) > 1:
                tickets = [spool.put(posts) for posts in batches]
                self._settle(map(spool.get, tickets))
                batches = map(spool.get, tickets)
            for posts in batches:
                yield posts.assign(label=self(posts))
        self.report()

    def report(self) -> None:
        """Say how many labels matched; none is an error."""
        if self._route is None:
            raise InputError(
                f"{self.path}: no row matches a post id, user id or handle in the posts. "
                "Check the ids (spreadsheets round long ones), or give --user-column."
            )
        route = self._route
        matched, rows = self._rows_matched(route), len(self._labelled)
        log.info(
            f"{self.path}: {matched:,} of {rows:,} labels matched by {route.unit}, "
            f"covering {self._posts:,} posts."
        )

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
        labels = tidy(self.table["label"])
        return self.table.assign(label=labels)[(labels != "").to_numpy()]

    @cached_property
    def _columns(self) -> dict[str, list[str]]:
        """The key columns of each unit that the file may be about, the likelier unit first."""
        table = self._labelled
        post = find_column(table.columns, names.POST_ID)
        found = (find_column(table.columns, known) for known in (names.USER, names.HANDLE))
        users = list(dict.fromkeys(filter(None, found)))
        if not post:
            return {"user": users or [require_column(table.columns, ("id",), str(self.path))]}
        bare = plain(post) in ("id", "idstr")
        # Labels of single posts must not spread to their authors' other posts.
        if not bare or (users and not as_key(table[users[0]]).is_unique):
            return {"post": [post]}
        numbers = [str(number) for number in range(len(table) + 1)]
        counts_rows = bool(users) and table[post].tolist() in (numbers[1:], numbers[:-1])
        units = {"post": [post], "user": users if counts_rows else [post, *users]}
        return dict(reversed(units.items())) if self.authors_first or counts_rows else units

    @cached_property
    def _routes(self) -> list[_Route]:
        labels, routes = self._labelled["label"], []
        for unit, columns in self._columns.items():
            pairs = pd.concat(
                pd.DataFrame({"key": as_key(self._labelled[name]), "label": labels})
                for name in columns
            )
            pairs = pairs[(pairs["key"] != "") & ~is_damaged(pairs["key"])]
            pairs = pairs.assign(same=pairs["label"].str.lower()).drop_duplicates(["key", "same"])
            routes.append(_Route(unit, pairs.set_index("key")["label"]))
        if sound := [route for route in routes if route.labels.index.is_unique]:
            return sound
        keys = routes[0].labels.index
        raise InputError(f"{self.path} gives {keys[keys.duplicated()][0]!r} two labels. Keep one.")
