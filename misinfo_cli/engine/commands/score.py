"""Score predictions against the truth."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs
from misinfo_cli.engine.commands.evaluation import confusion_matrix, say_confusion
from misinfo_cli.engine.data.classes import find_classes, positive_label, to_targets
from misinfo_cli.engine.model.verdicts import TRAINED_ON, probability_columns
from misinfo_cli.io.labels.reader import read_labelled
from misinfo_cli.io.labels.spelling import as_key, tidy
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.stream import report_drops
from misinfo_cli.io.posts.table import read_truth
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column, require_column
from misinfo_cli.io.tables.reader import listed
from misinfo_cli.io.tables.values import parse_numbers
from misinfo_cli.learn.metrics import measure

log = logging.getLogger(__name__)

_VERDICT = ("prediction", "predicted", "pred", *names.LABEL)
_RUN = ("method", "classifier", "groups")


@dataclass(frozen=True)
class Score:
    """`metrics` are those of `evaluate`: a row a method, and a language if the truth names them."""

    metrics: pd.DataFrame
    confusion: pd.DataFrame


def score(
    predictions: Inputs, truth: Inputs, reading: Reading, positive: str | None, seed: int
) -> Score:
    """Units without a verdict, or without a true label, are left out and counted."""
    guesses, known = _read_predictions(predictions, reading.label_map), read_truth(truth, reading)
    known = known.assign(label=tidy(known["label"], reading.label_map))
    known = known[known["label"] != ""]
    pairs = pd.concat(
        _match(run, known, _name(truth)) for _, run in guesses.groupby(list(_RUN), sort=False)
    )
    reasons = pd.Series("", pairs.index).mask(pairs["label"].isna(), "without a true label")
    reasons = reasons.mask(pairs["verdict"] == "", "without a verdict")
    report_drops("Left out", "prediction", reasons)
    pairs = pairs[reasons == ""]
    if pairs.empty:
        raise InputError(f"No prediction with a verdict has its id in {_name(truth)}.")
    if learned := int(pairs["trained_on"].sum()):
        log.warning(
            f"The model was trained on {learned:,} of these {len(pairs):,}, so the score flatters "
            "it. Score other units, or use `evaluate`."
        )

    # PAN's answers are 0 and 1, whatever the classes are called.
    if pairs["verdict"].isin(["0", "1"]).all() and not pairs["label"].isin(["0", "1"]).any():
        spelled = dict(zip("01", find_classes(known["label"], positive), strict=False))
        pairs = pairs.assign(verdict=pairs["verdict"].map(spelled))
    classes = _classes(pairs, positive)
    pairs = pairs.assign(**{n: to_targets(pairs[n], classes) for n in ("label", "verdict")})
    rows = []
    for (*run, lang), part in pairs.groupby([*_RUN, "lang"], sort=False):
        targets, verdicts = part["label"].to_numpy(), part["verdict"].to_numpy()
        groups = pd.factorize(part["group"])[0]
        scores = measure(targets, verdicts, _probabilities(part, classes), groups, classes, seed)
        rows.append({"method": run[0] or "predictions", "n": len(part), **scores})
        rows[-1] |= {"classifier": run[1], "lang": lang, "groups": run[2]}
    labels = np.array(classes)
    confusion = confusion_matrix(labels[pairs["label"]], labels[pairs["verdict"]], classes)
    say_confusion(confusion)
    return Score(pd.DataFrame(rows), confusion)


def _name(inputs: Inputs) -> str:
    return str(inputs) if isinstance(inputs, str | Path) else "the table"


def _classes(pairs: pd.DataFrame, positive: str | None) -> tuple[str, ...]:
    seen = pd.concat([pairs["label"], pairs["verdict"]])
    # A model of one class against the rest calls those `not CLASS`, which no true label is.
    rest = pairs["verdict"][~pairs["verdict"].isin(pairs["label"])].str.extract("^not (.+)")[0]
    if positive is None and rest.notna().any():
        positive = rest.dropna().iloc[0]
        seen = pd.concat([seen, rest.dropna()[:1]])
    if seen.str.lower().nunique() > 1:
        return find_classes(seen, positive)
    wanted = positive_label(seen.str.lower().unique().tolist(), positive)
    return f"not {wanted}" if wanted == seen.iloc[0].lower() else seen.iloc[0], wanted


def _probabilities(pairs: pd.DataFrame, classes: tuple[str, ...]) -> np.ndarray:
    """Each class's; NaN where the predictions do not say."""
    own = pairs.reindex(columns=[name.lower() for name in probability_columns(classes)])
    if len(classes) > 2:
        return own.to_numpy(float)
    if pairs.columns.str.startswith("probability_").any():
        positive = own.iloc[:, 1]
    else:
        positive, flagged = pairs["probability"], pairs["verdict"] == 1
        if positive[flagged].mean() < positive[~flagged].mean():
            positive = 1 - positive  # they are the other class's
    return np.column_stack([1 - positive, positive])


