"""The page of `hatecrime test`."""

from typing import TYPE_CHECKING

import pandas as pd

from misinfo_cli.hatecrime import findings
from misinfo_cli.hatecrime.crimes.series import Crimes
from misinfo_cli.hatecrime.inference.grid import strongest
from misinfo_cli.hatecrime.links import Links
from misinfo_cli.hatecrime.steps import step_of
from misinfo_cli.report.hatecrime import charts, crime_sections, methods, model_sections, paragraphs
from misinfo_cli.report.page import Page, Section

if TYPE_CHECKING:
    from misinfo_cli.hatecrime.forecasting.models import Comparison

_ROWS_DRAWN, _CURVES_DRAWN, _TERMS_BY_REGION = 40, 4, 3
_CNN_LAGS = (
    "The CNN reads five weeks and forecasts four, which blurs its lags: at lag 0 the searches come "
    "1 to 8 weeks before the crime, and even at −1 the crime never comes first."
)


def links_page(links: Links, crimes: Crimes, comparison: Comparison | None = None) -> Page:
    """The result of either test. `comparison` adds the paper's figures on its choice of model."""
    sections = _paper_sections(links) if links.protocol == "paper" else _sound_sections(links)
    sections += model_sections(comparison) if comparison else []
    if links.paired.caveats:
        sections.append(Section("Cautions about the data", paragraphs(links.paired.caveats)))
    counts = links.paired.counts
    of_crime = crime_sections(crimes, counts, findings.describe_counts(counts))
    # The offences are those of every region read, of which a panel may use only some.
    sections += of_crime if links.regions is None else of_crime[:1]
    finding = paragraphs(findings.describe_links(links))
    return Page("Searches and hate crime", finding, sections, methods.of_links(links, crimes))


def _sound_sections(links: Links) -> list[Section]:
    table, step = links.table, step_of(links.paired.counts.index)
    if links.by:
        table = table.assign(term=table["term"] + " · " + table[links.by])
    best = strongest(table)
    drawn = best["term"].head(_ROWS_DRAWN)
    cut = (
        f" The {_ROWS_DRAWN} strongest of {len(best)} are drawn." if len(best) > len(drawn) else ""
    )
    starred = _grid(table, "significant", drawn)
    least = 0.3 if links.regions is None else 0.3 / links.regions["region"].nunique() ** 0.5
    sections = [
        Section(
            "Every term and lag",
            "The correlation of searches and crime, without trend, season and the crime's own "
            f"carry-over. Lag k sets searches in {step} t − k against crime in {step} t, so at −1 "
            "the crime came first. A star marks a link that stands after adjusting for the whole "
            f"grid. A slow term looks alike at every lag, and gets its star at its peak.{cut}",
            charts.heat_map(
                _grid(table, "correlation", drawn), starred, 0, "RdBu_r", "Correlation", step, least
            ),
        ),
        Section(
            "The total effect of each term",
            "The change in crime for one standard deviation of the searches, summed over the lags "
            "in which the crime does not come first. The 95% intervals are not adjusted, so one in "
            f"twenty misses zero by chance; orange marks the links that stand.{cut}",
            charts.forest(best.head(_ROWS_DRAWN), "term", "total", _linked(table, drawn)),
        ),
        Section(
            "The response at each lag",
            "The strongest terms. Each point is the change in crime at that lag with the other "
            "lags held still, and its 95% interval.",
            charts.lag_responses(table, list(drawn[:_CURVES_DRAWN]), step),
        ),
        *_region_sections(links, best),
        Section(
            "Each term at its strongest lag",
            "The effect is from a model of that lag alone. Picking the strongest overstates it.",
            table=_summary(best, f"{step}s"),
        ),
    ]
    if table["mae"].notna().any():
        text = (
            "How much the searches lower the error of the paper's CNN, from "
            f"{table['baseline_mae'].iloc[0]:.2f} without them, on the last fifth of the weeks. It "
            "did not learn, stop or scale on those. Unrelated searches move this by several "
            f"percent either way, so it is no test; the stars are those above. {_CNN_LAGS}"
        )
        figure = charts.heat_map(
            _grid(table, "gain_percent", drawn), starred, 0, "PRGn_r", "Gain, %"
        )
        sections.append(Section("The CNN's gain", text, figure))
    return sections


def _linked(table: pd.DataFrame, terms: pd.Series) -> list[bool]:
    return list(terms.isin(table["term"][table["significant"] & (table["lag"] >= 0)]))


def _region_sections(links: Links, best: pd.DataFrame) -> list[Section]:
    if links.regions is None:
        return []
    sections, shown = [], best.head(min(max(best["significant"].sum(), 1), _TERMS_BY_REGION))
    for place, term, lag in zip(shown.index, shown["term"], shown["lag"], strict=True):
        own = links.regions[links.regions["term"] == term].dropna()
        own = own.loc[(own["effect_high"] - own["effect_low"]).sort_values().index]
        rows = pd.concat([shown.loc[[place]].assign(region="Pooled"), own])
        text = f"The effect at lag {lag}, with 95% intervals. The most precise regions come first."
        figure = charts.forest(rows, "region", "effect", list(rows["region"] == "Pooled"))
        sections.append(Section(f"“{term}” in each region", text, figure))
    return sections


def _summary(best: pd.DataFrame, periods: str) -> pd.DataFrame:
    rows = best.to_dict("records")
    table = best[["term", "lag"]].assign(
        effect=[_unbroken(findings.interval(row, "effect")) for row in rows],
        total=[_unbroken(findings.interval(row, "total")) for row in rows],
        adjusted_p=best["p_adjusted"].map("{:.2g}".format),
        significant=best["significant"],
        detectable=best["detectable_percent"].map("{:.0f}%".format, "ignore").fillna(best["note"]),
    )
    return table.join(best[periods])


def _unbroken(interval: str) -> str:
    return interval.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")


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


def _grid(table: pd.DataFrame, column: str, terms: pd.Series) -> pd.DataFrame:
    return table.pivot(index="term", columns="lag", values=column).loc[list(terms)]
