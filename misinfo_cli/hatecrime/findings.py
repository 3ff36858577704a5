"""What a result says, in plain words."""

import math
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from misinfo_cli.core.wording import counted, first_few
from misinfo_cli.hatecrime.inference.effects import POWER
from misinfo_cli.hatecrime.inference.grid import FEW_EVENTS, strongest
from misinfo_cli.hatecrime.steps import Step, describe_span, step_of

if TYPE_CHECKING:  # some of these load scikit-learn
    from misinfo_cli.hatecrime.forecasting.forecast import Forecast
    from misinfo_cli.hatecrime.forecasting.models import Comparison
    from misinfo_cli.hatecrime.inference.events import Event
    from misinfo_cli.hatecrime.links import Links

NOT_CAUSE = (
    "Prediction is not cause. News can move searches and crime alike, reporting to the police "
    "varies, and those who search may be critics or the curious. Nothing here is about any person."
)
PAPER_RULE_WARNING = (
    "The paper's rule also finds links that can't exist: it stops training on the weeks that it "
    "scores, and does not correct for its many comparisons. Prefer the default test."
)
NAIVE_NAMES = {
    "no_searches": "the model without searches",
    "naive": "last week's count",
    "seasonal": "the same week last year",
    "mean": "last year's mean",
}

_LINKS_NAMED = 5

Row = Mapping[Hashable, Any]


def describe_counts(counts: pd.Series) -> str:
    """The paper's Table 1."""
    step, span = step_of(counts.index), describe_span(counts.index)
    total = f"{counts.sum():,.0f} incidents in {counted(counts.count(), step)} ({span})"
    if counts.count() < 2:
        return f"{total}."
    return (
        f"{total}: mean {counts.mean():.2f}, SD {counts.std():.2f}, from {counts.min():g} to "
        f"{counts.max():g} a {step}."
    )


def describe_links(links: Links) -> list[str]:
    """Paragraphs: what was found, what could have been, and what it does not mean."""
    if links.protocol == "paper":
        return [_paper_finding(links), PAPER_RULE_WARNING, NOT_CAUSE]
    return [*_sound_findings(links), _sensitivity(links), NOT_CAUSE]


def describe_event(event: Event) -> list[str]:
    """Paragraphs: the change, and what it does not mean."""
    row, step = event.table.iloc[0], step_of(event.series.index)
    ratio = "{rate_ratio:.2f} ({rate_ratio_low:.2f} to {rate_ratio_high:.2f})".format_map(row)
    verdict = "No change in crime was found"
    if row["p_value"] < 0.05:
        verdict = f"Crime {'rose' if row['rate_ratio'] > 1 else 'fell'}"
    return [
        f"{verdict} after {row['date']:%Y-%m-%d}. The {counted(row[f'{step}s'], step)} from "
        f"{event.first:%Y-%m-%d} had {row['count']:,.0f} incidents where the years before "
        f"predict {row['expected']:,.0f}: a rate ratio of {ratio}, p = {row['p_value']:.2g}, "
        f"judged against {counted(row['placebos'], 'placebo date')}.",
        "Anything else that happened then, a change in reporting too, counts as well. The p-value "
        "holds only for a date that was chosen before looking at the counts.",
    ]


def describe_comparison(comparison: Comparison) -> list[str]:
    """Paragraphs: the best forecaster against a constant, and how far to trust that."""
    errors = comparison.table.set_index("model")["mae"]
    found = (
        f"The lowest error is {errors.min():.2f} ({errors.idxmin()}) on a scale of 0 to 100. The "
        f"CNN gets {errors['cnn']:.2f} and a constant {errors['constant']:.2f}."
    )
    flattered = (
        "As in the paper, the LSTM and the CNN stop training on the weeks that they are scored on, "
        "which flatters them; `protocol='sound'` keeps those weeks apart."
    )
    return [found, flattered] if comparison.protocol == "paper" else [found]


def describe_forecast(forecast: Forecast) -> list[str]:
    """Paragraphs: the next week, and the backtest against the naive forecasts."""
    first = forecast.table.iloc[0]
    means = forecast.backtest.groupby("method", sort=False)[["mae", "coverage"]].mean()
    others = ", ".join(
        f"{error:.2f} for {NAIVE_NAMES[str(method)]}"
        for method, error in means["mae"].drop("model").items()
    )
    return [
        f"The forecast for the week of {first['week']:%Y-%m-%d} is {first['forecast']:.1f}, with "
        f"{forecast.level:.0%} of such weeks expected from {first['lower']:.4g} to "
        f"{first['upper']:.4g}.",
        f"Over the last {forecast.backtest['n'].max()} weeks the mean error was "
        f"{means['mae']['model']:.2f} a week, against {others}. The intervals held "
        f"{means['coverage']['model']:.0%} of the counts.",
    ]


def interval(row: Row, name: str) -> str:
    """`+4% (−3 to +11)`, from the columns that start with `name`."""
    values = [row[f"{name}_{part}"] for part in ("percent", "low", "high")]
    if any(map(math.isnan, values)):
        return "unknown"
    digits = 1 if values[2] - values[1] < 8 else 0
    return "{}% ({} to {})".format(*(f"{v:+z,.{digits}f}".replace("-", "−") for v in values))


