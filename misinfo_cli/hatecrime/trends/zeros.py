"""Tell the long blocks of false zeros that Google has served to scripts from true ones."""

from collections.abc import Iterable

import numpy as np

from misinfo_cli.hatecrime.steps import runs
from misinfo_cli.hatecrime.trends.pulls import OWN_UNITS, Timeline

SHORTEST_BLOCK = 8

_BESIDE = 13
#: On Google's scale, a level from which neither rounding nor sampling leads to a run of zeros.
_CLEAR_LEVEL = 8


def false_zeros(timeline: Timeline, others: Iterable[Timeline] = ()) -> np.ndarray:
    """True for the points in a block of zeros that steady searches border, or `others` deny.

    A term that is new, that fades or that is too rare to be counted each week has true zeros.
    """
    values, false = timeline.values, np.zeros(len(timeline.values), bool)
    if timeline.measure.startswith(OWN_UNITS):
        return false
    blocks = runs(values == 0)
    for first, after in blocks[blocks[:, 1] - blocks[:, 0] >= SHORTEST_BLOCK]:
        sides = [side for side in (values[:first][::-1], values[after:]) if len(side) >= _BESIDE]
        # With one side to go by, a burst or a wave may have begun or ended a term's life.
        is_cut = _is_steady if len(sides) == 2 else _is_flat
        denied = any(_denies(other, timeline, slice(first, after)) for other in others)
        false[first:after] = denied or (bool(sides) and all(map(is_cut, sides)))
    return false


def _is_steady(side: np.ndarray) -> bool:
    """Whether searches go on at a clear level right up to the block. Nearest first."""
    near = side[:_BESIDE]
    level = np.median(near)
    return bool(level >= _CLEAR_LEVEL and near.min() > 0 and np.median(near[:3]) > level / 2)


def _is_flat(side: np.ndarray) -> bool:
    year = side[: 4 * _BESIDE]
    low, level, high = np.percentile(year, [10, 50, 90])
    return _is_steady(side) and low > 0 and high < 4 * low and 0.5 < side[:4].mean() / level < 2


def _denies(other: Timeline, timeline: Timeline, block: slice) -> bool:
    if other is timeline or (other.step, other.measure) != (timeline.step, timeline.measure):
        return False
    _, own, theirs = np.intersect1d(timeline.dates, other.dates, return_indices=True)
    inside, values = (own >= block.start) & (own < block.stop), other.values[theirs]
    if inside.sum() < SHORTEST_BLOCK or values[inside].min() < 1 or not values[~inside].any():
        return False
    scale = timeline.values[own[~inside]].sum() / values[~inside].sum()
    return bool(scale * np.median(values[inside]) >= _CLEAR_LEVEL)
