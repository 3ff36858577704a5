"""The next weeks, and how the same method did in the past beside naive ones.

Every forecast and interval, in the backtest too, is made from the weeks up to its origin alone.
"""

import logging
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from sklearn.linear_model import PoissonRegressor
from threadpoolctl import threadpool_limits

from misinfo_cli.core.errors import InputError, numerical_warnings_off
from misinfo_cli.core.progress import track
from misinfo_cli.hatecrime.crimes.series import CrimeData, as_crimes
from misinfo_cli.hatecrime.crimes.unreported import warn_zero_runs
from misinfo_cli.hatecrime.inference.baseline import seasons
from misinfo_cli.hatecrime.pairing import align, last_unbroken
from misinfo_cli.hatecrime.steps import WEEK, describe_span
from misinfo_cli.hatecrime.trends.searches import SearchData, Searches, as_searches

log = logging.getLogger(__name__)

FEWEST_WEEKS, MOST_WEEKS_AHEAD = 78, 26

_YEAR = 52
_BACKTEST = 2 * _YEAR
#: The most weeks that a model learns from, and the most errors that set an interval.
_HISTORY, _ERRORS = 5 * _YEAR, 2 * _YEAR
_FIRST_ORIGIN, _FEWEST_ERRORS = 20, 26
_REFIT_EVERY = 4
#: Prior standard deviations, in log crime: for crime's own past, the season, and all searches.
_PRIOR_PAST, _PRIOR_SEASON, _PRIOR_SEARCHES = 0.3, 0.1, 0.04
_SEARCH_LAGS = 3


@dataclass(frozen=True, eq=False)
class Forecast:
    """The forecasts, the backtest of every method, and the counts that they came from."""

    table: pd.DataFrame
    #: `method, horizon, n, mae, coverage`; errors are in incidents a week.
    backtest: pd.DataFrame
    counts: pd.Series
    level: float
    caveats: tuple[str, ...]


def forecast_crimes(
    crimes: CrimeData,
    searches: SearchData | None = None,
    *,
    weeks: int = 4,
    week_start: str | None = None,
    level: float = 0.9,
    today: date | None = None,
) -> Forecast:
    """Forecast the `weeks` after the last whole one, with intervals of the given `level`."""
    if not 0.5 <= level <= 0.95:
        raise InputError(f"`level=` is {level:g}; give a share from 0.5 to 0.95.")
    if not 1 <= weeks <= MOST_WEEKS_AHEAD:
        raise InputError(f"`weeks=` is {weeks}; give 1 to {MOST_WEEKS_AHEAD}.")
    if searches is not None and week_start:
        raise InputError("With searches, their own weeks are used. Leave out `week_start=`.")
    chosen, table = as_crimes(crimes), None
    caveats: list[str] = []
    if searches is None:
        counts = last_unbroken(chosen.counts("week", week_start))
    else:
        searched = as_searches(searches, "week", chosen.region)
        counts, table, caveats = align(chosen, searched)
        for caveat in caveats:
            log.info(caveat)
        counts = last_unbroken(counts)
    # Each further week ahead is scored on one week fewer, and its errors are known a week later.
    if len(counts) < (needed := FEWEST_WEEKS + 2 * max(weeks - 4, 0)):
        raise InputError(f"{chosen.name} has {len(counts)} whole weeks; a forecast needs {needed}.")
    caveats.append(warn_zero_runs(counts))
    if table is not None:
        table = _known_in_time(table, counts, searched)

    paths = _all_forecasts(counts, table, weeks)
    crime = counts.to_numpy()
    bounds = {method: _intervals(crime, path, level) for method, path in paths.items()}
    backtest = pd.concat(
        [_backtest(crime, paths[name], *bounds[name]).assign(method=name) for name in paths]
    )[["method", "horizon", "n", "mae", "coverage"]].reset_index(drop=True)

    coming = pd.date_range(counts.index[-1] + WEEK, periods=weeks, freq=WEEK, name="week")
    lower, upper = (bound[-1] for bound in bounds["model"])
    result = pd.DataFrame(
        {"week": coming, "forecast": paths["model"][-1], "lower": lower, "upper": upper}
    )
    result["past"] = coming + WEEK <= pd.Timestamp(today or date.today())
    for method, rows in backtest.groupby("method", sort=False):
        prefix = "" if method == "model" else f"{method}_"
        result[[f"{prefix}mae", f"{prefix}coverage"]] = rows[["mae", "coverage"]].to_numpy()
    if past := int(result["past"].sum()):
        share = "All" if past == weeks else str(past)
        caveats.append(
            f"{share} of the weeks ({describe_span(coming)}) {'is' if past == 1 else 'are'} "
            "already past: the forecast starts where the data ends, not today."
        )
        log.warning(caveats[-1])
    return Forecast(result, backtest, counts, level, tuple(filter(None, caveats)))


def _known_in_time(table: pd.DataFrame, counts: pd.Series, searches: Searches) -> pd.DataFrame:
    if table.index[0] < searches.table.index[0]:
        # These weeks end a day after the crimes' weeks, so each is known only for the next.
        table = table.shift(1, freq=WEEK)
    table = table.reindex(counts.index)
    usable = table.iloc[-1].notna() & (table.count() >= _YEAR)
    needed = f"the last week of crime ({describe_span(counts.index[-1:])}) and {_YEAR} in all"
    if not usable.any():
        raise InputError(
            f"The searches ({describe_span(searches.table.index)}) must cover {needed}. "
            "Fetch more, end the crimes earlier with `end=`, or leave the searches out."
        )
    if not usable.all():
        log.warning(
            "Left out, as they do not cover %s: %s.", needed, ", ".join(table.columns[~usable])
        )
    return table.loc[:, usable]


