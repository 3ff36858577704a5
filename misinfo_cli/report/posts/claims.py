"""The page of `posts match`."""

from collections import Counter
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from misinfo_cli import __version__
from misinfo_cli.explore.claims.matcher import Matcher
from misinfo_cli.explore.claims.prose import PASSAGE_WORDS
from misinfo_cli.explore.claims.search import CALIBRATED
from misinfo_cli.explore.claims.totals import MatchSummary
from misinfo_cli.io.posts.periods import PERIODS, period_named
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.report.charts import BLUE, SKY, bars, chart, few_dates, shorten
from misinfo_cli.report.page import Page, Section

_CLAIMS_IN_DETAIL, _CLAIMS_LISTED, _ACCOUNTS = 20, 200, 5
_AXIS_LABEL = 38
_CAVEAT = (
    "A match says that a post is about a claim. The post may as well debunk the claim, report it "
    "or mock it as spread it, so read the posts before you describe an account."
)


def claims_page(matcher: Matcher, summary: MatchSummary, by: str | None = None) -> Page:
    """The claims by their number of posts, then each one's timeline, accounts and examples."""
    matches = pd.DataFrame(
        [(*pair, count) for pair, count in summary.days.matches.items()],
        columns=["day", "claim", "posts"],
    )
    totals = matches.groupby("claim")["posts"].sum().sort_values(ascending=False, kind="stable")
    claims, posts = matcher.claims.table, summary.days.posts.total()
    sections = [_overview(matcher, totals)] if len(totals) else []

    days = pd.Series(summary.days.posts).drop("", errors="ignore")
    period = (period_named(by or "") or _fitting_period(days)) if len(days) else ""
    collected = _by_period(days, period) if period else pd.Series()
    if len(collected) > 1:
        text = "A claim may seem to rise just because more posts were collected. Compare with this."
        if collected.isna().any():
            text += f" Shading marks the {period}s without any posts."
        sections.append(Section("All posts", text, _timeline(collected, period, SKY)))
    for claim, count in totals.head(_CLAIMS_IN_DETAIL).items():
        figure = None
        if len(collected) > 1:
            own = matches[(matches["claim"] == claim) & (matches["day"] != "")]
            counts = _by_period(own.set_index("day")["posts"], period).reindex(collected.index)
            figure = _timeline(counts.fillna(0).where(collected.notna()), period, BLUE)
        sections.append(_claim_section(matcher, summary, int(claim), int(count), figure))

    finding = f"None of {posts:,} posts matches any of the {len(claims):,} claims."
    if len(totals):
        finding = (
            f"Of {posts:,} posts, {summary.matched_posts:,} ({summary.matched_posts / posts:.1%}) "
            f"match a claim, and {len(totals):,} of the {len(claims):,} claims have a match. The "
            f"most common, with {totals.iloc[0]:,}, is “{claims['claim'][totals.index[0]]}”"
        )
    return Page("Claims in the posts", f"{finding}\n\n{_CAVEAT}", sections, _methods(matcher))


def _overview(matcher: Matcher, totals: pd.Series) -> Section:
    first = totals.head(_CLAIMS_IN_DETAIL)
    labels = [_label(matcher, claim) for claim in first.index]
    names = [label if len(label) <= _AXIS_LABEL else label[:_AXIS_LABEL] + "…" for label in labels]
    figure = bars(names, first.tolist(), "Matching posts")
    if len(first) == len(totals):
        return Section("Claims by number of posts", figure=figure)
    rest = totals[_CLAIMS_IN_DETAIL:_CLAIMS_LISTED]
    table = matcher.claims.table.loc[rest.index, ["claim_id", "claim"]]
    table.insert(1, "posts", rest)
    text = f"The first {len(first)} are shown in detail below. The table has the next {len(rest)}."
    return Section("Claims by number of posts", text, figure, table)


