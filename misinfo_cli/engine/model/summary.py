"""What a run of verdicts adds up to: how much was familiar, and how many flags are mistakes."""

import logging
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from misinfo_cli.core.wording import counted
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.model.shares import estimate_share, held_out_scores
from misinfo_cli.engine.model.verdicts import TRAINED_ON, Decision
from misinfo_cli.io.posts.stream import report_drops

log = logging.getLogger(__name__)

#: Below this share of familiar units, the input is another population than the training data.
_MOSTLY_FAMILIAR = 0.8
_FEWEST_FOR_A_RATE = 50


@dataclass
class Summary:
    """Takes the chunks of `verdict_chunks` as they pass."""

    model: Model
    decision: Decision
    _notes: Counter[str] = field(default_factory=Counter)
    _unjudged: Counter[str] = field(default_factory=Counter)
    _checked: list[pd.DataFrame] = field(default_factory=list)
    _duplicates: int = 0

    def add(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Count a chunk's verdicts, a duplicate's excepted, and pass the chunk on."""
        verdicts = rows[~rows["duplicate"]]
        self._duplicates += len(rows) - len(verdicts)
        self._notes.update(verdicts["note"].value_counts().to_dict())
        self._unjudged.update(
            verdicts["note"][verdicts["prediction"] == ""].value_counts().to_dict()
        )
        checked = verdicts[verdicts["submodel"] != ""]
        columns = {"submodel": checked["submodel"].astype("category"), "account": accounts(checked)}
        self._checked.append(checked[["probability", "unlike"]].assign(**columns))
        return rows

    def sentences(self) -> list[str]:
        """What the verdicts add up to, in plain words."""
        model, checked = self.model, pd.concat(self._checked, ignore_index=True)
        said = [describe_familiar(model, len(checked), int(checked["unlike"].sum()))]
        if self._duplicates:
            said.append(f"These counts leave out {counted(self._duplicates, 'duplicate row')}.")
        if known := self._notes[TRAINED_ON]:
            said.append(
                f"The model was trained on {known:,} of them, so those verdicts say nothing of how "
                "accurate it is."
            )
        judged = checked.dropna(subset="probability")
        if len(model.labels) == 2 and len(judged):
            flagged = int((judged["probability"] >= self.decision.threshold).sum())
            said.append(f"{flagged:,} of the {len(judged):,} judged are {model.labels[1]!r}.")
            holds = 1 - checked["unlike"].mean() >= _MOSTLY_FAMILIAR and known < len(judged) / 10
            if holds and flagged and len(judged) >= _FEWEST_FOR_A_RATE:
                said[-1] += self._mistakes(checked[~checked["unlike"]], flagged)
        return said

    def log(self) -> None:
        for sentence in self.sentences():
            log.info(sentence)
        report_drops("No verdict for", self.model.unit, self._unjudged)

    def _mistakes(self, familiar: pd.DataFrame, flagged: int) -> str:
        """The estimated negatives, times the share of held-out negatives that were flagged."""
        mistakes = 0.0
        for lang, part in familiar.groupby("submodel", observed=True):
            submodel = self.model.submodels[str(lang)]
            if not (held := held_out_scores(submodel, self.decision, 1)):
                return ""
            share = estimate_share(part, *held)[0]
            mistakes += (1 - share) * len(part) * (held[0].values >= self.decision.threshold).mean()
        if np.isnan(mistakes):
            return ""
        share = min(1, mistakes / flagged)
        return (
            f" If they are like the training data in other ways too, "
            f"{f'about {share:.0%}' if share >= 0.01 else 'under 1%'} of those are mistakes."
        )


def accounts(verdicts: pd.DataFrame) -> np.ndarray:
    """A number for each unit's account; a post without one is its own."""
    return pd.util.hash_array(
        verdicts["user"].mask(verdicts["user"] == "", verdicts["id"]).to_numpy()
    )


def describe_familiar(model: Model, checked: int, unlike: int) -> str:
    """The share of the input that is like the training data."""
    if not all(submodel.familiarity for submodel in model.submodels.values()):
        return (
            "This model is from an earlier release, and judges even text that is unlike its "
            "training data. Retraining would add that check."
        )
    if not checked:
        return f"None of the {model.unit}s could be compared with the training data."
    return (
        f"{1 - unlike / checked:.0%} of the input is like the training data "
        f"({checked - unlike:,} of {counted(checked, model.unit)})."
    )
