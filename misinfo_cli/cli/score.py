"""`misinfo score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import Output, Report, Seed
from misinfo_cli.cli.reading import LabelColumn, LabelMap, Positive

app = new_group("")


@command(app)
def score(
    predictions: Annotated[
        Path, Argument(metavar="PREDICTIONS", help="What `predict` wrote, or PAN's answers.")
    ],
    truth: Annotated[
        Path, Argument(metavar="TRUTH", help="Labels, labelled posts, or PAN's truth files.")
    ],
    *,
    label_column: LabelColumn = None,
    label_map: LabelMap = None,
    positive: Positive = None,
    seed: Seed = 0,
    report: Report,
    out: Output,
) -> None:
    """Score predictions against the truth, with intervals."""
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.engine.commands.score import score
    from misinfo_cli.io.labels.reader import parse_label_map

    result = score(
        predictions,
        truth,
        label_column=label_column,
        label_map=parse_label_map(label_map),
        positive=positive,
        seed=seed,
    )
    if report:
        from misinfo_cli.report.study.evaluation import score_page

        emit_page(score_page(result), report, [predictions, truth], seed)
    emit(result.metrics, out)
