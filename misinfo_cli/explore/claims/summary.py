"""What the report shows of each claim, gathered as the posts stream by."""

from collections import Counter

import pandas as pd

from misinfo_cli.explore.claims.counts import Counts
from misinfo_cli.explore.claims.prose import prose
from misinfo_cli.io.periods import keys_or_empty

EXAMPLES = 4
_EXAMPLE_CHARACTERS = 400


class Summary:
    """Matches by day and by account, and examples of each claim."""

    def __init__(self) -> None:
        self.days = Counts()
        self.accounts: Counter[tuple[int, str]] = Counter()
        self.matched_posts = 0
        #: `claim`, `score`, `day`, `account` and `text`. They are a random sample of the distinct
        #: texts: the best matches alone would flatter.
        self.examples = pd.DataFrame()

    def add(self, posts: pd.DataFrame, rows: pd.DataFrame) -> None:
        """`rows` is `Matcher.best_claims` of the posts."""
        days = keys_or_empty(posts, "day")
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
