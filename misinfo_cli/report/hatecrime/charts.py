"""The charts of the `hatecrime` pages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from misinfo_cli.hatecrime.crimes.unreported import zero_runs
from misinfo_cli.hatecrime.steps import PER_YEAR, Step, period_ends, step_of
from misinfo_cli.report.charts import BLUE, GREY, ORANGE, chart, shorten

if TYPE_CHECKING:
    from misinfo_cli.hatecrime.forecasting.forecast import Forecast
    from misinfo_cli.hatecrime.inference.events import Event

_CHANGE = "Change in crime, %"


def series(counts: pd.Series) -> Figure:
    """Crime by period, with the spans that look unreported shaded."""
    step = step_of(counts.index)
    quarter = round(PER_YEAR[step] / 4)
    with chart(2.8) as (figure, axes):
        axes.plot(counts, color=BLUE, linewidth=0.8, label=f"Each {step}")
        mean = counts.rolling(quarter, center=True).mean()
        axes.plot(mean, color=ORANGE, linewidth=1.8, label=f"{quarter}-{step} mean")
        for number, run in enumerate(zero_runs(counts)):
            label, end = None if number else "Not reported?", period_ends(run, step)[-1]
            axes.axvspan(run[0], end, color=GREY, alpha=0.2, linewidth=0, label=label)
        axes.set(ylabel=f"Incidents a {step}", ylim=(0, None))
        _dated(figure, axes)
    return figure


def forest(rows: pd.DataFrame, label: str, name: str, marked: Sequence[bool]) -> Figure:
    """A dot and an interval for each row, from the columns that start with `name`."""
    middle, low, high = (rows[f"{name}_{part}"].to_numpy() for part in ("percent", "low", "high"))
    places, colours = range(len(rows)), [ORANGE if mark else BLUE for mark in marked]
    with chart(0.9 + 0.22 * max(len(rows), 3)) as (figure, axes):
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.hlines(places, low, high, colours)
        axes.scatter(middle, places, 22, colours, zorder=3)
        # One vague estimate would squeeze all the others.
        limit = 4 * np.median(np.nan_to_num(np.abs([low, high]).max(axis=0), nan=1))
        limit = max(limit, 1.2 * np.nan_to_num(np.abs([low, high])[:, marked]).max(initial=1))
        left, right = axes.get_xlim()
        axes.set(xlim=(max(left, -limit), min(right, limit)), ylim=(len(rows) - 0.4, -0.6))
        axes.set_yticks(places, [shorten(text, 32) for text in rows[label]])
        axes.set_xlabel(_CHANGE, loc="right")
        axes.locator_params("x", nbins=5)
    return figure


def lag_responses(table: pd.DataFrame, terms: Sequence[str], step: Step) -> Figure:
    """The lag-response curve of each of a few terms."""
    shape = {"nrows": -(-len(terms) // 2), "ncols": min(len(terms), 2)}
    with chart(0.6 + 1.9 * shape["nrows"], squeeze=False, sharey=True, **shape) as (figure, grid):
        for axes, term in zip(grid.flat, terms, strict=False):
            rows = table[table["term"] == term]
            axes.axhline(0, color=GREY, linewidth=0.8)
            axes.vlines(rows["lag"], rows["response_low"], rows["response_high"], BLUE, alpha=0.5)
            axes.plot(rows["lag"], rows["response_percent"], color=BLUE, marker="o", markersize=4)
            axes.set_title(shorten(term, 28), fontsize=10)
            axes.locator_params("x", integer=True, nbins=6)
        for axes in grid.flat[len(terms) :]:
            axes.remove()
        figure.supxlabel(f"Lag in {step}s", fontsize=10)
        figure.supylabel(_CHANGE, fontsize=10)
    return figure


def around_event(event: Event) -> Figure:
    """The counts, the trend before the date, and that trend carried on."""
    counts, expected = event.series["count"], event.series["expected"]
    with chart(3) as (figure, axes):
        axes.plot(counts, color=GREY, linewidth=0.8, marker=".", markersize=3, label="Counted")
        axes.plot(expected[: event.first], color=BLUE, linewidth=1.8, label="Trend before")
        axes.plot(expected[event.first :], color=BLUE, linewidth=1.8, ls="--", label="Expected")
        axes.axvline(event.first, color=ORANGE)
        axes.set(ylabel=f"Incidents a {step_of(counts.index)}", ylim=(0, None))
        _dated(figure, axes)
    return figure


def placebos(event: Event) -> Figure:
    """The rate ratio at each placebo date, and at the event."""
    row = event.table.iloc[0]
    with chart(2.8) as (figure, axes):
        axes.axhline(1, color=GREY, linewidth=0.8)
        axes.plot(event.placebos, ".", color=BLUE, markersize=2, label="Placebo dates")
        axes.vlines(event.first, row["rate_ratio_low"], row["rate_ratio_high"], ORANGE)
        axes.plot(event.first, row["rate_ratio"], "o", color=ORANGE, label="The event")
        axes.set_yscale("log", base=2)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set_ylabel("Rate ratio")
        _dated(figure, axes)
    return figure


def against_truth(week_ahead: pd.DataFrame, models: Sequence[str]) -> Figure:
    """Forecasts made a week ahead, and what happened."""
    with chart(3) as (figure, axes):
        axes.plot(week_ahead["truth"], color=GREY, linewidth=1, marker=".", label="Truth")
        for model in models:
            axes.plot(week_ahead[model], linewidth=1.8, label=model.upper())
        axes.set(ylabel="Crime, scaled to 0–100", ylim=(0, None))
        _dated(figure, axes)
    return figure


def heat_map(
    values: pd.DataFrame,
    marked: pd.DataFrame,
    centre: float,
    colours: str,
    label: str,
    step: Step = "week",
    least: float = 0.3,
) -> Figure:
    """A row for each term and a column for each lag. Marked cells get a star."""
    with chart(1.1 + 0.27 * max(len(values), 4)) as (figure, axes):
        # The lower limit keeps a grid of small differences pale.
        limit = np.nanmax(np.abs(np.r_[values.to_numpy(float).ravel() - centre, least]))
        norm = CenteredNorm(centre, limit)
        image = axes.imshow(values, cmap=colours, norm=norm, aspect="auto", interpolation="none")
        if values.shape[1] <= 10:
            for (row, column), value in np.ndenumerate(values.to_numpy(float)):
                star = bool(marked.iat[row, column])
                axes.text(
                    column, row, "" if np.isnan(value) else f"{value:z.2f}{'*' * star}",
                    ha="center", va="center", fontsize=8, weight="bold" if star else "normal",
                    color="white" if abs(value - centre) > 0.6 * limit else "black",
                )  # fmt: skip
        else:
            axes.scatter(
                *np.nonzero(marked.to_numpy(bool))[::-1], marker="*", c="white", ec="black"
            )
        stride = -(-values.shape[1] // 15)
        axes.set_xticks(range(0, values.shape[1], stride), values.columns[::stride])
        axes.set_yticks(range(len(values)), [shorten(term, 28) for term in values.index])
        axes.set_xlabel(f"Lag in {step}s")
        axes.spines[:].set_visible(False)
        figure.colorbar(image, label=label, aspect=max(10, 1.2 * len(values)))
    return figure


def fan(forecast: Forecast) -> Figure:
    """The last year of crime, then the forecasts with their intervals."""
    table = forecast.table
    with chart(3) as (figure, axes):
        axes.plot(forecast.counts.tail(52), color=GREY, linewidth=1, marker=".", label="Counted")
        axes.plot(table["week"], table["forecast"], color=BLUE, marker="o", ms=4, label="Forecast")
        axes.fill_between(
            table["week"], table["lower"], table["upper"], color=BLUE, alpha=0.2, linewidth=0,
            label=f"{forecast.level:.0%} interval",
        )  # fmt: skip
        axes.set(ylabel="Incidents a week", ylim=(0, None))
        _dated(figure, axes)
    return figure


def _dated(figure: Figure, axes: Any) -> None:
    locator = AutoDateLocator()
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
    figure.legend(loc="outside upper right", ncols=3)
