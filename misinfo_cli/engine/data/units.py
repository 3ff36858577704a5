"""Units: what gets a verdict. A unit is an author with their posts, or one post."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from misinfo_cli.engine.options import FeatureOptions
from misinfo_cli.io.posts.duplicates import SAME_POST
from misinfo_cli.io.posts.ids import without_repeat_number
from misinfo_cli.text.language import UNKNOWN

Unit = Literal["author", "post"]

NOT_ENGLISH = "not in English"
#: The label of a unit that has two different ones.
CONFLICT = "\0"

_POST_COLUMNS = ["unit", "id", "user", "time", "text", "lang", "english", "is_repost", "label"]


class View(Protocol):
    """A form in which a member sees units. It is hashable, and learns nothing from them."""

    def transform(self, units: Units) -> Any:
        """A row a unit: a DataFrame, or anything that an array of row numbers can index."""


@dataclass(frozen=True)
class Units:
    """Units, their posts, and each view of them that has been computed.

    `table` has `id`, `user`, `lang`, `label`, `chosen`, `english`, `posts` (how many) and `note`,
    which is empty unless the unit can't be judged. `posts.unit` is a row of `table`, and never
    decreases. Units that came as a `features` table have `features`, and no posts.
    """

    kind: Unit
    table: pd.DataFrame
    posts: pd.DataFrame
    features: pd.DataFrame | None = None
    jobs: int = 1
    _views: dict[View, Any] = field(default_factory=dict)
    #: The units that these were taken from, and their rows there.
    _source: tuple[Units, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.table)

    @property
    def has_text(self) -> bool:
        return self.features is None

    @property
    def texts(self) -> list[str]:
        """The text of each post."""
        return self.posts["text"].tolist()

    @property
    def owners(self) -> np.ndarray:
        """The row of each post's unit."""
        return self.posts["unit"].to_numpy(int)

    @cached_property
    def characters(self) -> np.ndarray:
        """The length of each unit's texts."""
        return np.bincount(self.owners, self.posts["text"].str.len(), len(self)).astype(int)

    @cached_property
    def post_values(self) -> dict[View, pd.DataFrame]:
        """Each family's rows for the posts, which `explain` needs again."""
        return {}

    def view(self, view: View) -> Any:
        """Computed once, or cut from the source's."""
        if (found := self._known(view)) is None:
            found = view.transform(self)
        self._views[view] = found
        return found

    def take(self, rows: np.ndarray | pd.Series) -> Units:
        """The units with those row numbers, or those for which `rows` is true."""
        rows = np.arange(len(self))[np.asarray(rows)]
        if np.array_equal(rows, np.arange(len(self))):
            return self
        sizes = np.bincount(self.owners, minlength=len(self))
        starts, sizes = (sizes.cumsum() - sizes)[rows], sizes[rows]
        places = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        posts = _rows(self.posts, places).assign(unit=np.repeat(np.arange(len(rows)), sizes))
        features = None if self.features is None else _rows(self.features, rows)
        source = (self, rows) if self._views or self._source else None
        return Units(self.kind, _rows(self.table, rows), posts, features, self.jobs, {}, source)

    def parts(self, characters: int) -> Iterator[Units]:
        """Runs of whole units, each of about so many characters at most."""
        for rows in runs(self.characters, characters):
            yield self.take(rows)

    def assign(self, **columns: Any) -> Units:
        """Return a copy with more columns in `table`."""
        return replace(self, table=self.table.assign(**columns))

    def latest(self, count: int) -> Units:
        """Each unit's latest posts; without times, the first in the file, as in a timeline."""
        newest = self.posts.sort_values("time", ascending=False, kind="stable")
        posts = newest.groupby("unit").head(count).sort_index().reset_index(drop=True)
        table = self.table.assign(posts=self.table["posts"].clip(upper=count))
        return Units(self.kind, table, posts, jobs=self.jobs)

    def _known(self, view: View) -> Any:
        if view in self._views or not self._source:
            return self._views.get(view)
        source, rows = self._source
        return None if (whole := source._known(view)) is None else _rows(whole, rows)


