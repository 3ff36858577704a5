"""Members, and the blend that turns their scores into calibrated log-odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from misinfo_cli.engine.data.units import Units
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.members.ngrams import SHARD_CHARACTERS
from misinfo_cli.learn.calibration import Blend, prior_shift, softmax

#: The slow members are not asked about a unit that the others give this probability of a class.
SURE = 0.85


@dataclass(frozen=True)
class Ensemble:
    """Short feeds say less than long ones, so there is a blend for each of `lengths`, in posts."""

    members: Mapping[str, Member]
    #: Each class's share of the population that the probabilities hold for.
    shares: np.ndarray
    lengths: Sequence[int]
    blends: Sequence[Blend]
    #: The blends with the slow members too, if there are any.
    full_blends: Sequence[Blend] = ()
    sure: float = SURE

    def log_odds(self, units: Units) -> np.ndarray:
        """Each unit's log-odds for each class."""
        return np.vstack([self.weigh(part)[1] for part in units.parts(SHARD_CHARACTERS)])

    def weigh(self, units: Units) -> tuple[np.ndarray, np.ndarray]:
        """The weight that each member has for each unit, and the log-odds."""
        levels = self.levels(units)
        scores = np.zeros((len(units), len(self.members), len(self.blends[0].bias)))
        weights, log_odds = np.zeros(scores.shape[:2]), np.zeros(scores.shape[::2])
        asked = np.arange(len(units))
        for slow, blends in ((False, self.blends), (True, self.full_blends)):
            if not (blends and len(asked)):
                break
            part = units.take(asked)
            for place, member in enumerate(self.members.values()):
                if member.slow == slow and any(blend.weights[place] for blend in self._all_blends):
                    scores[asked, place] = member.decision_function(part)
            for level, blend in enumerate(blends):
                rows = asked[levels[asked] == level]
                weights[rows], log_odds[rows] = blend.weights, blend.log_odds(scores[rows])
            asked = np.flatnonzero(softmax(log_odds).max(axis=1) < self.sure)
        return weights, log_odds

    def levels(self, units: Units) -> np.ndarray:
        """For each unit, which of `lengths` its number of posts is nearest to."""
        posts = units.table["posts"].astype(float).fillna(np.inf).clip(1, self.lengths[0])
        return np.abs(np.log(posts.to_numpy()[:, None] / self.lengths)).argmin(axis=1)

    def at_shares(self, shares: np.ndarray) -> Ensemble:
        """Calibrated for a population with those shares of the classes."""
        shift = prior_shift(self.shares, shares)
        quick, full = ([b.shifted(shift) for b in each] for each in (self.blends, self.full_blends))
        return replace(self, shares=shares, blends=quick, full_blends=full)

    @property
    def _all_blends(self) -> list[Blend]:
        return [*self.blends, *self.full_blends]
