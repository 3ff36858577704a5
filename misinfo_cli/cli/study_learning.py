"""A text study's commands that lead to a model: `features`, `sample`, `evaluate` and `train`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from misinfo_cli.cli.group import command
from misinfo_cli.cli.options import OUTPUT, WRITTEN, Jobs, Output, Report, Seed, split
from misinfo_cli.cli.reading import Columns, Inputs, Positive
from misinfo_cli.cli.study_options import (
    FEATURES,
    HOLDING_OUT,
    MODEL,
    Features,
    Fitting,
    Keep,
    MinPosts,
    PerPost,
    Protocol,
    option,
)
from misinfo_cli.core.errors import InputError
from misinfo_cli.studies import find_study


def add_learning_commands(app: Typer, study: str, own: type[Features]) -> None:
    """`own` has the study's options for its features."""

    @command(app, chosen=own)
    def features(
        inputs: Inputs,
        *,
        per_post: Annotated[bool, option(FEATURES, "", "One row a post.", "--per-post")] = False,
        chosen: Features,
        columns: Columns,
        out: Output,
        jobs: Jobs = 0,
    ) -> None:
        """Compute the paper's features as a table."""
        from misinfo_cli.cli.emit import emit
        from misinfo_cli.engine.commands.features import feature_batches
        from misinfo_cli.engine.loader import Loader

        loader = Loader(find_study(study), inputs, columns.reading(), jobs=jobs)
        emit(feature_batches(loader, Fitting().options(chosen), per_post), out)

    @command(app)
    def sample(
        inputs: Inputs,
        n: Annotated[int, Option("-n", min=1, metavar="N", help="How many to choose.")],
        *,
        random: Annotated[
            bool, Option("--random", help="Only draw at random, for scores and shares.")
        ] = False,
        per_post: PerPost = None,
        min_posts: MinPosts = None,
        columns: Columns,
        out: Output,
        seed: Seed = 0,
    ) -> None:
        """Choose what to label next, as a sheet to fill in.

        Give the filled sheets back with --labels, here and to `evaluate`, `train` and `estimate`.
        """
        from misinfo_cli.cli.emit import emit
        from misinfo_cli.engine.commands.sample import sample
        from misinfo_cli.engine.loader import Loader

        loader = Loader(find_study(study), inputs, columns.reading(), jobs=1)
        options = {"min_posts": min_posts} if min_posts else {}
        emit(sample(loader, n, options, per_post=per_post, random=random, seed=seed), out)

    @command(app, chosen=own)
    def evaluate(
        inputs: Inputs,
        *,
        method: Annotated[
            list[str] | None, option(MODEL, "M,...", "Methods to compare. [default: stack]")
        ] = None,
        classifier: Annotated[
            list[str] | None, option(MODEL, "C,...", "Classifiers for the paper's features.")
        ] = None,
        per_post: PerPost = None,
        protocol: Protocol = "sound",
        fitting: Fitting,
        folds: Annotated[int, option(HOLDING_OUT, "N", "How many folds.", min=2)] = 5,
        repeats: Annotated[
            int | None, option(HOLDING_OUT, "N", "Repeat with other folds.", min=1)
        ] = None,
        test: Annotated[
            list[Path] | None, option(HOLDING_OUT, "FILE", "Train on INPUT, and score this.")
        ] = None,
        test_from: Annotated[
            str | None, option(HOLDING_OUT, "DATE", "Train before this date, and score the rest.")
        ] = None,
        leave_out: Annotated[
            str | None,
            option(HOLDING_OUT, "COLUMN", "Hold out each of its values in turn, such as an event."),
        ] = None,
        fewer_posts: Annotated[
            list[str] | None, option(HOLDING_OUT, "N,...", "Also score authors on so few posts.")
        ] = None,
        chosen: Features,
        columns: Columns,
        positive: Positive = None,
        out: Output,
        predictions: Annotated[
            Path | None, option(OUTPUT, "FILE", "Write every held-out verdict."), WRITTEN
        ] = None,
        keep: Keep = None,
        report: Report,
        seed: Seed = 0,
        jobs: Jobs = 0,
    ) -> None:
        """Score methods on labelled posts that they have not seen."""
        from misinfo_cli.cli.emit import emit, emit_page
        from misinfo_cli.engine.commands.evaluate import evaluate
        from misinfo_cli.io.tables.output import format_of, write_table

        counts = split(fewer_posts) or []
        if not all(count.isdecimal() and int(count) for count in counts):
            raise InputError(f"--fewer-posts {','.join(counts)!r}: give numbers, as in 50,20,10.")
        format = format_of(predictions) if predictions else None
        result = evaluate(
            find_study(study),
            inputs,
            fitting.options(chosen),
            methods=split(method) or (),
            classifiers=split(classifier) or (),
            protocol=protocol,
            folds=folds,
            repeats=repeats,
            test=test or None,
            test_from=test_from,
            leave_out=leave_out,
            fewer_posts=list(map(int, counts)),
            keep=split(keep) or (),
            per_post=per_post,
            positive=positive,
            reading=columns.reading(),
            seed=seed,
            jobs=jobs,
        )
        if predictions:
            write_table(result.predictions, predictions, format)
        if report:
            from misinfo_cli.report.study.evaluation import evaluation_page

            emit_page(
                evaluation_page(result), report, columns.files([*inputs, *(test or ())]), seed
            )
        emit(result.metrics, out)

    @command(app, chosen=own)
    def train(
        inputs: Inputs,
        output: Annotated[
            Path, option(OUTPUT, "MODEL", "The model file to write.", "--output", "-o"), WRITTEN
        ],
        *,
        method: Annotated[
            list[str] | None, option(MODEL, "M", "The method. [default: stack]")
        ] = None,
        classifier: Annotated[
            list[str] | None, option(MODEL, "C", "The classifier for the paper's features.")
        ] = None,
        per_post: PerPost = None,
        protocol: Protocol = "sound",
        fitting: Fitting,
        chosen: Features,
        columns: Columns,
        positive: Positive = None,
        report: Report,
        seed: Seed = 0,
        jobs: Jobs = 0,
    ) -> None:
        """Train a model on labelled posts, or on a `features` table."""
        from misinfo_cli.engine.commands.train import train

        model = train(
            find_study(study),
            inputs,
            fitting.options(chosen),
            method=_one(method, "--method"),
            classifier=_one(classifier, "--classifier"),
            protocol=protocol,
            per_post=per_post,
            positive=positive,
            reading=columns.reading(),
            seed=seed,
            jobs=jobs,
        )
        model.save(output)
        if report:
            from misinfo_cli.cli.emit import emit_page
            from misinfo_cli.report.study.model import model_page

            emit_page(model_page(find_study(study), model), report, columns.files(inputs), seed)


def _one(given: list[str] | None, flag: str) -> str | None:
    first, *others = dict.fromkeys(split(given) or [""])
    if others:
        raise InputError(f"A model has one {flag}. Compare several with `evaluate`.")
    return first or None
