"""Add up the matches: the counts by period or column, and what the report shows of each claim."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from misinfo_cli.explore.claims.prose import prose
from misinfo_cli.io.posts.periods import all_periods, period_keys, period_named
from misinfo_cli.io.tables.display import with_own_names
from misinfo_cli.io.tables.header import distinct

log = logging.getLogger(__name__)

#: With more claims than this, only those that have a match get a column.
MOST_EMPTY_COLUMNS = 1_000
_CELLS_A_BATCH = 2_000_000

EXAMPLES = 4
_EXAMPLE_CHARACTERS = 400


class MatchCounts:
    """Posts by group, and matches by group and claim."""

    def __init__(self) -> None:
        self.posts: Counter[str] = Counter()
        self.matches: Counter[tuple[str, int]] = Counter()

    def add(self, keys: pd.Series, rows: pd.DataFrame) -> None:
        """`keys` has each post's group, and `rows` is `Matcher.best_claims` of those posts."""
        matched = rows[rows["matched"]]
        self.posts.update(keys.tolist())
        groups = keys.iloc[matched["post"]].tolist()
        self.matches.update(zip(groups, matched["claim"].tolist(), strict=True))

    def table(self, by: str, headings: Sequence[str], share: bool) -> Iterator[pd.DataFrame]:
        """Batches with the column `by` and then one a claim, of posts or of their `share`.

        A period in which the collection has no post at all gets empty cells: nothing shows that
        the claim was quiet then, and zeros in every column would look like a fall.
        """
        groups = all_periods(self.posts, by) if period_named(by) else sorted(self.posts)
        if gaps := len(groups) - len(self.posts):
            log.warning(f"Left {gaps:,} of {len(groups):,} {by}s empty, for lack of any posts.")
        claims = list(range(len(headings)))
        if len(claims) > MOST_EMPTY_COLUMNS:
            claims = sorted({claim for _, claim in self.matches})
            log.info(f"Left out {len(headings) - len(claims):,} claims that no post matches.")
        names = distinct([by, *(headings[claim] for claim in claims)])[1:]

        rows = pd.Index(groups).get_indexer([group for group, _ in self.matches])
        columns = np.searchsorted(claims, [claim for _, claim in self.matches])
        cells = list(self.matches.values()), (rows, columns)
        counts = sparse.csr_array(cells, shape=(len(groups), len(claims)), dtype=np.int64)
        step = max(1, _CELLS_A_BATCH // max(1, len(claims)))
        for start in range(0, max(1, len(groups)), step):
            keys = pd.Series(groups[start : start + step], name=by, dtype="str")
            posts = pd.Series([self.posts[key] or np.nan for key in keys], dtype=float)
            batch = pd.DataFrame(counts[start : start + step].toarray(), columns=names)
            if share:
                batch = batch.div(posts, axis=0)
            elif period_named(by):
                batch = batch.astype("Int64").mask(posts.isna(), axis=0)
            yield with_own_names(pd.concat([keys, batch], axis=1))


class MatchSummary:
    """Matches by day and by account, and examples of each claim."""

    def __init__(self) -> None:
        self.days = MatchCounts()
        self.accounts: Counter[tuple[int, str]] = Counter()
        self.matched_posts = 0
        #: `claim`, `score`, `day`, `account` and `text`. They are a random sample of the distinct
        #: texts: the best matches alone would flatter.
        self.examples = pd.DataFrame()

    def add(self, posts: pd.DataFrame, rows: pd.DataFrame) -> None:
        """`rows` is `Matcher.best_claims` of the posts."""
        days = period_keys(posts["time"], "day")
        self.days.add(days, rows)
        accounts = posts["user"]
        if "handle" in posts:
            accounts = posts["handle"].mask(posts["handle"] == "", accounts)
        shown = pd.DataFrame({"day": days, "account": accounts, "text": posts["text"]})
        matched = rows[rows["matched"]].join(shown.reset_index(drop=True), on="post")
        if matched.empty:
            return
        self.matched_posts += matched["post"].nunique()
        signed = matched[matched["account"] != ""]
        self.accounts.update(zip(signed["claim"].tolist(), signed["account"].tolist(), strict=True))

        matched["lot"] = pd.util.hash_pandas_object(matched["text"].map(prose), index=False)
        cut = matched["text"].str.slice(0, _EXAMPLE_CHARACTERS)
        matched["text"] = cut.mask(cut != matched["text"], cut + "…")
        pooled = pd.concat([self.examples, matched]).sort_values("lot", kind="stable")
        self.examples = pooled.drop_duplicates(["claim", "lot"]).groupby("claim").head(EXAMPLES)
