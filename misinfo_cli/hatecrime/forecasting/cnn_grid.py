"""The CNN's error with each term at each lag, and the paper's permutation rule."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.forecasting.fits import CnnTask, Training, run_fits
from misinfo_cli.hatecrime.forecasting.windows import ProtocolName
from misinfo_cli.hatecrime.pairing import Paired
from misinfo_cli.io import cache

log = logging.getLogger(__name__)

PERMUTATIONS = 3

#: The CNN is not run for a term that is known in a smaller share of the weeks.
_KNOWN_SHARE = 0.9


def with_permutations(table: pd.DataFrame, paired: Paired, training: Training) -> pd.DataFrame:
    """The paper's rule: `significant` beats the baseline, and three refits on shuffled searches."""
    better = table[table["mae"] < table["baseline_mae"]]
    fits = [
        CnnTask(
            paired.counts, "paper", _shuffled(paired.searches[term], lag, draw, training.seed), lag
        )
        for term, lag in zip(better["term"], better["lag"], strict=True)
        for draw in range(PERMUTATIONS)
    ]
    errors = np.reshape(_errors(fits, training, "Permutations"), (-1, PERMUTATIONS))
    table = table.assign(permuted_mae=pd.Series(errors.min(axis=1), better.index, dtype=float))
    importance = table["permuted_mae"] - table["mae"]
    return table.assign(importance=importance, significant=importance > 0)


def cnn_errors(
    paired: Paired, lags: Sequence[int], protocol: ProtocolName, training: Training
) -> pd.DataFrame:
    """`term, lag, mae, baseline_mae, gain_percent`."""
    known = paired.searches.notna().mean() >= _KNOWN_SHARE
    if not known.all():
        terms = ", ".join(known.index[~known])
        if protocol == "paper" and not known.any():
            raise InputError(f"Too many weeks are unknown for {terms}. Give `start=` and `end=`.")
        log.warning("No CNN for terms that are unknown in over a tenth of the weeks: %s.", terms)
    cells = [(term, lag) for term in known.index[known] for lag in lags]
    fits = [CnnTask(paired.counts, protocol, paired.searches[term], lag) for term, lag in cells]
    baseline, *errors = _errors([CnnTask(paired.counts, protocol), *fits], training, "Training")
    by_cell = dict(zip(cells, errors, strict=True))
    grid = pd.MultiIndex.from_product([known.index, lags], names=["term", "lag"])
    table = grid.to_frame(index=False).assign(mae=[by_cell.get(cell, np.nan) for cell in grid])
    return table.assign(baseline_mae=baseline, gain_percent=100 * (1 - table["mae"] / baseline))


def _errors(fits: Sequence[CnnTask], training: Training, description: str) -> list[float]:
    forecasts = run_fits(fits, training, description)
    return [fit.split().mae(values) for fit, values in zip(fits, forecasts, strict=True)]


def _shuffled(searches: pd.Series, lag: int, draw: int, seed: int) -> pd.Series:
    # Seeded by the cell, so that adding a term changes no other term's result.
    entropy = int.from_bytes(cache.key(str(searches.name), f"{lag} {draw} {seed}"))
    return pd.Series(np.random.default_rng(entropy).permutation(searches), searches.index)
