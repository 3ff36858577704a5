"""What would spoil a study, found before training: imbalance, copies, leaks and confounds."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.labels.reader import no_labels_hint
from misinfo_cli.io.labels.spelling import is_damaged
from misinfo_cli.io.posts.duplicates import DUPLICATE
from misinfo_cli.io.posts.stream import PostStream
from misinfo_cli.io.tables.header import BATCH_ROWS
from misinfo_cli.text.language import UNKNOWN
from misinfo_cli.text.words import tokenize

#: A check, its count, whether it calls for action, and what it means.
Finding = tuple[str, int, bool, str]

#: A trait is a confound if it alone gets this far from chance towards a perfect score.
CONFOUND = 0.4
#: A word gives the label away if it is in this share of a class, and this much rarer elsewhere.
GIVEAWAY_SHARE, GIVEAWAY_RATIO, GIVEAWAY_POSTS = 0.05, 10, 10

#: A mark is one character that is no letter, digit or emoji, and does not open a tag or a handle.
_MARK = re.compile(r"[^\w#@\u2600-\u27bf\u200d\ufe0f\U0001f000-\U0001faff]")


@dataclass(frozen=True, repr=False)
class Inspection:
    """`findings` has one row a check. The other tables hold the detail."""

    findings: pd.DataFrame
    classes: pd.DataFrame
    languages: pd.DataFrame
    words: pd.DataFrame
    punctuation: pd.DataFrame
    conflicts: pd.DataFrame
    posts_per_author: pd.Series

    def __repr__(self) -> str:
        return f"Inspection with the findings\n{self.findings}"


def inspect_posts(stream: PostStream) -> Inspection:
    """Check posts. Duplicates are counted, and then left out as a study leaves them out."""
    from misinfo_cli.text.copies import copy_groups  # it loads SciPy, which `convert` does without

    read, texts, hint = _read(stream)
    written = read[~(texts.str.isspace() | (texts == ""))[read["text"]]]
    conflicts = _conflicts(written[written["label"] != ""], texts)

    posts = written[~written[DUPLICATE]]
    pa.default_memory_pool().release_unused()
    posts = posts.assign(copy=copy_groups(texts.array)[posts["text"]])
    labelled = posts[posts["label"] != ""]
    giveaways = _giveaways(labelled, texts)
    is_mark = giveaways["word"].map(lambda token: bool(_MARK.fullmatch(token))).astype(bool)
    words = giveaways[~is_mark].reset_index(drop=True)
    marks = giveaways[is_mark].reset_index(drop=True).rename(columns={"word": "mark"})
    per_author = posts["user"][posts["user"] != ""].value_counts()
    classes = _classes(labelled)
    findings = [
        *_contents(read, written, posts),
        *_balance(posts, classes, hint),
        *_authors(posts, per_author, labelled),
        *_copies(posts, labelled, conflicts),
        *_confounds(labelled, words, marks),
    ]
    table = pd.DataFrame(findings, columns=["check", "count", "status", "detail"])
    table["status"] = table["status"].map({True: "warning", False: "ok"})
    languages = pd.crosstab(posts["lang"], posts["label"].replace("", "(none)"))
    languages = languages.loc[languages.sum(axis=1).sort_values(ascending=False).index]
    return Inspection(table, classes, languages, words, marks, conflicts, per_author)


def _read(stream: PostStream) -> tuple[pd.DataFrame, pd.Index, str]:
    """The posts, in which a number stands for each text; the texts; and where labels may be."""
    wanted = ["id", "user", "time", "lang", "text", "is_repost", "label", DUPLICATE]
    read = pd.concat((batch[wanted] for batch in stream.batches("flag")), ignore_index=True)
    if read.empty:
        raise InputError("The input holds no posts.")
    pa.default_memory_pool().release_unused()
    numbers, texts = pd.factorize(read["text"])
    return (
        read.assign(length=read["text"].str.len(), text=numbers),
        texts,
        no_labels_hint(stream.head),
    )


def _conflicts(labelled: pd.DataFrame, texts: pd.Index) -> pd.DataFrame:
    """The texts that have more than one label, with the number of posts for each label."""
    rows = labelled[labelled.groupby("text")["label"].transform("nunique") > 1]
    counts = rows.groupby("text")["label"].value_counts().unstack(fill_value=0)
    return counts.set_axis(texts[counts.index].rename("text"))


def _said(count: int, some: str, none: str) -> str:
    return some if count else none


def _contents(read: pd.DataFrame, written: pd.DataFrame, posts: pd.DataFrame) -> Iterator[Finding]:
    times = read["time"].dropna()
    span = f"From {times.min():%Y-%m-%d} to {times.max():%Y-%m-%d}." if len(times) else "No times."
    yield "posts", len(read), False, span
    empty, repeated = len(read) - len(written), len(written) - len(posts)
    yield (
        "empty posts",
        empty,
        empty > len(read) / 20,
        _said(empty, "Posts without text, which a study leaves out.", "Every post has a text."),
    )
    yield (
        "duplicates",
        repeated,
        repeated > 0,
        _said(repeated, "The same id and text; a study counts them once.", "No post comes twice."),
    )
    reposts = int(posts["is_repost"].sum())
    yield (
        "reposts",
        reposts,
        False,
        _said(reposts, "Posts that pass on another's text.", "No post is a repost."),
    )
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
    yield (
        "shared ids",
        shared,
        shared > 0,
        _said(shared, "Posts with the same id and different texts.", "Each id has one text."),
    )


def _classes(labelled: pd.DataFrame) -> pd.DataFrame:
    groups = labelled.groupby("label")
    table = pd.DataFrame(
        {
            "posts": groups.size(),
            "authors": groups["user"].agg(lambda users: users[users != ""].nunique()).astype(int),
            "median_length": groups["length"].median(),
            "repost_share": groups["is_repost"].mean(),
        }
    )
    return table.sort_values("posts", ascending=False, kind="stable")


def _balance(posts: pd.DataFrame, classes: pd.DataFrame, hint: str) -> Iterator[Finding]:
    counts, missing = classes["posts"], int((posts["label"] == "").sum())
    if counts.empty:
        advice = "No labels. To check for leaks, give `label_column=` or `labels=`."
        yield "classes", 0, False, f"{advice} {hint}".strip()
        return
    advice = " A study needs two or more." if len(counts) == 1 else ""
    yield "classes", len(counts), len(counts) == 1, _listed(counts) + advice
    share = counts.iloc[0] / counts.sum()
    detail = (
        f"Posts in the smallest class. Always answering {counts.index[0]!r} is {share:.0%} right."
    )
    yield "class balance", int(counts.iloc[-1]), bool(share > 0.8), detail
    yield (
        "unlabelled posts",
        missing,
        missing > 0,
        _said(missing, "They are left out of training.", "Every post has a label."),
    )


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
    detail = _said(
        mixed,
        "Their posts can be judged one by one, but not as a feed.",
        "Each author has one label.",
    )
    yield "authors with conflicting labels", mixed, mixed > 0, detail


def _copies(
    posts: pd.DataFrame, labelled: pd.DataFrame, conflicts: pd.DataFrame
) -> Iterator[Finding]:
    copies = int(posts["copy"].duplicated().sum())
    detail = _said(
        copies,
        "Posts that repeat an earlier one, or nearly. Folds keep them together.",
        "No post repeats another.",
    )
    yield "near-copies", copies, copies > len(posts) / 5, detail
    if labelled.empty:
        return
    detail = "Each text has one label."
    if len(conflicts):
        detail = f"Texts that are given more than one label. One is {conflicts.index[0][:60]!r}."
    yield "conflicting labels", len(conflicts), len(conflicts) > 0, detail
    across = int((labelled.groupby("copy")["label"].transform("nunique") > 1).sum())
    detail = _said(
        across,
        "Posts with a copy or near-copy in another class.",
        "No post has a copy in another class.",
    )
    yield "near-copies across classes", across, across > 0, detail


def _confounds(
    labelled: pd.DataFrame, words: pd.DataFrame, marks: pd.DataFrame
) -> Iterator[Finding]:
    classes = labelled["label"].nunique()
    if classes < 2:
        return
    traits = {
        "language": labelled["lang"],
        "length": _deciles(labelled["length"]),
        "time": _deciles(labelled["time"]),
        "reposting": labelled["is_repost"],
    }
    for name, trait in traits.items():
        if trait.nunique() < 2 and name != "language":
            continue
        score = _alone(trait, labelled["label"])
        telling = (score - 1 / classes) / (1 - 1 / classes) >= CONFOUND
        detail = f"{name.capitalize()} {'gives' if telling else 'does not give'} the class away: "
        detail += (
            f"alone it has a balanced accuracy of {score:.2f}, and chance is {1 / classes:.2f}."
        )
        if name == "language":
            for label, codes in list(trait.groupby(labelled["label"]))[:4]:
                detail += f" {label}: {_listed(codes.value_counts(), 3)}"
        yield f"{name} by class", trait.nunique(), telling, detail
    for name, one, table in (("words", "word", words), ("punctuation", "punctuation mark", marks)):
        listed = "; ".join(
            f"{found!r} ({share:.0%} of {label}, {elsewhere:.1%} of the rest)"
            for found, label, _, share, elsewhere in table.head(5).itertuples(index=False)
        )
        yield (
            f"giveaway {name}",
            len(table),
            bool(listed),
            listed or f"No {one} gives a class away.",
        )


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


def _tokens(text: str) -> set[str]:
    """A text's tokens, and any line break. A link's host stands for it, as the rest is chance."""
    tokens = {
        "/".join(token.split("/")[:3]) if "://" in token else token
        for token in tokenize(text.lower())
    }
    return tokens | {"\n"} if "\n" in text else tokens


def _giveaways(labelled: pd.DataFrame, texts: pd.Index) -> pd.DataFrame:
    """The words and marks that are common in one class and rare elsewhere."""
    counts: dict[str, Counter[str]] = {}
    for label, numbers in labelled.groupby("label")["text"]:
        counts[label] = Counter()
        for start in range(0, len(numbers), BATCH_ROWS):
            batch = texts[numbers.iloc[start : start + BATCH_ROWS]].tolist()
            counts[label].update(chain.from_iterable(map(_tokens, batch)))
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
