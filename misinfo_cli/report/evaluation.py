"""The pages of `evaluate` and `score`."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pycountry
from matplotlib.figure import Figure

from misinfo_cli.engine.dataset import Dataset
from misinfo_cli.engine.evaluate import Evaluation
from misinfo_cli.engine.members import with_entropy
from misinfo_cli.features.entropy import learn_entropy
from misinfo_cli.learn.metrics import HEADLINE
from misinfo_cli.report.charts import GREY, chart, intervals
from misinfo_cli.report.page import Page, Section

_CAUTION = (
    "A verdict says that a text resembles a class in the training data. It is not evidence about "
    "a person, and the figures hold only for data like this."
)

_NAMING = ("method", "classifier", "groups", "lang")
_ACCURACY = "Accuracy, with its 95% interval"


def evaluation_page(result: Evaluation, seed: int = 0, jobs: int = 0) -> Page:
    """How well each method did, what to read that by, and the paper's own figures."""
    metrics, study = result.metrics, result.study
    finding = [describe_accuracy(metrics, f"{study.unit}s that it was not trained on")]
    sections = _metric_sections(metrics)
    if result.paper:
        finding.append(
            "This is the paper's protocol: an account, or copies of a text, can be on both sides "
            "of a split, which may flatter the score."
        )
    if len(result.checks):
        finding += _confounded(result)
        sections.append(_checks(result))
    best = metrics.loc[metrics.groupby("lang")["accuracy"].idxmax(), list(_NAMING)]
    text = (
        "Left: how many of each class are flagged as the threshold moves. Right: how often the "
        "positive class turned up at each probability; on the diagonal, 0.8 means 80%."
    )
    curves = _curves(result.predictions.merge(best), result.datasets[0].labels[1])
    sections.append(Section("Thresholds and calibration", text, curves))
    for dataset in result.datasets:
        if "table" in dataset.views:
            sections += _PAPER_SECTIONS[study.name](dataset, seed, jobs)
    scorer = metrics["scorer"].max() if "scorer" in metrics else ""
    return Page(f"{study.name}: evaluation", with_caution(finding, scorer), sections)


def with_caution(finding: Sequence[str], scorer: str) -> str:
    """A finding's paragraphs, then the scorer behind it, if any, and how not to read it."""
    scored = [f"Emotions and idioms were scored by: {scorer}."] if scorer else []
    return "\n\n".join([*finding, *scored, _CAUTION])


def score_page(metrics: pd.DataFrame) -> Page:
    """How well predictions did."""
    return Page("Score", describe_accuracy(metrics, "predictions"), _metric_sections(metrics))


