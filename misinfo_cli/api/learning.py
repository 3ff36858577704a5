"""A text study's commands that lead to a model."""

from collections.abc import Iterator
from typing import Unpack

import pandas as pd

from misinfo_cli.api.batches import whole
from misinfo_cli.api.reports import write_report
from misinfo_cli.core.options import (
    ColumnName,
    Inputs,
    LabelMap,
    Names,
    PathLike,
    Report,
    as_names,
    given_options,
)
from misinfo_cli.engine.commands import evaluate as _evaluate
from misinfo_cli.engine.commands import features as _features
from misinfo_cli.engine.commands import sample as _sample
from misinfo_cli.engine.commands import score as _score
from misinfo_cli.engine.commands import train as _train
from misinfo_cli.engine.commands.evaluation import Evaluation
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.options import EvaluateOptions, FeatureOptions, TrainOptions
from misinfo_cli.engine.study import Study
from misinfo_cli.io.posts.reading import Reading, with_labels
from misinfo_cli.io.tables.reader import listed
from misinfo_cli.studies import find_study


def feature_batches(
    study: str | Study,
    inputs: Inputs,
    *,
    per_post: bool = False,
    labels: Inputs | None = None,
    reading: Reading | None = None,
    jobs: int = 0,
    **options: Unpack[FeatureOptions],
) -> Iterator[pd.DataFrame]:
    """The `features` table: one row a unit or, with `per_post`, a post."""
    options = given_options(options, FeatureOptions)
    loader = Loader(find_study(study), inputs, with_labels(reading, labels), jobs=jobs)
    return _features.feature_batches(loader, options, per_post)


def sample(
    study: str | Study,
    inputs: Inputs,
    n: int,
    *,
    labels: Inputs | None = None,
    random: bool = False,
    keep: Names | None = None,
    per_post: bool | None = None,
    min_posts: int | None = None,
    reading: Reading | None = None,
    seed: int = 0,
    jobs: int = 0,
) -> pd.DataFrame:
    """A sheet of the `n` units to label next, given the `labels` so far."""
    options = FeatureOptions(min_posts=min_posts) if min_posts else FeatureOptions()
    reading = with_labels(reading, labels)
    loader = Loader(find_study(study), inputs, reading, keep=as_names(keep), jobs=jobs)
    return _sample.sample(loader, n, options, per_post=per_post, random=random, seed=seed)


def evaluate(
    study: str | Study,
    inputs: Inputs,
    *,
    labels: Inputs | None = None,
    reading: Reading | None = None,
    report: Report = None,
    seed: int = 0,
    jobs: int = 0,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Score methods on units that they were not fitted on: see `.metrics` and `.predictions`."""
    options, reading = given_options(options, EvaluateOptions), with_labels(reading, labels)
    keep, by = as_names(options.get("keep")), options.get("leave_out")
    loader = Loader(find_study(study), inputs, reading, keep=keep, by=by, jobs=jobs)
    result = _evaluate.evaluate(loader, options, seed)
    if report:
        from misinfo_cli.report.study.evaluation import evaluation_page

        sources = [*loader.stream.sources, *listed(options.get("test", ()))]
        write_report(evaluation_page(result), report, sources, seed)
    return result


def train(
    study: str | Study,
    inputs: Inputs,
    *,
    output: PathLike | None = None,
    labels: Inputs | None = None,
    reading: Reading | None = None,
    report: Report = None,
    seed: int = 0,
    jobs: int = 0,
    **options: Unpack[TrainOptions],
) -> Model:
    """A calibrated model. It is saved at `output`, or later with `.save(path)`."""
    options = given_options(options, TrainOptions)
    loader = Loader(find_study(study), inputs, with_labels(reading, labels), jobs=jobs)
    model = _train.train(loader, options, seed)
    if output:
        model.save(output)
    if report:
        from misinfo_cli.report.study.model import model_page

        write_report(model_page(loader.study, model), report, loader.stream.sources, seed)
    return model


def score(
    predictions: Inputs,
    truth: Inputs,
    *,
    label_column: ColumnName | None = None,
    label_map: LabelMap | None = None,
    positive: str | None = None,
    report: Report = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The metrics of `evaluate`, for any predictions."""
    reading = Reading(label_column=label_column, label_map=label_map)
    result = _score.score(predictions, truth, reading, positive, seed)
    if report:
        from misinfo_cli.report.study.evaluation import score_page

        write_report(score_page(result), report, [*listed(predictions), *listed(truth)], seed)
    return result.metrics


features = whole(feature_batches)
