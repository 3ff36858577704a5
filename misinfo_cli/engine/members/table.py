"""A classifier on a study's features."""

import logging
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import worker_count
from misinfo_cli.engine.data.folds import Split
from misinfo_cli.engine.data.units import Units, View
from misinfo_cli.engine.families import NOT_STORED, Family, SimpleFamily
from misinfo_cli.engine.members.base import Member, contribution_table
from misinfo_cli.io.tables.columns import require_column
from misinfo_cli.learn.classifiers import Classifier
from misinfo_cli.learn.tabular import Tabular, fit_tabular, tune

log = logging.getLogger(__name__)

#: The group of the columns that a user added to a `features` table.
ADDED = "added"


@dataclass(frozen=True, kw_only=True)
class TableMember(Member):
    """A classifier on the columns of `families` that are in `groups`."""

    families: tuple[Family, ...]
    groups: tuple[str, ...]
    classifier_name: str = ""
    classifier: Classifier | None = field(default=None, metadata=NOT_STORED)
    #: Each column's group, once adapted.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: What each family that learns has learned, by its name.
    learned: Mapping[str, Any] = field(default_factory=dict)

    @property
    def reads_features(self) -> bool:  # type: ignore[override]
        return not self.learned

    @property
    def runs_in_workers(self) -> bool:  # type: ignore[override]
        return all(isinstance(family, SimpleFamily) for family in self.families)

    def adapt(self, units: Units) -> Self:
        families = tuple(family.pinned() for family in self.families)
        columns = {n: g for family in families for n, g in family.columns(units.kind).items()}
        if units.features is not None:
            # A table's learned columns were learned from all its rows, the test folds' too.
            learned = {n for family in families if family.learns for n in family.columns("post")}
            if left_out := learned & set(units.features):
                log.info(f"Left out {', '.join(left_out)}, which each fold must learn from posts.")
            if added := [name for name in units.features if name not in {*columns, *learned}]:
                log.info(f"Added columns: {textwrap.shorten(', '.join(added), 200)}.")
            columns = {n: columns.get(n, ADDED) for n in units.features if n not in learned}
        columns = {name: group for name, group in columns.items() if group in self.groups}
        if not columns:
            raise InputError(f"The input has no features of the groups {', '.join(self.groups)}.")
        used = [family for family in families if set(family.groups) & set(columns.values())]
        return replace(self, families=tuple(used), columns=columns)

    def views(self, units: Units) -> Sequence[View]:
        return self.families if units.has_text else ()

    def features(self, units: Units) -> pd.DataFrame:
        if (given := units.features) is not None:
            names = [require_column(given, [name], "The table") for name in self.columns]
            return given[names].set_axis(list(self.columns), axis=1)
        if added := [name for name, group in self.columns.items() if group == ADDED]:
            raise InputError(
                f"The model was trained with added columns, such as {added[0]!r}. "
                "Give it a `features` table that has them, not posts."
            )
        parts = [
            self.learned[family.name].transform(units.view(family))
            if family.learns
            else units.view(family)
            for family in self.families
        ]
        return pd.concat(parts, axis=1)[list(self.columns)]

    def learn(self, units: Units) -> Self:
        """Return a copy whose families are fitted. It has no classifier yet."""
        learners = [family for family in self.families if family.learns]
        return replace(self, learned={f.name: f.fit([units.view(f)]) for f in learners})

    def tune(self, units: Units, targets: np.ndarray, splits: Sequence[Split], seed: int) -> Self:
        assert self.classifier
        table = self.learn(units).features(units)
        return replace(self, classifier=tune(self.classifier, table, targets, splits, seed))

    def fit(self, units: Units, targets: np.ndarray, seed: int) -> Self:
        return Member.fit(self.learn(units), units, targets, seed)

    def fit_one(self, units: Units, targets: np.ndarray, seed: int) -> Tabular:
        assert self.classifier
        return fit_tabular(self.classifier, self.features(units), targets, seed)

    def contributions(self, units: Units, target: int) -> pd.DataFrame:
        predictor: Tabular = self.predictor(target)
        table = self.features(units)[list(predictor.columns)]
        return contribution_table(
            unit=np.repeat(np.arange(len(units)), table.shape[1]),
            feature=np.tile(table.columns, len(units)),
            group=np.tile([self.columns[name] for name in table], len(units)),
            contribution=predictor.shap_values(table, worker_count(units.jobs)).ravel(),
            value=table.to_numpy().ravel(),
            usual=np.tile(predictor.medians, len(units)),
            post=self._examples(units, table >= predictor.medians).ravel(),
        )

    def seconds(self, units: Units, fits: int) -> float:
        networks = sum(not isinstance(family, SimpleFamily) for family in self.families)
        cells = len(units) * len(self.columns)
        return 1.5e-5 * networks * units.characters.sum() + 5e-7 * cells * fits

    def hub_models(self) -> list[tuple[str, str | None]]:
        return [model for family in self.families for model in family.hub_models()]

    def describe(self) -> str:
        scorers = [name for family in self.families if (name := family.scorer_name())]
        groups = ", ".join(dict.fromkeys(self.columns.values()))
        scored = f"; emotions and idioms scored by {scorers[0]}" if scorers else ""
        return f"{self.classifier_name} on {len(self.columns)} features ({groups}{scored})"

    def _examples(self, units: Units, high: pd.DataFrame) -> np.ndarray:
        """The post with the most of each feature or, where the unit has little of it, the least."""
        if not units.has_text:
            return np.full(high.shape, -1)
        if units.kind == "post":
            return np.repeat(np.arange(len(units))[:, None], high.shape[1], axis=1)
        values = pd.concat([family.post_values(units) for family in self.families], axis=1)
        values = values[[name if name in values else name.rpartition("_")[0] for name in high]]
        most, least = (
            each.fillna(-np.inf).set_axis(high.columns, axis=1).groupby(units.owners).idxmax()
            for each in (values, -values)
        )
        return np.where(high, most, least)
