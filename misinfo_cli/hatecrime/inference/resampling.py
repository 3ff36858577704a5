"""Draw the null distribution of the test statistics, and compute p-values from it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.steps import PER_YEAR, Step

DRAWS = 9999

_DRAWS_AT_ONCE = 1000
#: The periods that are shuffled as one block, and those whose signs are flipped together.
_BLOCKS: dict[Step, int] = {"day": 14, "week": 4, "month": 2}
_FLIPPED: dict[Step, int] = {"day": 7, "week": 2, "month": 1}


@dataclass(frozen=True, eq=False)
class Correlations:
    """Crime's residuals, the orthonormal basis that they are left from, and columns to test.

    The columns are (period, hypothesis, alternative), orthogonal to the basis, and of length 1
    times any weight. A hypothesis's statistic is its largest absolute correlation.
    """

    residuals: np.ndarray
    basis: np.ndarray
    columns: np.ndarray

    def shuffled(self, step: Step, draws: int, seed: int) -> Iterator[np.ndarray]:
        """Batches of (hypothesis, draw), with the residuals shuffled in blocks."""
        rng, both, length = np.random.default_rng(seed), self._both(), _BLOCKS[step]
        end = len(both) - len(both) % length
        blocks = self.residuals[:end].reshape(-1, length).astype(np.float32)
        rest = (self.residuals[end:] @ both[end:]).astype(np.float32)[:, None]
        for size in batches(draws):
            order = rng.random((size, len(blocks)), np.float32).argsort(axis=1)
            series = blocks.take(order, axis=0).reshape(size, end)
            yield self._statistics(both[:end].T @ series.T + rest)

    def flipped(self, groups: np.ndarray, draws: int, seed: int) -> Iterator[np.ndarray]:
        """The same with the residuals' signs flipped, a group of periods at a time."""
        sums = group_sums(self._both() * self.residuals[:, None], groups)
        return map(self._statistics, flipped_sums(sums, draws, seed))

    def _both(self) -> np.ndarray:
        flat = self.columns.reshape(len(self.columns), -1)
        return np.hstack([self.basis, flat]).astype(np.float32)

    def _statistics(self, products: np.ndarray) -> np.ndarray:
        # A draw has to lose to the regression what the real series lost (Freedman and Lane).
        lost, kept = np.split(products, [self.basis.shape[1]])
        left = float(self.residuals @ self.residuals) - np.square(lost).sum(axis=0)
        largest = np.abs(kept).reshape(*self.columns.shape[1:], -1).max(axis=1)
        return largest / np.sqrt(np.maximum(left, 1e-12))


@dataclass(frozen=True, eq=False)
class PValues:
    """For each hypothesis its own p-value and the adjusted one; for each draw its largest value."""

    raw: np.ndarray
    adjusted: np.ndarray
    maxima: np.ndarray


def check_alpha(alpha: float, draws: int) -> None:
    """Refuse a level that the draws can't resolve."""
    if not 1 / (draws + 1) < alpha < 1:
        raise InputError(f"`alpha=` is {alpha:g}; it must lie between {1 / (draws + 1):g} and 1.")


def batches(draws: int) -> list[int]:
    """The sizes of the batches in which to draw."""
    return [min(_DRAWS_AT_ONCE, draws - done) for done in range(0, draws, _DRAWS_AT_ONCE)]


def times_of_year(times: np.ndarray, step: Step) -> np.ndarray:
    """The same weeks of every year flip together, so an anniversary is one event and not five."""
    return (times % PER_YEAR[step] // _FLIPPED[step]).astype(int)


def group_sums(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The sum of each group's rows."""
    order = np.argsort(groups, kind="stable")
    return np.add.reduceat(rows[order], np.unique(groups[order], return_index=True)[1])


def flipped_sums(sums: np.ndarray, draws: int, seed: int) -> Iterator[np.ndarray]:
    """Batches of (column, draw): the totals of the rows, each with a random sign."""
    rng, turned = np.random.default_rng(seed), sums.T.astype(np.float32)
    for size in batches(draws):
        yield turned @ rng.choice(np.array([-1, 1], np.float32), (len(sums), size))


def step_down(observed: np.ndarray, null: Iterable[np.ndarray]) -> PValues:
    """Westfall and Young's p-values, from batches of (hypothesis, draw)."""
    order = np.argsort(observed, kind="stable")
    reached = (observed[order, None] * (1 - 1e-4)).astype(np.float32)
    alone, among, largest = np.ones(len(order)), np.ones(len(order)), []
    for batch in null:
        weakest_first = batch[order]
        alone += np.count_nonzero(weakest_first >= reached, axis=1)
        for weaker, row in pairwise(weakest_first):
            np.maximum(weaker, row, out=row)
        among += np.count_nonzero(weakest_first >= reached, axis=1)
        largest.append(weakest_first[-1].copy())
    maxima = np.sort(np.concatenate(largest))
    among = np.maximum.accumulate(among[::-1])[::-1]
    raw, adjusted = np.array([alone, among])[:, np.argsort(order)] / (len(maxima) + 1)
    return PValues(raw, adjusted, maxima)
