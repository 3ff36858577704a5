"""Posts → units. Posts are spooled to disk and sorted there, so memory stays flat."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.engine.settings import Settings
from misinfo_cli.engine.study import Study
from misinfo_cli.io import names
from misinfo_cli.io.columns import find_column, require_column
from misinfo_cli.io.language import UNKNOWN
from misinfo_cli.io.output import as_text
from misinfo_cli.io.scratch import scratch_folder

log = logging.getLogger(__name__)

CHUNK_POSTS = 20_000
NOT_ENGLISH = "not in English"
#: The label of a unit that has two different ones.
CONFLICT = "\0"

_OWN = ("id", "user", "time", "lang", "text", "is_repost", "label")
_RENAMED = {"text": names.TEXT, "user": names.USER, "time": names.TIME, "lang": names.LANG}
_RENAMED |= {"id": names.POST_ID, "handle": names.HANDLE, "label": names.LABEL}

# Only narrow rows go through the windows; the texts join them for the final sort.
_QUERY = """
with copies as (
    select min(row) as row, any_value("user") as author, count(*) - 1 as duplicates,
           min(lower(nullif(label, ''))) <> max(lower(nullif(label, ''))) as conflict,
           max(label) as label
    from posts group by id, "user", md5_number(text)
), placed as (select *, {unit} as unit from copies)
select posts.* exclude (label), unit, duplicates,
       case when conflict then chr(0) else placed.label end as label
from placed join posts using (row) order by unit, row
"""


@dataclass(frozen=True)
class Corpus:
    """Whole units and the posts that count for them.

    `units` has `id`, `user`, `lang`, `label`, `english` and `note`, which is empty unless the unit
    can't be judged. `posts.unit` is a row of `units`, and never decreases.
    """

    units: pd.DataFrame
    posts: pd.DataFrame

    def take(self, wanted: "pd.Series | np.ndarray") -> "Corpus":
        """The units for which `wanted` is true."""
        mask = np.asarray(wanted)
        posts = self.posts[mask[self.posts["unit"]]].reset_index(drop=True)
        posts["unit"] = (mask.cumsum() - 1)[posts["unit"]]
        return Corpus(self.units[mask].reset_index(drop=True), posts)

    def latest(self, count: int) -> "Corpus":
        """Each unit's latest posts; without times, the first in the file, as in a timeline."""
        newest = self.posts.sort_values("time", ascending=False, kind="stable")
        kept = newest.groupby("unit").head(count).sort_index()
        return replace(self, posts=kept.reset_index(drop=True))

    def feeds(self) -> list[list[str]]:
        """Each unit's texts."""
        texts = self.posts["text"].tolist()
        ends = np.bincount(self.posts["unit"], minlength=len(self.units)).cumsum()
        return [texts[start:end] for start, end in zip([0, *ends[:-1]], ends, strict=False)]


def join(chunks: Iterable[Corpus]) -> Corpus:
    """Chunks as one corpus."""
    units, posts, start = [], [], 0
    for chunk in chunks:
        units.append(chunk.units)
        posts.append(chunk.posts.assign(unit=chunk.posts["unit"] + start))
        start += len(chunk.units)
    return Corpus(pd.concat(units, ignore_index=True), pd.concat(posts, ignore_index=True))


def report_drops(verb: str, what: str, reasons: "Counter[str]") -> None:
    """Say how many posts or authors were left out, and why."""
    if reasons := +reasons:
        listed = "; ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        plural = "s" if reasons.total() > 1 else ""
        log.info(f"{verb} {reasons.total():,} {what}{plural}: {listed}.")


