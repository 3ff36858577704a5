"""The commands as functions. Each takes a study's name, then the command's options by name.

An input is a path, a DataFrame, or a list of those. Where a list is taken, so is one string.
`report` is the path of an HTML page to write.
"""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import strings
from misinfo_cli.engine.commands import estimate as _estimate
from misinfo_cli.engine.commands import evaluate as _evaluate
from misinfo_cli.engine.commands import explain as _explain
from misinfo_cli.engine.commands import features as _features
from misinfo_cli.engine.commands import info
from misinfo_cli.engine.commands import predict as _predict
from misinfo_cli.engine.commands import sample as _sample
from misinfo_cli.engine.commands import score as _score
from misinfo_cli.engine.commands import train as _train
from misinfo_cli.engine.commands.evaluation import Evaluation
from misinfo_cli.engine.commands.explain import LabelledExamples, without_labels
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.model.file import open_model
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.model.summary import Summary
from misinfo_cli.engine.model.verdicts import Decision
from misinfo_cli.engine.options import Names, as_names, given_options
from misinfo_cli.engine.study import Study
from misinfo_cli.explore.claims import match
from misinfo_cli.explore.hashtag_filter import filter_posts
from misinfo_cli.explore.inspection import Inspection, inspect_posts
from misinfo_cli.io.files.sources import PathLike
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.selection import Selection, read_users
from misinfo_cli.io.posts.stream import PostStream
from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.io.tables.reader import Inputs
from misinfo_cli.io.tables.values import parse_moment
from misinfo_cli.networks.encoders.hub import TRANSLATION_MODEL
from misinfo_cli.networks.translate import translation
from misinfo_cli.studies import find_study

__all__ = [
    "CONSPIRACY", "HKFAKE", "PAN_PROFILE", "Reading", "convert_posts", "drivers", "estimate",
    "evaluate", "feature_batches", "features", "filter_posts", "inspect", "load_model", "match",
    "model_info", "predict", "prediction_batches", "read_posts", "reasons", "sample", "score",
    "train", "translate",
]  # fmt: skip

CONSPIRACY, PAN_PROFILE, HKFAKE = "conspiracy", "pan-profile", "hkfake"


def feature_batches(
    study: str | Study,
    inputs: Inputs,
    *,
    per_post: bool = False,
    groups: Names = None,
    reposts: bool | None = None,
    english_only: bool | None = None,
    min_posts: int | None = None,
    max_posts: int | None = None,
    scorer: str | None = None,
    student: PathLike | None = None,
    idioms: str | Sequence[str] | None = None,
    zero_shot_model: str | None = None,
    bfloat16: bool | None = None,
    tagger: PathLike | None = None,
    personality: PathLike | None = None,
    reading: Reading | None = None,
    jobs: int = 0,
) -> Iterator[pd.DataFrame]:
    """The `features` table: one row a unit or, with `per_post`, a post."""
    options = given_options(locals())
    loader = Loader(find_study(study), inputs, reading, jobs=jobs)
    return _features.feature_batches(loader, options, per_post)


def evaluate(
    study: str | Study,
    inputs: Inputs,
    *,
    methods: Names = None,
    classifiers: Names = None,
    protocol: str = "sound",
    folds: int = 5,
    repeats: int | None = None,
    test: Inputs | None = None,
    test_from: str | None = None,
    leave_out: str | None = None,
    fewer_posts: int | Sequence[int] = (),
    keep: Names = None,
    per_post: bool | None = None,
    positive: str | None = None,
    groups: Names = None,
    reposts: bool | None = None,
    english_only: bool | None = None,
    min_posts: int | None = None,
    max_posts: int | None = None,
    scorer: str | None = None,
    student: PathLike | None = None,
    idioms: str | Sequence[str] | None = None,
    zero_shot_model: str | None = None,
    bfloat16: bool | None = None,
    tagger: PathLike | None = None,
    personality: PathLike | None = None,
    undersample: bool | None = None,
    encoder: PathLike | None = None,
    char_ngrams: tuple[int, int] | None = None,
    word_ngrams: tuple[int, int] | None = None,
    reading: Reading | None = None,
    report: PathLike | None = None,
    seed: int = 0,
    jobs: int = 0,
) -> Evaluation:
    """Score methods on units that they were not fitted on: see `.metrics` and `.predictions`."""
    options = given_options(locals())
    result = _evaluate.evaluate(
        find_study(study),
        inputs,
        options,
        methods=as_names(methods),
        classifiers=as_names(classifiers),
        protocol=protocol,
        folds=folds,
        repeats=repeats,
        test=test,
        test_from=test_from,
        leave_out=leave_out,
        fewer_posts=[fewer_posts] if isinstance(fewer_posts, int) else fewer_posts,
        keep=as_names(keep),
        per_post=per_post,
        positive=positive,
        reading=reading,
        seed=seed,
        jobs=jobs,
    )
    if report:
        from misinfo_cli.report.study.evaluation import evaluation_page

        _write(evaluation_page(result), report)
    return result


