"""The pages of `hatecrime crimes`, `event`, `forecast` and `models`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from misinfo_cli.core.errors import with_flags
from misinfo_cli.core.wording import counted
from misinfo_cli.hatecrime import findings
from misinfo_cli.hatecrime.crimes.series import Crimes
from misinfo_cli.hatecrime.steps import ADJECTIVES, step_of
from misinfo_cli.report.charts import BLUE, GREY, bars
from misinfo_cli.report.hatecrime import charts, methods
from misinfo_cli.report.page import Page, Section

if TYPE_CHECKING:  # some of these load scikit-learn
    from misinfo_cli.hatecrime.forecasting.forecast import Forecast
    from misinfo_cli.hatecrime.forecasting.models import Comparison
    from misinfo_cli.hatecrime.inference.events import Event

_OFFENCES_SHOWN = 10


def crimes_page(crimes: Crimes, counts: pd.Series, caveats: Sequence[str] = ()) -> Page:
    """The series and the mix of offences."""
    title = f"Hate crime by {step_of(counts.index)}"
    finding = paragraphs([findings.describe_counts(counts), *caveats])
    return Page(
        title, finding, crime_sections(crimes, counts, ""), methods.of_crimes(crimes, counts)
    )


def models_page(comparison: Comparison) -> Page:
    """The forecasters' errors, and the networks' forecasts against the truth."""
    finding = paragraphs(findings.describe_comparison(comparison))
    sections = model_sections(comparison)
    return Page(
        "Forecasters of weekly hate crime", finding, sections, methods.of_comparison(comparison)
    )


def event_page(event: Event) -> Page:
    """The counts around the date, and the same comparison at other dates."""
    text = "The line is the trend and season before the date, carried on after it."
    sections = [Section("Before and after", text, charts.around_event(event))]
    if len(event.placebos):
        text = "The same rate ratio at every date that is clear of the event."
        sections.append(Section("Placebo dates", text, charts.placebos(event)))
    finding = paragraphs([*findings.describe_event(event), *event.caveats])
    return Page("Hate crime after an event", finding, sections, methods.of_event(event))


def forecast_page(forecast: Forecast) -> Page:
    """The next weeks, and the backtest."""
    means = forecast.backtest.groupby("method", sort=False)[["mae", "coverage"]].mean()
    means = means.rename(findings.NAIVE_NAMES | {"model": "the model"})
    colours = [BLUE] + [GREY] * (len(means) - 1)
    method = (
        "Each week of the backtest is forecast at every horizon from earlier weeks alone. "
        f"Coverage is the share of counts inside the {forecast.level:.0%} intervals."
    )
    sections = [
        Section(
            f"The next {counted(len(forecast.table), 'week')}",
            figure=charts.fan(forecast),
            table=forecast.table[["week", "forecast", "lower", "upper", "past"]],
        ),
        Section(
            "Backtest",
            method,
            bars(list(means.index), list(means["mae"]), "Mean absolute error, incidents", colours),
            means.reset_index(),
        ),
    ]
    finding = paragraphs([*findings.describe_forecast(forecast), *forecast.caveats])
    return Page("Forecast of weekly hate crime", finding, sections, methods.of_forecast(forecast))


def model_sections(comparison: Comparison) -> list[Section]:
    """The errors as bars, and the networks' forecasts."""
    table = comparison.table.sort_values("mae")
    colours = [GREY if model in ("constant", "seasonal") else BLUE for model in table["model"]]
    return [
        Section(
            "Models compared",
            "Each model forecasts four weeks from five weeks of crime and the calendar, without "
            "searches. The grey ones only repeat a mean. SSIM is 1 where the peaks match.",
            bars(list(table["model"]), list(table["mae"]), "Scaled MAE", colours),
            table,
        ),
        Section(
            "Forecasts against truth",
            "The scored weeks, each forecast one week ahead.",
            charts.against_truth(comparison.week_ahead, ["lstm", "cnn"]),
        ),
    ]


def crime_sections(crimes: Crimes, counts: pd.Series, summary: str) -> list[Section]:
    """The series, and its offences where the file names them."""
    step, weekday = step_of(counts.index), counts.index[0].weekday()
    sections = [Section(f"The {ADJECTIVES[step]} series", summary, charts.series(counts))]
    named = "offence" in crimes.rows and not crimes.rows["offence"].hasnans
    parts = list(crimes.split("offence").items())[:_OFFENCES_SHOWN] if named else []
    columns = {name: part.counts(step, weekday, partial=True) for name, part in parts}
    offences = pd.DataFrame(columns).reindex(counts.dropna().index)
    if offences.shape[1] > 1:
        mix = bars(list(offences.columns), list(offences.sum()), "Incidents")
        text = "The commonest offences. An incident with several counts under each."
        sections.append(Section("Offence mix", text, mix))
    varying = offences.loc[:, offences.nunique() > 1]
    if varying.shape[1] > 1 and counts.nunique() > 1:
        correlations = varying.corrwith(counts)
        figure = bars(
            list(varying.columns), list(correlations), f"Correlation of {ADJECTIVES[step]} counts"
        )
        sections.append(Section("Each offence against the total", figure=figure))
    return sections


def paragraphs(texts: Sequence[str]) -> str:
    """The texts that are not empty, as a page takes them."""
    return with_flags("\n\n".join(filter(None, texts)))
