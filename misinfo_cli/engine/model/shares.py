"""A class's share of some units, corrected by the model's held-out mistakes."""

import numpy as np
import pandas as pd

from misinfo_cli.engine.model.model import Model, Submodel
from misinfo_cli.engine.model.verdicts import Decision, probability_columns
from misinfo_cli.learn.calibration import prior_shift, softmax
from misinfo_cli.learn.quantification import ClusteredSample, adjusted_share


def held_out_scores(
    submodel: Submodel, decision: Decision, target: int
) -> tuple[ClusteredSample, ClusteredSample] | None:
    """The probabilities of a class for familiar held-out units: the other classes', and its own."""
    if (held := submodel.held_out) is None:
        return None
    shift = prior_shift(submodel.ensemble.shares, decision.ensemble(submodel).shares)
    scores = ClusteredSample(softmax(held.log_odds + shift)[:, target], held.groups)
    sides = [
        scores[held.randomly_sampled & ~held.unlike & ((held.targets == target) == side)]
        for side in (False, True)
    ]
    return (sides[0], sides[1]) if min(side.size for side in sides) > 1 else None


def out_of_fold_probabilities(verdicts: pd.DataFrame, model: Model, target: int) -> pd.Series:
    """A class's probabilities. A training unit has its held-out one, as a new unit would."""
    probabilities = verdicts[probability_columns(model.labels)[target]]
    for held in filter(None, (submodel.held_out for submodel in model.submodels.values())):
        own = pd.Series(softmax(held.log_odds)[:, target]).groupby(held.digests).mean()
        probabilities = verdicts["digest"].map(own).fillna(probabilities)
    return probabilities


def estimate_share(
    units: pd.DataFrame, negatives: ClusteredSample, positives: ClusteredSample
) -> np.ndarray:
    """The share and its interval, from the units' `probability` and `account`."""
    scores = ClusteredSample(units["probability"].to_numpy(), units["account"].to_numpy())
    return np.array(adjusted_share(scores, negatives, positives))


def correct_for_abstention(shares: np.ndarray, submodel: Submodel, target: int) -> np.ndarray:
    """The familiarity check turns away a few of the model's own kind, and more of one class."""
    held = submodel.held_out
    assert held
    sides = (held.randomly_sampled & ((held.targets == target) == side) for side in (True, False))
    own, others = (1 - held.unlike[side].mean() for side in sides)
    return shares / own / (shares / own + (1 - shares) / others)
