"""The look that all charts share."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#777777",
)

SHADES = LinearSegmentedColormap.from_list("shades", [BLUE, "white", RED])

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    # Text stays text, so the reader's fonts draw Chinese and emoji.
    "svg.fonttype": "none",
    "svg.hashsalt": "misinfo",
    # "$5 or $6" in a post is not a formula.
    "text.parse_math": False,
}


@contextmanager
def style() -> Iterator[None]:
    """The settings to draw and to save under."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@contextmanager
def chart(height: float = 3.2, width: float = 6.8, **subplots: Any) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes, to draw on inside the block."""
    with style():
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure, figure.subplots(**subplots)


def bars(
    names: Sequence[str], values: Sequence[float], label: str, colours: Sequence[str] | str = BLUE
) -> Figure:
    """Horizontal bars, the first on top."""
    wrapped = [textwrap.fill(shorten(name, 100), 40) for name in names]
    breaks = max((name.count("\n") for name in wrapped), default=0)
    with chart(0.8 + (0.26 + 0.15 * breaks) * len(names)) as (figure, axes):
        axes.barh(range(len(names)), values, color=colours)
        axes.locator_params("x", nbins=4)
        axes.set_yticks(range(len(names)), wrapped)
        axes.set_ylim(len(names) - 0.4, -0.6)
        # Beside long names on a phone, a centred label would run off the page.
        axes.set_xlabel(label, loc="right")
    return figure


def intervals(
    names: Sequence[str], table: pd.DataFrame, metric: str, label: str, baseline: str = ""
) -> Figure:
    """A dot and its interval for each row of `table`, beside a mark for the `baseline` column."""
    places = range(len(names))
    with chart(1.1 + 0.28 * len(names)) as (figure, axes):
        axes.hlines(places, table[f"{metric}_low"], table[f"{metric}_high"], BLUE)
        axes.plot(table[metric], places, "o", color=BLUE)
        if baseline:
            guess = "Always guessing the largest class"
            axes.plot(table[baseline], places, "|", color=RED, markersize=12, mew=2, label=guess)
            figure.legend(loc="outside upper right")
        axes.set_yticks(places, [shorten(name) for name in names])
        axes.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
        axes.grid(axis="x", color="#eeeeee")
    return figure


def few_dates(axes: Any) -> None:
    """Mark the horizontal axis with as many dates as fit a phone."""
    axes.xaxis.set_major_locator(dates := AutoDateLocator(minticks=2, maxticks=7))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))


def shorten(name: str, width: int = 40) -> str:
    """Users' text, fit for an axis."""
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= width else f"{name[: width - 9]}…{name[-8:]}"
