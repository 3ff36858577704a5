"""The paper's seven forecasters side by side, with two that learn nothing."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from misinfo_cli.core.progress import track
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.hatecrime.crimes.series import CrimeData
from misinfo_cli.hatecrime.crimes.unreported import warn_zero_runs
from misinfo_cli.hatecrime.forecasting import lstm
from misinfo_cli.hatecrime.forecasting.cnn_grid import CnnTask, run_fits
from misinfo_cli.hatecrime.forecasting.network import WEEKS_OUT
from misinfo_cli.hatecrime.forecasting.windows import ProtocolName, WindowSplit
from misinfo_cli.hatecrime.options import Training
from misinfo_cli.hatecrime.pairing import weekly_counts

#: Each takes scikit-learn's defaults, as the paper names no settings.
REGRESSORS: dict[str, Any] = {
    "adaboost": AdaBoostRegressor,
    "random_forest": RandomForestRegressor,
    "mlp": MLPRegressor,
    "linear_regression": LinearRegression,
    "decision_tree": DecisionTreeRegressor,
}

_SSIM_WINDOW = 7


@dataclass(frozen=True, eq=False)
class Comparison:
    """`model, mae, ssim`, with the truth and each model's forecast a week ahead."""

    table: pd.DataFrame
    week_ahead: pd.DataFrame
    protocol: ProtocolName


def compare_models(
    crimes: CrimeData,
    protocol: ProtocolName = "sound",
    training: Training | None = None,
    *,
    week_start: str | None = None,
) -> Comparison:
    """Fit each forecaster on crime and dummies alone, and score it on the last fifth."""
    counts = weekly_counts(crimes, week_start, part_weeks=protocol == "paper")
    warn_zero_runs(counts)
    training, fit = training or Training(), CnnTask(counts, protocol)
    split = fit.split()
    (cnn,) = run_fits([fit], training)
    (recurrent,) = isolated_map(partial(lstm.forecast, seed=training.seed), [split])
    forecasts = {"lstm": recurrent, "cnn": cnn}
    for name in track(REGRESSORS, "Fitting"):
        forecasts[name] = _regress(REGRESSORS[name](), split, training.seed)
    forecasts["constant"] = np.full(cnn.shape, split.learn.targets.mean())
    forecasts["seasonal"] = _seasonal(counts, split)

    truth = split.score.targets
    rows = [(name, split.mae(values), ssim(truth, values)) for name, values in forecasts.items()]
    week_ahead = {name: values[:, 0] for name, values in ({"truth": truth} | forecasts).items()}
    return Comparison(
        pd.DataFrame(rows, columns=["model", "mae", "ssim"]),
        pd.DataFrame(week_ahead, counts.index[split.places]),
        protocol,
    )


def ssim(truth: np.ndarray, forecasts: np.ndarray) -> float:
    """Wang and others' structural similarity, over 7 weeks at a time; the mean of the columns."""
    size = min(_SSIM_WINDOW, len(truth))
    if size < 2 or not np.ptp(truth):
        return np.nan
    a, b = (sliding_window_view(side.astype(float), size, axis=0) for side in (truth, forecasts))
    c1, c2 = np.square(np.array([0.01, 0.03]) * np.ptp(truth))
    mean_a, mean_b = a.mean(axis=-1), b.mean(axis=-1)
    covariance = ((a * b).mean(axis=-1) - mean_a * mean_b) * size / (size - 1)
    level = (2 * mean_a * mean_b + c1) / (mean_a**2 + mean_b**2 + c1)
    shape = (2 * covariance + c2) / (a.var(axis=-1, ddof=1) + b.var(axis=-1, ddof=1) + c2)
    return float((level * shape).mean())


def _regress(regressor: Any, split: WindowSplit, seed: int) -> np.ndarray:
    if "random_state" in regressor.get_params():
        regressor.set_params(random_state=seed)
    learn, score = (
        part.inputs.reshape(len(part.inputs), -1).astype(float)
        for part in (split.learn, split.score)
    )
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return MultiOutputRegressor(regressor).fit(learn, split.learn.targets).predict(score)


def _seasonal(counts: pd.Series, split: WindowSplit) -> np.ndarray:
    """The mean of the same calendar month, over the weeks before the scored ones."""
    months = (pd.DatetimeIndex(counts.index) + pd.Timedelta(days=3)).month
    past = (100 * counts / split.full_scale).iloc[: split.scored_from]
    means = past.groupby(months[: len(past)]).mean().reindex(months).fillna(past.mean())
    return means.to_numpy()[split.places[:, None] + np.arange(WEEKS_OUT)]
