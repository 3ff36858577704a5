"""The stylometry paper's two figures: one author's traits, and the Big Five by class."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from misinfo_cli.features.personality import DOMAINS, TRAITS
from misinfo_cli.report.charts import COLOURS, GREY, chart, shorten

_SLOT = 2 * np.pi / (len(TRAITS) - len(DOMAINS))
#: Where each ring starts, and how deep it is.
_INNER, _OUTER = (0.2, 0.8), (1.04, 0.36)
#: Watson's words, where a column's name would read as a diagnosis or a verdict on someone.
_TITLES = {
    "big5_neuroticism": "Emotional range",
    "facet_anxiety": "Prone to worry",
    "facet_depression": "Melancholy",
    "facet_liberalism": "Authority-challenging",
    "facet_morality": "Uncompromising",
    "facet_vulnerability": "Susceptible to stress",
}


def sunburst(author: pd.Series) -> Figure:
    """An author's percentiles. A wedge is filled outwards as far as its percentile."""
    groups = {
        group: [name for name, trait in TRAITS.items() if group in (trait.parent, trait.kind)]
        for group in (*DOMAINS, "needs", "values")
    }
    with chart(6.8, subplot_kw={"projection": "polar"}) as (figure, axes):
        axes.set(theta_direction=-1, theta_offset=np.pi / 2, ylim=(0, 2.4))
        axes.set_axis_off()
        start = 0
        for (group, names), colour in zip(groups.items(), COLOURS, strict=True):
            angle, width = (start + len(names) / 2) * _SLOT, len(names) * _SLOT
            _wedge(axes, angle, width, _INNER, author.get(group, np.nan), colour, 0.5)
            title = _caption(author, group, "\n") if group in DOMAINS else group.capitalize()
            _write(axes, angle, 0.63, title, outwards=False)
            for slot, name in enumerate(names, start):
                _wedge(axes, (slot + 0.5) * _SLOT, _SLOT, _OUTER, author[name], colour, 1)
                _write(axes, (slot + 0.5) * _SLOT, 1.44, _caption(author, name, " "), outwards=True)
            start += len(names)
    return figure


def big_five(table: pd.DataFrame, labels: pd.Series) -> Figure:
    """Each class's mean percentiles, with 95% intervals. `labels` is in the table's row order."""
    classes = table[DOMAINS].groupby(np.asarray(labels))
    with chart() as (figure, axes):
        width = 0.8 / max(1, classes.ngroups)
        handles, names = [], []
        for number, ((label, authors), colour) in enumerate(zip(classes, cycle(COLOURS))):
            places = np.arange(len(DOMAINS)) - 0.4 + (number + 0.5) * width
            margins = 1.96 * authors.sem().fillna(0)
            handles.append(
                axes.bar(places, authors.mean(), width, yerr=margins, color=colour, ecolor=GREY)
            )
            names.append(f"{shorten(str(label))} (n = {len(authors):,})")
        axes.set_xticks(range(len(DOMAINS)), [_title(name) for name in DOMAINS], fontsize=9)
        axes.tick_params(axis="x", labelrotation=12)
        axes.set(ylabel="Mean percentile, with 95% interval", ylim=(0, 1))
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.legend(handles, names, ncols=2)
    return figure


def _title(trait: str) -> str:
    words = trait.partition("_")[2].replace("self_", "self-").replace("_", " ")
    return _TITLES.get(trait, words.capitalize())


def _caption(author: pd.Series, trait: str, gap: str) -> str:
    return _title(trait) + gap + ("–" if pd.isna(author[trait]) else f"{author[trait]:.0%}")


def _wedge(
    axes: Any,
    angle: float,
    width: float,
    ring: tuple[float, float],
    share: float,
    colour: str,
    opacity: float,
) -> None:
    bottom, depth = ring
    shape = {"width": width, "bottom": bottom, "edgecolor": "white"}
    axes.bar(angle, depth, color=(colour, 0.15), **shape)
    if pd.notna(share):
        axes.bar(angle, depth * share, color=(colour, opacity), **shape)


def _write(axes: Any, angle: float, radius: float, text: str, *, outwards: bool) -> None:
    """Text along a radius, never upside down."""
    on_left = angle > np.pi
    rotation = 90 - np.degrees(angle) + 180 * on_left
    align = ("right" if on_left else "left") if outwards else "center"
    options = {"ha": align, "va": "center", "rotation_mode": "anchor", "fontsize": 8}
    axes.text(angle, radius, text, rotation=rotation, **options)
