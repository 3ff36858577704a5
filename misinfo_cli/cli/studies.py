"""`misinfo conspiracy`, `misinfo pan-profile` and `misinfo hkfake`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from misinfo_cli import api
from misinfo_cli.cli.console import log
from misinfo_cli.cli.emit import emit
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import InputFiles, Output, Reporting, output_flag
from misinfo_cli.cli.study_commands import add_study_commands
from misinfo_cli.core.options import Flag, Jobs, Names, Seed
from misinfo_cli.engine.options import FeedOptions, PostOptions, TaggerOptions, ZeroShotOptions
from misinfo_cli.explore.options import FilterOptions
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.networks.encoders.hub import TRANSLATION_MODEL

conspiracy = new_group(
    """Which posts, or authors, read like conspiracy theory.

    \b
    Methods:     stack, paper, ngrams, transformer
    Classifiers: lightgbm, logistic, knn, naive-bayes, svm, mlp, ridge, lda,
                 qda, tree, forest, xgboost
    Groups:      emotions, idioms, linguistic (or its parts: lexical,
                 syntactical, semantic, structural, readability), feed
    """
)
pan_profile = new_group(
    """Which authors spread fake news; one model for each language.

    \b
    Methods:     stack, stylometry, ngrams, transformer
    Classifiers: forest, tree, knn, svm, and those of `conspiracy`
    Groups:      style, personality, feed
    """
)
hkfake = new_group(
    """Find an event's posts by their hashtags, then tell fake from real.

    \b
    Methods:     stack, paper, ngrams, transformer
    Classifiers: forest, naive-bayes, svm, c45, tree, and those of `conspiracy`
    Groups:      morphology, vocabulary, parts-of-speech, sentiment, entropy, feed
    """
)


@command(hkfake, "filter")
def filter_posts(
    inputs: InputFiles,
    *,
    seeds: Annotated[
        Path | None, Flag("", "FILE", "Hashtags, one a line. [default: the Hong Kong list]")
    ] = None,
    options: FilterOptions,
    hashtags: Annotated[
        Path | None,
        Flag(
            "", "FILE", "Write each hashtag's count and lift; --seeds reads it back.", written=True
        ),
    ] = None,
    reading: Reading,
    out: Output,
) -> None:
    """Keep the posts that carry a seed hashtag, or one that often comes with a seed."""
    counts = Output(hashtags, "csv" if hashtags and hashtags.suffix == ".txt" else None)
    # The counts are written before the posts, so that `| head` does not lose them.
    write_counts = partial(emit, out=counts) if hashtags else None
    emit(api.filter_batches(inputs, seeds, reading, on_counts=write_counts, **options), out)


@command(hkfake)
def translate(
    inputs: InputFiles,
    reading: Reading,
    out: Output,
    backend: Annotated[
        Literal["local", "google"],
        Flag("", "", "google sends the text to Google, with the key in GOOGLE_TRANSLATE_API_KEY."),
    ] = "local",
    model: Annotated[
        str, Flag("", "NAME", "A Hugging Face translation model, or its folder.")
    ] = TRANSLATION_MODEL,
    prefix: Annotated[
        str, Flag("", "TEXT", "An instruction before each text, for models such as T5.")
    ] = "",
    lang: Annotated[
        Names | None, Flag("", "CODE,...", "The languages to translate. [default: zh]")
    ] = None,
    jobs: Jobs = 0,
) -> None:
    """Translate Chinese posts into English, keeping the original in original_text."""
    batches = api.translation_batches(
        inputs,
        backend=backend,
        model=model,
        prefix=prefix,
        languages="zh" if lang is None else lang,
        reading=reading,
        jobs=jobs,
    )
    emit(batches, out)


@dataclass(frozen=True)
class CloudOutput(Output):
    """Where the clouds go, or their counts."""

    output: Annotated[
        Path | None,
        output_flag(
            "FILE", "Draw the clouds in a .png, .jpg, .pdf or .svg, or write the counts as a table."
        ),
    ] = None

    def __post_init__(self) -> None:
        if not self.picture:
            super().__post_init__()

    @property
    def picture(self) -> Path | None:
        kinds = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
        return self.output if self.output and self.output.suffix.lower() in kinds else None


@command(hkfake)
def clouds(
    inputs: InputFiles,
    reading: Reading,
    out: CloudOutput,
    report: Reporting,
    by: Annotated[
        Literal["label", "lang", "both", "none"] | None,
        Flag("", "", "One cloud for each. [default: label if there are labels, else lang]"),
    ] = None,
    words: Annotated[int, Flag("", "N", "The most words in a cloud.", min=1)] = 400,
    exclude: Annotated[Names, Flag("", "WORD,...", "Words to leave out.")] = (),
    font: Annotated[
        Path | None, Flag("", "FILE", "A font file. [default: one that has the words' glyphs]")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Draw word clouds, by label or by language."""
    counts = api.word_counts(
        inputs,
        by=by,
        words=words,
        exclude=exclude,
        picture=out.picture,
        font=font,
        reading=reading,
        report=report,
        seed=seed,
    )
    if not (out.picture or report):
        log.info("These are the counts. To draw them, add -o clouds.png or --report clouds.html.")
    if not out.picture:
        emit(counts, out)


add_study_commands(
    conspiracy, api.CONSPIRACY, PostOptions, FeedOptions, ZeroShotOptions, TaggerOptions
)
add_study_commands(pan_profile, api.PAN_PROFILE, FeedOptions, pan_output=True)
add_study_commands(hkfake, api.HKFAKE, TaggerOptions)
