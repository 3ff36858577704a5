"""`misinfo hkfake translate` and `misinfo hkfake clouds`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from misinfo_cli.cli.console import log
from misinfo_cli.cli.options import WRITTEN, Jobs, Output, Report, Seed, split
from misinfo_cli.cli.reading import Columns, Inputs
from misinfo_cli.networks.encoders.hub import TRANSLATION_MODEL


def translate(
    inputs: Inputs,
    columns: Columns,
    out: Output,
    backend: Annotated[
        Literal["local", "google"],
        Option(help="google sends the text to Google, with the key in GOOGLE_TRANSLATE_API_KEY."),
    ] = "local",
    model: Annotated[
        str, Option(metavar="NAME", help="A Hugging Face translation model, or its folder.")
    ] = TRANSLATION_MODEL,
    prefix: Annotated[
        str, Option(metavar="TEXT", help="An instruction before each text, for models such as T5.")
    ] = "",
    lang: Annotated[
        list[str] | None,
        Option(metavar="CODE,...", help="The languages to translate. [default: zh]"),
    ] = None,
    jobs: Jobs = 0,
) -> None:
    """Translate Chinese posts into English, keeping the original in original_text."""
    from misinfo_cli.cli.emit import emit
    from misinfo_cli.io.posts.stream import PostStream
    from misinfo_cli.networks.translate import translation

    posts = PostStream(inputs, columns.reading()).batches("keep")
    languages = ["zh"] if lang is None else split(lang) or []
    english = translation.translate(
        posts, backend=backend, model=model, prefix=prefix, languages=languages, jobs=jobs
    )
    emit(english, out)


@dataclass(frozen=True)
class CloudOutput(Output):
    """Where the clouds go, or their counts."""

    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Draw the clouds in a .png, .jpg, .pdf or .svg, or write the counts as a table.",
        ),
        WRITTEN,
    ] = None

    def __post_init__(self) -> None:
        if not self.picture:
            super().__post_init__()

    @property
    def picture(self) -> Path | None:
        kinds = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
        return self.output if self.output and self.output.suffix.lower() in kinds else None


def clouds(
    inputs: Inputs,
    columns: Columns,
    out: CloudOutput,
    report: Report,
    by: Annotated[
        Literal["label", "lang", "both", "none"] | None,
        Option(help="One cloud for each. [default: label if there are labels, else lang]"),
    ] = None,
    words: Annotated[int, Option(min=1, metavar="N", help="The most words in a cloud.")] = 400,
    exclude: Annotated[
        list[str] | None, Option(metavar="WORD,...", help="Words to leave out.")
    ] = None,
    font: Annotated[
        Path | None,
        Option(metavar="FILE", help="A font file. [default: one that has the words' glyphs]"),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Draw word clouds, by label or by language."""
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.explore.word_counts import count_words
    from misinfo_cli.io.posts.stream import PostStream
    from misinfo_cli.report.posts.clouds import cloud_page, draw_clouds, save_sheet

    grouping = {"both": ["label", "lang"], "none": []}.get(by, [by]) if by else None
    posts = PostStream(inputs, columns.reading())
    counts = count_words(posts, grouping, most=words, exclude=split(exclude) or ())
    if out.picture or report:
        drawn = draw_clouds(counts, font, seed)
        if out.picture:
            save_sheet(drawn, out.picture)
        if report:
            emit_page(cloud_page(drawn), report, inputs, seed)
    else:
        log.info("These are the counts. To draw them, add -o clouds.png or --report clouds.html.")
    if not out.picture:
        emit(counts, out)
