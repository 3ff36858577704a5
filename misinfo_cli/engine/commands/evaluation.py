"""Summarise each plan's held-out probabilities as the tables of `evaluate`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.commands.predict import kept_columns
from misinfo_cli.engine.data.folds import Split
from misinfo_cli.engine.data.training_set import ANY, TrainingSet
from misinfo_cli.engine.fitting.designs import Design
from misinfo_cli.engine.fitting.everyday import describe_flagged
from misinfo_cli.engine.fitting.plans import Plan
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.model.verdicts import decide, verdict_columns
from misinfo_cli.engine.study import Exhibit, Study
from misinfo_cli.learn.metrics import measure, paired_difference

log = logging.getLogger(__name__)

#: The columns that tell the rows of `metrics` apart.
NAMING = ["method", "classifier", "groups", "lang"]

#: A language with fewer posts has no score worth showing.
_FEWEST = 30
_MISTAKES = 15


@dataclass(frozen=True)
class Outcome:
    """One plan on one design."""

    plan: Plan
    design: Design
    #: By length of feed, then by tested unit in the splits' order, then by class.
    probabilities: np.ndarray
    train_accuracies: Sequence[float]
    everyday_flagged: float

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The tested units' rows of the training set, with `row`, `fold` and `verdict`."""
        splits, table = self.design.splits, self.design.data.units.table
        rows = np.concatenate([test for _, test in splits])
        folds = np.repeat(self.design.names, [len(test) for _, test in splits])
        verdicts = self.probabilities[0].argmax(axis=1)
        return (
            table.iloc[rows].reset_index(drop=True).assign(row=rows, fold=folds, verdict=verdicts)
        )

    def measure(
        self, probabilities: np.ndarray, seed: int, among: pd.Series | bool = True
    ) -> dict[str, float]:
        """The metrics of the tested units that are `among` and stand for the population."""
        wanted = (self.tested["randomly_sampled"] & among).to_numpy()
        if not wanted.any():
            raise InputError(
                "No tested unit was drawn at random. Add some: `sample`, `random=True`."
            )
        rows, own, data = (
            self.tested["row"].to_numpy()[wanted],
            probabilities[wanted],
            self.design.data,
        )
        groups = self.design.groups[rows]
        scores = measure(data.targets[rows], own.argmax(axis=1), own, groups, data.classes, seed)
        return {"n": len(np.unique(rows)), **scores}


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found."""

    study: Study
    #: One row a method, classifier and language.
    metrics: pd.DataFrame
    #: Every held-out verdict, with its fold.
    predictions: pd.DataFrame
    #: Scores to read the metrics by: confounds alone, single languages and parts, fewer posts.
    checks: pd.DataFrame
    outcomes: Sequence[Outcome]
    paper: bool
    #: `test`, `from DATE` or `each COLUMN`; empty for folds.
    held_out: str
    seed: int

    def __repr__(self) -> str:
        shown = self.metrics[["method", "lang", "n", "accuracy", "macro_f1", "roc_auc"]]
        return f"Evaluation(study={self.study.name!r}) with the metrics\n{shown.round(3)}"

    @property
    def best(self) -> list[Outcome]:
        """The most accurate of each language."""
        return [self.outcomes[row] for row in self.metrics.groupby("lang")["accuracy"].idxmax()]

    @property
    def confusion(self) -> pd.DataFrame:
        """The best outcomes' verdicts (columns) by true class (rows)."""
        tested = pd.concat(outcome.tested for outcome in self.best).query("randomly_sampled")
        classes = np.array(self.outcomes[0].design.data.classes)
        return confusion_matrix(
            classes[tested["target"]], classes[tested["verdict"]], list(classes)
        )

    def mistakes(self) -> pd.DataFrame:
        """The best outcomes' most confident mistakes, which are often wrong labels."""
        tables = []
        for outcome in self.best:
            data, classes = outcome.design.data, np.array(outcome.design.data.classes)
            wrong = outcome.tested.assign(confidence=outcome.probabilities[0].max(axis=1))
            wrong = wrong.query("verdict != target").drop_duplicates("row")
            texts = data.units.posts["text"].groupby(data.units.owners).first()
            columns = {"label": classes[wrong["target"]], "prediction": classes[wrong["verdict"]]}
            columns |= {"confidence": wrong["confidence"], "text": wrong["row"].map(texts)}
            tables.append(wrong[["id"]].assign(**columns))
        return pd.concat(tables).nlargest(_MISTAKES, "confidence").dropna(axis=1, how="all")

    def exhibits(self) -> list[Exhibit]:
        """The paper's figures, if its method was evaluated on two classes."""
        found: dict[str, Sequence[Exhibit]] = {}
        for outcome in reversed(self.outcomes):
            data, table = outcome.design.data, outcome.plan.table
            wanted = outcome.plan.method == self.study.feature_method and len(data.classes) == 2
            if wanted and table and self.study.exhibits and data.lang not in found:
                features = table.learn(data.units).features(data.units)
                found[data.lang] = self.study.exhibits(data, features, table.columns, self.seed)
        return [exhibit for lang in sorted(found) for exhibit in found[lang]]


