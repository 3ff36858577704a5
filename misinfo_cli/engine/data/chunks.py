"""Batches of posts → chunks of whole units, so that memory stays flat however much is read."""

import glob
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.data.units import Unit, runs
from misinfo_cli.io.files.scratch import scratch_folder

CHUNK_CHARACTERS = 2_000_000

#: What a post costs beside its text, in characters.
_OVERHEAD = 40
#: Up to so many chunks' worth of posts are sorted by author in memory.
_CHUNKS_IN_MEMORY = 10
# Only narrow rows go through the window; the texts join them for the final sort.
_BY_AUTHOR = """
with placed as (select row, min(row) over (partition by "user") as first from posts)
select posts.* exclude (row) from placed join posts using (row) order by first, row
"""


def chunks(batches: Iterable[pd.DataFrame], kind: Unit) -> Iterator[pd.DataFrame]:
    """The posts in runs of about `CHUNK_CHARACTERS`; an author's are in one. Never no run."""
    held: list[pd.DataFrame] = []
    size = 0
    for batch in _sorted_by_author(iter(batches)) if kind == "author" else batches:
        held.append(batch)
        size += _sizes(batch).sum()
        if size > CHUNK_CHARACTERS:
            *whole, rest = _cut(pd.concat(held, ignore_index=True), kind)
            yield from whole
            held, size = [rest], 0
    yield from _cut(pd.concat(held, ignore_index=True), kind)


def _sizes(posts: pd.DataFrame) -> np.ndarray:
    return posts["text"].str.len().to_numpy(int) + _OVERHEAD


def _cut(posts: pd.DataFrame, kind: Unit) -> list[pd.DataFrame]:
    if posts.empty:
        return [posts]
    units = pd.factorize(posts["user"])[0] if kind == "author" else np.arange(len(posts))
    starts = [rows[0] for rows in runs(np.bincount(units, _sizes(posts)), CHUNK_CHARACTERS)]
    return [
        posts.iloc[rows] for rows in np.split(np.arange(len(posts)), units.searchsorted(starts))[1:]
    ]


def _sorted_by_author(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Authors in the order of their first posts."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += _sizes(batch).sum()
        if size > _CHUNKS_IN_MEMORY * CHUNK_CHARACTERS:
            yield from _sorted_on_disk(chain(held, batches))
            return
    posts = pd.concat(held, ignore_index=True)
    yield posts.iloc[np.argsort(pd.factorize(posts["user"])[0], kind="stable")]


def _sorted_on_disk(batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    import duckdb

    with scratch_folder() as folder:
        rows = size = 0
        for number, posts in enumerate(batches):
            numbered = posts.assign(row=np.arange(len(posts)) + rows)
            numbered.to_parquet(folder / f"{number}.parquet", index=False)
            rows, size = rows + len(posts), size + int(_sizes(posts).sum())
        limits = {"memory_limit": "512MB", "threads": 2, "temp_directory": str(folder / "sort")}
        limits["autoinstall_known_extensions"] = False  # which it would download
        # The folder's own name may look like a wildcard or a partition, as `pbs.12[7]` or `job=7`.
        files = f"{glob.escape(str(folder))}/*.parquet"
        try:
            with duckdb.connect(config=limits) as database:  # type: ignore[arg-type]
                database.execute("set enable_progress_bar = false")
                database.read_parquet(files, hive_partitioning=False).create_view("posts")
                at_once = max(1, CHUNK_CHARACTERS * rows // size)
                for batch in database.sql(_BY_AUTHOR).to_arrow_reader(at_once):
                    yield batch.to_pandas()
        except duckdb.IOException as error:
            raise InputError(
                f"Sorting the posts in {folder} failed ({error}). Set TMPDIR to a disk with room."
            ) from error
