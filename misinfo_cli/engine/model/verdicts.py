"""Units → probabilities and verdicts, a chunk at a time."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.core.workers import isolated_map, worker_count
from misinfo_cli.engine.data.fingerprints import digests
from misinfo_cli.engine.data.training_set import ANY, route
from misinfo_cli.engine.data.units import Units
from misinfo_cli.engine.fitting.ensemble import Ensemble
from misinfo_cli.engine.fitting.familiarity import UNLIKE, is_flagged
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.members import TableMember
from misinfo_cli.engine.model.model import Model, Submodel
from misinfo_cli.engine.options import THRESHOLD
from misinfo_cli.learn.calibration import softmax
from misinfo_cli.text.language import UNKNOWN

log = logging.getLogger(__name__)

TRAINED_ON = "in the training data"

#: Fewer chunks are judged before workers could start.
_FEW_CHUNKS = 2


@dataclass(frozen=True)
class Decision:
    """How a unit's scores become its verdict."""

    threshold: float = THRESHOLD
    #: The positive class's share of this population, where it differs from the training set's.
    prevalence: float | None = None
    judge_all: bool = False

    def check(self, model: Model) -> None:
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(f"`prevalence=` is {self.prevalence}; it must lie between 0 and 1.")
        if len(model.labels) > 2 and (self.prevalence or self.threshold != 0.5):
            raise InputError(
                f"`threshold=` and `prevalence=` are for two classes, and this model has "
                f"{len(model.labels)}. Train one class against the rest with `positive=`."
            )

    def ensemble(self, submodel: Submodel) -> Ensemble:
        """The submodel's, calibrated for this population."""
        if self.prevalence is None:
            return submodel.ensemble
        return submodel.ensemble.at_shares(np.array([1 - self.prevalence, self.prevalence]))


def probability_columns(labels: Sequence[str]) -> list[str]:
    return [f"probability_{label}" for label in labels]


def verdict_columns(labels: Sequence[str]) -> list[str]:
    """The columns of `decide` that a table shows. For two classes, one probability will do."""
    return ["prediction", "probability", *(probability_columns(labels) if len(labels) > 2 else [])]


def verdict_chunks(
    model: Model, loader: Loader, decision: Decision, every_row: bool = False
) -> Iterator[pd.DataFrame]:
    """`predict_units` for each chunk of the input, on several cores if there are many."""
    chunks = read_chunks(model, loader, decision, every_row)
    first = list(islice(chunks, _FEW_CHUNKS + 1))
    predict = partial(predict_units, model, decision)
    many = len(first) > _FEW_CHUNKS and worker_count(loader.jobs) > 1
    if many and all(member.runs_in_workers for member in model.members):
        alone = (replace(units, jobs=1) for units in chain(first, chunks))
        return isolated_map(
            predict, alone, jobs=loader.jobs, description="Predicting", pool="chunks"
        )
    return track(map(predict, chain(first, chunks)), "Predicting")


def read_chunks(
    model: Model, loader: Loader, decision: Decision, every_row: bool = False
) -> Iterator[Units]:
    """The input's units, if the model can judge such an input. See `Loader.units`."""
    decision.check(model)
    tables = [member for member in model.members if isinstance(member, TableMember)]
    for scorer in {family.scorer_name() for table in tables for family in table.families} - {""}:
        log.info(f"Emotions and idioms are scored by {scorer}.")
    if loader.is_table:
        if not all(member.reads_features for member in model.members):
            raise InputError("This model reads the text itself. Give it posts, not their features.")
        if loader.table_unit != model.unit:
            raise InputError(f"The table's rows are {loader.table_unit}s, and the model's are not.")
    return loader.units(model.unit, model.post_filter, every_row)


def routes(model: Model, table: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Each submodel's language, with the rows that it is to judge."""
    langs = route(table["lang"], list(model.submodels))
    for lang in model.submodels:
        if len(rows := np.flatnonzero((langs == lang) & (table["note"] == ""))):
            yield lang, rows


def predict_units(model: Model, decision: Decision, units: Units) -> pd.DataFrame:
    """The units' table with `decide`'s columns, `submodel`, `unlike`, and every note."""
    table = units.table.assign(submodel="", unlike=False, digest=digests(units))
    known = np.isin(table["digest"], model.trained_on)
    probabilities = np.full((len(units), len(model.labels)), np.nan)
    for lang, rows in routes(model, units.table):
        found = _predict(model.submodels[lang], units.take(rows), known[rows], decision)
        probabilities[rows], table.loc[rows, "unlike"] = found
        table.loc[rows, "submodel"] = lang
    lacking = (table["submodel"] == "") & (table["note"] == "")
    missing = ("no model for language " + table["lang"]).replace(
        f"no model for language {UNKNOWN}", "language unknown"
    )
    table["note"] = table["note"].mask(lacking, missing).mask(table["unlike"], UNLIKE)
    table["note"] = table["note"].mask(known & ~np.isnan(probabilities[:, 0]), TRAINED_ON)
    table["lang"] = table["lang"].mask(~table["submodel"].isin(["", ANY]), table["submodel"])
    return decide(table, probabilities, model.labels, decision.threshold)


def decide(
    table: pd.DataFrame, probabilities: np.ndarray, labels: Sequence[str], threshold: float = 0.5
) -> pd.DataFrame:
    """Add `prediction`, `probability`, and each class's probability. NaN gives no verdict."""
    binary = len(labels) == 2
    verdicts = (probabilities[:, 1] >= threshold) * 1 if binary else probabilities.argmax(axis=1)
    return table.assign(
        prediction=np.where(np.isnan(probabilities[:, 0]), "", np.array(labels)[verdicts]),
        probability=probabilities[:, 1] if binary else probabilities.max(axis=1),
        **dict(zip(probability_columns(labels), probabilities.T, strict=True)),
    )


def _predict(
    submodel: Submodel, units: Units, known: np.ndarray, decision: Decision
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's probability, and whether the unit is unlike the training data."""
    unlike = unlike_flagged = np.zeros(len(units), bool)
    if submodel.familiarity:
        failures = submodel.familiarity.failures(units, submodel.ensemble)
        unlike, unlike_flagged = (failed & ~known for failed in failures)
    probabilities = np.full((len(units), len(submodel.ensemble.shares)), np.nan)
    if (wanted := ~unlike | decision.judge_all).any():
        probabilities[wanted] = softmax(decision.ensemble(submodel).log_odds(units.take(wanted)))
    unlike = unlike | unlike_flagged & is_flagged(probabilities, min(0.5, decision.threshold))
    if not decision.judge_all:
        probabilities[unlike] = np.nan
    return probabilities, unlike
