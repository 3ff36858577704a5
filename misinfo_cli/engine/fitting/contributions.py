"""Each feature's part of each unit's log-odds, and its importance over the training units."""

import numpy as np
import pandas as pd

from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.data.units import Units
from misinfo_cli.engine.fitting.ensemble import Ensemble
from misinfo_cli.engine.members.base import contribution_table
from misinfo_cli.learn.calibration import scored_classes

#: The `feature` of a row that stands for its whole group.
WHOLE_GROUP = ""

_UNITS, _CHARACTERS = 300, 400_000
_WORDS = 100


def contributions(
    ensemble: Ensemble, units: Units, weights: np.ndarray, targets: np.ndarray
) -> pd.DataFrame:
    """The members' contributions in log-odds, to the score of each unit's class in `targets`.

    `weights` are `Ensemble.weigh`'s. A word's parts in several members are added up. `member` is
    the member's name, or `words`.
    """
    tables = []
    for place, (name, member) in enumerate(ensemble.members.items()):
        for target in np.unique(targets):
            rows = np.flatnonzero((targets == target) & (weights[:, place] > 0))
            if len(rows):
                table = member.contributions(units.take(rows), target)
                posts = np.append(np.flatnonzero(np.isin(units.owners, rows)), -1)
                table = table.assign(unit=rows[table["unit"]], post=posts[table["post"]])
                table["contribution"] *= weights[table["unit"], place]
                table["member"] = table["group"].where(table["group"] == "words", name)
                tables.append(table.replace({"feature": {"": name}, "group": {"": name}}))
    if not tables:
        return contribution_table(unit=[], contribution=[]).assign(member="")
    how = {"contribution": "sum", "value": "first", "usual": "first", "post": "first"}
    keys = ["unit", "member", "group", "feature"]
    return pd.concat(tables).groupby(keys, sort=False, as_index=False).agg(how)


def importances(ensemble: Ensemble, data: TrainingSet) -> pd.DataFrame:
    """How far each feature, and each group, moves some training units' log-odds from their mean.

    `points_to` is the class that more of the feature speaks for.
    """
    fitting = int((data.units.characters.cumsum() < _CHARACTERS).sum())
    units = data.units.take(np.arange(min(len(data), _UNITS, max(30, fitting))))
    weights = ensemble.weigh(units)[0]
    tables = []
    for target in scored_classes(len(data.classes)):
        table = contributions(ensemble, units, weights, np.full(len(units), target))
        totals = table.groupby(["unit", "member", "group"], as_index=False)["contribution"].sum()
        table = _summarise(pd.concat([table, totals.assign(feature=WHOLE_GROUP)]), len(units))
        sides = (data.classes[0], "", data.classes[1])
        sides = sides if len(data.classes) == 2 else ("", "", data.classes[target])
        tables.append(table.assign(points_to=np.array(sides)[table.pop("side") + 1]))
    table = pd.concat(tables).sort_values("importance", ascending=False, kind="stable")
    # With more classes, a feature is listed for the class that it speaks for most.
    signed = table.iloc[np.argsort(table["points_to"] == "", kind="stable")]
    table = signed.drop_duplicates(["member", "group", "feature"])
    table = table.sort_values("importance", ascending=False, kind="stable")
    return table[(table["member"] != "words") | (table.groupby("member").cumcount() <= _WORDS)]


def _summarise(table: pd.DataFrame, units: int) -> pd.DataFrame:
    """A unit that has no row for a feature has none of it."""
    table = table.reset_index(drop=True)
    keys = [table[name] for name in ("feature", "group", "member")]
    means = table["contribution"].groupby(keys).transform("sum") / units
    # A word is there or not; a feature with values is more or less there.
    ranks = table["value"].groupby(keys).rank(pct=True)
    amounts = (
        (ranks - ranks.groupby(keys).transform("mean"))
        .fillna(0)
        .mask(table["member"] == "words", 1)
    )
    parts = {
        "importance": ((table["contribution"] - means).abs() - means.abs()) / units,
        "side": amounts * table["contribution"] * (table["feature"] != WHOLE_GROUP),
    }
    found = pd.DataFrame(parts).groupby(keys).sum()
    found["importance"] += means.abs().groupby(keys).first()
    return found.assign(side=np.sign(found["side"].round(9)).astype(int)).reset_index()
