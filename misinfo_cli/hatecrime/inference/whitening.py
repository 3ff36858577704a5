"""Remove autocorrelation from a series, by prewhitening or by generalised least squares."""

import numpy as np

from misinfo_cli.hatecrime.inference.regression import (
    orthonormal,
    residuals,
    same_rows_known,
    shift,
)
from misinfo_cli.hatecrime.steps import PER_YEAR

_LONGEST_MEMORY = 6
#: Noise is white, plus a short memory, plus a drift. These are the autocorrelations of the last
#: two (the drift's from week to week), and the variances tried for them, where white noise's is 1.
_SHORT, _DRIFT = 0.6, 0.98
_SHORT_VARIANCES = (0, 0.2, 0.8)
_DRIFT_VARIANCES = (0, 0.03, 0.1, 0.3, 1, 3, 10, 100)


def innovations(design: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the design and each column's own past do not predict, and the lags that this took.

    The number of lags has the lowest Bayesian information criterion. Unknown rows give 0.
    """
    result, orders = np.zeros(columns.shape), np.zeros(columns.shape[1], int)
    lags = np.arange(1, _LONGEST_MEMORY + 1)
    for rows, places in same_rows_known(columns):
        basis, size = orthonormal(design[rows]), rows.sum()
        detrended = np.zeros((len(columns), len(places)))
        left = detrended[rows] = residuals(basis, columns[np.ix_(rows, places)])
        past = np.stack(
            [residuals(basis, shift(detrended, lag)[rows]).T for lag in lags.tolist()], axis=2
        )
        # The first k vectors span the first k lags, so one decomposition fits every order.
        vectors = np.linalg.qr(past).Q
        parts = np.einsum("crl,rc->cl", vectors, left)
        errors = np.maximum((left**2).sum(axis=0)[:, None] - np.cumsum(parts**2, axis=1), 1e-12)
        orders[places] = lags[(size * np.log(errors) + lags * np.log(size)).argmin(axis=1)]
        used = parts * (lags <= orders[places, None])
        result[np.ix_(rows, places)] = left - np.einsum("crl,cl->rc", vectors, used)
    return result, orders


class NoiseModels:
    """Generalised least squares on one design, under each of a few spectra for the noise.

    The cosine transform makes stationary noise nearly independent, so whitening only scales it.
    """

    def __init__(self, design: np.ndarray, per_year: float) -> None:
        cosines = np.cos(np.pi * np.arange(len(design)) / len(design))
        short, drift = (
            (1 - autocorrelation**2) / (1 + autocorrelation**2 - 2 * autocorrelation * cosines)
            for autocorrelation in (_SHORT, _DRIFT ** (PER_YEAR["week"] / per_year))
        )
        spectra = [1 + a * short + b * drift for a in _SHORT_VARIANCES for b in _DRIFT_VARIANCES]
        #: (model, frequency, 1) and (model, frequency, column).
        self.scales = np.array(spectra)[:, :, None] ** -0.5
        self.bases, triangles = np.linalg.qr(self.scales * dct(orthonormal(design)))
        self.df = len(design) - self.bases.shape[2]
        diagonals = np.abs(np.diagonal(triangles, axis1=1, axis2=2))
        self._penalties = 2 * (np.log(diagonals).sum(1) - np.log(self.scales).sum((1, 2)))

    def products(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Inner products of whitened residuals: (model, column of first, column of second).

        Here and below, columns hold cosine coefficients.
        """
        scaled = self.scales * first
        left = scaled - self.bases @ (self.bases.swapaxes(1, 2) @ scaled)
        return (self.scales * left).swapaxes(1, 2) @ second

    def squares(self, columns: np.ndarray) -> np.ndarray:
        """Sums of squared whitened residuals: (model, column)."""
        explained = (self.bases * self.scales).swapaxes(1, 2) @ columns
        total = self.scales[:, :, 0] ** 2 @ columns**2
        return np.maximum(total - np.square(explained).sum(axis=1), 1e-12)

    def deviances(self, squares: np.ndarray) -> np.ndarray:
        """Minus twice the restricted log likelihood, for sums of squares with the model first."""
        penalties = self._penalties.reshape(-1, *[1] * (squares.ndim - 1))
        return self.df * np.log(np.maximum(squares, 1e-12)) + penalties

    def likelihood_ratio(self, without: np.ndarray, with_term: np.ndarray) -> np.ndarray:
        """The likelihood ratio for a term, as the correlation that would give it in white noise.

        Each side gets its own best model, or else a slow effect would be taken for noise.
        """
        ratio = self.deviances(without).min(axis=0) - self.deviances(with_term).min(axis=0)
        return np.sqrt(-np.expm1(-ratio.clip(0) / self.df))

    def whiten(self, model: int, transformed: np.ndarray) -> np.ndarray:
        """The whitened residuals, period by period."""
        return idct(residuals(self.bases[model], self.scales[model] * transformed))


def dct(columns: np.ndarray) -> np.ndarray:
    """The orthonormal cosine transform (type II). SciPy's takes longer to import than a study."""
    mirrored = np.fft.rfft(np.concatenate([columns, columns[::-1]]), axis=0)[:-1]
    return (mirrored * _twiddles(len(columns))).real


def idct(columns: np.ndarray) -> np.ndarray:
    """The inverse of `dct`."""
    size = len(columns)
    return np.fft.irfft(columns / _twiddles(size), 2 * size, axis=0)[:size]


def _twiddles(size: int) -> np.ndarray:
    factors = np.exp(-0.5j * np.pi * np.arange(size) / size) / np.sqrt(2 * size)
    factors[0] /= np.sqrt(2)
    return factors[:, None]
