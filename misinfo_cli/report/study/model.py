"""The pages of `train`, `explain` and `predict`."""

from collections.abc import Iterable, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from misinfo_cli.engine.commands.explain import EXAMPLE, importance_table
from misinfo_cli.engine.data.training_set import ANY
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.model.summary import Summary
from misinfo_cli.engine.study import Study
from misinfo_cli.features.wording import plain_name
from misinfo_cli.report.charts import COLOURS, GREY, bars, chart, shorten, style
from misinfo_cli.report.page import Page, Section
from misinfo_cli.report.study.methods import CAUTION, describe_model
from misinfo_cli.text.highlights import split_marked

_SHOWN = 15
_QUOTED_POSTS, _QUOTED_CHARACTERS = 3, 3000
_SIZE = "Mean absolute contribution, in log-odds"
#: Models of format 1 list n-grams.
_TEXT_GROUPS = {"words": "Words", "ngrams": "N-grams", "characters": "Character n-grams"}


def model_page(study: Study, model: Model) -> Page:
    """How well a model did on held-out units, and what drives it."""
    groups, features = importance_table(model, by_group=True), importance_table(model, top=_SHOWN)
    finding, sections = [], []
    for lang, totals in groups.groupby("lang"):
        where = "" if lang == ANY else f" ({lang})"
        if len(totals) > 1:
            figure = bars(list(totals["group"]), list(totals["importance"]), _SIZE)
            sections.append(Section(f"Groups{where}", figure=figure))
        own = features[(features["lang"] == lang) & (features["points_to"] != "")]
        finding.append(_leaning(where, totals, own) + _held_out(model, str(lang)))
        titles = own["group"].map(_TEXT_GROUPS).fillna("Features")
        for title, part in own.groupby(titles, sort=False):
            sections.append(Section(f"{title}{where}", figure=feature_bars(part, model.labels)))
    finding = finding or ["The model found nothing to go by."]
    title = f"{study.name}: what drives the {model.method} model"
    return Page(title, "\n\n".join([*finding, CAUTION]), sections, describe_model(study, model))


def feature_bars(features: pd.DataFrame, labels: Sequence[str]) -> Figure:
    """Rows of `importance_table`, coloured by the class that more of the feature points to."""
    colours = dict(zip(labels, cycle(COLOURS)))
    sides = [colours.get(label, GREY) for label in features["points_to"]]
    figure = bars(_names(features), list(features["importance"]), _SIZE, sides)
    with style():
        keys = [Patch(color=c, label=f"Points to “{shorten(n, 20)}”") for n, c in colours.items()]
        figure.legend(handles=keys, loc="outside upper right", ncols=2)
    return figure


def prediction_page(study: Study, summary: Summary, batches: Iterable[pd.DataFrame]) -> Page:
    """How much was judged, how the probabilities are spread, and the highest of them."""
    verdicts, model = pd.concat(batches), summary.model
    judged, sections = verdicts.dropna(subset="probability"), []
    if len(judged):
        whose = f"class {shorten(model.labels[1])}" if len(model.labels) == 2 else "the verdict"
        with chart(2.6) as (figure, axes):
            axes.hist(judged["probability"], np.linspace(0, 1, 21), rwidth=0.9)
            axes.set(xlabel=f"Probability of {whose}", ylabel="Count")
        highest = judged.nlargest(50, "probability").loc[:, lambda table: (table != "").any()]
        sections += [Section("Probabilities", figure=figure), Section("The highest", table=highest)]
    if len(notes := verdicts["note"][verdicts["probability"].isna()].value_counts()):
        sections.insert(0, Section("Without a verdict", table=notes.reset_index()))
    finding = "\n\n".join([*summary.sentences(), CAUTION])
    return Page(f"{study.name}: verdicts", finding, sections, describe_model(study, model))


def reasons_page(study: Study, summary: Summary, reasons: pd.DataFrame) -> Page:
    """The highest probabilities, each with its posts and its reasons."""
    model, table = summary.model, reasons.dropna(subset="probability")
    highest = table.sort_values("probability", ascending=False, kind="stable")["id"].unique()[
        :_SHOWN
    ]
    towards = f"“{model.labels[1]}”" if len(model.labels) == 2 else "the verdict"
    key = (
        f"Below are the {len(highest)} highest probabilities. Words in orange speak for {towards}, "
        "and those underlined in blue against it. The contributions add up to the log-odds."
    )
    sections = [_reasons(table[table["id"] == unit]) for unit in highest]
    finding = "\n\n".join([*summary.sentences(), key, CAUTION])
    methods = (
        f"{describe_model(study, model)} An n-gram's contribution is shared among the words that "
        "it lies in, and features' are SHAP values."
    )
    return Page(f"{study.name}: reasons", finding, sections, methods)


def _names(features: pd.DataFrame) -> list[str]:
    return [
        plain_name(name) if group not in _TEXT_GROUPS else name if name[0] == "(" else f"“{name}”"
        for name, group in zip(features["feature"], features["group"], strict=True)
    ]


def _leaning(where: str, groups: pd.DataFrame, features: pd.DataFrame) -> str:
    """The groups that matter most, and the strongest sign of each class."""
    signs = features.drop_duplicates("points_to")
    pairs = zip(signs["points_to"], _names(signs), strict=True)
    strongest = "; ".join(f"for “{label}”, {name}" for label, name in pairs)
    leans = f"The model{where} leans most on: {', '.join(groups['group'][:3])}."
    return f"{leans} The strongest signs: {strongest}." if strongest else leans


def _held_out(model: Model, lang: str) -> str:
    scores = model.provenance.get("scores", {}).get(lang, {})
    if "accuracy" not in scores:
        return ""
    return (
        f" On {scores['held_out']:,} held-out {model.unit}s it was right for "
        f"{scores['accuracy']:.1%} (95% interval {scores['accuracy_low']:.1%} to "
        f"{scores['accuracy_high']:.1%}); always guessing the largest class gets "
        f"{scores['majority_accuracy']:.1%}."
    )


def _reasons(rows: pd.DataFrame) -> Section:
    first = rows.iloc[0]
    probability = "over 0.99" if first["probability"] > 0.99 else f"{first['probability']:.2f}"
    title = f"{first['id']}: {first['prediction']} (probability {probability})"
    if "reason" not in rows:
        return Section(title, table=rows[["group", "contribution"]])
    examples, own = rows[rows["group"] == EXAMPLE], rows[rows["group"] != EXAMPLE]
    words = own[own["group"] == "words"].set_index("feature")["contribution"]
    sides = {word: "for" if size > 0 else "against" for word, size in words.items()}
    quotes = [
        [
            (piece, sides.get(word, ""))
            for piece, word in split_marked(text[:_QUOTED_CHARACTERS], sides)
        ]
        for text in own["text"][own["text"] != ""].unique()[:_QUOTED_POSTS]
    ]
    quotes += [
        [(f"Compare {row.reason}: {shorten(row.text, 400)}", "")] for row in examples.itertuples()
    ]
    # The largest are enough for a page; the others join the remainder, which is the last row.
    *listed, rest = own.index
    small = own.loc[listed[8:], "contribution"].sum()
    table = own.loc[[*listed[:8], rest], ["contribution", "reason"]]
    table.loc[rest, "contribution"] += small
    return Section(title, table=table, quotes=quotes)
