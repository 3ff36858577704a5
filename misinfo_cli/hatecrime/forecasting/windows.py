"""Cut the weekly series into windows to learn from, to stop on and to score."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.forecasting.network import WEEKS_IN, WEEKS_OUT, Windows
from misinfo_cli.hatecrime.pairing import FEWEST

ProtocolName = Literal["sound", "paper"]

_SCORED_FROM = 0.8
_STOPPED_FROM = 0.64


@dataclass(frozen=True, eq=False)
class WindowSplit:
    """A series' windows. In the paper's protocol `stop` and `score` are the same."""

    learn: Windows
    stop: Windows
    score: Windows
    #: For each scored window, the place in the series of its first target.
    places: np.ndarray
    #: The place of the first week that is neither learned from nor, if sound, stopped on.
    scored_from: int
    #: The count that is scaled to 100.
    full_scale: float

    def mae(self, forecasts: np.ndarray) -> float:
        """The mean absolute error of forecasts for the scored windows, on the scale of 0 to 100."""
        return float(np.abs(forecasts - self.score.targets).mean(dtype=float))


def split_windows(
    counts: pd.Series, protocol: ProtocolName, searches: pd.Series | None = None, lag: int = 0
) -> WindowSplit:
    """Five weeks of crime, dummies and any searches, moved `lag` weeks later; then four of crime.

    The paper scales by all the weeks, and stops on the last fifth, which it also scores. The sound
    protocol scales by the weeks that it learns from, and stops on weeks before those it scores.
    """
    weeks = len(counts)
    if weeks < (fewest := FEWEST["week"]):
        raise InputError(f"There are {weeks} weeks of crime; the models need {fewest}.")
    scored = int(_SCORED_FROM * weeks)
    stopped = int(_STOPPED_FROM * weeks)
    seen = weeks if protocol == "paper" else stopped

    full_scale = float(counts.iloc[:seen].max()) or 1.0
    crime = 100 * counts.to_numpy(float) / full_scale
    channels = [crime[:, None], _dummies(pd.DatetimeIndex(counts.index))]
    if searches is not None:
        moved = _moved(searches, lag, seen)
        # Uncentred, any steady series serves the network as an intercept and passes for a gain.
        channels.append((moved if protocol == "paper" else moved - moved[:seen].mean())[:, None])
    table = np.hstack(channels).astype(np.float32)

    def cut(first: int, end: int) -> Windows:
        places = np.arange(first, end - WEEKS_OUT + 1)[:, None]
        return Windows(
            table[places + np.arange(-WEEKS_IN, 0)], table[places + np.arange(WEEKS_OUT), 0]
        )

    if protocol == "paper":
        first = scored + WEEKS_IN
        learn, stop = cut(WEEKS_IN, scored), cut(first, weeks)
    else:
        first = scored
        learn, stop = cut(WEEKS_IN, stopped), cut(stopped, scored)
    return WindowSplit(
        learn, stop, cut(first, weeks), np.arange(first, weeks - WEEKS_OUT + 1), scored, full_scale
    )


def _dummies(weeks: pd.DatetimeIndex) -> np.ndarray:
    middles = weeks + pd.Timedelta(days=3)
    numbers = middles.isocalendar()["week"].to_numpy(int)
    return np.hstack([np.eye(53)[numbers - 1], np.eye(12)[middles.month - 1]])


def _moved(searches: pd.Series, lag: int, seen: int) -> np.ndarray:
    """Scaled to 0–100. An unknown week repeats the one before, or else the mean of those seen."""
    moved = searches.shift(lag)
    known = moved.iloc[:seen].dropna()
    if known.empty:
        return np.zeros(len(moved))
    low = min(0.0, known.min())
    filled = moved.ffill().fillna(known.mean()).to_numpy(float)
    # A later spike many times the size of any seen would throw the network far off.
    return (100 * (filled - low) / ((known.max() - low) or 1.0)).clip(0, 100)
