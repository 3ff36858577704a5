"""Keep some of the posts, and count the others by reason."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import strings
from misinfo_cli.io.files.scratch import same_columns
from misinfo_cli.io.files.sources import PathLike
from misinfo_cli.io.files.unpacking import find_sources
from misinfo_cli.io.labels.reader import as_key
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.reader import Inputs, is_json, listed, read_list
from misinfo_cli.io.tables.values import TimeParser, as_text
from misinfo_cli.text.language import UNKNOWN, language_code

log = logging.getLogger(__name__)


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

    def apply(self, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """The batches without the other posts, which are counted in a note at the end."""
        dropped: Counter[str] = Counter()
        kept = 0
        for posts in batches:
            left = pd.Series(True, posts.index)
            for reason, unwanted in self._unwanted(posts):
                dropped[reason] += int((left & unwanted).sum())
                left &= ~unwanted
            kept += int(left.sum())
            yield posts if left.all() else posts[left].reset_index(drop=True)
        if reasons := ", ".join(f"{count:,} {reason}" for reason, count in (+dropped).items()):
            note = f"Kept {kept:,} of {kept + dropped.total():,} posts; left out {reasons}."
            log.log(logging.INFO if kept else logging.WARNING, note)

    def _unwanted(self, posts: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
        if self.users:
            keys = as_key(pd.Series(list(self.users), dtype="str"))
            known = [as_key(posts[name]).isin(keys) for name in ("user", "handle") if name in posts]
            yield "by other users", ~pd.concat(known, axis=1).any(axis=1)
        if self.start or self.end:
            yield "without a time", posts["time"].isna()
        if self.start:
            yield "before `start=`", posts["time"] < self.start
        if self.end:
            yield "after `end=`", posts["time"] > self.end
        if self.contains:
            found = pc.match_substring_regex(
                as_text(posts["text"]), "(?i)" + _any_of(self.contains)
            )
            yield "without a keyword", ~pd.Series(found.to_numpy(zero_copy_only=False), posts.index)
        if self.languages:
            wanted = [UNKNOWN, *map(language_code, self.languages)]
            yield "in other languages", ~posts["lang"].isin(wanted)


def convert(
    inputs: Inputs,
    reading: Reading | None = None,
    selection: Selection | None = None,
    label: str | None = None,
) -> Iterator[pd.DataFrame]:
    """The post table in batches that share their columns. `label` replaces every post's own."""
    inputs = listed(inputs)
    batches = (selection or Selection()).apply(read_posts(inputs, reading))
    if label is not None:
        batches = (posts.assign(label=label.strip()) for posts in batches)
    return batches if _is_one_table(inputs) else same_columns(batches)


def convert_posts(
    inputs: Inputs,
    reading: Reading | None = None,
    *,
    lang: str | Collection[str] = (),
    start: str | date | None = None,
    end: str | date | None = None,
    users: str | Collection[str] = (),
    contains: str | Collection[str] = (),
    label: str | None = None,
) -> pd.DataFrame:
    """The whole post table, as `posts convert` writes it. `start` and `end` are included."""
    order = reading.date_order if reading else None
    selection = Selection(
        strings(lang),
        parse_moment(start, "`start=`", order),
        parse_moment(end, "`end=`", order, last=True),
        strings(users),
        strings(contains),
    )
    return pd.concat(convert(inputs, reading, selection, label), ignore_index=True)


def parse_moment(
    text: str | date | None, option: str, order: str | None = None, *, last: bool = False
) -> pd.Timestamp | None:
    """An option's time in UTC. A year, a month or a day gives its first second, or its `last`."""
    if text is None:
        return None
    text = str(text).strip()
    parts = len(text.split("-")) if text[:4].isdecimal() and len(text) in (4, 7) else 3
    full = text + "-01" * (3 - parts)
    try:
        moment = TimeParser(option, order).parse(pd.Series([full], dtype="str")).iloc[0]
    except InputError:
        moment = pd.NaT
    if pd.isna(moment):
        raise InputError(f"{option} {text!r} is not a clear date. Write it as 2019-06-09.")
    if last and ":" not in text and moment == moment.normalize():
        period = pd.DateOffset(**{("years", "months", "days")[parts - 1]: 1})
        return moment + period - pd.Timedelta(seconds=1)
    return moment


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


def _is_one_table(inputs: Inputs) -> bool:
    """Whether all batches will have the first one's columns, so that they can be streamed."""
    if len(paths := listed(inputs)) != 1:
        return False
    if isinstance(path := paths[0], pd.DataFrame):
        return True
    if str(path) == "-" or not Path(path).is_file():
        return False
    sources = find_sources([path])
    first = next(sources, None)
    return first is not None and not first.listed and not is_json(first)