def _claim_section(
    matcher: Matcher, summary: MatchSummary, claim: int, count: int, figure: Figure | None
) -> Section:
    row = matcher.claims.table.loc[claim]
    label = _label(matcher, claim)
    lines = [] if label == row["claim"] else [f"The claim: “{row['claim']}”"]
    details = [
        f"{name}: {shorten(cell, 200)}"
        for name, cell in row.drop("claim").items()
        if cell not in ("", label)
    ]
    lines.append(" · ".join([f"Matching posts: {count:,}", *details[:8]]))
    accounts = Counter({who: n for (own, who), n in summary.accounts.items() if own == claim})
    if accounts:
        top = ", ".join(f"{who} ({n:,})" for who, n in accounts.most_common(_ACCOUNTS))
        lines.append(f"Accounts: {len(accounts):,}. With the most posts about it: {top}.")
    examples = summary.examples[summary.examples["claim"] == claim]
    examples = examples.sort_values("score", ascending=False)[["score", "day", "account", "text"]]
    examples = examples.loc[:, (examples != "").any()].round(2)
    if "day" in examples:  # with hyphens that do not break
        examples["day"] = examples["day"].str.replace("-", "\u2011")
    table = examples.rename(columns={"text": "example, drawn at random"})
    return Section(shorten(label, 160), "\n\n".join(lines), figure, table)


def _label(matcher: Matcher, claim: int) -> str:
    """The shortest of the claim's texts, which is its title if it has one."""
    row = matcher.claims.table.loc[claim, list(matcher.claims.text_columns[:2])]
    return str(min(filter(None, row), key=len))


def _fitting_period(days: pd.Series) -> str:
    span = (pd.Timestamp(days.index.max()) - pd.Timestamp(days.index.min())).days
    return "day" if span <= 90 else "week" if span <= 3 * 365 else "month"


def _by_period(days: pd.Series, period: str) -> pd.Series:
    """Counts by day → by period, with NaN for the periods in between."""
    periods = pd.to_datetime(days.index).to_period(PERIODS[period])
    counts = days.groupby(periods).sum().astype(float)
    return counts.reindex(pd.period_range(periods.min(), periods.max())) if len(days) else counts


def _timeline(counts: pd.Series, period: str, colour: str) -> Figure:
    edges = pd.period_range(counts.index[0], counts.index[-1] + 1).start_time
    with chart(1.7) as (figure, axes):
        axes.stairs(counts.fillna(0), edges, fill=True, color=colour)
        height = 1.05 * max(1, counts.max())
        axes.stairs(height * counts.isna(), edges, fill=True, color="#eeeeee")
        axes.set(ylabel=f"Posts a {period}", xlim=(edges[0], edges[-1]), ylim=(0, height))
        axes.locator_params("y", integer=True, nbins=4)
        few_dates(axes)
    return figure


def _methods(matcher: Matcher) -> str:
    used = [
        f"{name if Path(name).is_dir() else Checkpoint.fetch(name).identity} ({count:,} posts)"
        for name, count in matcher.posts_by_encoder.most_common()
    ]
    claims = "its best claim" if matcher.top == 1 else f"each of its {matcher.top} best claims"
    text = (
        f"Posts were compared with {len(matcher.claims.table):,} claims (columns: "
        f"{', '.join(matcher.claims.text_columns)}) by misinfo {__version__}, in passages of about "
        f"{PASSAGE_WORDS} words at most. The score blends the cosine of sentence embeddings "
        f"(Reimers and Gurevych, 2019) from {' and '.join(used) or 'no encoder'} with shared "
        "words, weighted by their rarity in the language (wordfreq; Speer, 2022). It is lowered "
        "where other claims or a general topic fit the post too, and raised where the post has a "
        "claim's "
        "name or keyword. It was calibrated on English tweets, from CheckThat! 2020 task 2 (Shaar "
        "et al., 2020) and TweetEval (Barbieri et al., 2020)"
    )
    if set(matcher.posts_by_encoder) - set(CALIBRATED):
        text += ", but for another encoder"
    return (
        f"{text}. A post counts for {claims} if the score is at least {matcher.threshold:g}. "
        "Reposts count; duplicates do not. Times are in UTC, and weeks start on Sunday."
    )
