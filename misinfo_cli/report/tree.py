"""A small decision tree, drawn."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from misinfo_cli.learn.c45 import LEAF, Tree
from misinfo_cli.report.charts import GREY, SHADES, chart, shorten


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