def train(
    study: str | Study,
    inputs: Inputs,
    *,
    method: str | None = None,
    classifier: str | None = None,
    protocol: str = "sound",
    per_post: bool | None = None,
    positive: str | None = None,
    groups: Names = None,
    reposts: bool | None = None,
    english_only: bool | None = None,
    min_posts: int | None = None,
    max_posts: int | None = None,
    scorer: str | None = None,
    student: PathLike | None = None,
    idioms: str | Sequence[str] | None = None,
    zero_shot_model: str | None = None,
    bfloat16: bool | None = None,
    tagger: PathLike | None = None,
    personality: PathLike | None = None,
    undersample: bool | None = None,
    encoder: PathLike | None = None,
    char_ngrams: tuple[int, int] | None = None,
    word_ngrams: tuple[int, int] | None = None,
    reading: Reading | None = None,
    report: PathLike | None = None,
    seed: int = 0,
    jobs: int = 0,
) -> Model:
    """A calibrated model, with `.save(path)`."""
    options = given_options(locals())
    model = _train.train(
        find_study(study),
        inputs,
        options,
        method=method,
        classifier=classifier,
        protocol=protocol,
        per_post=per_post,
        positive=positive,
        reading=reading,
        seed=seed,
        jobs=jobs,
    )
    if report:
        from misinfo_cli.report.study.model import model_page

        _write(model_page(find_study(study), model), report)
    return model


def load_model(path: PathLike) -> Model:
    """Open a model file. Nothing in it is run."""
    return open_model(path, find_study)[0]


def model_info(path: PathLike) -> pd.DataFrame:
    """What a model is, what it was trained on, and how well it did."""
    return info.model_info(path, find_study)


def download_models(models: Sequence[PathLike] = ()) -> pd.DataFrame:
    """Fetch Hugging Face models: by name, those that a model file needs, or else the defaults."""
    from misinfo_cli.networks import inventory

    names = [] if models else list(inventory.HUB_MODELS)
    for given in models:
        if Path(given).is_file():
            needed = (each for member in load_model(given).members for each in member.hub_models())
            names += [f"{name}@{commit}" if commit else name for name, commit in needed]
        else:
            names.append(str(given))
    return inventory.download_models(list(dict.fromkeys(names)))


def prediction_batches(
    study: str | Study,
    model: Model | PathLike,
    inputs: Inputs,
    *,
    keep: Names = None,
    threshold: float = 0.5,
    prevalence: float | None = None,
    judge_all: bool = False,
    by_user: bool = False,
    ranked: bool = False,
    reading: Reading | None = None,
    report: PathLike | None = None,
    jobs: int = 0,
) -> Iterator[pd.DataFrame]:
    """`id, prediction, probability, note`, then `keep`. Every unit has its row."""
    summary = Summary(_model(model), Decision(threshold, prevalence, judge_all))
    loader = Loader(find_study(study), inputs, reading, keep=as_names(keep), jobs=jobs)
    batches = _predict.prediction_batches(loader, summary, by_user=by_user, ranked=ranked)
    if not report:
        return batches
    from misinfo_cli.report.study.model import prediction_page

    held = list(batches)
    _write(prediction_page(loader.study, summary, held), report)
    return iter(held)


def drivers(
    study: str | Study, model: Model | PathLike, *, by_group: bool = False, top: int = 20
) -> pd.DataFrame:
    """What drives a model: each member's `top` features (0 is all), or the groups."""
    (model := _model(model)).require_study(find_study(study))
    return _explain.importance_table(model, by_group=by_group, top=top)


def reasons(
    study: str | Study,
    model: Model | PathLike,
    inputs: Inputs,
    *,
    by_group: bool = False,
    top: int = 5,
    examples: Inputs | None = None,
    threshold: float = 0.5,
    prevalence: float | None = None,
    judge_all: bool = False,
    reading: Reading | None = None,
    report: PathLike | None = None,
    jobs: int = 0,
) -> pd.DataFrame:
    """Each verdict with its reasons, which add up to its log-odds."""
    summary = Summary(_model(model), Decision(threshold, prevalence, judge_all))
    loader = Loader(find_study(study), inputs, without_labels(reading), jobs=jobs)
    known = None if examples is None else LabelledExamples(examples, reading)
    batches = _explain.reason_batches(loader, summary, by_group=by_group, top=top, examples=known)
    table = pd.concat(batches, ignore_index=True)
    if report:
        from misinfo_cli.report.study.model import reasons_page

        _write(reasons_page(loader.study, summary, table), report)
    return table