def confusion_matrix(
    labels: np.ndarray, verdicts: np.ndarray, classes: Sequence[str]
) -> pd.DataFrame:
    """Counts, with a row for each true class and a column for each verdict."""
    counts = pd.crosstab(labels, verdicts).reindex(index=classes, columns=classes, fill_value=0)
    return counts.rename_axis(index="true", columns="predicted")


def summarise(
    study: Study, outcomes: Sequence[Outcome], loader: Loader, paper: bool, held_out: str, seed: int
) -> Evaluation:
    """The tables, and a line on stderr for each check."""
    rows, predictions, checks = [], [], []
    firsts = {outcome.design.data.lang: outcome for outcome in reversed(outcomes)}
    for outcome in outcomes:
        name, data = _name(study, outcome), outcome.design.data
        row = {"method": name["method"], **outcome.measure(outcome.probabilities[0], seed)}
        if outcome is not firsts[data.lang]:
            row |= _difference(outcome, firsts[data.lang], seed)
        rows.append(row | (_spread(outcome) if paper else {}) | name)
        rows[-1] |= {"everyday_flagged": outcome.everyday_flagged}
        predictions.append(_predictions(outcome, loader, name, bool(held_out)))
        for check, scores in _checks(outcome, held_out.startswith("each"), seed):
            checks.append({"check": check, **name, **scores})
        if not np.isnan(outcome.everyday_flagged):
            log.info(f"{name['method']}: {describe_flagged(outcome.everyday_flagged, data)}")
        if not data.column("randomly_sampled").all():
            log.info(f"Only the {row['n']:,} labels that were drawn at random are scored.")
    tables = pd.DataFrame(rows), pd.concat(predictions, ignore_index=True), pd.DataFrame(checks)
    evaluation = Evaluation(study, *tables, outcomes, paper, held_out, seed)
    _say(evaluation)
    return evaluation


def _difference(outcome: Outcome, first: Outcome, seed: int) -> dict[str, float]:
    """In accuracy, from the first row, on the units that both were scored on."""
    own, other = (each.tested.query("randomly_sampled") for each in (outcome, first))
    hits = [
        (each["verdict"] == each["target"]).groupby(each["position"]).mean()
        for each in (own, other)
    ]
    gains = (hits[0] - hits[1]).dropna()
    rows = own.groupby("position")["row"].first()[gains.index]
    return (
        paired_difference(gains.to_numpy(), outcome.design.groups[rows], seed) if len(gains) else {}
    )


def _spread(outcome: Outcome) -> dict[str, float]:
    tested, fits = outcome.tested, pd.Series(outcome.train_accuracies)
    accuracies = (tested["verdict"] == tested["target"]).groupby(tested["fold"]).mean()
    return {
        "accuracy_sd": accuracies.std(),
        "train_accuracy": fits.mean(),
        "train_accuracy_sd": fits.std(),
    }


