"""A text study's commands that use a model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

import pandas as pd

from misinfo_cli.api.batches import whole
from misinfo_cli.api.models import ModelLike, as_model
from misinfo_cli.api.reports import write_report
from misinfo_cli.core.options import Inputs, Names, PathLike, Report, as_names, given_options
from misinfo_cli.engine.commands import estimate as _estimate
from misinfo_cli.engine.commands import explain as _explain
from misinfo_cli.engine.commands import predict as _predict
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.model.summary import Summary
from misinfo_cli.engine.model.verdicts import Decision
from misinfo_cli.engine.options import VerdictOptions
from misinfo_cli.engine.study import Study
from misinfo_cli.io.posts.reading import Reading, with_labels
from misinfo_cli.studies import find_study


def prediction_batches(
    study: str | Study,
    model: ModelLike,
    inputs: Inputs,
    *,
    keep: Names | None = None,
    by_user: bool = False,
    ranked: bool = False,
    pan_output: PathLike | None = None,
    reading: Reading | None = None,
    report: Report = None,
    jobs: int = 0,
    **options: Unpack[VerdictOptions],
) -> Iterator[pd.DataFrame]:
    """`id, prediction, probability, note`, then `keep`. Every unit has its row.

    `pan_output` is a folder for PAN's answers, which need a verdict for every author.
    """
    options, keep = given_options(options, VerdictOptions), as_names(keep)
    borrowed = ["lang"] if pan_output and "lang" not in keep else []
    if pan_output:
        options["judge_all"] = True
    summary = Summary(as_model(model, study), Decision(**options))
    loader = Loader(find_study(study), inputs, reading, keep=keep + borrowed, jobs=jobs)
    batches = _predict.prediction_batches(loader, summary, by_user=by_user, ranked=ranked)
    if pan_output:
        written = _predict.with_pan_answers(batches, summary.model, Path(pan_output))
        batches = (batch.drop(columns=borrowed) for batch in written)
    if not report:
        return batches
    from misinfo_cli.report.study.model import prediction_page

    held = list(batches)
    write_report(
        prediction_page(loader.study, summary, held), report, [model, *loader.stream.sources]
    )
    return iter(held)


def drivers(
    study: str | Study,
    model: ModelLike,
    *,
    by_group: bool = False,
    top: int = 20,
    report: Report = None,
) -> pd.DataFrame:
    """What drives a model: each member's `top` features (0 is all), or the groups."""
    opened = as_model(model, study)
    if report:
        from misinfo_cli.report.study.model import model_page

        write_report(model_page(find_study(study), opened), report, [model])
    return _explain.importance_table(opened, by_group=by_group, top=top)


def reason_batches(
    study: str | Study,
    model: ModelLike,
    inputs: Inputs,
    *,
    by_group: bool = False,
    top: int = 5,
    examples: Inputs | None = None,
    reading: Reading | None = None,
    report: Report = None,
    jobs: int = 0,
    **options: Unpack[VerdictOptions],
) -> Iterator[pd.DataFrame]:
    """Each verdict with its reasons, which add up to its log-odds."""
    summary = Summary(as_model(model, study), Decision(**given_options(options, VerdictOptions)))
    loader = Loader(find_study(study), inputs, _explain.without_labels(reading), jobs=jobs)
    known = None if examples is None else _explain.LabelledExamples(examples, reading)
    batches = _explain.reason_batches(loader, summary, by_group=by_group, top=top, examples=known)
    if not report:
        return batches
    from misinfo_cli.report.study.model import reasons_page

    table = pd.concat(batches, ignore_index=True)
    write_report(
        reasons_page(loader.study, summary, table), report, [model, *loader.stream.sources]
    )
    return iter([table])


def estimate(
    study: str | Study,
    model: ModelLike,
    inputs: Inputs,
    *,
    by: str | None = None,
    labels: Inputs | None = None,
    positive: str | None = None,
    reading: Reading | None = None,
    report: Report = None,
    jobs: int = 0,
) -> pd.DataFrame:
    """The positive class's share with its interval. `labels` are of a random sample of `inputs`."""
    opened = as_model(model, study)
    loader = Loader(find_study(study), inputs, with_labels(reading, labels), by=by, jobs=jobs)
    result = _estimate.estimate(opened, loader, positive)
    if report:
        from misinfo_cli.report.study.estimate import estimate_page

        page = estimate_page(loader.study, opened, result)
        write_report(page, report, [model, *loader.stream.sources])
    return result.table


predict = whole(prediction_batches)
reasons = whole(reason_batches)
