"""The plain way to the `hatecrime` commands that train no network: pandas and scikit-learn."""

from pathlib import Path

import numpy as np
import pandas as pd


def crimes(path):
    incidents = pd.read_csv(path, low_memory=False).rename(columns=str.lower)
    incidents = incidents.drop_duplicates("incident_id")
    days = pd.to_datetime(incidents["incident_date"], format="mixed")
    print(days.dt.to_period("W-SAT").value_counts().sort_index().to_csv())


def trends(folder):
    files = sorted(Path(folder).iterdir())
    tables = [pd.read_csv(file, skiprows=2, index_col=0, parse_dates=True) for file in files]
    print(pd.concat(tables, axis=1).replace("<1", 0.5).astype(float).to_csv())


def links(weekly, searches):
    """Correlations at five lags, each against 9,999 shuffles."""
    counts, terms = pd.read_csv(weekly)["count"], pd.read_csv(searches, index_col=0)
    random = np.random.default_rng(0)
    shuffles = np.array([random.permutation(counts) for _ in range(9999)])
    for term in terms.reset_index(drop=True).T.to_numpy():
        for lag in range(-1, 4):
            moved = np.roll(term - term.mean(), lag)
            print((abs(shuffles @ moved) >= abs(counts @ moved)).mean())


def forecast(weekly, searches):
    """A Poisson regression for each of four horizons, refitted in each of the last 104 weeks."""
    from sklearn.linear_model import PoissonRegressor
    from threadpoolctl import threadpool_limits

    counts, terms = pd.read_csv(weekly)["count"], pd.read_csv(searches, index_col=0)
    rows = pd.concat([counts.rolling(n, min_periods=1).mean() for n in (1, 4, 26)], axis=1)
    rows = np.log1p(np.c_[rows, terms])
    threadpool_limits(1)  # on so few rows, threads make it many times slower
    for week in range(len(counts) - 104, len(counts)):
        for ahead in range(1, 5):
            model = PoissonRegressor().fit(rows[: week - ahead], counts[ahead:week])
            print(model.predict(rows[week - 1 : week]))
