"""The paper's CNN and its training rules, as every engine has to follow them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from scipy import special

WEEKS_IN, WEEKS_OUT = 5, 4
FILTERS = (32, 64, 128)
KERNEL = 3
UNITS = 1024
DROPOUT = 0.3

BATCH = 4
PATIENCE = 15
PLATEAU_PATIENCE, PLATEAU_FACTOR, LOWEST_RATE = 5, 0.1, 1e-9
#: The paper trains until it stops early, which is long before this.
MOST_EPOCHS = 300
#: What the paper leaves at Keras's defaults.
RATE, BETA_1, BETA_2, EPSILON, PLATEAU_DELTA = 1e-3, 0.9, 0.999, 1e-7, 1e-4

#: The standard deviation of a unit normal that is cut off at ±2.
_TRUNCATED_SD = 0.87962566103423978


@dataclass(frozen=True, eq=False)
class Windows:
    """Inputs (window, week, channel) and the counts that follow them (window, week)."""

    inputs: np.ndarray
    targets: np.ndarray


class Learner(Protocol):
    """A network that `train` can train."""

    def epoch(self, windows: Windows, rate: float, rng: np.random.Generator) -> None:
        """Take Adam steps over the windows, in a new order."""

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """The forecasts, without dropout."""

    def save(self) -> Any:
        """A copy of the weights."""

    def restore(self, saved: Any) -> None:
        """Go back to weights that `save` gave."""


def train(learner: Learner, learn: Windows, stop: Windows, seed: int) -> int:
    """Train as Keras's EarlyStopping and ReduceLROnPlateau would, and return the epochs run."""
    rng = np.random.default_rng(seed)
    rate, best, plateau = RATE, np.inf, np.inf
    saved, since_best, since_plateau = None, 0, 0
    for epoch in range(1, MOST_EPOCHS + 1):  # noqa: B007
        learner.epoch(learn, rate, rng)
        loss = np.mean(np.square(learner.predict(stop.inputs) - stop.targets))
        since_best, since_plateau = since_best + 1, since_plateau + 1
        if loss < best or saved is None:
            best, saved, since_best = loss, learner.save(), 0
        if loss < plateau - PLATEAU_DELTA:
            plateau, since_plateau = loss, 0
        if since_plateau >= PLATEAU_PATIENCE:
            rate, since_plateau = max(rate * PLATEAU_FACTOR, LOWEST_RATE), 0
        if since_best >= PATIENCE:
            break
    learner.restore(saved)
    return epoch


@lru_cache(maxsize=4)
def initial_weights(channels: int, seed: int) -> tuple[np.ndarray, ...]:
    """Glorot-normal kernels and zero biases, in the order and the shapes that Keras uses.

    A further channel leaves the other draws as they are, so a model with searches starts where the
    baseline does, and differs from it by more than luck.
    """
    widths = zip((channels, *FILTERS), FILTERS, strict=False)
    shapes: list[tuple[int, ...]] = [(wide, KERNEL, filters) for wide, filters in widths]
    shapes += [(WEEKS_IN * FILTERS[-1], UNITS), (UNITS, WEEKS_OUT)]
    weights = []
    for layer, shape in enumerate(shapes):
        uniform = np.random.default_rng([seed, layer]).uniform(
            special.ndtr(-2), special.ndtr(2), shape
        )
        fans = (shape[0] + shape[-1]) * (KERNEL if len(shape) == 3 else 1)
        kernel = special.ndtri(uniform) * np.sqrt(2 / fans) / _TRUNCATED_SD
        weights += [kernel.swapaxes(0, -2), np.zeros(shape[-1])]
    return tuple(np.ascontiguousarray(array, np.float32) for array in weights)
