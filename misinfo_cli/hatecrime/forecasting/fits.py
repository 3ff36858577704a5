"""Train the CNN many times. Each finished fit is cached, so a stopped run resumes."""

import importlib.util
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from misinfo_cli import __version__
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map, parallel_map
from misinfo_cli.hatecrime.forecasting import keras_cnn, network
from misinfo_cli.hatecrime.forecasting.windows import ProtocolName, WindowSplit, split_windows
from misinfo_cli.io import cache

log = logging.getLogger(__name__)

_KIND = "hatecrime fits"


@dataclass(frozen=True)
class Training:
    """How to train. Results depend on the engine and the seed, not on `jobs`."""

    engine: Literal["fast", "keras"] = "fast"
    seed: int = 0
    jobs: int = 0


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
