"""The commands that every text study has."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from misinfo_cli import api
from misinfo_cli.cli.emit import emit
from misinfo_cli.cli.group import command
from misinfo_cli.cli.options import InputFiles, ModelFile, Output, Reporting, output_flag
from misinfo_cli.core.options import OUTPUT, Files, Flag, Jobs, Seed
from misinfo_cli.engine.options import (
    FEATURES,
    VERDICTS,
    EvaluateOptions,
    FeatureOptions,
    GroupOptions,
    Keep,
    MinPosts,
    PerPost,
    Positive,
    TrainOptions,
    VerdictOptions,
)
from misinfo_cli.io.posts.reading import Reading


def add_study_commands(app: Typer, study: str, *own: type, pan_output: bool = False) -> None:
    """Add the commands for the study of that name. `own` are the feature options that it has."""
    offered = {name for options in (GroupOptions, *own) for name in options.__annotations__}
    _add_learning_commands(app, study, FeatureOptions.__annotations__.keys() - offered)
    _add_judging_commands(app, study, () if pan_output else ["pan_output"])


def _add_learning_commands(app: Typer, study: str, omit: Collection[str]) -> None:
    @command(app, omit=omit)
    def features(
        inputs: InputFiles,
        *,
        per_post: Annotated[bool, Flag(FEATURES, "", "One row a post.")] = False,
        options: FeatureOptions,
        reading: Reading,
        out: Output,
        jobs: Jobs = 0,
    ) -> None:
        """Compute the paper's features as a table."""
        emit(
            api.feature_batches(
                study, inputs, per_post=per_post, reading=reading, jobs=jobs, **options
            ),
            out,
        )

    @command(app)
    def sample(
        inputs: InputFiles,
        n: Annotated[int, Flag("", "N", "How many to choose.", ["-n"], min=1)],
        *,
        random: Annotated[
            bool, Flag("", "", "Only draw at random, for scores and shares.")
        ] = False,
        per_post: PerPost = None,
        min_posts: MinPosts = None,
        reading: Reading,
        out: Output,
        keep: Keep = None,
        seed: Seed = 0,
    ) -> None:
        """Choose what to label next, as a sheet to fill in.

        Give the filled sheets back with --labels, here and to `evaluate`, `train` and `estimate`.
        """
        emit(
            api.sample(
                study,
                inputs,
                n,
                random=random,
                keep=keep,
                per_post=per_post,
                min_posts=min_posts,
                reading=reading,
                seed=seed,
                jobs=1,
            ),
            out,
        )

    @command(app, omit=omit)
    def evaluate(
        inputs: InputFiles,
        *,
        options: EvaluateOptions,
        reading: Reading,
        out: Output,
        predictions: Annotated[
            Path | None, Flag(OUTPUT, "FILE", "Write every held-out verdict.", written=True)
        ] = None,
        report: Reporting,
        seed: Seed = 0,
        jobs: Jobs = 0,
    ) -> None:
        """Score methods on labelled posts that they have not seen."""
        verdicts = Output(predictions)  # a name of no known format is refused before the work
        result = api.evaluate(
            study, inputs, reading=reading, report=report, seed=seed, jobs=jobs, **options
        )
        if predictions:
            emit(result.predictions, verdicts)
        emit(result.metrics, out)

    @command(app, omit=omit)
    def train(
        inputs: InputFiles,
        output: Annotated[Path, output_flag("MODEL", "The model file to write.")],
        options: TrainOptions,
        reading: Reading,
        report: Reporting,
        seed: Seed = 0,
        jobs: Jobs = 0,
    ) -> None:
        """Train a model on labelled posts, or on a `features` table."""
        api.train(
            study,
            inputs,
            output=output,
            reading=reading,
            report=report,
            seed=seed,
            jobs=jobs,
            **options,
        )


def _add_judging_commands(app: Typer, study: str, omit: Collection[str]) -> None:
    @command(app, omit=omit)
    def predict(
        model_file: ModelFile,
        inputs: InputFiles,
        *,
        options: VerdictOptions,
        by_user: Annotated[
            bool, Flag(VERDICTS, "", "One row an account, from its posts' verdicts.")
        ] = False,
        reading: Reading,
        out: Output,
        keep: Keep = None,
        ranked: Annotated[bool, Flag(OUTPUT, "", "Put the highest probability first.")] = False,
        pan_output: Annotated[
            Path | None,
            Flag(
                OUTPUT, "DIR", "Also write PAN's answers, DIR/LANG/ID.xml. It implies --judge-all."
            ),
        ] = None,
        report: Reporting,
        jobs: Jobs = 0,
    ) -> None:
        """Give each post or author a verdict and a probability."""
        batches = api.prediction_batches(
            study,
            model_file,
            inputs,
            keep=keep,
            by_user=by_user,
            ranked=ranked,
            pan_output=pan_output,
            reading=reading,
            report=report,
            jobs=jobs,
            **options,
        )
        emit(batches, out)

    @command(app)
    def explain(
        model_file: ModelFile,
        inputs: Annotated[
            list[Path] | None, Argument(metavar="[INPUT...]", help="Posts to give reasons for.")
        ] = None,
        *,
        top: Annotated[
            int | None,
            Flag(
                "",
                "N",
                "How many words, and how many features; 0 is all. [default: 20; 5 a verdict]",
                min=0,
            ),
        ] = None,
        by_group: Annotated[bool, Flag("", "", "Add up each group.")] = False,
        examples: Annotated[
            Files | None, Flag("", "FILE", "The training posts, to show the nearest of them.")
        ] = None,
        options: VerdictOptions,
        reading: Reading,
        out: Output,
        report: Reporting,
        jobs: Jobs = 0,
    ) -> None:
        """Show what drives a model or, with INPUT, each verdict.

        A verdict's contributions, with the remainder, add up to its log-odds.
        """
        top = (5 if inputs else 20) if top is None else top
        if not inputs:
            return emit(
                api.drivers(study, model_file, by_group=by_group, top=top, report=report), out
            )
        batches = api.reason_batches(
            study,
            model_file,
            inputs,
            by_group=by_group,
            top=top,
            examples=examples,
            reading=reading,
            report=report,
            jobs=jobs,
            **options,
        )
        return emit(batches, out)

    @command(app)
    def estimate(
        model_file: ModelFile,
        inputs: InputFiles,
        *,
        by: Annotated[
            str | None,
            Flag("", "PERIOD|COLUMN", "One row a day, week, month or value of a column."),
        ] = None,
        reading: Reading,
        positive: Positive = None,
        out: Output,
        report: Reporting,
        jobs: Jobs = 0,
    ) -> None:
        """Estimate the positive class's share, with an interval.

        It corrects for the model's mistakes. With --labels for a random sample of INPUT, it holds
        even where the model does not.
        """
        emit(
            api.estimate(
                study,
                model_file,
                inputs,
                by=by,
                positive=positive,
                reading=reading,
                report=report,
                jobs=jobs,
            ),
            out,
        )