def describe_accuracy(metrics: pd.DataFrame, units: str) -> str:
    """In plain words, how the best row of each language did."""
    sentences = []
    for lang, rows in metrics.groupby("lang"):
        best = rows.loc[rows["accuracy"].idxmax()]
        name = _names(rows)[rows["accuracy"].argmax()]
        who = f"the best of {len(rows)}" if len(rows) > 1 else "the method"
        who += f" ({name})" * (name != units)
        where = "" if lang == "all" else f"in {_language(lang)}, "
        sentence = (
            f"{where}{who} was right for {best['accuracy']:.1%} "
            f"of {best['n']:,} {units} (95% interval {best['accuracy_low']:.1%} to "
            f"{best['accuracy_high']:.1%}). Always guessing the larger class gets "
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
    columns = [name for name in _NAMING if name == "method" or within[name].nunique().max() > 1]
    return [", ".join(filter(None, parts)) for parts in rows[columns].itertuples(index=False)]


def _metric_sections(metrics: pd.DataFrame) -> list[Section]:
    names = _names(metrics)
    figure = intervals(names, metrics, "accuracy", _ACCURACY, "majority_accuracy")
    more = ("negative_precision", "negative_recall", "negative_f1", "accuracy_sd", "train_accuracy")
    table = metrics[["n", *HEADLINE, *(name for name in more if name in metrics)]]
    table.insert(0, "model", names)
    text = "Precision, recall and F1 are the positive class's, unless marked negative."
    return [Section("Accuracy", figure=figure), Section("All metrics", text, table=table)]


def _checks(result: Evaluation) -> Section:
    checks = result.checks
    alone = checks["check"].str.endswith("alone")
    checks = checks[~(alone & checks.duplicated(["check", "n"]))]
    several = checks["check"].duplicated(keep=False)
    names = [
        f"{check} ({name})" if repeated else check
        for check, name, repeated in zip(checks["check"], _names(checks), several, strict=True)
    ]
    figure = intervals(names, checks, "accuracy", _ACCURACY, "majority_accuracy")
    if result.study.unit == "author":
        return Section("With fewer posts", "The same models, shown less of each author.", figure)
    text = (
        "If language or length alone scores nearly as well as the method, the classes differ in "
        "how they were collected, and the method may have learned only that."
    )
    return Section("What else would score this?", text, figure)


def _confounded(result: Evaluation) -> list[str]:
    alone = result.checks[result.checks["check"].str.endswith("alone")]
    scores = alone.groupby("check")["accuracy"].max()
    return [" ".join(f"{c.capitalize()} scores {a:.1%}." for c, a in scores.items())] * bool(
        len(scores)
    )


def _curves(predictions: pd.DataFrame, positive: str) -> Figure:
    from sklearn.metrics import roc_curve

    with chart(ncols=2) as (figure, (ranking, calibration)):
        for lang, part in predictions.groupby("lang"):
            truth, chances = part["label"] == positive, part["probability"]
            ranking.plot(*roc_curve(truth, chances)[:2], label=lang)
            bins = pd.qcut(chances.rank(method="first"), np.clip(len(part) // 40, 2, 10))
            calibration.plot(chances.groupby(bins).mean(), truth.groupby(bins).mean(), "o-")
        for axes in (ranking, calibration):
            axes.plot([0, 1], [0, 1], ":", color=GREY)
        ranking.set(xlabel="Negatives flagged", ylabel="Positives flagged")
        calibration.set(xlabel="Probability given", ylabel="Share that was positive")
        if predictions["lang"].nunique() > 1:
            ranking.legend(loc="lower right")
    return figure


def _conspiracy(dataset: Dataset, seed: int, jobs: int) -> Sequence[Section]:
    from misinfo_cli.report.conspiracy import paper_sections

    return paper_sections(dataset, seed, jobs)


def _pan_profile(dataset: Dataset, seed: int, jobs: int) -> Sequence[Section]:
    from misinfo_cli.features.personality import TRAITS
    from misinfo_cli.report.personality import big_five, sunburst

    table = dataset.views["table"]
    if not set(TRAITS) <= set(table):
        return []
    labels, author = pd.Series(np.array(dataset.labels)[dataset.targets]), dataset.units["id"][0]
    caution = "These percentiles are features of the text, not a psychological assessment."
    return [
        Section(f"The Big Five by class ({dataset.lang})", caution, big_five(table, labels)),
        Section(
            f"One author's traits ({dataset.lang})", f"Author {author}.", sunburst(table.iloc[0])
        ),
    ]


def _hkfake(dataset: Dataset, seed: int, jobs: int) -> Sequence[Section]:
    from misinfo_cli.report.hkfake import paper_sections

    views = dataset.views
    table = with_entropy(views, learn_entropy([views["stems"]]) if "stems" in views else None)
    table = table[[name for name in table if dataset.features[name] != "feed"]]
    return paper_sections(table, dataset.targets, dataset.labels, seed) if table.shape[1] else []


_PAPER_SECTIONS: dict[str, Callable[[Dataset, int, int], Sequence[Section]]] = {
    "conspiracy": _conspiracy,
    "pan-profile": _pan_profile,
    "hkfake": _hkfake,
}
