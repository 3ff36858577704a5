"""The pages of `evaluate` and `score`."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pycountry
from matplotlib.figure import Figure

from misinfo_cli.engine.commands.evaluation import NAMING, Evaluation
from misinfo_cli.engine.commands.score import Score
from misinfo_cli.engine.fitting.everyday import describe_flagged
from misinfo_cli.learn.metrics import DRAWS, HEADLINE
from misinfo_cli.report.charts import GREY, chart, intervals, shorten
from misinfo_cli.report.page import Page, Section
from misinfo_cli.report.study import feature_charts
from misinfo_cli.report.study.feature_charts import draw_tree
from misinfo_cli.report.study.methods import CAUTION, describe_method, describe_software

#: What an `Exhibit` can name.
CHARTS: dict[str, Callable[..., Figure]] = {
    "big-five": feature_charts.big_five,
    "correlations": feature_charts.correlations,
    "f1-curve": feature_charts.f1_curve,
    "idioms": feature_charts.idiom_means,
    "information": feature_charts.information_ranking,
    "intervals": intervals,
    "shap": feature_charts.shap_summary,
    "traits": feature_charts.sunburst,
    "tree": draw_tree,
}

_ACCURACY = "Accuracy, with its 95% interval"
_INTERVALS = f"Intervals are percentiles of {DRAWS:,} bootstrap draws of whole accounts."


def evaluation_page(result: Evaluation) -> Page:
    """How well each method did, what to read that by, its mistakes, and any paper's figures."""
    metrics, data = result.metrics, result.outcomes[0].design.data
    finding = [describe_accuracy(metrics, f"{data.units.kind}s that it was not trained on")]
    sections = _metric_sections(metrics, result.confusion)
    if result.paper:
        finding.append(
            "This is the paper's protocol: an account, or copies of a text, can be on both sides "
            "of a split, which may flatter the score."
        )
    if len(result.checks):
        alone = result.checks[result.checks["check"].str.endswith("alone")]
        scores = alone.groupby("check")["accuracy"].max().items()
        finding.append(" ".join(f"{check.capitalize()} scores {a:.1%}." for check, a in scores))
        sections.append(
            _checks(
                pd.concat([metrics.assign(check=metrics["method"]), result.checks]), data.units.kind
            )
        )
    if not np.isnan(flagged := max(outcome.everyday_flagged for outcome in result.best)):
        finding.append(describe_flagged(flagged, data))
    text = (
        "Left: how many of each class are flagged as the threshold moves. Right: how often a class "
        "turned up at each probability; on the diagonal, 0.8 means 80%."
    )
    sections.append(Section("Thresholds and calibration", text, _curves(result)))
    if len(mistakes := result.mistakes()):
        if "text" in mistakes:
            mistakes["text"] = [shorten(text, 400) for text in mistakes["text"]]
        text = "Read these first: a confident mistake is often a wrong label."
        sections.append(Section("The most confident mistakes", text, table=mistakes))
    for exhibit in result.exhibits():
        sections.append(Section(exhibit.title, exhibit.text, CHARTS[exhibit.chart](**exhibit.data)))
    title = f"{result.study.name}: evaluation"
    return Page(title, "\n\n".join([*finding, CAUTION]), sections, _methods(result))


def score_page(result: Score) -> Page:
    """How well predictions did."""
    finding = describe_accuracy(result.metrics, "predictions")
    methods = f"Predictions were matched to true labels by id. {_INTERVALS} {describe_software()}"
    return Page("Score", finding, _metric_sections(result.metrics, result.confusion), methods)


def describe_accuracy(metrics: pd.DataFrame, units: str) -> str:
    """In plain words, how the best row of each language did."""
    sentences = []
    for lang, rows in metrics.groupby("lang"):
        best = rows.loc[rows["accuracy"].idxmax()]
        name = _names(rows)[rows["accuracy"].argmax()]
        who = f"the best of {len(rows)}" if len(rows) > 1 else "the method"
        who += "" if name == units else f" ({name})"
        where = "" if lang == "all" else f"in {_language(lang)}, "
        sentence = (
            f"{where}{who} was right for {best['accuracy']:.1%} "
            f"of {best['n']:,} {units} (95% interval {best['accuracy_low']:.1%} to "
            f"{best['accuracy_high']:.1%}). Always guessing the largest class gets "
            f"{best['majority_accuracy']:.1%}"
        )
        clear = best["accuracy_low"] > best["majority_accuracy"]
        sentences.append(sentence + ("." if clear else ", so this is not clearly better."))
    return "\n\n".join(sentence[0].upper() + sentence[1:] for sentence in sentences)


def _language(code: str) -> str:
    language = pycountry.languages.get(alpha_2=code)
    return language.name if language else code


def _names(rows: pd.DataFrame) -> list[str]:
    """The method, and whatever else tells the rows apart."""
    within = rows.groupby("method")
    columns = [name for name in NAMING if name == "method" or within[name].nunique().max() > 1]
    return [", ".join(filter(None, parts)) for parts in rows[columns].itertuples(index=False)]


