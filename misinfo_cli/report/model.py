"""The pages of `train`, `explain` and `predict`."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from misinfo_cli.engine.explain import drivers
from misinfo_cli.engine.model import Model
from misinfo_cli.engine.study import Study
from misinfo_cli.report.charts import BLUE, GREY, ORANGE, bars, chart, shorten, style
from misinfo_cli.report.evaluation import with_caution
from misinfo_cli.report.page import Page, Section

_SHOWN = 15
_SIZE = "Mean absolute contribution, in log-odds"
_NGRAMS = {"ngrams": "N-grams", "characters": "Character n-grams", "words": "Word n-grams"}


def model_page(study: Study, model: Model, reasons: Iterable[pd.DataFrame] | None = None) -> Page:
    """What drives a model and, given `explain`'s batches, the highest verdicts' reasons."""
    groups, features = drivers(study, model, by_group=True), drivers(study, model, top=_SHOWN)
    finding, sections = [], []
    for lang, totals in groups.groupby("lang"):
        where = "" if lang == "all" else f" ({lang})"
        if len(totals) > 1:
            figure = bars(list(totals["group"]), list(totals["importance"]), _SIZE)
            sections.append(Section(f"Groups{where}", figure=figure))
        own = features[(features["lang"] == lang) & (features["points_to"] != "")]
        finding.append(_leaning(where, totals, own))
        for title, part in own.groupby(own["group"].map(_NGRAMS).fillna("Features"), sort=False):
            sections.append(Section(f"{title}{where}", figure=feature_bars(part, model.labels)))
    if reasons is not None:
        table = pd.concat(reasons).dropna(subset="probability")
        highest = table.sort_values("probability", ascending=False)["id"].unique()[:_SHOWN]
        sections[:0] = [_reasons(table[table["id"] == unit]) for unit in highest]
        finding.append(f"The {len(highest)} highest probabilities come first, with their reasons.")
    finding = finding or ["The model found nothing to go by."]
    title = f"{study.name}: what drives the {model.method} model"
    return Page(title, with_caution(finding, model.settings.scorer_name()), sections)


def _leaning(where: str, groups: pd.DataFrame, features: pd.DataFrame) -> str:
    """The groups that matter most, and the strongest sign of each class."""
    names = ", ".join(_NGRAMS.get(group, group).lower() for group in groups["group"][:3])
    signs = features.drop_duplicates("points_to")[["feature", "points_to"]].to_numpy()
    return " ".join(
        [
            f"The model{where} leans most on {names}.",
            *(f"More of “{name}” points to the class “{label}”." for name, label in signs),
        ]
    )


def feature_bars(features: pd.DataFrame, labels: tuple[str, str]) -> Figure:
    """Rows of `drivers`, coloured by the class that more of the feature points to."""
    colours = dict(zip(labels, (BLUE, ORANGE), strict=True))
    names = features["feature"].mask(
        features["group"].isin(_NGRAMS), "“" + features["feature"] + "”"
    )
    sides = [colours.get(label, GREY) for label in features["points_to"]]
    figure = bars(list(names), list(features["importance"]), _SIZE, sides)
    with style():
        keys = [
            Patch(color=c, label=f"More points to “{shorten(n, 20)}”") for n, c in colours.items()
        ]
        figure.legend(handles=keys, loc="outside upper right", ncols=2)
    return figure


def prediction_page(study: Study, model: Model, batches: Iterable[pd.DataFrame]) -> Page:
    """How the probabilities are spread, and the highest of them."""
    verdicts, positive = pd.concat(batches), model.labels[1]
    judged = verdicts.dropna(subset="probability")
    flagged = judged[judged["prediction"] == positive]
    finding = f"Of {len(judged):,} judged, {len(flagged):,} resemble the class “{positive}”."
    if len(flagged):
        finding += (
            f" By the model's own probabilities, about {1 - flagged['probability'].mean():.0%} "
            "of those are mistakes; more, if the class is rarer here than was assumed."
        )
    if unjudged := len(verdicts) - len(judged):
        finding += f" Another {unjudged:,} could not be judged."
    with chart() as (figure, axes):
        axes.hist(judged["probability"], np.linspace(0, 1, 21), rwidth=0.9)
        axes.set(xlabel=f"Probability of class {shorten(positive)}", ylabel="Count")
    sections = [
        Section("Probabilities", figure=figure),
        Section("The highest", table=judged.nlargest(50, "probability").drop(columns="note")),
    ]
    finding = with_caution([finding], model.settings.scorer_name())
    return Page(f"{study.name}: verdicts", finding, sections)


def _reasons(rows: pd.DataFrame) -> Section:
    first = rows.iloc[0]
    shown = [name for name in ("feature", "group", "contribution", "text") if name in rows]
    title = f"{first['id']}: {first['prediction']} (probability {first['probability']:.2f})"
    return Section(title, table=rows[shown].head(_SHOWN))
