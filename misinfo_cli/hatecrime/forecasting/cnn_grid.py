"""The CNN's error with each term at each lag, and the paper's permutation rule.

Each finished fit is cached, so a stopped run resumes.
"""

import importlib.util
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from misinfo_cli import __version__
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map, parallel_map
from misinfo_cli.hatecrime.forecasting import keras_cnn, network
from misinfo_cli.hatecrime.forecasting.windows import ProtocolName, WindowSplit, split_windows
from misinfo_cli.hatecrime.options import Training
from misinfo_cli.hatecrime.pairing import Paired
from misinfo_cli.io import cache

log = logging.getLogger(__name__)

_KIND = "hatecrime fits"


@dataclass(frozen=True, eq=False)
class CnnTask:
    """One model: the baseline, or one that is also given a term's searches at a lag."""

    counts: pd.Series
    protocol: ProtocolName
    searches: pd.Series | None = None
    lag: int = 0

    def split(self) -> WindowSplit:
        """The windows that it learns from, stops on and is scored on."""
        return split_windows(self.counts, self.protocol, self.searches, self.lag)


def run_fits(
    fits: Sequence[CnnTask], training: Training, description: str = ""
) -> list[np.ndarray]:
    """Each fit's forecasts for its scored windows."""
    if training.engine == "keras" and not importlib.util.find_spec("tensorflow"):
        raise InputError('`engine="keras"` needs an extra: run pip install ".[tensorflow]".')
    keys = [_key(fit, training) for fit in fits]
    by_key = dict(zip(keys, fits, strict=True))

    def compute(missing: list[bytes]) -> Iterator[dict[bytes, bytes]]:
        if known := len(by_key) - len(missing):
            log.info("%d of %d fits are in the cache.", known, len(by_key))
        results = _train([by_key[key] for key in missing], training, description)
        for forecasts, key in zip(results, missing, strict=True):
            yield {key: forecasts.astype("<f4").tobytes()}

    done = cache.cached_map(_KIND, {key: key for key in keys}, compute)
    return [np.frombuffer(done[key], "<f4").reshape(-1, network.WEEKS_OUT) for key in keys]


def _key(fit: CnnTask, training: Training) -> bytes:
    split = fit.split()
    parts = (split.learn, split.stop, split.score)
    arrays = (array.tobytes() for part in parts for array in (part.inputs, part.targets))
    return cache.key(__version__, training.engine, str(training.seed), *arrays)


def _train(fits: list[CnnTask], training: Training, description: str) -> Iterator[np.ndarray]:
    if training.engine == "keras":
        work = partial(_run, keras_cnn.forecast, training.seed)
        return isolated_map(work, fits, jobs=training.jobs, description=description)
    from misinfo_cli.hatecrime.forecasting import cnn

    work = partial(_run, cnn.forecast, training.seed)
    return parallel_map(work, fits, jobs=training.jobs, description=description)


def _run(engine: Callable[..., np.ndarray], seed: int, fit: CnnTask) -> np.ndarray:
    split = fit.split()
    return engine(split.learn, split.stop, split.score.inputs, seed)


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
