"""`posts match`: posts in, and each one's best claims or the claims' counts out."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import strings
from misinfo_cli.explore.claims.matcher import Matcher
from misinfo_cli.explore.claims.reading import ClaimsInput, read_claims
from misinfo_cli.explore.claims.totals import MatchCounts, MatchSummary
from misinfo_cli.io.posts.ids import SeenHashes
from misinfo_cli.io.posts.periods import keyed_batches, period_named
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.selection import convert
from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.io.tables.columns import require_column
from misinfo_cli.io.tables.reader import Inputs

log = logging.getLogger(__name__)


def match(
    inputs: Inputs,
    claims: ClaimsInput,
    *,
    top: int = 1,
    threshold: float = 0.5,
    by: str | None = None,
    share: bool = False,
    keep: Sequence[str] = (),
    claim_columns: Sequence[str] | None = None,
    encoder: str | None = None,
    reading: Reading | None = None,
    jobs: int = 1,
) -> pd.DataFrame:
    """Each post's `top` claims, best first: `id, claim_id, claim, score, matched`.

    `claims` is a path, a DataFrame or a list of sentences. The claims' other columns follow, and
    then the posts' columns in `keep`. `score` is the probability that the post is about the claim,
    and `matched` says that it is at least `threshold`. A match may debunk its claim.

    With `by` (`day`, `week`, `month` or a column), the table has that column and then one a claim,
    with the number of posts that match it, or with `share` their share of the row's posts.
    """
    claim_columns = None if claim_columns is None else strings(claim_columns)
    matcher = Matcher(read_claims(claims, claim_columns), top, threshold, encoder, jobs)
    keep = strings(keep or ())
    batches = match_batches(inputs, matcher, by=by, share=share, keep=keep, reading=reading)
    return pd.concat(batches, ignore_index=True)


def match_batches(
    inputs: Inputs,
    matcher: Matcher,
    *,
    by: str | None = None,
    share: bool = False,
    keep: Sequence[str] = (),
    reading: Reading | None = None,
    summary: MatchSummary | None = None,
) -> Iterator[pd.DataFrame]:
    """`match`'s table in batches. `summary` is whole once the last has been taken."""
    if share and by is None:
        raise InputError("`share=True` needs `by=`, which says what to take shares of.")
    if keep and by is not None:
        raise InputError("`keep=` adds to a post's row, and `by=` gives counts. Leave one out.")
    compared = ", ".join(matcher.claims.text_columns)
    log.info(f"Comparing the posts with {len(matcher.claims.table):,} claims ({compared}).")
    run = _Run(matcher, summary)
    if by is None:
        # Only `convert` makes sure that every file's batches have the columns to keep.
        for posts in (convert if keep else read_posts)(inputs, reading):
            kept = posts[[require_column(posts.columns, [name], "The input") for name in keep]]
            yield _post_rows(posts, kept, run.best_claims(posts), matcher.claims.table)
        run.log_totals()
        return

    counts, name, ungrouped = MatchCounts(), by, 0
    for posts, keys in keyed_batches(run.without_duplicates(read_posts(inputs, reading)), by):
        grouped = keys != ""
        name = str(keys.name) if grouped.any() else name
        ungrouped += int((~grouped).sum())
        counts.add(keys[grouped], run.best_claims(posts[grouped]))
    if ungrouped:
        lacking = "a time" if period_named(by) else f"a value in {name!r}"
        log.warning(f"Left out {ungrouped:,} posts without {lacking}.")
    run.log_totals()
    yield from counts.table(period_named(by) or name, matcher.claims.headings, share)


class _Run:
    """Matches one input's batches, and keeps its totals."""

    def __init__(self, matcher: Matcher, summary: MatchSummary | None) -> None:
        self._matcher, self._summary = matcher, summary
        self._totals: Counter[str] = Counter()
        self._counted, self._summarised = SeenHashes(), SeenHashes()

    def without_duplicates(self, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for posts in batches:
            new = _is_new(posts, self._counted)
            self._totals["duplicates"] += int((~new).sum())
            yield posts[new]

    def best_claims(self, posts: pd.DataFrame) -> pd.DataFrame:
        rows = self._matcher.best_claims(posts)
        self._totals["posts"] += len(posts)
        self._totals["matched"] += rows["post"][rows["matched"]].nunique()
        self._totals["wordless"] += int((rows["claim"] < 0).sum())
        if self._summary:
            new = _is_new(posts, self._summarised)
            own = rows[new[rows["post"]]]
            self._summary.add(posts[new], own.assign(post=new.cumsum()[own["post"]] - 1))
        return rows

    def log_totals(self) -> None:
        totals = self._totals
        if totals["duplicates"]:
            log.info(f"Left out {totals['duplicates']:,} duplicates (the same id and text).")
        wordless = f" ({totals['wordless']:,} without words)" if totals["wordless"] else ""
        log.info(
            f"{totals['matched']:,} of {totals['posts']:,} posts match a claim{wordless}. "
            "A match may debunk the claim as well as spread it."
        )


def _is_new(posts: pd.DataFrame, seen: SeenHashes) -> np.ndarray:
    """False for a duplicate: exports that overlap must not count twice."""
    hashes = pd.util.hash_pandas_object(posts[["id", "text"]], index=False)
    return seen.count_earlier(hashes.to_numpy()) == 0


def _post_rows(
    posts: pd.DataFrame, kept: pd.DataFrame, rows: pd.DataFrame, claims: pd.DataFrame
) -> pd.DataFrame:
    kept = kept.loc[:, ~kept.columns.duplicated()].drop(columns="id", errors="ignore")
    own = claims.reindex(rows["claim"], fill_value="").reset_index(drop=True)
    first = [posts["id"].iloc[rows["post"]].reset_index(drop=True), own.pop("claim_id")]
    table = pd.concat([*first, own.pop("claim"), rows[["score", "matched"]]], axis=1)
    kept = kept.iloc[rows["post"]].reset_index(drop=True)
    kept = kept.rename(columns={name: f"post_{name}" for name in table})
    own = own.rename(columns={name: f"claim_{name}" for name in [*table, *kept]})
    return pd.concat([table, own, kept], axis=1)