def _metric_sections(metrics: pd.DataFrame, confusion: pd.DataFrame) -> list[Section]:
    names, sections = _names(metrics), []
    if len(metrics) > 1:
        figure = intervals(names, metrics, "accuracy", _ACCURACY, "majority_accuracy")
        sections.append(Section("Accuracy", figure=figure))
    shown = [name for name in (*HEADLINE, "mcc", "difference") if name in metrics]
    columns = [name + end for name in shown for end in ("", "_low", "_high")]
    more = [name for name in ("accuracy_sd", "train_accuracy") if name in metrics]
    table = metrics[["n", *columns, *more]]
    table.insert(0, "model", names)
    if len(metrics) == 1:
        rows = [
            [name.replace("_", " "), *metrics.iloc[0][columns[3 * n : 3 * n + 3]]]
            for n, name in enumerate(shown)
        ]
        table = pd.DataFrame(rows, columns=["metric", "score", "score_low", "score_high"])
    text = "With 95% intervals. Precision, recall and F1 are "
    text += "the positive class's." if len(confusion) == 2 else "means over the classes."
    if "difference" in metrics:
        text += " The difference is in accuracy, from the first row, on the same units."
    hits = np.diag(confusion)
    counts = confusion.add_prefix("called ").assign(
        recall=hits / confusion.sum(axis=1), precision=hits / confusion.sum().to_numpy()
    )
    by_class = "A row for each true class." + (
        " It is of the best model." if len(metrics) > 1 else ""
    )
    return [
        *sections,
        Section("All metrics", text, table=table),
        Section("Confusion matrix", by_class, table=counts.reset_index(names="true class")),
    ]


def _checks(checks: pd.DataFrame, kind: str) -> Section:
    alone = checks["check"].str.endswith("alone")
    checks = checks[~(alone & checks.duplicated(["check", "n"]))]
    several = checks["check"].duplicated(keep=False)
    names = [
        f"{check} ({name})" if repeated else check
        for check, name, repeated in zip(checks["check"], _names(checks), several, strict=True)
    ]
    figure = intervals(names, checks, "accuracy", _ACCURACY, "majority_accuracy")
    if kind == "author":
        return Section("Checks", "The same models, on less of each author or on a part.", figure)
    text = (
        "If language or length alone scores nearly as well as the method, the classes differ in "
        "how they were collected, and the method may have learned only that."
    )
    return Section("What else would score this?", text, figure)


def _curves(result: Evaluation) -> Figure:
    """For the positive class or, with more classes, for each against the rest."""
    from sklearn.metrics import roc_curve

    with chart(ncols=2) as (figure, (ranking, calibration)):
        for outcome in result.best:
            data, randomly_sampled = (
                outcome.design.data,
                outcome.tested["randomly_sampled"].to_numpy(),
            )
            binary = len(data.classes) == 2
            for target in [1] if binary else range(len(data.classes)):
                truth = pd.Series(outcome.tested["target"].to_numpy()[randomly_sampled] == target)
                given = pd.Series(outcome.probabilities[0, randomly_sampled, target])
                name = data.lang if binary else shorten(data.classes[target], 20)
                ranking.plot(*roc_curve(truth, given)[:2], label=name)
                bins = (
                    given.rank(method="first")
                    * np.clip(len(given) // 40, 2, 10)
                    // (len(given) + 1)
                )
                calibration.plot(given.groupby(bins).mean(), truth.groupby(bins).mean(), "o-")
        if len(ranking.lines) > 1:
            ranking.legend(loc="lower right")
        for axes in (ranking, calibration):
            axes.plot([0, 1], [0, 1], ":", color=GREY)
        ranking.set(xlabel="Negatives flagged", ylabel="Positives flagged")
        calibration.set(xlabel="Probability given", ylabel="Share that was positive")
    return figure


def _methods(result: Evaluation) -> str:
    design = result.outcomes[0].design
    units = sum(len(outcome.design.data) for outcome in result.best)
    if result.held_out == "test":
        how = "by training on one file and testing on another"
    elif result.held_out:
        how = f"by holding out the units {result.held_out}".replace("units each", "units of each")
    else:
        how = f"on {len(design.splits)} stratified splits"
    apart = (
        "The splits follow the paper, and ignore accounts and copies."
        if result.paper
        else "Near-copies of tested texts were kept out of training, and so were tested accounts "
        "unless they wrote most of it. Everything learned, calibration included, was fitted on "
        "the training part alone."
    )
    described = (describe_method(o.plan.method, o.plan.members.values()) for o in result.outcomes)
    return " ".join(
        [
            f"{units:,} labelled {design.data.units.kind}s were evaluated {how}, "
            f"with seed {result.seed}.",
            apart,
            *list(dict.fromkeys(described))[:8],
            _INTERVALS,
            describe_software(result.study),
        ]
    )
