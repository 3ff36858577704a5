"""The table that `predict` gives: a row a unit, or an account."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.corpus import CONFLICT, report_drops
from misinfo_cli.engine.judging import Request, decide, judge
from misinfo_cli.engine.model import Model
from misinfo_cli.engine.study import Study
from misinfo_cli.io.posts import Inputs, Reading

COLUMNS = ("id", "prediction", "probability", "note")


def prediction_batches(
    study: Study,
    model: Model,
    inputs: Inputs,
    *,
    keep: Sequence[str] = (),
    threshold: float = 0.5,
    prevalence: float | None = None,
    by_user: bool = False,
    ranked: bool = False,
    reading: Reading | None = None,
    jobs: int = 0,
) -> Iterator[pd.DataFrame]:
    """`id, prediction, probability, note`, then `keep`. Every unit has its row."""
    request = Request(study, model, keep, threshold, prevalence, reading or Reading(), jobs)
    batches = (verdicts for verdicts, _ in judge(request, inputs))
    names = {f"kept_{n}": name for n, name in enumerate(keep) if name not in COLUMNS}
    if study.unit == "author":  # the author's own, not their first post's
        own = {kept: name for kept, name in names.items() if name in ("lang", "label")}
        batches = (
            verdicts.assign(
                **{kept: verdicts[name].replace(CONFLICT, "") for kept, name in own.items()}
            )
            for verdicts in batches
        )
    columns = list(COLUMNS)
    if by_user and study.unit == "post":
        batches = (table for table in [_by_user(batches, model, threshold)])
        columns += ["posts", "positive_share"]
    if ranked:
        whole = pd.concat(batches).sort_values("probability", ascending=False, kind="stable")
        batches = (table for table in [whole])
    for verdicts in batches:
        yield verdicts[[*columns, *names]].rename(columns=names)


def predict(study: Study, model: Model, inputs: Inputs, **options: Any) -> pd.DataFrame:
    """`prediction_batches` as one table."""
    return pd.concat(prediction_batches(study, model, inputs, **options), ignore_index=True)


def _by_user(batches: Iterable[pd.DataFrame], model: Model, threshold: float) -> pd.DataFrame:
    """One row an account: the mean of its posts' probabilities."""
    sums, anonymous = [], 0
    for verdicts in batches:
        anonymous += int((verdicts["user"] == "").sum())
        posts = verdicts[verdicts["user"] != ""].assign(
            posts=verdicts["probability"].notna(), positive=verdicts["probability"] >= threshold
        )
        how = dict.fromkeys(["probability", "posts", "positive"], "sum")
        how |= {name: "first" for name in posts if name.startswith("kept_")}
        sums.append(posts.groupby("user", sort=False).agg(how))
    users = pd.concat(sums).groupby("user", sort=False).agg(how)
    if users.empty:
        raise InputError("--by-user needs posts with an author. Give --user-column.")
    report_drops("Left out", "post", Counter({"without an author": anonymous}))
    judged = users["posts"].where(users["posts"] > 0)
    users = users.assign(
        id=users.index,
        probability=users["probability"] / judged,
        positive_share=users["positive"] / judged,
        note=np.where(judged.isna(), "no usable posts", ""),
    )
    return decide(users.reset_index(drop=True), model, threshold)