def _all_forecasts(
    counts: pd.Series, searches: pd.DataFrame | None, weeks: int
) -> dict[str, np.ndarray]:
    """For each method, the forecasts made at every origin (row) for each horizon (column)."""
    paths = {"model": _model(counts, searches, weeks)}
    if searches is not None:
        paths["no_searches"] = _model(counts, None, weeks)
    mean = counts.rolling(_YEAR, min_periods=1).mean()
    year_ago = [counts.shift(_YEAR - ahead).fillna(mean) for ahead in range(1, weeks + 1)]
    naive = {"naive": [counts] * weeks, "seasonal": year_ago, "mean": [mean] * weeks}
    return paths | {method: np.column_stack(columns) for method, columns in naive.items()}


def _model(counts: pd.Series, searches: pd.DataFrame | None, weeks: int) -> np.ndarray:
    """A Poisson regression for each horizon, shrunk towards the last half-year's level."""
    crime = counts.to_numpy()
    floor = 0.05 * counts.expanding().mean() + 1e-6
    slow = np.maximum(counts.ewm(halflife=26).mean(), floor).to_numpy()
    recent = [counts.ewm(halflife=half).mean() + floor for half in (0.5, 3, 8)]
    features = [_PRIOR_PAST * np.log(np.column_stack(recent) / (slow + floor.to_numpy())[:, None])]
    if searches is not None:
        features.append(_search_features(searches))

    path = np.tile(slow[:, None], weeks)
    first = max(_FIRST_ORIGIN, len(crime) - _BACKTEST - _ERRORS - 2 * weeks)
    # Refits fall on fixed weeks, so that later data changes no earlier forecast.
    origins = range(first - first % _REFIT_EVERY, len(crime), _REFIT_EVERY)
    with threadpool_limits(1), numerical_warnings_off():
        for ahead in track(range(1, weeks + 1), "Backtesting"):
            season = _PRIOR_SEASON * seasons(np.arange(len(crime)) + ahead, 2)
            design = np.hstack([*features, season])
            for origin in origins:
                rows = np.arange(max(0, origin - _HISTORY), origin - ahead + 1)
                if (fitted := _fit(design[rows], crime[rows + ahead], slow[rows])) is not None:
                    served = slice(origin, origin + _REFIT_EVERY)
                    path[served, ahead - 1] *= fitted.predict(design[served])
    return path


def _fit(design: np.ndarray, crime: np.ndarray, level: np.ndarray) -> PoissonRegressor | None:
    # Until a few incidents are seen, the level says nothing to learn a ratio from.
    usable = level > 1e-5
    design, crime, level = design[usable], crime[usable], level[usable]
    if np.count_nonzero(crime) < 8:
        return None
    dispersion = np.sum((crime - level) ** 2) / level.sum() + 1e-6
    model = PoissonRegressor(alpha=dispersion / level.sum(), solver="newton-cholesky")
    return model.fit(design, crime / level, sample_weight=level)


def _search_features(searches: pd.DataFrame) -> np.ndarray:
    """Each term's last weeks, in standard deviations from its own past."""
    past = searches.ewm(halflife=26)
    scores = ((searches - past.mean()) / past.std().where(lambda sd: sd > 1e-9)).clip(-3, 3)
    lagged = np.hstack([scores.shift(lag).fillna(0) for lag in range(_SEARCH_LAGS)])
    return lagged * _PRIOR_SEARCHES / np.sqrt(searches.shape[1])


def _outcomes(crime: np.ndarray, weeks: int) -> np.ndarray:
    """What followed each origin at each horizon; NaN past the end."""
    padded = np.r_[crime, np.full(weeks, np.nan)]
    return padded[np.arange(len(crime))[:, None] + np.arange(1, weeks + 1)]


def _intervals(crime: np.ndarray, path: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Bounds from the method's own past errors, on the square-root scale (split conformal)."""
    weeks = path.shape[1]
    errors = np.sqrt(_outcomes(crime, weeks)) - np.sqrt(path)
    spread = np.full((2, *path.shape), np.nan)
    for origin in range(max(0, len(crime) - _BACKTEST - weeks), len(crime)):
        for column in range(weeks):
            known = errors[_FIRST_ORIGIN : max(0, origin - column), column][-_ERRORS:]
            if len(known) >= _FEWEST_ERRORS:
                tails = [(1 - level) / 2, (1 + level) / 2]
                spread[:, origin, column] = np.quantile(known, tails, method="weibull")
    lower, upper = np.maximum(np.sqrt(path) + spread, 0) ** 2
    lower, upper = np.minimum(lower, path), np.maximum(upper, path)
    if np.array_equal(crime, crime.round()):
        return np.minimum(lower.round(), np.floor(path)), np.maximum(upper.round(), np.ceil(path))
    return lower, upper


def _backtest(
    crime: np.ndarray, path: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> pd.DataFrame:
    rows = []
    for column, truth in enumerate(_outcomes(crime, path.shape[1]).T):
        scored = np.flatnonzero(~np.isnan(truth + lower[:, column]))[-_BACKTEST:]
        inside = (lower[:, column] <= truth) & (truth <= upper[:, column])
        error = np.abs(truth - path[:, column])[scored].mean()
        rows.append((column + 1, len(scored), error, inside[scored].mean()))
    return pd.DataFrame(rows, columns=["horizon", "n", "mae", "coverage"])
