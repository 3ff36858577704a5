"""The five commands that every text study has."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from misinfo_cli.cli.group import command
from misinfo_cli.cli.options import WRITTEN, Jobs, Output, Report, split
from misinfo_cli.cli.reading import Columns, Inputs
from misinfo_cli.cli.study_options import Answers, Deciding, Features, Fitting, ModelFile
from misinfo_cli.core.errors import InputError

if TYPE_CHECKING:
    from misinfo_cli.engine.study import Study
    from misinfo_cli.io.output import Frames


def add_study_commands(
    app: Typer, name: str, own: type[Features], own_answers: type[Answers] = Answers
) -> None:
    """Add the commands for the study in the module `studies.NAME`, with its `own` options."""

    def study() -> "Study":
        return getattr(importlib.import_module(f"misinfo_cli.studies.{name}"), name.upper())

    @command(app, chosen=own)
    def features(
        inputs: Inputs,
        *,
        per_post: Annotated[bool, Option("--per-post", help="One row a post.")] = False,
        chosen: Features,
        columns: Columns,
        jobs: Jobs = 0,
        out: Output,
    ) -> None:
        """Compute the features, one row a unit."""
        from misinfo_cli.cli.emit import emit
        from misinfo_cli.engine.feature_tables import feature_batches

        options: dict[str, Any] = {"per_post": per_post, "reading": columns.reading(), "jobs": jobs}
        emit(feature_batches(study(), inputs, **options | chosen.settings()), out)

    @command(app, chosen=own)
    def evaluate(
        inputs: Inputs,
        *,
        method: Annotated[
            str | None, Option(metavar="M,...", help="Methods to compare. [default: stack]")
        ] = None,
        classifier: Annotated[
            str | None, Option(metavar="C,...", help="Classifiers for the paper's features.")
        ] = None,
        folds: Annotated[int, Option(min=2, metavar="N", help="How many folds.")] = 5,
        repeats: Annotated[
            int | None, Option(min=1, metavar="N", help="Repeat with other splits.")
        ] = None,
        fewer_posts: Annotated[
            str | None, Option(metavar="N,...", help="Also score authors on only so many posts.")
        ] = None,
        predictions: Annotated[
            Path | None, Option(metavar="FILE", help="Write the held-out verdicts."), WRITTEN
        ] = None,
        chosen: Features,
        fitting: Fitting,
        columns: Columns,
        report: Report,
        out: Output,
    ) -> None:
        """Cross-validate on labelled posts, or on a `features` table."""
        from misinfo_cli.cli.emit import emit, emit_page
        from misinfo_cli.engine.evaluate import evaluate
        from misinfo_cli.io.output import format_of, write_table

        counts = split(fewer_posts) or []
        if not all(count.isdecimal() and int(count) for count in counts):
            raise InputError(f"--fewer-posts {fewer_posts!r}: give numbers, as in 50,20,10.")
        format = format_of(predictions) if predictions else None
        result = evaluate(
            study(),
            inputs,
            methods=split(method),
            classifiers=split(classifier),
            folds=folds,
            repeats=repeats,
            fewer_posts=list(map(int, counts)),
            reading=columns.reading(),
            **chosen.settings() | fitting.settings(),
        )
        if predictions:
            write_table(result.predictions, predictions, format)
        if report:
            from misinfo_cli.report.evaluation import evaluation_page

            page = evaluation_page(result, fitting.seed, fitting.jobs)
            emit_page(page, report, columns.files(inputs), fitting.seed)
        emit(result.metrics, out)

    @command(app, chosen=own)
    def train(
        inputs: Inputs,
        output: Annotated[
            Path, Option("--output", "-o", metavar="MODEL", help="The model file."), WRITTEN
        ],
        *,
        method: Annotated[str | None, Option(metavar="M", help="[default: stack]")] = None,
        classifier: Annotated[
            str | None, Option(metavar="C", help="The classifier for the paper's features.")
        ] = None,
        chosen: Features,
        fitting: Fitting,
        columns: Columns,
        report: Report,
    ) -> None:
        """Train a model on labelled posts, or on a `features` table."""
        from misinfo_cli.engine.train import train

        options: dict[str, Any] = {
            "method": method,
            "classifier": classifier,
            "reading": columns.reading(),
        }
        model = train(study(), inputs, **options | chosen.settings() | fitting.settings())
        model.save(output)
        if report:
            from misinfo_cli.cli.emit import emit_page
            from misinfo_cli.report.model import model_page

            emit_page(model_page(study(), model), report, columns.files(inputs), fitting.seed)

    @command(app, answers=own_answers)
    def predict(
        model_file: ModelFile,
        inputs: Inputs,
        *,
        keep: Annotated[
            str | None, Option(metavar="A,B", help="Columns of the input to carry along.")
        ] = None,
        by_user: Annotated[
            bool, Option("--by-user", help="One row an account, with its posts' mean.")
        ] = False,
        ranked: Annotated[bool, Option("--ranked", help="The highest probability first.")] = False,
        deciding: Deciding,
        answers: Answers,
        columns: Columns,
        report: Report,
        out: Output,
    ) -> None:
        """Give each unit a verdict and a calibrated probability."""
        from misinfo_cli.cli.emit import emit, emit_page
        from misinfo_cli.engine.model import load_model
        from misinfo_cli.engine.predict import prediction_batches

        model, kept = load_model(model_file), list(dict.fromkeys(split(keep) or []))
        borrowed = [column for column in answers.needs() if column not in kept]
        options: dict[str, Any] = {
            "keep": kept + borrowed,
            "by_user": by_user,
            "ranked": ranked,
            "reading": columns.reading(),
        }
        batches = prediction_batches(study(), model, inputs, **options | vars(deciding))
        verdicts = (
            batch.drop(columns=borrowed) for batch in answers.write(batches, model.labels[1])
        )
        if not report:
            return emit(verdicts, out)
        from misinfo_cli.report.model import prediction_page

        held = list(verdicts)
        emit_page(prediction_page(study(), model, held), report, [model_file, *inputs], None)
        return emit(held, out)

    @command(app)
    def explain(
        model_file: ModelFile,
        inputs: Annotated[
            list[Path] | None, Argument(metavar="[INPUT...]", help="Posts to give reasons for.")
        ] = None,
        *,
        top: Annotated[
            int | None,
            Option(
                min=0,
                metavar="N",
                help="Features for each member of the model; 0 is all. [default: 20; 3 a verdict]",
            ),
        ] = None,
        by_group: Annotated[bool, Option("--by-group", help="Add up each group.")] = False,
        deciding: Deciding,
        columns: Columns,
        report: Report,
        out: Output,
    ) -> None:
        """Show what drives a model or, with INPUT, each verdict (SHAP values, in log-odds)."""
        from misinfo_cli.cli.emit import emit, emit_page
        from misinfo_cli.engine.explain import drivers, reason_batches
        from misinfo_cli.engine.model import load_model

        model = load_model(model_file)
        options: dict[str, Any] = {"by_group": by_group} | ({} if top is None else {"top": top})
        table: Frames
        if inputs:
            table = reason_batches(
                study(), model, inputs, reading=columns.reading(), **options | vars(deciding)
            )
        else:
            table = [drivers(study(), model, **options)]
        if report:
            from misinfo_cli.report.model import model_page

            table = list(table)
            page = model_page(study(), model, table if inputs else None)
            emit_page(page, report, [model_file, *(inputs or [])], None)
        emit(table, out)
