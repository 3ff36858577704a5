"""The positive class's share of a collection, corrected for the model's mistakes."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted
from misinfo_cli.engine.data.classes import positive_label
from misinfo_cli.engine.data.training_set import RANDOM
from misinfo_cli.engine.data.units import CONFLICT
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.model.shares import (
    correct_for_abstention,
    estimate_share,
    held_out_scores,
    out_of_fold_probabilities,
)
from misinfo_cli.engine.model.summary import accounts, describe_familiar
from misinfo_cli.engine.model.verdicts import TRAINED_ON, Decision, verdict_chunks
from misinfo_cli.io.posts.periods import all_periods, period_named
from misinfo_cli.io.posts.stream import report_drops
from misinfo_cli.learn.quantification import ClusteredSample, prediction_powered_share

log = logging.getLogger(__name__)

SHARES = ["share", "share_low", "share_high"]

_FEWEST_LABELS = 20


@dataclass(frozen=True)
class Estimate:
    """`table` has a row for each group of `by`, or is `overall`."""

    table: pd.DataFrame
    overall: pd.DataFrame
    label: str
    by: str | None
    #: How many labels of a random sample corrected it; none if the model's held-out scores did.
    labels: int
    familiar: str


def estimate(model: Model, loader: Loader, positive: str | None = None) -> Estimate:
    """Estimate the share of all units or, without the loader's `labels`, of the familiar ones."""
    target = _target(model, positive)
    with_labels = loader.reading.labels is not None
    units = _score(model, loader, target, with_labels)
    familiar = describe_familiar(model, len(units), int(units["unlike"].sum()))
    log.info(familiar)
    labelled = np.flatnonzero(units["truth"].notna()) if with_labels else np.zeros(0, int)
    if with_labels:
        whole, of_group = _with_labels(units, labelled)
    else:
        _require_familiar(model, units)
        units = units.assign(probability=units["probability"].mask(units["unlike"]))

        def of_group(part: pd.DataFrame) -> np.ndarray:
            return _adjusted(model, part, target)

        whole = of_group(units.dropna(subset="probability"))

    def row(part: pd.DataFrame, shares: np.ndarray | None = None) -> list[float]:
        judged = part.dropna(subset="probability")
        if shares is None:
            shares = of_group(judged) if len(judged) >= len(part) / 2 else np.full(3, np.nan)
        return [len(judged), *shares, part["unlike"].sum()]

    columns = ["n", *SHARES, "unlike"]
    table = overall = pd.DataFrame([row(units, whole)], columns=columns)
    if by := loader.by:
        report_drops(
            f"Left out of the table by {by}",
            model.unit,
            units["group"][units["group"] == ""].replace("", "without one"),
        )
        rows = {key: row(part) for key, part in units[units["group"] != ""].groupby("group")}
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        if period_named(by):
            table = table.reindex(all_periods(rows, by)).fillna({"n": 0, "unlike": 0})
        table = table.astype({"n": int, "unlike": int}).reset_index(names=period_named(by) or by)
    return Estimate(table, overall, model.labels[target], by, len(labelled), familiar)


def _target(model: Model, positive: str | None) -> int:
    labels = [label.lower() for label in model.labels]
    if positive is None and len(labels) == 2:
        return 1
    if (wanted := positive_label(labels, positive)) not in labels:
        raise InputError(f"`positive={positive!r}` is not one of {', '.join(model.labels)}.")
    return labels.index(wanted)


def _score(model: Model, loader: Loader, target: int, judge_all: bool) -> pd.DataFrame:
    """The units that a submodel saw, with the class's `probability` and, if it counts, `truth`."""
    parts, notes, label = [], pd.Series(dtype=int), model.labels[target]
    for verdicts in verdict_chunks(model, loader, Decision(judge_all=judge_all)):
        notes = notes.add(verdicts["note"][verdicts["submodel"] == ""].value_counts(), fill_value=0)
        seen = verdicts[verdicts["submodel"] != ""]
        # A label that was picked for a reason, or that the model has learned, would bias it.
        counts = ~seen["label"].isin(["", CONFLICT]) & seen["chosen"].isin(["", RANDOM])
        counts &= seen["note"] != TRAINED_ON
        parts.append(
            seen[["submodel", "group", "unlike"]].assign(
                probability=out_of_fold_probabilities(seen, model, target),
                account=accounts(seen),
                truth=(seen["label"].str.lower() == label.lower()).astype(float).where(counts),
            )
        )
    report_drops("Left out", model.unit, Counter(notes.astype(int).to_dict()))
    units = pd.concat(parts, ignore_index=True)
    if units.empty:
        raise InputError(f"The model can judge none of the {model.unit}s.")
    return units


def _require_familiar(model: Model, units: pd.DataFrame) -> None:
    if units["unlike"].mean() > 0.5:
        raise InputError(
            f"Most {model.unit}s are unlike the training data, so the model's error rates do not "
            "hold for them. Label a sample (`sample` with `random=True`) and give it as `labels=`."
        )


def _adjusted(model: Model, units: pd.DataFrame, target: int) -> np.ndarray:
    """Each language's share, weighted by its units. Adding the intervals' ends errs wide."""
    total = np.zeros(3)
    for lang, part in units.groupby("submodel"):
        submodel = model.submodels[str(lang)]
        if not (held := held_out_scores(submodel, Decision(), target)):
            raise InputError(
                "The model has too few held-out scores to correct for its mistakes. Train it "
                "again, with more labels that were drawn at random, or give `labels=`."
            )
        total += correct_for_abstention(estimate_share(part, *held), submodel, target) * len(part)
    return total / len(units)


def _with_labels(
    units: pd.DataFrame, labelled: np.ndarray
) -> tuple[np.ndarray, Callable[[pd.DataFrame], np.ndarray]]:
    """The whole's share, and how to get a group's: by its own labels, or else by all of them."""
    if len(labelled) < _FEWEST_LABELS:
        raise InputError(
            f"`labels=` has {counted(len(labelled), 'label')} drawn at random that the model was "
            f"not trained on, and needs {_FEWEST_LABELS}. Draw more: `sample` with `random=True`."
        )

    def sample(part: pd.DataFrame) -> ClusteredSample:
        return ClusteredSample(part["probability"].to_numpy(), part["account"].to_numpy())

    def of_group(part: pd.DataFrame) -> np.ndarray:
        rows = np.flatnonzero(part["truth"].notna())
        if len(rows) >= _FEWEST_LABELS:
            truth = part["truth"].to_numpy()[rows]
            return np.array(prediction_powered_share(sample(part), rows, truth))
        sides = [sample(units[units["truth"] == side]) for side in (0, 1)]
        enough = min(side.size for side in sides) > 1
        return estimate_share(part, *sides) if enough else np.full(3, np.nan)

    return of_group(units), of_group
