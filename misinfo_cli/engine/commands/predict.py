"""The table that `predict` gives: a row a unit, or an account."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.data.units import CONFLICT
from misinfo_cli.engine.fitting.familiarity import UNLIKE
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.model.summary import Summary
from misinfo_cli.engine.model.verdicts import (
    Decision,
    decide,
    probability_columns,
    verdict_chunks,
    verdict_columns,
)
from misinfo_cli.io.exports.pan import write_answers
from misinfo_cli.io.posts.stream import report_drops

COLUMNS = ("id", "prediction", "probability", "note")


def prediction_batches(
    loader: Loader, summary: Summary, *, by_user: bool = False, ranked: bool = False
) -> Iterator[pd.DataFrame]:
    """`COLUMNS`, then what the loader keeps. Every unit has its row. `summary` sees them all."""
    model, decision = summary.model, summary.decision
    by_user = by_user and model.unit == "post"
    chunks = verdict_chunks(model, loader, decision, every_row=not by_user)
    batches: Iterable[pd.DataFrame] = map(summary.add, chunks)
    columns = list(dict.fromkeys([*COLUMNS, *verdict_columns(model.labels)]))
    if by_user:
        batches = [_by_user(batches, model, decision)]
        columns += ["posts", "positive_share"] if len(model.labels) == 2 else ["posts"]
    if ranked:
        batches = [pd.concat(batches).sort_values("probability", ascending=False, kind="stable")]
    for verdicts in batches:
        yield verdicts[columns].assign(**kept_columns(verdicts, loader, model.unit, columns))
    summary.log()


def with_pan_answers(
    batches: Iterable[pd.DataFrame], model: Model, folder: Path
) -> Iterator[pd.DataFrame]:
    """Pass on batches that have `lang`, and write each verdict as the PAN task wants it."""
    for batch in batches:
        judged = batch[batch["prediction"] != ""]
        types = (judged["prediction"] == model.labels[1]).astype(int)
        write_answers(judged.assign(type=types), folder)
        yield batch


def kept_columns(
    units: pd.DataFrame, loader: Loader, kind: str, taken: Iterable[str]
) -> dict[str, pd.Series]:
    """The columns to keep. An author's are their first post's, except the language and label."""
    own = ("lang", "label") if kind == "author" else ()
    return {
        name: units[name].replace(CONFLICT, "") if name in own else units[f"kept_{place}"]
        for place, name in enumerate(loader.keep)
        if name not in taken
    }


def _by_user(batches: Iterable[pd.DataFrame], model: Model, decision: Decision) -> pd.DataFrame:
    """One row an account: the mean of its posts' probabilities, as if it had one more post.

    That post is of the negative class (with more classes, of each alike), so that one post, however
    sure, neither flags an account nor outranks a long record.
    """
    sums, anonymous, classes = [], 0, probability_columns(model.labels)
    for verdicts in batches:
        anonymous += int((verdicts["user"] == "").sum())
        posts = verdicts[verdicts["user"] != ""].assign(
            posts=verdicts["prediction"] != "",
            checked=verdicts["submodel"] != "",
            flagged=verdicts["prediction"] == model.labels[1],
        )
        how = dict.fromkeys([*classes, "posts", "checked", "flagged", "unlike"], "sum")
        how |= {name: "first" for name in posts if name.startswith("kept_")}
        sums.append(posts.groupby("user", sort=False).agg(how))
    users = pd.concat(sums).groupby("user", sort=False).agg(how).reset_index(names="id")
    if users.empty:
        raise InputError("`by_user=` needs posts with an author. Give `user_column=`.")
    report_drops("Left out", "post", Counter({"without an author": anonymous}))
    unlike = users["unlike"] > users["checked"] / 2
    judged = users["posts"].where((users["posts"] > 0) & (~unlike | decision.judge_all))
    extra = [1, 0] if len(classes) == 2 else 1 / len(classes)
    probabilities = (users[classes] + extra).div(judged + 1, axis=0).to_numpy()
    notes = np.select([unlike, judged.isna()], [UNLIKE, "no usable posts"], "")
    users = users.assign(positive_share=users["flagged"] / judged, note=notes)
    return decide(users, probabilities, model.labels, decision.threshold)