def describe_grid(links: Links) -> str:
    """`4 terms at 5 lags, over 260 weeks`."""
    table, step = links.table, step_of(links.paired.counts.index)
    known = table.get(f"{step}s", pd.Series([len(links.paired.counts)]))
    span = counted(known.max(), step)
    if known.min() < known.max():
        span = f"{known.min():,} to {span}, by term"
    text = f"{counted(table['term'].nunique(), 'term')} at {counted(table['lag'].nunique(), 'lag')}"
    if links.by:
        text += f" for {counted(table[links.by].nunique(), f'{links.by} group')}"
    if links.regions is not None:
        text += f" in {links.regions['region'].nunique()} regions"
    return f"{text}, over {span}"


def _sound_findings(links: Links) -> list[str]:
    table = links.table
    grid = (
        f"({describe_grid(links)}, with a {100 * (links.alpha or 0):g}% chance of any false alarm)"
    )
    alarms = table[table["significant"]]
    forward, backward = (
        strongest(alarms[side], links.by) for side in (alarms["lag"] >= 0, alarms["lag"] < 0)
    )
    if len(forward):
        found = f"A link was found for {counted(forward['term'].nunique(), 'term')} {grid}."
        paragraphs = [f"{found} {_sentences(forward, links)}"]
    elif len(backward):
        paragraphs = [f"Searches were not found to predict crime {grid}."]
    else:
        closest = strongest(table[table["lag"] >= min(0, table["lag"].max())], links.by).head(1)
        paragraphs = [
            f"No link between searches and crime was found {grid}. The estimate that comes "
            f"closest could be chance. {_sentences(closest, links)}"
        ]
    if len(backward):
        terms = counted(backward["term"].nunique(), "term")
        paragraphs.append(f"For {terms}, the crime came first. {_sentences(backward, links)}")
    return paragraphs


def _sentences(rows: pd.DataFrame, links: Links) -> str:
    step, lags = step_of(links.paired.counts.index), links.table["lag"]
    forward, sentences = sorted(set(lags[lags >= 0])), []
    for row in rows.head(_LINKS_NAMED).to_dict("records"):
        crime = f"{row[links.by]} crime" if links.by else "crime"
        details = [f"adjusted p = {row['p_adjusted']:.2g}"]
        if row["lag"] >= 0 and len(forward) > 1:
            details.append(
                f"in total over lags {forward[0]} to {forward[-1]}, {interval(row, 'total')}"
            )
        if row["significant"] and not math.isnan(gain := row["gain_percent"]):
            details.append(
                f"it {'cuts' if gain > 0 else 'raises'} the CNN's error by {abs(gain):.1f}%"
            )
        if row["significant"] and links.regions is not None:
            effects = links.regions["effect_percent"][links.regions["term"] == row["term"]].dropna()
            agreeing = (effects * row["effect_percent"] > 0).sum()
            details.append(f"{agreeing} of {len(effects)} regions point the same way")
        if row["note"]:
            details.append(f"it {row['note']}")
        more = "more" if row["effect_percent"] > 0 else "less"
        sentences.append(
            f"When searches for “{row['term']}” are one standard deviation higher, there is "
            f"{more} {crime} {_when(row['lag'], step)}: {interval(row, 'effect')}; "
            f"{'; '.join(details)}."
        )
    if len(rows) > _LINKS_NAMED:
        sentences.append("The table has the others.")
    return " ".join(sentences)


def _sensitivity(links: Links) -> str:
    rows = links.table.drop_duplicates(["term", links.by or "term"])
    limits, step = rows["detectable_percent"].dropna(), step_of(links.paired.counts.index)
    sentences = []
    if len(limits):
        by = f"term and {links.by}" if links.by else "term"
        spread = (
            f" ({limits.min():.0f}% to {limits.max():.0f}%, by {by})" if len(limits) > 1 else ""
        )
        sentences.append(
            f"With effects planted in it, this data would have shown a change in crime of about "
            f"{limits.median():.0f}% for each standard deviation of searches{spread}, at least "
            f"{POWER:.0%} of the time, even spread over four {step}s. A smaller effect could be "
            "there unseen, and so could one that comes each year."
        )
    few = rows["note"] == FEW_EVENTS
    if terms := list(rows["term"][few].unique()):
        sentences.append(
            f"Each of these rests on one or two events, so even a large effect may not show: "
            f"{first_few(terms, 8)}. `hatecrime event` tests a date."
        )
    if terms := list(rows["term"][~few & rows["detectable_percent"].isna()].unique()):
        sentences.append(
            f"No effect short of a tripling was sure to show for {first_few(terms, 8)}."
        )
    return " ".join(sentences)


def _paper_finding(links: Links) -> str:
    table, grid = links.table, describe_grid(links)
    better, valid = table[table["gain_percent"] > 0], table[table["significant"]]
    found = (
        f"By the paper's protocol ({grid}), {counted(better['term'].nunique(), 'term')} beat the "
        f"baseline's error of {table['baseline_mae'].iloc[0]:.2f}, and "
        f"{valid['term'].nunique()} also beat three shuffled copies."
    )
    if valid.empty:
        return found
    best = valid.sort_values("mae").iloc[0]
    return (
        f"{found} The largest such gain is {best['gain_percent']:.2f}%, for “{best['term']}” at "
        f"lag {best['lag']}."
    )


def _when(lag: int, step: Step) -> str:
    if lag == 0:
        return f"in the same {step}"
    return f"{counted(abs(lag), step)} {'later' if lag > 0 else 'earlier'}"
