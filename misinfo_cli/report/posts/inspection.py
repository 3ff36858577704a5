"""The page of `posts inspect`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from misinfo_cli import __version__
from misinfo_cli.core.errors import with_flags
from misinfo_cli.explore.inspection import CONFOUND, GIVEAWAY_RATIO, GIVEAWAY_SHARE, Inspection
from misinfo_cli.report.charts import BLUE, COLOURS, bars, chart, shorten
from misinfo_cli.report.page import Page, Section

_ROWS = 20


def inspection_page(found: Inspection) -> Page:
    """The checks, the warnings first, then the detail behind them."""
    findings = found.findings.sort_values("status", ascending=False, kind="stable")
    findings["detail"] = findings["detail"].map(with_flags)
    warned = findings[findings["status"] == "warning"]
    sections = [Section("Checks", table=findings)]
    if len(classes := found.classes.head(_ROWS)):
        figure = bars(classes.index.tolist(), classes["posts"].tolist(), "Posts")
        sections.append(Section("Classes", figure=figure, table=classes.reset_index()))
    if len(found.languages):
        text = "Where the classes differ in language, a model learns the language."
        sections.append(Section("Languages by class", text, _languages(found.languages)))
    if len(found.posts_per_author):
        sections.append(Section("Posts per author", figure=_authors(found.posts_per_author)))
    if len(found.words):
        text = (
            "A model will lean on these. Remove those that come from how the posts were gathered."
        )
        sections.append(Section("Words that give the label away", text, table=found.words[:_ROWS]))
    if len(marks := found.punctuation[:_ROWS]):
        text = "One class may have been cleaned or gathered in another way. Treat both alike."
        table = marks.assign(mark=marks["mark"].replace("\n", "line break"))
        sections.append(Section("Punctuation that gives the label away", text, table=table))
    if len(conflicts := found.conflicts.iloc[:_ROWS, :_ROWS]):
        table = conflicts.add_prefix("labelled ").reset_index()
        sections.append(Section("Texts with conflicting labels", table=table))
    lines = [f"{row.check.capitalize()}: {row.detail}" for row in warned.itertuples()]
    opening = "Look at these before training." if lines else "No check gave a warning."
    return Page("Inspection of posts", "\n\n".join([opening, *lines]), sections, _methods(found))


def _methods(found: Inspection) -> str:
    posts = found.findings.set_index("check")["count"]["posts"]
    text = (
        f"We checked {posts:,} posts with misinfo {__version__}. Posts with the same id and text "
        "were counted once. Near-copies were found with MinHash (Broder, 1997) on words and word "
        "pairs, at a Jaccard similarity of 0.6 or more."
    )
    if len(found.classes) < 2:
        return text
    return (
        f"{text} Language, length, time or reposting was called a confound if it alone had a "
        f"leave-one-out balanced accuracy {CONFOUND:.0%} of the way from chance to perfect. A word "
        f"or a punctuation mark was called a giveaway if it was in {GIVEAWAY_SHARE:.0%} or more of "
        f"one class's posts, and {GIVEAWAY_RATIO} times rarer in the others."
    )


def _languages(counts: pd.DataFrame) -> Figure:
    counts = counts.iloc[:, :_ROWS]
    shares, most = 100 * counts / counts.sum(), len(COLOURS) - 1
    if len(shares) > most:
        shares = pd.concat([shares[:most], shares[most:].sum().to_frame("others").T])
    with chart(1.2 + 0.3 * shares.shape[1]) as (figure, axes):
        places = range(shares.shape[1])
        for name, left in (shares.cumsum() - shares).iterrows():
            axes.barh(places, shares.loc[name], left=left, label=shorten(str(name), 12))
        axes.set_yticks(places, [shorten(label) for label in shares.columns])
        axes.set(xlabel="Share of the class's posts (%)", xlim=(0, 100))
        axes.invert_yaxis()
        figure.legend(loc="outside upper center", ncols=len(shares))
    return figure


def _authors(posts: pd.Series) -> Figure:
    counts = np.bincount(np.log2(posts.to_numpy()).astype(int))
    names = [f"{2**n:,}–{2 ** (n + 1) - 1:,}" if n else "1" for n in range(len(counts))]
    with chart(2.6) as (figure, axes):
        axes.bar(names, counts, color=BLUE)
        axes.tick_params(axis="x", labelrotation=30 if len(names) > 8 else 0)
        axes.locator_params(axis="y", integer=True)
        axes.set(xlabel="Posts", ylabel="Authors")
    return figure
