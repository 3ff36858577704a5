"""Choose posts by language, time, author or keyword."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow.compute as pc

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import PathLike
from misinfo_cli.io.labels.spelling import as_key
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.reader import read_list
from misinfo_cli.io.tables.values import as_text
from misinfo_cli.text.language import UNKNOWN, language_code


@dataclass(frozen=True)
class Selection:
    """Which posts to keep. `start` and `end` are included; nothing given keeps all."""

    languages: Collection[str] = ()
    start: pd.Timestamp | None = None
    end: pd.Timestamp | None = None
    users: Collection[str] = ()
    #: Words or phrases, of which a post has to have one, in any case.
    contains: Collection[str] = ()

    def __post_init__(self) -> None:
        for name in self.languages:
            if not (len(code := language_code(name)) in (2, 3) and code.isalpha()):
                raise InputError(f"`lang=` {name!r}: give two-letter codes, as in en,zh.")
        if self.start and self.end and self.start > self.end:
            raise InputError("`start=` is later than `end=`. Swap them.")

    def rules(self) -> Iterator[tuple[str, Callable[[pd.DataFrame], pd.Series]]]:
        """Each reason to leave posts out, with the function that finds them in a batch."""
        if self.users:
            yield "by other users", self._by_other_users
        if self.start or self.end:
            yield "without a time", lambda posts: posts["time"].isna()
        if self.start:
            yield "before `start=`", lambda posts: posts["time"] < self.start
        if self.end:
            yield "after `end=`", lambda posts: posts["time"] > self.end
        if self.contains:
            yield "without a keyword", self._without_keywords
        if self.languages:
            wanted = [UNKNOWN, *map(language_code, self.languages)]
            yield "in other languages", lambda posts: ~posts["lang"].isin(wanted)

    def _by_other_users(self, posts: pd.DataFrame) -> pd.Series:
        keys = as_key(pd.Series(list(self.users), dtype="str"))
        known = [as_key(posts[name]).isin(keys) for name in ("user", "handle") if name in posts]
        return ~pd.concat(known, axis=1).any(axis=1)

    def _without_keywords(self, posts: pd.DataFrame) -> pd.Series:
        found = pc.match_substring_regex(as_text(posts["text"]), "(?i)" + _any_of(self.contains))
        return ~pd.Series(found.to_numpy(zero_copy_only=False), posts.index)


def read_users(path: PathLike) -> list[str]:
    """User ids or handles, one a line or in a table; a profile's address stands for its handle."""
    users = pd.Series(read_list(path, (*names.USER, "id")), dtype="str")
    return users.str.replace(r"^https?://\S*/([^/?]+)/?(?:\?.*)?$", r"\1", regex=True).tolist()


def _any_of(keywords: Iterable[str]) -> str:
    """A keyword may end inside a word, so `vaccin` finds `vaccines`, but `dam` not `Amsterdam`."""
    patterns = []
    for keyword in keywords:
        start = r"(?:^|[^\p{Latin}\d])" if keyword[:1].isascii() and keyword[:1].isalnum() else ""
        patterns.append(start + r"\s+".join(map(re.escape, keyword.split())))
    return "|".join(patterns)
