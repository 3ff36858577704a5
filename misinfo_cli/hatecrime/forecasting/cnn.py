"""The paper's CNN, trained by compiled code: the same arithmetic as Keras's, without the waste.

At four windows a step, nearly all the work is Adam over the 640 × 1024 layer. So that layer's
gradient is never stored: one pass over a unit's weights forms it, sends the error back and takes
the step. Units that ReLU has silenced are passed over while their step is zero.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
import scipy.linalg  # noqa: F401 (numba's `dot` uses its BLAS, whose threads callers must limit)

from misinfo_cli.hatecrime.forecasting.network import (
    BATCH,
    BETA_1,
    BETA_2,
    DROPOUT,
    EPSILON,
    KERNEL,
    UNITS,
    WEEKS_IN,
    WEEKS_OUT,
    Windows,
    initial_weights,
    train,
)

F = np.float32
#: After this many steps without a gradient, momentum is 5e-8 of what it was, and the step that it
#: would give is lost in rounding a weight.
_IDLE = 160
#: Smaller numbers would decay into denormals, which some processors take 100 times as long over.
_TINY = F(1e-30)
_WIDE = 6


def forecast(learn: Windows, stop: Windows, inputs: np.ndarray, seed: int) -> np.ndarray:
    """Train a model, and give its forecasts for `inputs`."""
    model = FastCNN(initial_weights(inputs.shape[-1], seed))
    train(model, learn, stop, seed)
    return model.predict(inputs)


class FastCNN:
    """The network and its optimiser. `weights` are in Keras's order and shapes."""

    def __init__(self, weights: Sequence[np.ndarray], dropout: float = DROPOUT) -> None:
        self._dropout = dropout
        # A layer's bias is its last row. The wide layer has a row a unit, and its bias apart.
        layers = [
            np.vstack([weights[n].reshape(-1, len(weights[n + 1])), weights[n + 1]])
            for n in (0, 2, 4, 8)
        ]
        layers.append(weights[_WIDE + 1][None])
        #: Each of these stacks the weights, Adam's two moments and, for the small ones, gradients.
        #: Interleaving them would stop the compiler from vectorising, at ten times the cost.
        self._small = np.zeros((4, sum(layer.size for layer in layers)), F)
        self._small[0] = np.concatenate([layer.ravel() for layer in layers])
        self._wide = np.zeros((3, UNITS, len(weights[_WIDE])), F)
        self._wide[0] = weights[_WIDE].T
        ends = np.cumsum([layer.size for layer in layers])[:-1]
        self._layers, self._gradients = (
            tuple(part.reshape(like.shape) for part, like in zip(parts, layers, strict=True))
            for parts in (np.split(self._small[0], ends), np.split(self._small[3], ends))
        )
        self._idle = np.full(UNITS, _IDLE)
        self._steps = 0

    def epoch(self, windows: Windows, rate: float, rng: np.random.Generator) -> None:
        """Take Adam steps over the windows, in a new order."""
        order = rng.permutation(len(windows.inputs))
        kept = rng.random((len(order), UNITS), F) >= self._dropout
        steps = self._steps + np.arange(1, -(-len(order) // BATCH) + 1)
        rates = (rate * np.sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps)).astype(F)
        self._steps = int(steps[-1])
        _epoch(
            _by_week(windows.inputs[order]), windows.targets[order].astype(F),
            kept * F(1 / (1 - self._dropout)), rates,
            self._layers, self._gradients, self._small, self._wide, self._idle,
        )  # fmt: skip

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """The forecasts, without dropout."""
        *convolutions, output, bias = self._layers
        values = _by_week(inputs)
        for layer in convolutions:
            values = _convolve(values, layer)[1]
        hidden = np.maximum(values.reshape(len(inputs), -1) @ self._wide[0].T + bias, 0)
        return hidden @ output[:-1] + output[-1]

    def save(self) -> tuple[np.ndarray, np.ndarray]:
        """A copy of the weights."""
        return self._small[0].copy(), self._wide[0].copy()

    def restore(self, saved: tuple[np.ndarray, np.ndarray]) -> None:
        """Go back to weights that `save` gave."""
        self._small[0], self._wide[0] = saved


def _by_week(inputs: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(inputs.reshape(-1, inputs.shape[-1]), F)


def _compiled(function: Callable[..., Any]) -> Any:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    # Not `arcp` or `afn`: division and square roots stay exact.
    options["fastmath"] = {"reassoc", "contract", "nsz", "nnan", "ninf"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder to keep the compiled code in
        return numba.njit(**options)(function)


@_compiled
def _convolve(values: np.ndarray, layer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each week beside its neighbours and a 1 for the bias, and the layer's output for them."""
    rows, width = values.shape
    patches = np.empty((rows, KERNEL * width + 1), F)
    for row in range(rows):
        for tap in range(KERNEL):
            patch = patches[row, tap * width :]
            inside = 0 <= row % WEEKS_IN + tap - KERNEL // 2 < WEEKS_IN
            source = values[row + tap - KERNEL // 2 if inside else row]
            for n in range(width):
                patch[n] = source[n] * F(inside)
        patches[row, -1] = 1
    output = np.dot(patches, layer)
    for row in range(rows):
        for n in range(output.shape[1]):
            output[row, n] = max(output[row, n], F(0))
    return patches, output


@_compiled
def _convolve_back(errors: np.ndarray, layer: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The errors of the layer below, whose output was `values`."""
    rows, width = values.shape
    patches, below = np.dot(errors, layer.T), np.zeros((rows, width), F)
    for row in range(rows):
        for tap in range(KERNEL):
            if 0 <= row % WEEKS_IN + tap - KERNEL // 2 < WEEKS_IN:
                patch, source = patches[row, tap * width :], row + tap - KERNEL // 2
                target, active = below[source], values[source]
                for n in range(width):
                    target[n] += patch[n] * F(active[n] > 0)
    return below


@_compiled
def _adam(weight: F, mean: F, square: F, gradient: F, rate: F) -> tuple[F, F, F]:
    """A weight and its two moments after one step."""
    mean += (gradient - mean) * F(1 - BETA_1)
    mean = mean if abs(mean) > _TINY else F(0)
    square += (gradient * gradient - square) * F(1 - BETA_2)
    return weight - rate * mean / (np.sqrt(square) + F(EPSILON)), mean, square


@_compiled
def _wide_forward(flat: np.ndarray, wide: np.ndarray, bias: np.ndarray, kept: np.ndarray) -> Any:
    """The wide layer's output after dropout, with a 1 for the next bias. The batch is unrolled."""
    hidden = np.ones((BATCH, UNITS + 1), F)
    for unit in range(UNITS):
        a = b = c = d = F(0)
        for n in range(flat.shape[1]):
            weight = wide[0, unit, n]
            a += weight * flat[0, n]
            b += weight * flat[1, n]
            c += weight * flat[2, n]
            d += weight * flat[3, n]
        for window, total in enumerate((a, b, c, d)):
            hidden[window, unit] = max(total + bias[0, unit], F(0)) * kept[window, unit]
    return hidden


@_compiled
def _wide_step(
    flat: np.ndarray, errors: np.ndarray, wide: np.ndarray, idle: np.ndarray, rate: np.float32
) -> np.ndarray:
    """Take Adam's step in the wide layer, and return the errors of the layer below."""
    width = flat.shape[1]
    below = np.zeros((BATCH, width), F)
    for unit in range(UNITS):
        w, m, v = wide[0, unit], wide[1, unit], wide[2, unit]
        a, b, c, d = errors[0, unit], errors[1, unit], errors[2, unit], errors[3, unit]
        if a == 0 and b == 0 and c == 0 and d == 0:
            idle[unit] += 1
            if idle[unit] <= _IDLE:
                for n in range(width):
                    w[n], m[n], v[n] = _adam(w[n], m[n], v[n], F(0), rate)
            continue
        if idle[unit] > _IDLE:
            decay = F(BETA_2 ** (idle[unit] - _IDLE))
            for n in range(width):
                v[n] *= decay
        idle[unit] = 0
        for window in range(BATCH):
            error = errors[window, unit]
            for n in range(width):
                below[window, n] += error * w[n]
        for n in range(width):
            gradient = a * flat[0, n] + b * flat[1, n] + c * flat[2, n] + d * flat[3, n]
            w[n], m[n], v[n] = _adam(w[n], m[n], v[n], gradient, rate)
    for window in range(BATCH):
        for n in range(width):
            below[window, n] *= F(flat[window, n] > 0)
    return below


@_compiled
def _batch(rows: np.ndarray, first: int, size: int) -> np.ndarray:
    """`size` rows from `first`, with zeros past the end."""
    batch = np.zeros((size, rows.shape[1]), F)
    for row in range(min(size, len(rows) - first)):
        for n in range(rows.shape[1]):
            batch[row, n] = rows[first + row, n]
    return batch


@_compiled
def _epoch(
    inputs: np.ndarray, targets: np.ndarray, dropout: np.ndarray, rates: np.ndarray,
    layers: Any, gradients: Any, small: np.ndarray, wide: np.ndarray, idle: np.ndarray,
) -> None:  # fmt: skip
    for step in range(len(rates)):
        first = step * BATCH
        size = min(BATCH, len(targets) - first)
        kept = _batch(dropout, first, BATCH)
        patches_1, output_1 = _convolve(
            _batch(inputs, first * WEEKS_IN, BATCH * WEEKS_IN), layers[0]
        )
        patches_2, output_2 = _convolve(output_1, layers[1])
        patches_3, output_3 = _convolve(output_2, layers[2])
        flat = output_3.reshape(BATCH, -1)
        hidden = _wide_forward(flat, wide, layers[4], kept)

        misses = np.dot(hidden, layers[3])
        for window in range(BATCH):
            for week in range(WEEKS_OUT):
                miss = misses[window, week] - targets[first + window, week] if window < size else 0
                misses[window, week] = miss * 2 / (size * WEEKS_OUT)
        np.dot(hidden.T, misses, gradients[3])
        errors = np.dot(misses, layers[3].T)
        for unit in range(UNITS):
            gradients[4][0, unit] = 0
            for window in range(BATCH):
                errors[window, unit] *= kept[window, unit] * F(hidden[window, unit] > 0)
                gradients[4][0, unit] += errors[window, unit]

        errors = _wide_step(flat, errors, wide, idle, rates[step]).reshape(output_3.shape)
        np.dot(patches_3.T, errors, gradients[2])
        errors = _convolve_back(errors, layers[2], output_2)
        np.dot(patches_2.T, errors, gradients[1])
        errors = _convolve_back(errors, layers[1], output_1)
        np.dot(patches_1.T, errors, gradients[0])
        w, m, v, g, rate = small[0], small[1], small[2], small[3], rates[step]
        for n in range(len(w)):
            w[n], m[n], v[n] = _adam(w[n], m[n], v[n], g[n], rate)
