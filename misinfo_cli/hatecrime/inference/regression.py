"""Least squares and Poisson regression on many columns at once.

A study fits thousands of small regressions in less time than statsmodels takes to import. The
tests hold these to its results.
"""

import numpy as np

_NEWTON_STEPS = 25


def orthonormal(design: np.ndarray) -> np.ndarray:
    """A basis for the design's columns, of which some may repeat others."""
    vectors, lengths, _ = np.linalg.svd(design, full_matrices=False)
    return vectors[:, lengths > 1e-7 * lengths[0]]


def residuals(basis: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """What an orthonormal `basis` does not explain."""
    return columns - basis @ (basis.T @ columns)


def residuals_where_known(design: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each column's residuals from a fit to its own known rows, and 0 in the others."""
    result = np.zeros(columns.shape)
    for rows, places in same_rows_known(columns):
        block = np.ix_(rows, places)
        result[block] = residuals(orthonormal(design[rows]), columns[block])
    return result


def same_rows_known(columns: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The columns in groups that are NaN in the same rows, each with the rows that it knows."""
    groups: dict[bytes, tuple[np.ndarray, list[int]]] = {}
    for place, known in enumerate(~np.isnan(columns.T)):
        if known.any():
            groups.setdefault(known.tobytes(), (known, []))[1].append(place)
    return [(known, np.array(places)) for known, places in groups.values()]


def unit_length(columns: np.ndarray) -> np.ndarray:
    """Columns of length 1. One that holds only rounding errors becomes 0."""
    lengths = np.linalg.norm(columns, axis=0)
    return columns / np.where(lengths < 1e-6, np.inf, lengths)


def shift(values: np.ndarray, lag: int, fill: float = 0.0) -> np.ndarray:
    """The series, or each column, moved `lag` periods later."""
    moved = np.full(values.shape, fill)
    kept = max(len(values) - abs(lag), 0)
    if lag >= 0:
        moved[len(values) - kept :] = values[:kept]
    else:
        moved[:kept] = values[len(values) - kept :]
    return moved


def poisson_means(counts: np.ndarray, design: np.ndarray, offset: np.ndarray | float) -> np.ndarray:
    """The fitted means of a Poisson regression whose design spans a constant."""
    basis = orthonormal(design) * np.sqrt(len(counts))
    level = np.log(max(counts.mean(), 1e-9) / np.mean(np.exp(offset)))
    weights, _ = poisson_fits(counts, basis[None], offset + level + np.zeros(len(counts)))
    return np.exp(offset + level + basis @ weights[0])


def poisson_fits(
    counts: np.ndarray, designs: np.ndarray, offset: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For a stack of designs (fit, row, column): the coefficients, and the fitted means.

    `counts` and `offset` are the same for all, or have a row for each fit.
    """
    weights = np.zeros((len(designs), designs.shape[2], 1))
    turned = designs.swapaxes(1, 2)
    # So slight a ridge only keeps a span without crime from going to minus infinity.
    ridge = 1e-6 * max(counts.sum(axis=-1).mean(), 1e-6)
    means = np.broadcast_to(np.exp(offset), designs.shape[:2])
    for _ in range(_NEWTON_STEPS):
        information = (turned * means[:, None]) @ designs + ridge * np.eye(designs.shape[2])
        step = np.linalg.solve(information, turned @ (counts - means)[:, :, None] - ridge * weights)
        largest_change = np.abs(designs @ step).max(axis=1, keepdims=True)
        weights += step / np.maximum(largest_change / 2, 1)
        means = np.exp(offset + (designs @ weights)[:, :, 0])
        if largest_change.max() < 1e-3:
            break
    return weights[:, :, 0], means


def dispersions(
    errors: np.ndarray, means: np.ndarray, share: np.ndarray | float, per_year: float
) -> np.ndarray:
    """Each row's variance over its Poisson value: period by period, and over two months if more.

    The fit, whose coefficients are that `share` of the periods, has absorbed a part of the noise,
    and more of the slow noise.
    """
    span = max(2, round(per_year / 7))
    sums = np.cumsum(np.pad(errors, ((0, 0), (span, span))), axis=1)
    slow = np.square(sums[:, span:] - sums[:, :-span]).sum(axis=1) / span
    single = np.square(errors).sum(axis=1) / np.maximum(1 - share, 0.5)
    larger = np.maximum(single, slow / np.maximum(1 - share * span, 0.5))
    return np.maximum(np.array([single, larger]) / means.sum(axis=1), 1e-6)
