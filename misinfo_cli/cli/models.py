"""`misinfo models`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from misinfo_cli.cli.console import log
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import WRITTEN, Jobs, Output, Seed
from misinfo_cli.cli.reading import Columns, Inputs
from misinfo_cli.networks.encoders import hub

app = new_group("List and download the language models, or train a student for your own phrases.")


@command(app, "list")
def list_(out: Output) -> None:
    """Show which models are bundled, cached, or still to be downloaded."""
    from misinfo_cli.cli.emit import emit
    from misinfo_cli.networks.inventory import list_models

    emit(list_models(), out)


@command(app)
def info(
    model_file: Annotated[Path, Argument(metavar="FILE", help="A file that `train` wrote.")],
    out: Output,
) -> None:
    """Show what a model was trained on, and how well it did."""
    from misinfo_cli.cli.emit import emit
    from misinfo_cli.engine.commands.info import model_info
    from misinfo_cli.studies import find_study

    emit(model_info(model_file, find_study), out)


@command(app)
def download(
    out: Output,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME|FILE...]",
            help="Hugging Face models, as NAME or NAME@COMMIT, or model files, for the "
            "commits that they need. [default: all that are listed]",
        ),
    ] = None,
) -> None:
    """Download models now, so that every command works offline later."""
    from misinfo_cli.api import download_models
    from misinfo_cli.cli.emit import emit

    emit(download_models(names or ()), out)


@command(app)
def distill(
    inputs: Inputs,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The student to write."), WRITTEN
    ],
    columns: Columns,
    idioms: Annotated[
        Path | None, Option(metavar="FILE", help="Your phrases, one a line. [default: the paper's]")
    ] = None,
    pairs: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Pairs of a post and a phrase for the teacher to score. [default: 400 a phrase]",
        ),
    ] = None,
    max_posts: Annotated[
        int, Option(min=50, metavar="N", help="Learn from a sample of at most this many posts.")
    ] = 20_000,
    epochs: Annotated[int, Option(min=1, metavar="N", help="Passes over the posts.")] = 4,
    zero_shot_model: Annotated[
        str, Option(metavar="NAME", help="The teacher: an NLI model's name or folder.")
    ] = hub.ZERO_SHOT_MODEL,
    start: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="A student or BERT model to start from. [default: the bundled student]",
        ),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = 0,
) -> None:
    """Train a fast student of BART on your own posts, for your own phrases.

    Use it with `misinfo conspiracy ... --student FILE`. The table gives each phrase's correlation
    with the teacher on a tenth of the posts, which training does not see.
    """
    from misinfo_cli.cli.emit import emit
    from misinfo_cli.io.files.destinations import atomic_path
    from misinfo_cli.io.posts.stream import PostStream
    from misinfo_cli.networks.distill import distill
    from misinfo_cli.networks.zero_shot import phrases

    batches = PostStream(inputs, columns.reading())
    distilled = distill.distill(
        (text for batch in batches for text in batch["text"]),
        phrases.read_phrases(idioms) if idioms else phrases.IDIOMS,
        answers=pairs,
        max_posts=max_posts,
        model=zero_shot_model,
        start=start,
        schedule=distill.Schedule(epochs=epochs, seed=seed),
        jobs=jobs,
    )
    with atomic_path(output) as partial:
        partial.write_bytes(distilled.file)
    log.info(f"Wrote {output}. Use it with --student {output}.")
    emit(distilled.fidelity, Output())
