"""`misinfo models`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from misinfo_cli import api
from misinfo_cli.cli.console import log
from misinfo_cli.cli.emit import emit
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import InputFiles, Output, output_flag
from misinfo_cli.core.options import Flag, Jobs, Seed
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.networks.encoders import hub

app = new_group("List and download the language models, or train a student for your own phrases.")


@command(app, "list")
def list_(out: Output) -> None:
    """Show which models are bundled, cached, or still to be downloaded."""
    emit(api.list_models(), out)


@command(app)
def info(
    model_file: Annotated[Path, Argument(metavar="FILE", help="A file that `train` wrote.")],
    out: Output,
) -> None:
    """Show what a model was trained on, and how well it did."""
    emit(api.model_info(model_file), out)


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
    emit(api.download_models(names or ()), out)


@command(app)
def distill(
    inputs: InputFiles,
    output: Annotated[Path, output_flag("FILE", "The student to write.")],
    reading: Reading,
    idioms: Annotated[
        Path | None, Flag("", "FILE", "Your phrases, one a line. [default: the paper's]")
    ] = None,
    pairs: Annotated[
        int | None,
        Flag(
            "",
            "N",
            "Pairs of a post and a phrase for the teacher to score. [default: 400 a phrase]",
            min=1,
        ),
    ] = None,
    max_posts: Annotated[
        int, Flag("", "N", "Learn from a sample of at most this many posts.", min=50)
    ] = 20_000,
    epochs: Annotated[int, Flag("", "N", "Passes over the posts.", min=1)] = 4,
    zero_shot_model: Annotated[
        str, Flag("", "NAME", "The teacher: an NLI model's name or folder.")
    ] = hub.ZERO_SHOT_MODEL,
    start: Annotated[
        str | None,
        Flag("", "NAME", "A student or BERT model to start from. [default: the bundled student]"),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = 0,
) -> None:
    """Train a fast student of BART on your own posts, for your own phrases.

    Use it with `misinfo conspiracy ... --student FILE`. The table gives each phrase's correlation
    with the teacher on a tenth of the posts, which training does not see.
    """
    fidelity = api.distill(
        inputs,
        output,
        idioms=idioms,
        pairs=pairs,
        max_posts=max_posts,
        epochs=epochs,
        zero_shot_model=zero_shot_model,
        start=start,
        reading=reading,
        seed=seed,
        jobs=jobs,
    )
    log.info(f"Wrote {output}. Use it with --student {output}.")
    emit(fidelity, Output())
