"""`posts match`: posts in, and each one's best claims or the claims' counts out."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs, as_names, given_options
from misinfo_cli.explore.claims.matcher import Matcher
from misinfo_cli.explore.claims.reading import read_claims
from misinfo_cli.explore.claims.totals import MatchCounts, MatchSummary
from misinfo_cli.explore.options import MATCH_THRESHOLD, TOP, ClaimsInput, MatchOptions
from misinfo_cli.io.posts.duplicates import DUPLICATE
from misinfo_cli.io.posts.periods import period_named
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.stream import GROUP, PostStream
from misinfo_cli.io.tables.header import distinct

log = logging.getLogger(__name__)


def match(
    inputs: Inputs,
    claims: ClaimsInput,
    *,
    reading: Reading | None = None,
    jobs: int = 0,
    **options: Unpack[MatchOptions],
) -> pd.DataFrame:
    """Each post's `top` claims, best first: `id, claim_id, claim, score, matched`.

    `claims` is a path, a DataFrame or a list of sentences. The claims' other columns follow, and
    then the posts' columns in `keep`. `score` is the probability that the post is about the claim,
    and `matched` says that it is at least `threshold`. A match may debunk its claim.

    With `by` (`day`, `week`, `month` or a column), the table has that column and then one a claim,
    with the number of posts that match it, or with `share` their share of the row's posts.
    """
    matching = Matching(inputs, claims, reading, given_options(options, MatchOptions), jobs)
    return pd.concat(matching.batches(), ignore_index=True)


class Matching:
    """One run of `match`: its `stream` of posts, and the `matcher` that has the claims."""

    def __init__(
        self,
        inputs: Inputs,
        claims: ClaimsInput,
        reading: Reading | None,
        options: MatchOptions,
        jobs: int,
    ) -> None:
        by, keep, self.share = (
            options.get("by"),
            as_names(options.get("keep")),
            options.get("share", False),
        )
        if self.share and by is None:
            raise InputError("`share=True` needs `by=`, which says what to take shares of.")
        if keep and by is not None:
            raise InputError("`keep=` adds to a post's row, and `by=` gives counts. Leave one out.")
        self.stream = PostStream(inputs, reading, keep=keep, by=by)
        if isinstance(claims, Path) and str(claims) == "-" and "-" in map(str, self.stream.inputs):
            raise InputError("The posts and the claims can't both come from stdin.")
        self.matcher = Matcher(
            read_claims(claims, as_names(options.get("claim_columns")), self.stream.reading.sheet),
            options.get("top", TOP),
            options.get("threshold", MATCH_THRESHOLD),
            str(options.get("encoder", "")),
            jobs,
        )

    def batches(self, summary: MatchSummary | None = None) -> Iterator[pd.DataFrame]:
        """`match`'s table in batches. `summary` is whole once the last has been taken."""
        stream, matcher, by = self.stream, self.matcher, self.stream.by
        compared = ", ".join(matcher.claims.text_columns)
        log.info(f"Comparing the posts with {len(matcher.claims.table):,} claims ({compared}).")
        counts, totals = MatchCounts(), Counter[str]()
        for posts in stream.batches("flag"):
            if by is not None:
                posts = stream.drop(posts, posts[DUPLICATE], "duplicates")
                lacking = "a time" if period_named(by) else f"a value in {stream.group_name!r}"
                posts = stream.drop(posts, posts[GROUP] == "", f"without {lacking}")
            rows = matcher.best_claims(posts)
            new = ~posts[DUPLICATE].to_numpy()
            own = rows[new[rows["post"]]]
            totals.update(
                posts=int(new.sum()),
                matched=own["post"][own["matched"]].nunique(),
                wordless=int((own["claim"] < 0).sum()),
            )
            if summary:
                summary.add(posts[new], own.assign(post=new.cumsum()[own["post"]] - 1))
            if by is None:
                yield _post_rows(posts, stream.kept(posts), rows, matcher.claims.table)
            else:
                counts.add(posts[GROUP], rows)
        wordless = f" ({totals['wordless']:,} without words)" if totals["wordless"] else ""
        log.info(
            f"{totals['matched']:,} of {totals['posts']:,} posts match a claim{wordless}. "
            "A match may debunk the claim as well as spread it."
        )
        if by is not None:
            yield from counts.table(stream.group_name, matcher.claims.headings, self.share)


def _post_rows(
    posts: pd.DataFrame, kept: pd.DataFrame, rows: pd.DataFrame, claims: pd.DataFrame
) -> pd.DataFrame:
    kept = kept.drop(columns="id", errors="ignore")
    own = claims.reindex(rows["claim"], fill_value="").reset_index(drop=True)
    first = [posts["id"].iloc[rows["post"]].reset_index(drop=True), own.pop("claim_id")]
    table = pd.concat([*first, own.pop("claim"), rows[["score", "matched"]]], axis=1)
    kept = kept.iloc[rows["post"]].reset_index(drop=True)
    kept = kept.rename(columns={name: f"post_{name}" for name in table})
    own = own.rename(
        columns={name: f"claim_{name}" for name in [*table, *kept]} | {"id": "source_id"}
    )
    joined = pd.concat([table, own, kept], axis=1)
    return joined.set_axis(distinct(list(joined.columns)), axis=1)
