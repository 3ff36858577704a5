"""What a series is expected to do anyway: trend, season, the calendar and jumps in level."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from misinfo_cli.hatecrime.inference.regression import orthonormal, residuals, unit_length
from misinfo_cli.hatecrime.steps import PER_YEAR, step_of

HARMONICS = 3

_YEARS_A_KNOT = 5 / 3
_MOST_BREAKS, _MOST_DATES_TRIED, _PLAIN_Z = 6, 520, 4.0
#: A yearly peak lasts one of these numbers of weeks.
_PEAK_WIDTHS = (1, 2, 3, 5)


def seasons(times: np.ndarray, harmonics: int, per_year: float = PER_YEAR["week"]) -> np.ndarray:
    """Sines and cosines of the year, for periods that are counted from any start."""
    angles = np.outer(times, np.arange(1, harmonics + 1)) * 2 * np.pi / per_year
    return np.hstack([np.sin(angles), np.cos(angles)])


def calendar(index: pd.Index, harmonics: int = HARMONICS) -> np.ndarray:
    """A straight trend, the season, and the days or months that are unlike their neighbours."""
    step, times = step_of(index), np.arange(len(index))
    columns = [np.vander(times / len(index), 2), seasons(times, harmonics, PER_YEAR[step])]
    if isinstance(index, pd.DatetimeIndex) and step == "month":
        columns.append(index.days_in_month.to_numpy()[:, None] / 30.4 - 1)
    if isinstance(index, pd.DatetimeIndex) and step == "day":
        # An incident whose day is unknown is often filed under the first of its month or year.
        first, christmas = index.day == 1, (index.month == 12) & (index.day == 25)
        columns.append(np.column_stack([first, first & (index.month == 1), christmas]))
        columns.append(np.eye(7)[index.day_of_week, 1:])
    return np.hstack(columns)


def smooth_calendar(index: pd.Index, harmonics: int = HARMONICS) -> np.ndarray:
    """The calendar with a cubic spline for its trend."""
    pieces = max(1, round(len(index) / PER_YEAR[step_of(index)] / _YEARS_A_KNOT))
    places = np.linspace(0, pieces, len(index))
    distances = np.abs(places[:, None] - np.arange(-1, pieces + 2))
    spline = ((2 - distances).clip(0) ** 3 - 4 * (1 - distances).clip(0) ** 3) / 6
    return np.hstack([spline, calendar(index, harmonics)[:, 2:]])


def find_breaks(
    series: np.ndarray, design: np.ndarray, times: np.ndarray, per_year: float
) -> np.ndarray:
    """Columns for the jumps in level and the yearly peaks that are plain, the plainest first.

    Agencies change their reporting, and Google its sampling, on the same New Year's Day; an
    anniversary lifts both series each year. No smooth curve takes those out.
    """
    margin = round(per_year / 2)
    dates = times[margin : -margin : -(-len(times) // _MOST_DATES_TRIED)]
    shapes = [times[:, None] >= dates]
    if len(series) > 2 * per_year:
        since = (times[:, None] * PER_YEAR["week"] / per_year - np.arange(52)) % PER_YEAR["week"]
        shapes += [since < width for width in _PEAK_WIDTHS]
    candidates = np.hstack(shapes).astype(float)
    normal = np.array([NormalDist().inv_cdf(p) for p in np.linspace(0, 1, len(series) + 2)[1:-1]])
    chosen: list[int] = []
    while len(chosen) < _MOST_BREAKS:
        basis = orthonormal(np.hstack([design, candidates[:, chosen]]))
        # By ranks, so that one wild week is not taken for a yearly peak.
        scores = normal[residuals(basis, series).round(9).argsort(kind="stable").argsort()]
        # Remove the autocorrelation, so that a slow drift is not taken for a jump.
        autocorrelation = max(0, scores[1:] @ scores[:-1] / (scores @ scores))
        both = np.column_stack([scores, residuals(basis, candidates)])
        both = unit_length(both[1:] - autocorrelation * both[:-1])
        fits = np.square(both[:, 0] @ both[:, 1:])
        if fits.max(initial=0) * len(series) < _PLAIN_Z**2:
            break
        chosen.append(int(fits.argmax()))
    return candidates[:, chosen]


def without_level_shifts(columns: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Each column of residuals less its one plain jump in level, if it has one."""
    size, margin = len(columns), len(columns) // 10
    dates = np.arange(margin, size - margin, -(-size // _MOST_DATES_TRIED))
    jumps = residuals(orthonormal(design), (np.arange(size)[:, None] >= dates).astype(float))
    later, earlier = jumps[1:], jumps[:-1]
    autocorrelation = (unit_length(columns)[1:] * unit_length(columns)[:-1]).sum(axis=0).clip(0)
    changes = unit_length(columns[1:] - autocorrelation * columns[:-1])
    squares = (later**2).sum(axis=0)[:, None]
    squares = squares - 2 * np.outer((later * earlier).sum(axis=0), autocorrelation)
    squares += np.outer((earlier**2).sum(axis=0), autocorrelation**2)
    fits = (later.T @ changes - autocorrelation * (earlier.T @ changes)) ** 2 / np.maximum(
        squares, 1e-9
    )
    best = unit_length(jumps[:, fits.argmax(axis=0)]) * (size * fits.max(axis=0) > _PLAIN_Z**2)
    return columns - best * (best * columns).sum(axis=0)
