"""A text study's commands that use a model: `predict`, `explain` and `estimate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from misinfo_cli.cli.group import command
from misinfo_cli.cli.options import OUTPUT, Jobs, Output, Report, split
from misinfo_cli.cli.reading import Columns, Inputs, Positive
from misinfo_cli.cli.study_options import VERDICTS, Answers, Keep, ModelFile, VerdictOptions, option
from misinfo_cli.studies import find_study

if TYPE_CHECKING:
    from misinfo_cli.engine.model.model import Model


def add_using_commands(app: Typer, study: str, own_answers: type[Answers]) -> None:
    """`own_answers` has the study's options for a form of its own."""

    def load(path: Path) -> Model:
        from misinfo_cli.engine.model.file import open_model

        (model := open_model(path, find_study)[0]).require_study(find_study(study))
        return model

    @command(app, answers=own_answers)
    def predict(
        model_file: ModelFile,
        inputs: Inputs,
        *,
        verdicts: VerdictOptions,
        by_user: Annotated[
            bool, option(VERDICTS, "", "One row an account, from its posts' verdicts.", "--by-user")
        ] = False,
        columns: Columns,
        out: Output,
        keep: Keep = None,
        ranked: Annotated[
            bool, option(OUTPUT, "", "Put the highest probability first.", "--ranked")
        ] = False,
        answers: Answers,
        report: Report,
        jobs: Jobs = 0,
    ) -> None:
        """Give each post or author a verdict and a probability."""
        from misinfo_cli.cli.emit import emit, emit_page
        from misinfo_cli.engine.commands.predict import prediction_batches
        from misinfo_cli.engine.loader import Loader
        from misinfo_cli.engine.model.summary import Summary

        decision, kept = verdicts.decision(bool(answers.needs())), split(keep) or []
        summary = Summary(load(model_file), decision)
        borrowed = [column for column in answers.needs() if column not in kept]
        loader = Loader(
            find_study(study), inputs, columns.reading(), keep=kept + borrowed, jobs=jobs
        )
        batches = prediction_batches(loader, summary, by_user=by_user, ranked=ranked)
        written = answers.write(batches, summary.model.labels[1])
        tables = (batch.drop(columns=borrowed) for batch in written)
        if not report:
            return emit(tables, out)
        from misinfo_cli.report.study.model import prediction_page

        held = list(tables)
        emit_page(prediction_page(loader.study, summary, held), report, [model_file, *inputs], None)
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
                help="How many words, and how many features; 0 is all. [default: 20; 5 a verdict]",
            ),
        ] = None,
        by_group: Annotated[bool, Option("--by-group", help="Add up each group.")] = False,
        examples: Annotated[
            list[Path] | None,
            Option(metavar="FILE", help="The training posts, to show the nearest of them."),
        ] = None,
        verdicts: VerdictOptions,
        columns: Columns,
        out: Output,
        report: Report,
        jobs: Jobs = 0,
    ) -> None:
        """Show what drives a model or, with INPUT, each verdict.

        A verdict's contributions, with the remainder, add up to its log-odds.
        """
        import pandas as pd

        from misinfo_cli.cli.emit import emit, emit_page
        from misinfo_cli.engine.commands.explain import (
            LabelledExamples,
            importance_table,
            reason_batches,
            without_labels,
        )
        from misinfo_cli.engine.loader import Loader
        from misinfo_cli.engine.model.summary import Summary

        model, declared = load(model_file), find_study(study)
        if not inputs:
            if report:
                from misinfo_cli.report.study.model import model_page

                emit_page(model_page(declared, model), report, [model_file], None)
            return emit(
                importance_table(model, by_group=by_group, top=20 if top is None else top), out
            )
        summary, reading = Summary(model, verdicts.decision()), columns.reading()
        batches = reason_batches(
            Loader(declared, inputs, without_labels(reading), jobs=jobs),
            summary,
            by_group=by_group,
            top=5 if top is None else top,
            examples=LabelledExamples(examples, reading) if examples else None,
        )
        if not report:
            return emit(batches, out)
        from misinfo_cli.report.study.model import reasons_page

        table = pd.concat(batches, ignore_index=True)
        emit_page(reasons_page(declared, summary, table), report, [model_file, *inputs], None)
        return emit(table, out)

    @command(app)
    def estimate(
        model_file: ModelFile,
        inputs: Inputs,
        *,
        by: Annotated[
            str | None,
            Option(
                metavar="PERIOD|COLUMN", help="One row a day, week, month or value of a column."
            ),
        ] = None,
        columns: Columns,
        positive: Positive = None,
        out: Output,
        report: Report,
        jobs: Jobs = 0,
    ) -> None:
        """Estimate the positive class's share, with an interval.

        It corrects for the model's mistakes. With --labels for a random sample of INPUT, it holds
        even where the model does not.
        """
        from misinfo_cli.cli.emit import emit, emit_page
        from misinfo_cli.engine.commands.estimate import estimate
        from misinfo_cli.engine.loader import Loader

        model = load(model_file)
        loader = Loader(find_study(study), inputs, columns.reading(), by=by, jobs=jobs)
        result = estimate(model, loader, positive)
        if report:
            from misinfo_cli.report.study.estimate import estimate_page

            page = estimate_page(loader.study, model, result)
            emit_page(page, report, columns.files([model_file, *inputs]), None)
        emit(result.table, out)
