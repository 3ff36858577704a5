"""A methods paragraph for each `hatecrime` report, made from what was run."""

from typing import TYPE_CHECKING

import pandas as pd

from misinfo_cli import __version__
from misinfo_cli.core.wording import counted
from misinfo_cli.hatecrime.crimes.series import Crimes
from misinfo_cli.hatecrime.findings import describe_grid
from misinfo_cli.hatecrime.inference.panel import FEWEST_TO_FLIP
from misinfo_cli.hatecrime.inference.resampling import DRAWS
from misinfo_cli.hatecrime.links import Links
from misinfo_cli.hatecrime.steps import describe_span, step_of

if TYPE_CHECKING:
    from misinfo_cli.hatecrime.forecasting.forecast import Forecast
    from misinfo_cli.hatecrime.forecasting.models import Comparison
    from misinfo_cli.hatecrime.inference.events import Event

_PAPER = (
    "Aziani, Lo Giudice and Shadman Yazdi, “Conspiracy to Commit: Information Pollution, "
    "Artificial Intelligence, and Real-World Hate Crime”"
)
_SOFTWARE = f"The analysis was run with misinfo {__version__}."
_CNN = (
    "a convolutional network (32, 64 and 128 filters, 1,024 dense units) that reads five weeks "
    "and forecasts four"
)
_SPLITS = {
    "sound": "learned on the first 64% of the weeks, stopped on the next 16% and were scored on "
    "the last 20%",
    "paper": "learned on the first 80% of the weeks, and both stopped and were scored on the rest",
}


def of_crimes(crimes: Crimes, counts: pd.Series) -> str:
    """How the incidents became a series."""
    return f"{_counting(crimes, counts)} {_SOFTWARE}"


def of_links(links: Links, crimes: Crimes) -> str:
    """Either protocol, in one place or in a panel."""
    sentences = [_counting(crimes, links.paired.counts), f"We tested {describe_grid(links)}."]
    if links.protocol == "paper":
        sentences.append(
            f"As in {_PAPER}, {_CNN} was trained with and without each term at each lag. The "
            f"networks {_SPLITS['paper']}. A term that lowered the error was compared with three "
            "networks trained on shuffled searches. Nothing was adjusted for multiple comparisons."
        )
        return " ".join([*sentences, _SOFTWARE])
    step, controls = step_of(links.paired.counts.index), links.paired.controls
    sentences.append("Each term was transformed to log(1 + x / mean) and scaled to an SD of 1.")
    if links.regions is None:
        sentences.append(
            "Crime was put on a square-root scale. Quick links were tested by correlating what "
            "trend, season and each series' own past do not predict, and slow ones by a "
            "likelihood ratio for the term's mean over four lags, with autocorrelated errors. The "
            f"null distribution came from {DRAWS:,} block permutations and {DRAWS:,} sign flips of "
            "the residuals (Freedman and Lane, 1983), and the larger p-value was kept."
        )
    else:
        many = links.regions["region"].nunique() >= FEWEST_TO_FLIP
        sentences.append(
            "A quasi-Poisson model gave each region its own trend, season and dispersion, and each "
            f"{step} an effect shared by all regions. Each region's searches were freed of their "
            f"national mean. Score tests were compared with {DRAWS:,} sign flips of the residuals "
            f"by {'region' if many else 'span of time'}."
        )
    if controls is not None:
        names = ", ".join(map(str, controls.columns))
        sentences.append(f"The model adjusted for {names}, in the same {step} and at every lag.")
    sentences.append(
        f"The family-wise error rate was held at {links.alpha:g} by the step-down procedure of "
        "Westfall and Young (1993). Effects are quasi-Poisson rate changes for one SD of the term, "
        "one lag at a time; totals and the lag-response curve are from one model of all the lags. "
        "Each 95% interval is the wider of the model's and a cluster jackknife's, and is not "
        "adjusted. The detectable effect was found by planting effects in resampled residuals."
    )
    if links.table["mae"].notna().any():
        sentences.append(f"The gains are those of {_CNN}. The networks {_SPLITS['sound']}.")
    return " ".join([*sentences, f"The question follows {_PAPER}.", _SOFTWARE])


def of_event(event: Event) -> str:
    """The interrupted time series."""
    row, step = event.table.iloc[0], step_of(event.series.index)
    before = event.series["count"][event.series.index < event.first]
    return (
        f"We counted {event.subject} by {step}. "
        "In an interrupted time series, a quasi-Poisson regression was fitted to the "
        f"{counted(before.count(), step)} before {event.first:%Y-%m-%d}, with a linear trend given "
        "a year of them and two yearly harmonics given two. The rate ratio is the count in the "
        f"next {counted(row[f'{step}s'], step)} over that model's forecast. The same was done at "
        f"{counted(row['placebos'], 'placebo date')} whose windows do not touch those {step}s. The "
        "p-value is the larger of the event's rank among the placebos and a t test scaled by "
        f"their spread, and the 95% interval inverts both. {_SOFTWARE}"
    )


def of_forecast(forecast: Forecast) -> str:
    """The model, its intervals and its backtest."""
    searched = "no_searches" in set(forecast.backtest["method"])
    inputs = ", the season and three weeks of searches" if searched else " and the season"
    return (
        f"Weekly counts from {describe_span(forecast.counts.index)} were forecast up to "
        f"{counted(len(forecast.table), 'week')} ahead by a ridge-penalised Poisson regression for "
        f"each horizon, on recent levels of crime{inputs}. The {forecast.level:.0%} intervals are "
        "quantiles of its own earlier errors on the square-root scale (split conformal). The "
        f"backtest covers {forecast.backtest['n'].max()} weeks, each forecast from earlier weeks "
        f"alone. {_SOFTWARE}"
    )


def of_comparison(comparison: Comparison) -> str:
    """The forecasters and their split."""
    return (
        f"The forecasters of {_PAPER} were given five weeks of crime, scaled to 0–100, with week "
        f"and month dummies, and forecast four. They are {_CNN}, an LSTM of 64 units, and five of "
        f"scikit-learn's regressors at their defaults. The networks "
        f"{_SPLITS[comparison.protocol]}, which gave {len(comparison.week_ahead)} windows. "
        f"{_SOFTWARE}"
    )


def _counting(crimes: Crimes, counts: pd.Series) -> str:
    step = step_of(counts.index)
    once = ", each id once" if "id" in crimes.rows else ""
    unknown = counted(int(counts.isna().sum()), step)
    return (
        f"We counted {counts.sum():,.0f} {crimes.subject} by {step}{once}, from "
        f"{describe_span(counts.index)}"
        + (f", leaving out {unknown} that were unknown or excluded." if counts.hasnans else ".")
    )
