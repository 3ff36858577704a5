"""The papers' charts of how features and traits differ between classes."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from misinfo_cli.features.personality import DOMAINS, TRAITS
from misinfo_cli.learn.c45 import LEAF, Tree
from misinfo_cli.report.charts import BLUE, COLOURS, GREY, SHADES, bars, chart, shorten

_SHOWN = 20
_DOTS = 400


def shap_summary(shap: pd.DataFrame, table: pd.DataFrame, labels: Sequence[str]) -> Figure:
    """One dot a unit for each of the first features, coloured by the feature's value."""
    names, random = shap.columns[:_SHOWN], np.random.default_rng(0)
    rows = random.permutation(len(shap))[:_DOTS]
    heights = np.arange(len(names)) + random.uniform(-0.3, 0.3, (len(rows), len(names)))
    ranks = table[names].rank(pct=True).to_numpy()[rows]
    with chart(1 + 0.25 * len(names)) as (figure, axes):
        axes.axvline(0, color="lightgrey", zorder=0)
        values = shap[names].to_numpy()[rows]
        dots = axes.scatter(
            values, heights, 5, ranks, cmap="cividis", vmin=0, vmax=1, rasterized=True
        )
        axes.set_yticks(range(len(names)), [shorten(name, 46) for name in names], fontsize=8)
        axes.set(xlabel=f"← class {shorten(labels[0], 15)}  |  class {shorten(labels[1], 15)} →")
        axes.set_ylim(len(names) - 0.4, -0.6)
        scale = figure.colorbar(dots, aspect=40, label="The feature's value")
        scale.set_ticks([0, 1], labels=["low", "high"])
    return figure


def f1_curve(scores: pd.DataFrame) -> Figure:
    """F1 and its interval by the number of features."""
    with chart() as (figure, axes):
        axes.fill_between(scores.index, scores["f1_low"], scores["f1_high"], color=BLUE, alpha=0.15)
        axes.plot(scores.index, scores["f1"], "o-")
        axes.set(xscale="log", xlabel="Features", ylabel="F1, with its 95% interval")
        axes.set_xticks(scores.index, map(str, scores.index))
        axes.minorticks_off()
    return figure


def idiom_means(means: pd.DataFrame, labels: Sequence[str]) -> Figure:
    """`means` has a row a class, and a column for each statistic of each idiom."""
    means = means.copy()
    means.columns = pd.MultiIndex.from_tuples([name.rpartition("_")[::2] for name in means])
    cells = means.stack().T.dropna(axis=1, how="all")
    apart = (cells[1] - cells[0]).abs().mean(axis=1).nlargest(_SHOWN).index
    shown = [name for name in ("mean", "median", "std", "q1", "q3") if name in cells[0]]
    top = cells.loc[apart, (slice(None), shown)].max(axis=None)
    with chart(1.2 + 0.23 * len(apart), ncols=2, sharey=True) as (figure, panels):
        for target, axes in enumerate(panels):
            image = axes.imshow(cells[target].loc[apart, shown], aspect="auto", vmin=0, vmax=top)
            axes.set_xticks(range(len(shown)), shown, fontsize=8)
            axes.set_title(f"Class {shorten(labels[target], 20)}", fontsize=10)
        names = [shorten(name.removeprefix("idiom_").replace("_", " ")) for name in apart]
        panels[0].set_yticks(range(len(apart)), names, fontsize=8)
        figure.colorbar(image, aspect=40)
    return figure


def correlations(matrix: pd.DataFrame) -> Figure:
    """A heat map whose first row and column are set apart."""
    names = [shorten(str(name), 24) for name in matrix]
    with chart(min(5.9, 2.5 + 0.2 * len(names))) as (figure, axes):
        cells = axes.pcolormesh(matrix, cmap=SHADES.with_extremes(bad="#bbbbbb"), vmin=-1, vmax=1)
        ticks = np.arange(len(names)) + 0.5
        axes.set_xticks(ticks, names, rotation=90)
        axes.set_yticks(ticks, names)
        axes.tick_params(length=0, labelsize=7.5)
        axes.set(ylim=(len(names), 0), frame_on=False)
        axes.axhline(1, color="black", linewidth=0.5)
        axes.axvline(1, color="black", linewidth=0.5)
        figure.colorbar(cells, label="Pearson's r", shrink=0.6, aspect=30)
    return figure


def information_ranking(ranking: pd.Series, kept: int) -> Figure:
    """The first `kept` are blue."""
    colours = [BLUE if place < kept else GREY for place in range(len(ranking))]
    label = "Mutual information with the class (nats)"
    return bars(list(ranking.index), ranking.tolist(), label, colours)


def draw_tree(tree: Tree, names: Sequence[str], labels: Sequence[str]) -> Figure:
    """The root on the left and one leaf a line, which stays legible at a page's width."""
    leaves = tree.children_left == LEAF
    splits = np.flatnonzero(~leaves)
    branches = np.c_[tree.children_left, tree.children_right]
    # Nodes are numbered parents first and left first.
    line, depth = np.cumsum(leaves, dtype=float), np.zeros(tree.node_count)
    tests = ["all posts"] * tree.node_count
    for node in splits[::-1]:
        line[node] = line[branches[node]].mean()
    with chart(0.3 + 0.62 * tree.n_leaves) as (figure, axes):
        for node in splits:
            name, threshold = shorten(str(names[tree.feature[node]]), 22), tree.threshold[node]
            for child, sign in zip(branches[node], "≤>", strict=True):
                depth[child], tests[child] = depth[node] + 1, f"{name}\n{sign} {threshold:.4g}"
                across = depth[node] + np.array([0, 0.5, 0.5, 1])
                axes.plot(across, line[[node, node, child, child]], color=GREY, linewidth=0.8)
        for node, shares in enumerate(tree.value[:, 0]):
            verdict = f"{shares.max():.0%} {shorten(labels[shares.argmax()], 10)}"
            box = {
                "boxstyle": "round,pad=0.35",
                "facecolor": SHADES(0.5 + (shares[-1] - 0.5) * 0.5),
                "edgecolor": "black" if leaves[node] else GREY,
                "linewidth": 1.1 if leaves[node] else 0.5,
            }
            text = f"{tests[node]}\n{tree.n_node_samples[node]:,}: {verdict}"
            axes.text(depth[node], line[node], text, ha="center", va="center", size=7.5, bbox=box)
        axes.set(xlim=(-0.5, max(4, tree.max_depth) + 0.5), ylim=(tree.n_leaves + 0.5, 0.5))
        axes.set_axis_off()
    return figure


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