@dataclass(frozen=True)
class PostFilter:
    """Which posts count. The limits on their number are for authors."""

    reposts: bool = True
    english_only: bool = False
    min_posts: int = 1
    #: The latest so many posts of an author count; 0 is all of them.
    max_posts: int = 0

    def configured(self, options: FeatureOptions) -> PostFilter:
        """Return a copy that follows a command's options."""
        fewest = options.get("min_posts")
        return PostFilter(
            options.get("reposts", self.reposts),
            options.get("english_only", self.english_only),
            self.min_posts if fewest is None else fewest,
            options.get("max_posts", self.max_posts),
        )

    @property
    def too_few(self) -> str:
        """The note of an author with too few posts."""
        if self.min_posts > 1:
            return f"fewer than {self.min_posts} usable posts"
        return "no usable posts"


def gather(
    posts: pd.DataFrame,
    kind: Unit,
    post_filter: PostFilter,
    clean: Callable[[str], str] | None,
    dropped: Counter[str],
) -> Units:
    """Posts as units, in the order of their first posts. `dropped` counts what authors lose."""
    if kind == "author":
        dropped["without an author"] += int((posts["user"] == "").sum())
        posts = posts[posts["user"] != ""]
        posts = posts.assign(unit=pd.factorize(posts["user"])[0]).sort_values("unit", kind="stable")
    else:
        posts = posts.assign(unit=np.arange(len(posts)))
    posts = posts.reset_index(drop=True)
    table = posts.drop(columns=["text", "is_repost"]).drop_duplicates("unit").drop(columns="unit")
    table = table.reset_index(drop=True).assign(note="")
    if kind == "author":
        table = table.assign(id=table["user"], **_by_author(posts, len(table)))
        # Equal rows without ids are one post of a feed, though each was given an id of its own.
        unnumbered = without_repeat_number(posts["id"])
        if (unnumbered != posts["id"]).any():
            repeated = posts.assign(id=unnumbered).duplicated(["unit", *SAME_POST])
            dropped["duplicates"] += int(repeated.sum())
            posts = posts[~repeated]

    for reason, unfit in {
        "without text": posts["text"].str.strip() == "",
        "reposted": posts["is_repost"] & (not post_filter.reposts),
        NOT_ENGLISH: ~posts["english"] & post_filter.english_only,
    }.items():
        unfit = unfit[posts.index]
        if kind == "author":
            dropped[reason] += int(unfit.sum())
        else:
            table.loc[posts["unit"][unfit], "note"] = reason
        posts = posts[~unfit]

    table["posts"] = np.bincount(posts["unit"], minlength=len(table))
    units = Units(kind, table, posts[_POST_COLUMNS].reset_index(drop=True))
    if kind == "author":
        table.loc[table["posts"] < post_filter.min_posts, "note"] = post_filter.too_few
        if 0 < (most := post_filter.max_posts) < table["posts"].max():
            units = units.latest(most)
            dropped[f"beyond an author's latest {most}"] += len(posts) - len(units.posts)
    if clean:
        units.posts["text"] = units.posts["text"].map(clean).astype("str")
    return units


def join(parts: Sequence[Units]) -> Units:
    """Several sets of units as one."""
    first, starts = parts[0], np.cumsum([0, *map(len, parts)])
    posts = [
        part.posts.assign(unit=part.owners + at) for part, at in zip(parts, starts, strict=False)
    ]
    tables = [part.table for part in parts]
    features = None if first.has_text else pd.concat([p.features for p in parts], ignore_index=True)
    table, all_posts = (pd.concat(frames, ignore_index=True) for frames in (tables, posts))
    return Units(first.kind, table, all_posts, features, first.jobs)


def runs(sizes: np.ndarray, limit: int) -> list[np.ndarray]:
    """Row numbers in runs whose `sizes` add up to about `limit`."""
    ends = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // limit)) + 1
    return np.split(np.arange(len(sizes)), ends)


def _rows(values: Any, rows: np.ndarray) -> Any:
    if isinstance(values, pd.DataFrame):
        return values.iloc[rows].reset_index(drop=True)
    return values[rows]


def _by_author(posts: pd.DataFrame, authors: int) -> dict[str, pd.Series]:
    """Each author's label, and the language of most of their posts."""
    known = posts[posts["lang"] != UNKNOWN].value_counts(["unit", "lang"], sort=False).sort_index()
    usual = known.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("unit")
    labels = posts["label"][posts["label"] != ""]
    spellings = labels.str.lower().groupby(posts["unit"]).nunique()
    agreed = labels.groupby(posts["unit"]).first().where(spellings == 1, CONFLICT)
    return {
        "label": agreed.reindex(range(authors), fill_value=""),
        "english": posts["english"].groupby(posts["unit"]).mean() >= 0.5,
        "lang": usual.set_index("unit")["lang"].reindex(range(authors), fill_value=UNKNOWN),
    }
