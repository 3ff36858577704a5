"""A synthetic study with one planted link, for the demo and the tests."""

import numpy as np
import pandas as pd

from misinfo_cli.hatecrime.inference.regression import shift
from misinfo_cli.hatecrime.steps import PER_YEAR

PLANTED_TERM = "lizard council"
PLANTED_LAG = 2
TERMS = (PLANTED_TERM, "hollow moon", "weather machine", "secret tunnels")

_OFFENCES = {"Intimidation": 0.4, "Simple Assault": 0.3, "Vandalism": 0.2, "Robbery": 0.1}


def synthetic_study(
    seed: int = 0, *, weeks: int = 260, effect: float = 0.25
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Incidents (`incident_id, incident_date, offense_name`) and searches (`week`, then terms).

    Crime rises by about `effect` for each standard deviation of `PLANTED_TERM` around its trend
    and season, `PLANTED_LAG` weeks later. Every series shares that trend and season, which a naive
    test takes for links.
    """
    from scipy.signal import lfilter

    rng = np.random.default_rng(seed)
    starts = pd.date_range("2015-01-04", periods=weeks, freq="7D")
    time = np.arange(weeks)
    shared = np.sin(2 * np.pi * time / PER_YEAR["week"]) + time / weeks
    deviations = lfilter([np.sqrt(0.75)], [1, -0.5], rng.normal(size=(len(TERMS), weeks)))
    interest = np.exp(0.25 * (deviations + shared))
    searches = (100 * interest / interest.max(axis=1, keepdims=True)).round().astype(int)

    counts = rng.poisson(
        8 * np.exp(0.15 * shared) * (1 + effect) ** shift(deviations[0], PLANTED_LAG)
    )
    days = np.repeat(7 * time, counts) + rng.integers(7, size=counts.sum())
    incidents = pd.DataFrame(
        {
            "incident_id": np.arange(1, len(days) + 1),
            "incident_date": starts[0] + pd.to_timedelta(np.sort(days), unit="D"),
            "offense_name": rng.choice(list(_OFFENCES), len(days), p=list(_OFFENCES.values())),
        }
    )
    return incidents, pd.DataFrame({"week": starts} | dict(zip(TERMS, searches, strict=True)))
