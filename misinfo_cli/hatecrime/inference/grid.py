"""From the p-values of the hypotheses to a row for each term and lag.

There is a hypothesis for each term and lag, about the term's innovations, and after those one
for each term, about its level. A level is much the same from one lag to the next, so its p-value
goes to the one lag at which the link peaks.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from misinfo_cli.hatecrime.inference.predictors import nearby_lags

FEW_EVENTS = "rests on one or two events"


def grid_table(
    terms: pd.Index,
    lags: Sequence[int],
    p_values: np.ndarray,
    profile: np.ndarray,
    few_events: np.ndarray,
    alpha: float,
) -> pd.DataFrame:
    """`p_values` is (raw and adjusted, hypothesis); `profile` the z of (term, nearby lag)."""
    tested, nearby = np.array(lags), np.array(nearby_lags(lags))
    peaks = nearby[np.abs(profile).argmax(axis=1)]
    nearest = np.abs(tested - peaks[:, None]).argmin(axis=1)
    # A link in which crime comes first must not pass for one in which the searches do.
    credited = np.sign(tested[nearest]) == np.sign(peaks)
    at_peak = (np.arange(len(lags)) == nearest[:, None]) & credited[:, None]

    of_innovations, of_level = np.split(p_values, [len(terms) * len(lags)], axis=1)
    of_innovations, of_level = of_innovations.reshape(2, len(terms), -1), of_level[:, :, None]
    raw, adjusted = np.where(at_peak, np.minimum(of_innovations, of_level), of_innovations)
    raw = np.minimum(np.where(at_peak, 2 * raw, raw), adjusted)

    notes = np.full(at_peak.shape, "", object)
    for term, lag in np.argwhere(at_peak & (adjusted < alpha) & (tested != peaks[:, None])):
        notes[term, lag] = f"peaks at lag {peaks[term]}, which was not tested"
    notes[few_events] = FEW_EVENTS
    table = pd.DataFrame({"term": terms.repeat(len(lags)), "lag": np.tile(tested, len(terms))})
    return table.assign(
        p_value=raw.ravel(),
        p_adjusted=adjusted.ravel(),
        significant=adjusted.ravel() < alpha,
        note=notes.ravel(),
    )


def with_normal_tail(raw: np.ndarray, z: np.ndarray, draws: int) -> np.ndarray:
    """Replace a p-value that no draw reached by the normal tail, to rank the strongest links."""
    normal = np.array([math.erfc(value / math.sqrt(2)) for value in np.minimum(z, 30)])
    return np.where(raw > 1 / (draws + 1), raw, np.minimum(raw, normal))


def at_lags(profile: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    """The values of (term, nearby lag) for the table's rows."""
    return profile[:, np.searchsorted(nearby_lags(lags), lags)].ravel()


def strongest(table: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """Each term's strongest row, in each group of the column `by`; the strongest first."""
    by_size = table.sort_values("correlation", key=abs, ascending=False, kind="stable")
    ordered = by_size.sort_values("p_adjusted", kind="stable")
    return ordered.drop_duplicates(["term", by or "term"])