def sample(
    study: str | Study,
    inputs: Inputs,
    n: int,
    *,
    labels: Inputs | None = None,
    random: bool = False,
    per_post: bool | None = None,
    min_posts: int | None = None,
    reading: Reading | None = None,
    seed: int = 0,
    jobs: int = 0,
) -> pd.DataFrame:
    """A sheet of the `n` units to label next, given the `labels` so far."""
    options = given_options(locals())
    loader = Loader(find_study(study), inputs, _with_labels(reading, labels), jobs=jobs)
    return _sample.sample(loader, n, options, per_post=per_post, random=random, seed=seed)


def estimate(
    study: str | Study,
    model: Model | PathLike,
    inputs: Inputs,
    *,
    by: str | None = None,
    labels: Inputs | None = None,
    positive: str | None = None,
    reading: Reading | None = None,
    report: PathLike | None = None,
    jobs: int = 0,
) -> pd.DataFrame:
    """The positive class's share with its interval. `labels` are of a random sample of `inputs`."""
    model = _model(model)
    loader = Loader(find_study(study), inputs, _with_labels(reading, labels), by=by, jobs=jobs)
    result = _estimate.estimate(model, loader, positive)
    if report:
        from misinfo_cli.report.study.estimate import estimate_page

        _write(estimate_page(loader.study, model, result), report)
    return result.table


def score(
    predictions: Inputs,
    truth: Inputs,
    *,
    label_column: str | None = None,
    label_map: Mapping[str, str] | None = None,
    positive: str | None = None,
    report: PathLike | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The metrics of `evaluate`, for any predictions."""
    result = _score.score(
        predictions,
        truth,
        label_column=label_column,
        label_map=label_map,
        positive=positive,
        seed=seed,
    )
    if report:
        from misinfo_cli.report.study.evaluation import score_page

        _write(score_page(result), report)
    return result.metrics


def inspect(
    inputs: Inputs, *, reading: Reading | None = None, report: PathLike | None = None
) -> Inspection:
    """What would spoil a study: see `.findings`."""
    result = inspect_posts(inputs, reading)
    if report:
        from misinfo_cli.report.posts.inspection import inspection_page

        _write(inspection_page(result), report)
    return result


def post_batches(
    inputs: Inputs,
    reading: Reading | None = None,
    *,
    lang: str | Collection[str] = (),
    start: str | date | None = None,
    end: str | date | None = None,
    users: str | Collection[str] | Path = (),
    contains: str | Collection[str] = (),
    label: str | None = None,
) -> Iterator[pd.DataFrame]:
    """The post table, as `posts convert` writes it. `start` and `end` are included."""
    reading = reading or Reading()
    if label is not None and (reading.labels is not None or reading.label_column):
        raise InputError(
            "`label=` gives every post one label. Leave out `labels=`, `label_column=`."
        )
    selection = Selection(
        strings(lang),
        parse_moment(start, "`start=`", reading.date_order) if start else None,
        parse_moment(end, "`end=`", reading.date_order, last=True) if end else None,
        read_users(users) if isinstance(users, Path) else strings(users),
        strings(contains),
    )
    batches = PostStream(inputs, reading, selection=selection).table()
    return batches if label is None else (posts.assign(label=label.strip()) for posts in batches)


def translate(
    inputs: Inputs,
    *,
    backend: Literal["local", "google"] = "local",
    model: str = TRANSLATION_MODEL,
    prefix: str = "",
    languages: str | Sequence[str] = "zh",
    reading: Reading | None = None,
    jobs: int = 0,
) -> pd.DataFrame:
    """The post table, with the posts in `languages` put into English."""
    posts = PostStream(inputs, reading).batches("keep")
    batches = translation.translate(
        posts, backend=backend, model=model, prefix=prefix, languages=languages, jobs=jobs
    )
    return pd.concat(batches, ignore_index=True)


def _whole[**P](batches: Callable[P, Iterator[pd.DataFrame]]) -> Callable[P, pd.DataFrame]:
    @functools.wraps(batches, assigned=["__doc__"])
    def table(*arguments: P.args, **named: P.kwargs) -> pd.DataFrame:
        return pd.concat(batches(*arguments, **named), ignore_index=True)

    return table


features = _whole(feature_batches)
predict = _whole(prediction_batches)
convert_posts = _whole(post_batches)


def _model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def _with_labels(reading: Reading | None, labels: Inputs | None) -> Reading | None:
    return reading if labels is None else replace(reading or Reading(), labels=labels)


def _write(page: Any, path: PathLike) -> None:
    from misinfo_cli.report.page import write_page

    write_page(page, Path(path))