def _read_predictions(inputs: Inputs, label_map: Mapping[str, str] | None) -> pd.DataFrame:
    table, name = read_labelled(listed(inputs), usual=_VERDICT), _name(inputs)
    if table.empty:
        raise InputError(f"{name} holds no predictions.")
    key = require_column(table.columns, ("id", *names.POST_ID, *names.USER), name)
    single = find_column(table.columns, ("probability", "prob"))
    each = [column for column in table if column.lower().startswith("probability_")]
    return pd.DataFrame(
        {
            "key": as_key(table[key]),
            "verdict": tidy(table["label"], label_map),
            "repeated": table.duplicated(),
            "trained_on": table.get("note", "") == TRAINED_ON,
            "probability": parse_numbers(table[single], name) if single else np.nan,
            **{column.lower(): parse_numbers(table[column], name) for column in each},
            **{column: table.get(column, "") for column in _RUN},
        }
    ).reset_index(drop=True)


def _match(guesses: pd.DataFrame, known: pd.DataFrame, where: str) -> pd.DataFrame:
    """Predictions with their `label`, by whichever of post id, user and handle fits them best."""
    columns = _key_columns(known, where)
    asked = set(guesses["key"])

    def overlap(column: str) -> float:
        keys = set(as_key(known[column]))
        return len(keys & asked) / max(1, len(keys | asked))

    keys = as_key(known[max(columns, key=overlap)])
    user = find_column(known.columns, names.USER)
    by_language = "lang" in known and not find_column(known.columns, names.TEXT)
    truth = pd.DataFrame(
        {
            "key": keys,
            "label": known["label"],
            "lang": known["lang"].replace("", "all") if by_language else "all",
            "group": known[user].where(known[user] != "", keys) if user else keys,
        }
    )
    missed = (~keys.drop_duplicates().isin(asked)).sum()
    report_drops("Left out", "true label", Counter({"without a prediction": int(missed)}))
    truth = truth[keys.isin(asked).to_numpy()]
    spellings = truth["label"].str.lower().groupby(truth["key"].to_numpy()).nunique()
    if (spellings <= 1).all():
        # `predict` gives a duplicate a row of its own, which must not be scored twice.
        report_drops("Left out", "prediction", Counter(duplicates=int(guesses["repeated"].sum())))
        return guesses[~guesses["repeated"]].merge(
            truth.drop_duplicates("key"), how="left", on="key"
        )
    # Files that each number their posts from 1 repeat ids; then the order tells them apart.
    guesses, truth = (t.assign(turn=t.groupby("key").cumcount().array) for t in (guesses, truth))
    if (
        not guesses["key"]
        .value_counts()[spellings.index]
        .equals(truth["key"].value_counts()[spellings.index])
    ):
        raise InputError(f"{where} gives {spellings.idxmax()!r} two labels. Keep one.")
    return guesses.merge(truth, how="left", on=["key", "turn"])


def _key_columns(known: pd.DataFrame, where: str) -> Iterable[str]:
    found = (find_column(known.columns, each) for each in (names.POST_ID, names.USER, names.HANDLE))
    return list(filter(None, found)) or [require_column(known.columns, ["id"], where)]