def _predictions(
    outcome: Outcome, loader: Loader, name: dict[str, str], named: bool
) -> pd.DataFrame:
    tested, probabilities, data = outcome.tested, outcome.probabilities[0], outcome.design.data
    # A tie goes to the negative class, as it does in the metrics.
    decided = decide(tested, probabilities, data.classes, np.nextafter(0.5, 1))
    columns = {
        **decided[["id", *verdict_columns(data.classes)]],
        "label": np.array(data.classes)[tested["target"]],
        "fold": tested["fold"] if named else tested["fold"].astype(int),
        **name,
    }
    table = pd.DataFrame(columns | kept_columns(tested, loader, data.units.kind, columns))
    return table.iloc[np.argsort(tested["position"], kind="stable")]


def _checks(outcome: Outcome, by_part: bool, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
    design, tested, own = outcome.design, outcome.tested, outcome.probabilities[0]
    for posts, probabilities in zip(design.data.shortened, outcome.probabilities[1:], strict=True):
        yield f"{posts} posts an author", outcome.measure(probabilities, seed)
    for name in design.names if by_part else []:
        if (among := (tested["fold"] == name) & tested["randomly_sampled"]).any():
            yield f"{name} left out", outcome.measure(own, seed, among)
    if design.data.units.kind == "post":
        for name, probabilities in confound_probabilities(design.data, design.splits, seed).items():
            yield name, outcome.measure(probabilities, seed)
        counts = tested["lang"][tested["randomly_sampled"]].value_counts()
        for lang in counts.index[counts >= _FEWEST] if counts.iloc[0] < 0.95 * counts.sum() else []:
            yield f"within {lang}", outcome.measure(own, seed, tested["lang"] == lang)


def _name(study: Study, outcome: Outcome) -> dict[str, str]:
    plan, table = outcome.plan, outcome.plan.table
    present = [group for group in table.groups if group in table.columns.values()] if table else []
    if present and set(present) == set(study.methods[plan.method].groups):
        present = ["all"]
    for alias, parts in study.aliases.items():
        if set(parts) <= set(present):
            present = [group for group in present if group not in parts] + [alias]
    name = {"method": plan.method, "classifier": table.classifier_name if table else ""}
    name |= {"lang": outcome.design.data.lang, "groups": "+".join(present)}
    if any(family.scorer_name() for family in study.families):
        used = table.families if table and outcome.design.data.units.has_text else ()
        name["scorer"] = "".join(family.scorer_name() for family in used)
    return name


def _say(evaluation: Evaluation) -> None:
    lines = []
    for row in evaluation.checks.itertuples():
        method = " ".join(filter(None, (row.method, row.classifier)))
        what = row.check.capitalize() if "alone" in row.check else f"{method}, {row.check}"
        where = "" if row.lang == ANY else f" in {row.lang}"
        lines.append(
            f"{what}: accuracy {row.accuracy:.3f} ({row.accuracy_low:.3f} to "
            f"{row.accuracy_high:.3f}) on {row.n:,}{where}; majority {row.majority_accuracy:.3f}."
        )
    for line in dict.fromkeys(lines):
        log.info(line)
    say_confusion(evaluation.confusion)


def say_confusion(confusion: pd.DataFrame) -> None:
    """Log which classes are taken for which. With three or more, the metrics don't show it."""
    for label, counts in confusion.iterrows() if len(confusion) > 2 else []:
        listed = ", ".join(f"{count:,} {verdict!r}" for verdict, count in counts.items())
        log.info(f"Verdicts on {label!r}: {listed}.")


def confound_probabilities(
    data: TrainingSet, splits: Sequence[Split], seed: int
) -> dict[str, np.ndarray]:
    """For each confound, a small tree's probabilities for the splits' test units, in turn."""
    from sklearn.tree import DecisionTreeClassifier

    units = data.units
    lengths = units.characters if units.has_text else data.column("characters")
    alone = {"language alone": pd.get_dummies(units.table["lang"]).to_numpy(float)}
    if not np.isnan(lengths).any():
        alone["length alone"] = lengths[:, None]
    tree = DecisionTreeClassifier(max_leaf_nodes=12, random_state=seed)
    return {
        name: np.vstack(
            [tree.fit(values[a], data.targets[a]).predict_proba(values[b]) for a, b in splits]
        )
        for name, values in alone.items()
    }
