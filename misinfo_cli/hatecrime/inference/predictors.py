"""The searches, as the columns that crime is compared with."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.inference import baseline
from misinfo_cli.hatecrime.inference.regression import residuals_where_known, shift, unit_length
from misinfo_cli.hatecrime.inference.whitening import innovations
from misinfo_cli.hatecrime.steps import PER_YEAR, step_of

DEFAULT_LAGS = (-1, 0, 1, 2, 3)
#: The number of lags over which a slow effect is taken to be spread.
SPREAD = 4

#: How far beyond the tested lags a link's peak is looked for.
_MARGIN = 3
_SLOW_DISCOUNT = 0.12
#: A term rests on one or two events if two spans of so many weeks hold this share of its variance.
_EVENT_WEEKS, _EVENT_SHARE = 6, 0.7
#: Two levels explain more of a step's variance than this, and 75% of a straight trend's.
_STEP_SHARE = 0.85


@dataclass(frozen=True, eq=False)
class Predictors:
    """Arrays of (period, term), in standard deviations of each term and 0 where it is unknown."""

    #: Around a straight trend and the season.
    levels: np.ndarray
    #: What a smooth trend, the season and the term's own past do not predict.
    innovations: np.ndarray
    #: For each term, whether it is little more than one step up or down.
    is_step: np.ndarray

    @classmethod
    def of(cls, searches: pd.DataFrame) -> Predictors:
        """Make it from a table with a row for every period."""
        scores = standardised(searches)
        return cls(
            residuals_where_known(baseline.calendar(searches.index), scores),
            innovations(baseline.smooth_calendar(searches.index), scores)[0],
            _are_steps(np.nan_to_num(scores)),
        )

    @property
    def weights(self) -> np.ndarray:
        """How much each term's innovations count beside its level: less, the slower the term."""
        levels = unit_length(self.levels)
        return 1 - _SLOW_DISCOUNT * (levels[1:] * levels[:-1]).sum(axis=0) ** 2


def standardised(table: pd.DataFrame) -> np.ndarray:
    """Nearly linear for a steady term and logarithmic for a spike, whatever the unit; SD 1."""
    values = table.to_numpy(float)
    # A region may lack a term altogether.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        values = values - np.nanmin(values, axis=0).clip(max=0)
        logs = np.log1p(values / np.nanmean(values, axis=0).clip(1e-300))
        return (logs - np.nanmean(logs, axis=0)) / np.nanstd(logs, axis=0).clip(1e-9)


def check_lags(lags: Sequence[int], index: pd.Index) -> None:
    """Refuse lags that leave too little of the series to compare."""
    if not len(lags) or len(set(lags)) < len(lags):
        raise InputError("`lags=` must name at least one lag, and each only once.")
    if (longest := max(map(abs, lags))) > len(index) // 4:
        periods = f"{step_of(index)}s"
        raise InputError(
            f"`lags=` reaches {longest} {periods}; {len(index)} {periods} allow {len(index) // 4}."
        )


def lagged(columns: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    """The searches, indexed by period, term and lag."""
    return np.stack([shift(columns, lag) for lag in lags], axis=2)


def window_starts(lags: Sequence[int]) -> list[int]:
    """The first lags of the windows that cover those of `lags` in which crime does not lead."""
    forward = sorted(lag for lag in lags if lag >= 0) or sorted(lags)
    if len(forward) < 3:
        return [lag - 1 for lag in forward]
    return [lag for lag in forward if lag <= forward[-1] - 2]


def spread(columns: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    """(period, term, window): the mean over each window's lags."""
    windows = [range(start, start + SPREAD) for start in window_starts(lags)]
    return np.stack([lagged(columns, window).mean(axis=2) for window in windows], axis=2)


def nearby_lags(lags: Sequence[int]) -> list[int]:
    """The lags among which a link's peak is looked for."""
    return sorted({lag + offset for lag in lags for offset in range(-_MARGIN, _MARGIN + 1)})


def control_columns(controls: pd.DataFrame | None, lags: Sequence[int], size: int) -> np.ndarray:
    """Each control in the same period and at every lag, since it may move the searches first."""
    if controls is None:
        return np.empty((size, 0))
    scores = np.nan_to_num(standardised(controls))
    raw = ((controls - controls.mean()) / controls.std(ddof=0)).fillna(0).to_numpy()
    # Crime may follow a spiky control on either scale.
    both = np.hstack([scores, raw[:, (raw * scores).mean(axis=0) < 0.98]])
    columns = lagged(both, sorted({0, *lags})).reshape(size, -1)
    if columns.shape[1] > size // 4:
        raise InputError(
            f"{controls.shape[1]} controls at {len(lags)} lags are too many for {size} "
            f"{step_of(controls.index)}s. Give fewer controls or fewer lags."
        )
    return columns


def rests_on_few_events(levels: np.ndarray, index: pd.Index) -> np.ndarray:
    """For each term, whether one or two bursts make most of its variance."""
    width = round(_EVENT_WEEKS * PER_YEAR[step_of(index)] / PER_YEAR["week"])
    width = max(1, min(width, len(levels) // 16))
    squares = (levels - np.median(levels, axis=0)) ** 2
    total, times = squares.sum(axis=0), np.arange(len(levels))[:, None]
    for _ in range(2):
        sums = np.cumsum(np.vstack([np.zeros_like(total), squares]), axis=0)
        first = (sums[width:] - sums[:-width]).argmax(axis=0)
        squares = np.where((times >= first) & (times < first + width), 0, squares)
    return squares.sum(axis=0) < (1 - _EVENT_SHARE) * total


def _are_steps(scores: np.ndarray) -> np.ndarray:
    size = len(scores)
    before = np.arange(1, size)[:, None]
    explained = np.cumsum(scores, axis=0)[:-1] ** 2 * size / (before * (size - before))
    return explained.max(axis=0) > _STEP_SHARE * np.square(scores).sum(axis=0)
