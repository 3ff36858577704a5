"""What would spoil a study, found before training: imbalance, copies, leaks and confounds."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.labels import is_damaged
from misinfo_cli.io.language import UNKNOWN
from misinfo_cli.io.posts import Inputs, Reading, read_posts
from misinfo_cli.text.copies import copy_groups

#: A check, its count, whether it calls for action, and what it means.
Finding = tuple[str, int, bool, str]

#: A trait is a confound if it alone gets this far from chance towards a perfect score.
CONFOUND = 0.4
#: A word gives the label away if it is in this share of a class, and this much rarer elsewhere.
GIVEAWAY_SHARE, GIVEAWAY_RATIO, GIVEAWAY_POSTS = 0.05, 10, 10

_WORD = re.compile(r"https?://[^/\s]*|[#@]?[^\W一-鿿]+|(?=([一-鿿]{2}))")


@dataclass(frozen=True)
class Inspection:
    """`findings` has one row a check. The other tables hold the detail."""

    findings: pd.DataFrame
    classes: pd.DataFrame
    languages: pd.DataFrame
    words: pd.DataFrame
    conflicts: pd.DataFrame
    posts_per_author: pd.Series


def inspect_posts(inputs: Inputs, reading: Reading | None = None) -> Inspection:
    """Check posts. Duplicates are counted, and then left out as a study leaves them out."""
    needed = ["id", "user", "time", "lang", "text", "is_repost", "label"]
    read = pd.concat((batch[needed] for batch in read_posts(inputs, reading)), ignore_index=True)
    if read.empty:
        raise InputError("The input holds no posts.")
    written = read[read["text"].str.strip() != ""]
    labels_of = written[written["label"] != ""].groupby("text")["label"]
    conflicts = labels_of.nunique().loc[lambda count: count > 1].index
    conflicts = labels_of.value_counts().loc[conflicts].unstack(fill_value=0)

    posts = written.drop_duplicates(["id", "text"])
    posts = posts.assign(copy=copy_groups(posts["text"].tolist()))
    labelled = posts[posts["label"] != ""]
    per_author = posts["user"][posts["user"] != ""].value_counts()
    classes, words = _classes(labelled), _giveaways(labelled)
    findings = [
        *_contents(read, written, posts),
        *_balance(posts, classes),
        *_authors(posts, per_author, labelled),
        *_copies(posts, labelled, conflicts),
        *_confounds(labelled, words),
    ]
    table = pd.DataFrame(findings, columns=["check", "count", "status", "detail"])
    table["status"] = table["status"].map({True: "warning", False: "ok"})
    languages = pd.crosstab(posts["lang"], posts["label"].replace("", "(none)"))
    languages = languages.loc[languages.sum(axis=1).sort_values(ascending=False).index]
    return Inspection(table, classes, languages, words, conflicts, per_author)


def _contents(read: pd.DataFrame, written: pd.DataFrame, posts: pd.DataFrame) -> Iterator[Finding]:
    times = read["time"].dropna()
    span = f"From {times.min():%Y-%m-%d} to {times.max():%Y-%m-%d}." if len(times) else "No times."
    yield "posts", len(read), False, span
    empty, repeated = len(read) - len(written), len(written) - len(posts)
    yield "empty posts", empty, empty > len(read) / 20, "Posts without text can't be judged."
    yield "duplicates", repeated, repeated > 0, "The same id and text; a study counts them once."
    yield "reposts", int(posts["is_repost"].sum()), False, "Someone else wrote their text."
    counts = posts["lang"].value_counts()
    yield "languages", len(counts.drop(UNKNOWN, errors="ignore")), False, _listed(counts)

    # A spreadsheet keeps 15 digits, and may write the rest as zeros.
    ids = pd.concat([read["id"], read["user"]], keys=["post", "user"])
    long = ids[ids.str.fullmatch(r"\d{17,}")]
    zeros = long.str.fullmatch(r"\d{15}0+").groupby(level=0).transform("mean") > 0.5
    damaged = pd.concat([ids[is_damaged(ids)], long[zeros & long.str.fullmatch(r"\d{15}0+")]])
    detail = "No id looks rounded."
    if len(damaged):
        detail = f"A spreadsheet rounded them, as in {damaged.iloc[0]}. Use the original file."
    yield "damaged ids", len(damaged), len(damaged) > 0, detail
    shared = int(posts["id"].duplicated(keep=False).sum())
    yield "shared ids", shared, shared > 0, "Posts with the same id and different texts."


def _classes(labelled: pd.DataFrame) -> pd.DataFrame:
    groups = labelled.assign(length=labelled["text"].str.len()).groupby("label")
    table = pd.DataFrame(
        {
            "posts": groups.size(),
            "authors": groups["user"].agg(lambda users: users[users != ""].nunique()).astype(int),
            "median_length": groups["length"].median(),
            "repost_share": groups["is_repost"].mean(),
        }
    )
    return table.sort_values("posts", ascending=False, kind="stable")


def _balance(posts: pd.DataFrame, classes: pd.DataFrame) -> Iterator[Finding]:
    counts, missing = classes["posts"], int((posts["label"] == "").sum())
    if counts.empty:
        yield "classes", 0, False, "No labels: give --label-column or --labels to check for leaks."
        return
    advice = " Fold them into two with --label-map." if len(counts) > 2 else ""
    advice = " A study needs two." if len(counts) == 1 else advice
    yield "classes", len(counts), len(counts) != 2, _listed(counts) + advice
    share = counts.iloc[0] / counts.sum()
    detail = (
        f"Posts in the smallest class. Always answering {counts.index[0]!r} is {share:.0%} right."
    )
    yield "class balance", int(counts.iloc[-1]), bool(share > 0.8), detail
    yield "unlabelled posts", missing, missing > 0, "They are left out of training."


def _authors(
    posts: pd.DataFrame, per_author: pd.Series, labelled: pd.DataFrame
) -> Iterator[Finding]:
    if per_author.empty:
        detail = "No authors are named, so folds can't keep an account on one side."
        yield "authors", 0, not labelled.empty, detail
        return
    low, middle, high = per_author.min(), per_author.median(), per_author.max()
    detail = f"Posts per author: {low:,} to {high:,}, median {middle:,.0f}."
    yield "authors", len(per_author), False, detail
    named = labelled[labelled["user"] != ""]
    if named["label"].nunique() < 2:
        return
    counts = named.groupby("label")["user"].value_counts()
    shares = counts / counts.groupby(level=0).transform("sum")
    label, user = shares.idxmax()
    detail = f"{user} wrote {shares.max():.0%} of the posts labelled {label!r}."
    yield "busiest author", int(counts[label, user]), bool(shares.max() > 0.2), detail
    mixed = int((named.groupby("user")["label"].nunique() > 1).sum())
    detail = "A study of authors needs one label for each; a study of posts does not."
    yield "authors with conflicting labels", mixed, mixed > 0, detail


def _copies(
    posts: pd.DataFrame, labelled: pd.DataFrame, conflicts: pd.DataFrame
) -> Iterator[Finding]:
    copies = int(posts["copy"].duplicated().sum())
    detail = "Posts that repeat, or nearly, an earlier one."
    yield "near-copies", copies, copies > len(posts) / 5, detail
    if labelled.empty:
        return
    example = f" One is {conflicts.index[0][:60]!r}." if len(conflicts) else ""
    detail = f"Texts that are given more than one label.{example}"
    yield "conflicting labels", len(conflicts), len(conflicts) > 0, detail
    across = int((labelled.groupby("copy")["label"].transform("nunique") > 1).sum())
    detail = "Posts with a copy or near-copy in another class."
    yield "near-copies across classes", across, across > 0, detail


def _confounds(labelled: pd.DataFrame, words: pd.DataFrame) -> Iterator[Finding]:
    classes = labelled["label"].nunique()
    if classes < 2:
        return
    traits = {
        "language": labelled["lang"],
        "length": _deciles(labelled["text"].str.len()),
        "time": _deciles(labelled["time"]),
        "reposting": labelled["is_repost"],
    }
    for name, trait in traits.items():
        if trait.nunique() < 2 and name != "language":
            continue
        score = _alone(trait, labelled["label"])
        detail = f"{name.capitalize()} alone has a balanced accuracy of {score:.2f}"
        detail += f"; chance is {1 / classes:.2f}."
        if name == "language":
            for label, codes in list(trait.groupby(labelled["label"]))[:4]:
                detail += f" {label}: {_listed(codes.value_counts(), 3)}"
        telling = (score - 1 / classes) / (1 - 1 / classes) >= CONFOUND
        yield f"{name} by class", trait.nunique(), telling, detail
    listed = "; ".join(
        f"{word.word} ({word.share:.0%} of {word.label}, {word.share_elsewhere:.1%} of the rest)"
        for word in words.head(5).itertuples()
    )
    yield "giveaway words", len(words), len(words) > 0, listed or "No common word marks one class."


def _deciles(values: pd.Series) -> pd.Series:
    return (values.rank(method="min") * 10 // (values.count() + 1)).fillna(-1)


def _alone(trait: pd.Series, labels: pd.Series) -> float:
    """The balanced accuracy of telling each post's class from the other posts with its trait."""
    values, classes = pd.factorize(trait)[0], pd.factorize(labels)[0]
    counts = np.zeros((values.max() + 1, classes.max() + 1))
    np.add.at(counts, (values, classes), 1)
    sizes = counts.sum(axis=0)
    shares, without_itself = counts / sizes, (counts - 1) / np.maximum(sizes - 1, 1)
    ranked = np.sort(shares, axis=1)
    rival = np.where(shares == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    right = (without_itself > rival) + (without_itself == rival) / len(sizes)
    return max(1 / len(sizes), float(((counts * right).sum(axis=0) / sizes).mean()))


def _giveaways(labelled: pd.DataFrame) -> pd.DataFrame:
    """Words, hashtags, handles and link hosts that are common in one class and rare elsewhere."""
    counts: dict[str, Counter[str]] = {}
    for label, texts in labelled.groupby("label")["text"]:
        counts[label] = Counter(
            word
            for text in texts.tolist()
            for word in {found[1] or found[0] for found in _WORD.finditer(text.lower())}
        )
    rows, sizes, everywhere = [], labelled["label"].value_counts(), Counter[str]()
    for words in counts.values():
        everywhere.update(words)
    for label, words in counts.items() if len(counts) > 1 else ():
        size, rest = sizes[label], len(labelled) - sizes[label]
        for word, count in words.items():
            if count >= max(GIVEAWAY_POSTS, GIVEAWAY_SHARE * size):
                elsewhere = everywhere[word] - count
                if count / size >= GIVEAWAY_RATIO * (elsewhere + 0.5) / rest:
                    rows.append((word, label, count, count / size, elsewhere / rest))
    table = pd.DataFrame(rows, columns=["word", "label", "posts", "share", "share_elsewhere"])
    return table.sort_values(["share", "word"], ascending=[False, True], ignore_index=True)


def _listed(counts: pd.Series, most: int = 6) -> str:
    shown = [f"{name} {n:,} ({n / counts.sum():.0%})" for name, n in counts.head(most).items()]
    return ", ".join(shown) + (", …" if len(counts) > most else ".")