@dataclass
class Spool:
    """Posts on disk, to be read as chunks of whole units as often as needed."""

    folder: Path
    study: Study
    settings: Settings
    rows: int = 0
    has_labels: bool = False
    has_users: bool = False
    _reported: bool = False

    def chunks(self, description: str = "") -> Iterator[Corpus]:
        """The units in the order of their first posts."""
        dropped: Counter[str] = Counter()
        try:
            for posts in track(self._sorted(), description, -(-self.rows // CHUNK_POSTS)):
                yield _gather(posts, self.study, self.settings, dropped)
        except duckdb.IOException as error:
            raise InputError(
                f"Sorting the posts failed ({error}). Set TMPDIR to a disk with room."
            ) from error
        if not self._reported:
            report_drops("Left out", "post", dropped)
            self._reported = True

    def _sorted(self) -> Iterator[pd.DataFrame]:
        limits = {
            "memory_limit": "512MB",
            "threads": 2,
            "temp_directory": str(self.folder / "sort"),
        }
        with duckdb.connect(config=limits) as database:  # type: ignore[arg-type]
            database.execute("set enable_progress_bar = false")
            database.read_parquet(str(self.folder / "*.parquet")).create_view("posts")
            unit = "min(row) over (partition by author)" if self.study.unit == "author" else "row"
            held: list[pd.DataFrame] = []
            for batch in database.sql(_QUERY.format(unit=unit)).to_arrow_reader(CHUNK_POSTS):
                posts = pa.Table.from_batches([batch]).to_pandas()
                # A unit may go on from the batch before.
                carried = posts["unit"] == (held[-1]["unit"].iloc[-1] if held else -1)
                if held and not carried.all():
                    yield pd.concat([*held, posts[carried]], ignore_index=True)
                    held, posts = [], posts[~carried]
                held.append(posts)
            yield pd.concat(held, ignore_index=True)


@contextmanager
def spool(
    batches: Iterable[pd.DataFrame], study: Study, settings: Settings, keep: Sequence[str] = ()
) -> Iterator[Spool]:
    """Write batches of the post table to a temporary folder. Units get `keep` as `kept_0`, …."""
    with scratch_folder() as folder:
        spooled = Spool(folder, study, settings)
        anonymous, unseen, columns = 0, set(keep), []
        for number, batch in enumerate(track(batches, "Reading posts")):
            columns = list(batch.columns)
            posts = batch[list(_OWN)].assign(time=batch["time"].dt.tz_localize(None))
            posts["translated"] = batch.get("original_text", "") != ""
            for place, name in enumerate(keep):
                found = _kept_column(columns, name)
                unseen -= {name} if found else set()
                posts[f"kept_{place}"] = _spelled(batch[found]) if found else ""
            if study.unit == "author":
                anonymous += int((posts["user"] == "").sum())
                posts = posts[posts["user"] != ""]
            if len(posts):
                posts.assign(row=np.arange(len(posts)) + spooled.rows).to_parquet(
                    folder / f"{number}.parquet", index=False
                )
            spooled.rows += len(posts)
            spooled.has_labels |= bool((posts["label"] != "").any())
            spooled.has_users |= bool((posts["user"] != "").any())
        for name in unseen:
            require_column(columns, [name], "The input", "--keep")
        if not spooled.rows:
            raise InputError(
                f"{study.name} judges authors, but no post has one. Give --user-column."
                if anonymous
                else "The input holds no posts."
            )
        report_drops("Left out", "post", Counter({"without an author": anonymous}))
        yield spooled


def _kept_column(columns: Sequence[str], name: str) -> str | None:
    """The post table has its own names for the columns that it recognised."""
    own = [column for column, known in _RENAMED.items() if find_column([name], known)]
    return find_column(columns, [name, *reversed(own)])


def _spelled(column: pd.Series) -> pd.Series:
    return pd.Series(as_text(column).to_pandas().array, index=column.index)


def _gather(posts: pd.DataFrame, study: Study, settings: Settings, dropped: Counter[str]) -> Corpus:
    dropped["duplicates"] += int(posts["duplicates"].sum())
    posts["unit"] = pd.factorize(posts["unit"])[0]
    posts["english"] = posts["lang"].isin(["en", UNKNOWN]) | posts["translated"]
    kept = [name for name in posts if name.startswith("kept_")]
    units = posts.drop_duplicates("unit").reset_index(drop=True)
    units = units[["id", "user", "lang", "label", "english", *kept]].assign(note="")
    if study.unit == "author":
        units = units.assign(id=units["user"], english=True, **_by_author(posts, len(units)))

    for reason, unfit in {
        "without text": posts["text"].str.strip() == "",
        "reposted": posts["is_repost"] & (not settings.reposts),
        NOT_ENGLISH: ~posts["english"] & settings.english_only,
    }.items():
        unfit = unfit[posts.index]
        if study.unit == "author":
            dropped[reason] += int(unfit.sum())
        else:
            units.loc[posts["unit"][unfit], "note"] = reason
        posts = posts[~unfit]

    posts = posts[["unit", "id", "time", "text", "lang", "is_repost", "label"]]
    corpus = Corpus(units, posts.reset_index(drop=True))
    if study.unit == "author":
        usable = np.bincount(posts["unit"], minlength=len(units))
        if settings.min_posts > 1:
            units.loc[usable < settings.min_posts, "note"] = (
                f"fewer than {settings.min_posts} usable posts"
            )
        units.loc[usable == 0, "note"] = (
            "no usable posts" if settings.min_posts <= 1 else units["note"]
        )
        if 0 < settings.max_posts < usable.max():
            corpus = corpus.latest(settings.max_posts)
            dropped[f"beyond an author's latest {settings.max_posts}"] += len(posts) - len(
                corpus.posts
            )
    if study.clean:
        corpus.posts["text"] = corpus.posts["text"].map(study.clean).astype("str")
    return corpus


def _by_author(posts: pd.DataFrame, authors: int) -> dict[str, pd.Series]:
    """Each author's label, and the language of most of their posts."""
    labelled = posts[posts["label"] != ""]
    spellings = labelled["label"].str.lower().groupby(labelled["unit"]).nunique()
    labels = labelled.groupby("unit")["label"].first().where(spellings == 1, CONFLICT)
    known = posts[posts["lang"] != UNKNOWN].value_counts(["unit", "lang"], sort=False).sort_index()
    usual = known.sort_values(ascending=False, kind="stable").reset_index().drop_duplicates("unit")
    return {
        "label": labels.reindex(range(authors), fill_value=""),
        "lang": usual.set_index("unit")["lang"].reindex(range(authors), fill_value=UNKNOWN),
    }
