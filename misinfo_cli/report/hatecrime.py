"""The pages of `hatecrime crimes`, `models`, `test` and `forecast`."""

from collections.abc import Sequence

import pandas as pd

from misinfo_cli.hatecrime import findings
from misinfo_cli.hatecrime.crimes import Crimes, describe_counts
from misinfo_cli.hatecrime.forecast import Forecast
from misinfo_cli.hatecrime.links import Links
from misinfo_cli.hatecrime.models import Comparison
from misinfo_cli.report import hatecrime_charts as charts
from misinfo_cli.report.charts import BLUE, GREY, bars
from misinfo_cli.report.page import Page, Section

_OFFENCES_SHOWN = 10
_CNN_LAGS = (
    "The CNN reads five weeks and forecasts four, which blurs its lags: at lag 0 the searches come "
    "1 to 8 weeks before the crime, and even at −1 the crime never comes first."
)


def crimes_page(crimes: Crimes, counts: pd.Series, caveats: Sequence[str] = ()) -> Page:
    """The weekly series and the mix of offences."""
    finding = _paragraphs([describe_counts(counts), *caveats])
    return Page("Hate crime by week", finding, _crime_sections(crimes, counts, ""))


def models_page(comparison: Comparison) -> Page:
    """The forecasters' errors, and the networks' forecasts against the truth."""
    finding = _paragraphs(findings.describe_comparison(comparison))
    return Page("Forecasters of weekly hate crime", finding, _model_sections(comparison))


def links_page(links: Links, crimes: Crimes, comparison: Comparison | None = None) -> Page:
    """The result of either test. `comparison` adds the paper's figures on its choice of model."""
    sections = _paper_sections(links) if links.protocol == "paper" else _sound_sections(links)
    sections += _model_sections(comparison) if comparison else []
    if links.paired.caveats:
        sections.append(Section("Cautions about the data", _paragraphs(links.paired.caveats)))
    sections += _crime_sections(crimes, links.paired.counts, describe_counts(links.paired.counts))
    return Page("Searches and hate crime", _paragraphs(findings.describe_links(links)), sections)


def forecast_page(forecast: Forecast) -> Page:
    """The next four weeks, and the backtest."""
    means = forecast.backtest.groupby("method", sort=False)[["mae", "coverage"]].mean()
    means = means.rename(findings.NAIVE_NAMES | {"model": "the model"})
    colours = [BLUE] + [GREY] * (len(means) - 1)
    method = (
        "Each week of the backtest is forecast 1 to 4 weeks ahead from earlier weeks alone. "
        f"Coverage is the share of counts inside the {forecast.level:.0%} intervals."
    )
    sections = [
        Section(
            "The next four weeks",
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
    finding = _paragraphs([*findings.describe_forecast(forecast), *forecast.caveats])
    return Page("Forecast of weekly hate crime", finding, sections)


def _sound_sections(links: Links) -> list[Section]:
    table, best = links.table, findings.strongest(links.table)
    starred = _grid(table, "significant", best["term"])
    shown = ["term", "lag", "p_value", "p_adjusted", "significant", "effect_percent"]
    shown += ["detectable_percent"] + ["gain_percent"] * bool(table["mae"].notna().any())
    rounded = best[shown].round(dict.fromkeys(shown[5:], 1))
    rounded[shown[2:4]] = rounded[shown[2:4]].map("{:.2g}".format)
    sections = [
        Section(
            "Every term and lag",
            "Trend, season and each series' own past are taken out, and what is left is "
            "correlated. Lag k sets searches in week t − k against crime in week t, so at −1 the "
            "crime came first. A star marks a link that stands after adjusting for the whole grid.",
            charts.heat_map(
                _grid(table, "correlation", best["term"]), starred, 0, "RdBu_r", "Correlation"
            ),
        ),
        Section(
            "Each term at its strongest lag",
            "The effect is the change in crime for one standard deviation of the searches around "
            "their trend and season. Choosing the strongest lag overstates it.",
            table=rounded,
        ),
    ]
    if table["mae"].notna().any():
        text = (
            "How much the searches lower the error of the paper's CNN, from "
            f"{table['baseline_mae'].iloc[0]:.2f} without them, on the last fifth of the weeks. It "
            "did not learn, stop or scale on those. Unrelated searches move this by several "
            f"percent either way, so it is no test; the stars are those above. {_CNN_LAGS}"
        )
        gains = _grid(table, "gain_percent", best["term"])
        figure = charts.heat_map(gains, starred, 0, "PRGn_r", "Gain, %")
        sections.append(Section("The CNN's gain", text, figure))
    return sections


def _paper_sections(links: Links) -> list[Section]:
    table, baseline = links.table, links.table["baseline_mae"].iloc[0]
    worst_first = table.groupby("term")["mae"].mean().sort_values(ascending=False).index.to_series()
    errors, better = _grid(table, "mae", worst_first), table["gain_percent"] > 0
    valid = _grid(table, "significant", worst_first)
    sections = [
        Section(
            "Error by term and lag",
            f"The paper's Figure 7. Purple is below the baseline of {baseline:.2f} and green above "
            f"it. A star marks a cell that the paper's rule validates. {_CNN_LAGS}",
            charts.heat_map(errors, valid, baseline, "PRGn", "Scaled MAE"),
        )
    ]
    if not better.any():
        return sections
    spelled = table["mae"].map("{:.2f}".format)
    validated = table["significant"].map({True: "*", False: ""})
    lowest = table["permuted_mae"].map("{:.2f}".format) + " (" + spelled + validated + ")"
    cells = table.assign(two=spelled.mask(better, spelled + "*"), three=lowest.where(better, ""))
    terms = table["term"][better].drop_duplicates()
    two, three = (
        _grid(cells, name, terms).add_prefix("lag ").reset_index() for name in ("two", "three")
    )
    return [
        *sections,
        Section(
            "Improvements in prediction",
            f"The paper's Table 2: scaled MAE. A star is below the baseline of {baseline:.2f}.",
            table=two,
        ),
        Section(
            "Feature permutation test",
            "The paper's Table 3: the lowest scaled MAE of three models trained on shuffled "
            "searches. In brackets is that of the real searches, with a star where it is lower.",
            table=three,
        ),
    ]


def _model_sections(comparison: Comparison) -> list[Section]:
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


def _crime_sections(crimes: Crimes, counts: pd.Series, summary: str) -> list[Section]:
    sections = [Section("The weekly series", summary, charts.weekly_series(counts))]
    offences = crimes.by_offence(counts.index.to_series()).iloc[:, :_OFFENCES_SHOWN]
    if offences.shape[1] > 1:
        mix = bars(list(offences.columns), list(offences.sum()), "Incidents")
        text = "The commonest offences. An incident with several counts under each."
        sections.append(Section("Offence mix", text, mix))
    varying = offences.loc[:, offences.nunique() > 1]
    if varying.shape[1] > 1 and counts.nunique() > 1:
        correlations = varying.corrwith(counts)
        figure = bars(list(varying.columns), list(correlations), "Correlation of weekly counts")
        sections.append(Section("Each offence against the total", figure=figure))
    return sections


def _grid(table: pd.DataFrame, column: str, terms: pd.Series) -> pd.DataFrame:
    return table.pivot(index="term", columns="lag", values=column).loc[list(terms)]


def _paragraphs(texts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, texts))
