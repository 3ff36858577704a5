"""The page of `estimate`."""

import pandas as pd
from matplotlib.figure import Figure

from misinfo_cli.engine.commands.estimate import Estimate
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.study import Study
from misinfo_cli.io.posts.periods import period_named
from misinfo_cli.report.charts import BLUE, chart, few_dates, intervals, shorten
from misinfo_cli.report.page import Page, Section
from misinfo_cli.report.study.methods import CAUTION, describe_model

_GROUPS_DRAWN, _ROWS_SHOWN = 30, 300
_SHARED_ERROR = (
    "Each interval includes the uncertainty about the model's error rates, which all rows share. "
    "So a difference between rows is surer than their intervals suggest."
)


def estimate_page(study: Study, model: Model, result: Estimate) -> Page:
    """The share with its interval, and how it differs by period or by group."""
    table, sections, finding = result.table, [], describe_estimate(model, result)
    if result.by:
        label = f"Share “{shorten(result.label, 20)}”, with its 95% interval"
        if period_named(result.by):
            figure = _timeline(table, label)
        else:
            drawn = table.nlargest(_GROUPS_DRAWN, "n").sort_values("share", ascending=False)
            figure = intervals(list(drawn.iloc[:, 0]), drawn, "share", label)
        sections.append(Section(f"By {result.by}", _SHARED_ERROR, figure))
    sections.append(Section("The figures", table=table.head(_ROWS_SHOWN)))
    how = (
        f"The share is a prediction-powered estimate (PPI++; Angelopoulos et al., 2023) "
        f"from the model's probabilities and {result.labels:,} labels drawn at random."
        if result.labels
        else "The share is the mean probability, adjusted by the mean probabilities of each "
        "class's held-out training units (Bella et al., 2010). It assumes that each class reads "
        "here as it did in training."
    )
    methods = (
        f"{how} Intervals treat an account's posts as dependent. {describe_model(study, model)}"
    )
    return Page(
        f"{study.name}: estimate",
        "\n\n".join([result.familiar, finding, CAUTION]),
        sections,
        methods,
    )


def describe_estimate(model: Model, result: Estimate) -> str:
    """The whole collection's share, in plain words."""
    whole = result.overall.iloc[0]
    among = "" if result.labels else " that are like the training data"
    return (
        f"About {whole['share']:.1%} of the {whole['n']:,.0f} {model.unit}s{among} are "
        f"“{result.label}” (95% interval {whole['share_low']:.1%} to {whole['share_high']:.1%})."
    )


def _timeline(table: pd.DataFrame, label: str) -> Figure:
    days = pd.to_datetime(table.iloc[:, 0])
    with chart() as (figure, axes):
        axes.fill_between(
            days, table["share_low"], table["share_high"], color=BLUE, alpha=0.18, lw=0
        )
        axes.plot(days, table["share"], marker="o", markersize=3 if len(table) < 80 else 1)
        axes.set_title(label, loc="left", fontsize=10)
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter("{x:.0%}")
        few_dates(axes)
    return figure
