"""What every member of a model does."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from misinfo_cli.engine.data.folds import Split
from misinfo_cli.engine.data.units import Units, View
from misinfo_cli.engine.options import FitOptions
from misinfo_cli.learn.calibration import for_each_class, scored_classes

#: The columns of `contributions`. `post` is the row of the post that best shows it, or -1.
CONTRIBUTION = {"unit": int, "feature": "str", "group": "str", "contribution": float}
CONTRIBUTION |= {"value": float, "usual": float, "post": int}


@dataclass(frozen=True, kw_only=True)
class Member:
    """One opinion on a unit. A subclass's fields are its options, and go into the model file.

    The least that a subclass gives is `features`, and a `fit_one` that makes one of the predictors.
    """

    #: A slow member is asked only about the units that the others are unsure of.
    slow: bool = False
    #: Once fitted: a predictor for the positive class or, with more classes, for each.
    predictors: Sequence[Any] = field(default=())

    #: Whether fitting is too dear to repeat, so that one fold's fit is kept.
    fitted_once = False
    #: Whether a `features` table will do in place of posts.
    reads_features = False
    #: Whether a worker can score a chunk alone, without starting workers of its own.
    runs_in_workers = True

    def configured(self, options: FitOptions) -> Self:
        """Return a copy that follows a command's options."""
        return self

    def adapt(self, units: Units) -> Self | None:
        """Settle its open options for such units. Return None if it is not worth its time there."""
        return self

    def views(self, units: Units) -> Sequence[View]:
        """What to compute once, for all folds."""
        return ()

    def tune(self, units: Units, targets: np.ndarray, splits: Sequence[Split], seed: int) -> Self:
        """Return a copy with the parameters that do best on these splits."""
        return self

    def features(self, units: Units) -> Any:
        """What the predictors take."""
        raise NotImplementedError

    def fit_one(self, units: Units, targets: np.ndarray, seed: int) -> Any:
        """A predictor for targets of 0 and 1."""
        raise NotImplementedError

    def fit(self, units: Units, targets: np.ndarray, seed: int) -> Self:
        """Return a fitted copy."""
        classes = scored_classes(targets.max() + 1)
        predictors = [self.fit_one(units, (targets == each).astype(int), seed) for each in classes]
        return replace(self, predictors=predictors)

    def fit_once(
        self, units: Units, targets: np.ndarray, split: Split, tested: Sequence[Units], seed: int
    ) -> tuple[Self, np.ndarray]:
        """A copy fitted on one split, and its scores for each version of the test units."""
        fitted = self.fit(units.take(split[0]), targets[split[0]], seed)
        return fitted, np.array([fitted.decision_function(each) for each in tested])

    def decision_function(self, units: Units) -> np.ndarray:
        """Each unit's score for each class."""
        features = self.features(units)
        scores = [each.decision_function(features) for each in self.predictors]
        return for_each_class(np.column_stack(scores))

    def predictor(self, target: int) -> Any:
        """The predictor of one of the `scored_classes`."""
        return self.predictors[target if len(self.predictors) > 1 else 0]

    def contributions(self, units: Units, target: int) -> pd.DataFrame:
        """The parts of one class's scores. Unless a member can say more, it is one part."""
        scores = self.decision_function(units)[:, target]
        return contribution_table(unit=np.arange(len(units)), contribution=scores)

    def seconds(self, units: Units, fits: int) -> float:
        """Roughly how long one core takes to see these units and fit so many times."""
        return 0.0

    def hub_models(self) -> list[tuple[str, str | None]]:
        """The name and commit of each Hugging Face model that it runs, once fitted."""
        return []

    def describe(self) -> str:
        """What it is, for a methods section."""
        return type(self).__name__


def contribution_table(**columns: Any) -> pd.DataFrame:
    """The table of `contributions`, with blanks for the columns that are not given."""
    blanks = {"feature": "", "group": "", "value": np.nan, "usual": np.nan, "post": -1}
    return pd.DataFrame(blanks | columns)[list(CONTRIBUTION)].astype(CONTRIBUTION)


def strongest_posts(units: Units, pulls: np.ndarray) -> np.ndarray:
    """For each unit, the row of its post with the highest of `pulls`."""
    return pd.Series(np.nan_to_num(pulls, nan=-np.inf)).groupby(units.owners).idxmax().to_numpy()
