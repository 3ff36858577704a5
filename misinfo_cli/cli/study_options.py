"""The options of the text studies' commands."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from misinfo_cli.cli.options import OUTPUT, split
from misinfo_cli.core.errors import InputError

if TYPE_CHECKING:
    from misinfo_cli.engine.model.verdicts import Decision
    from misinfo_cli.io.tables.output import Frames

POSTS, FEATURES, MODEL = "Which posts count", "Features", "The model"
HOLDING_OUT, VERDICTS = "What is held out", "Verdicts"


def option(panel: str, metavar: str, help: str, *flags: str, **settings: Any) -> Any:
    """An option under a heading of `--help`."""
    return Option(*flags, metavar=metavar or None, help=help, rich_help_panel=panel, **settings)


ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")]
MinPosts = Annotated[
    int | None, option(POSTS, "N", "Judge no author with fewer posts. [default: 10]", min=1)
]
MaxPosts = Annotated[
    int | None,
    option(
        POSTS,
        "N",
        "Use an author's latest N posts; 0 is all. [default: 100 or 500, by method]",
        min=0,
    ),
]
SpacyModel = Annotated[
    str | None, option(FEATURES, "NAME", "A spaCy model to use in place of the bundled tagger.")
]
PerPost = Annotated[
    bool | None,
    option(
        MODEL,
        "",
        "Judge single posts, or authors. [default: as the study and the labels suggest]",
        "--per-post/--per-author",
        show_default=False,
    ),
]
Keep = Annotated[list[str] | None, option(OUTPUT, "A,B", "Columns of the input to carry along.")]
Protocol = Annotated[
    Literal["sound", "paper"],
    option(MODEL, "", "`paper` follows the paper's own procedure, which may flatter the score."),
]


@dataclass(frozen=True)
class Features:
    """What to compute from the posts. Each study adds its own."""

    groups: Annotated[
        list[str] | None, option(FEATURES, "A,B", "Feature groups. The study's help lists them.")
    ] = None

    def parameters(self) -> dict[str, Any]:
        """The same, as `api` names them."""
        own = {**vars(self), "groups": split(self.groups)}
        return own | {"tagger": own.pop("spacy_model", None)}


@dataclass(frozen=True)
class Fitting:
    """The members' options, in `evaluate` and `train` alike."""

    undersample: Annotated[
        bool | None, option(MODEL, "", "Train on equally many of each class.", show_default=False)
    ] = None
    encoder: Annotated[
        str | None,
        option(
            MODEL,
            "NAME",
            "The Hugging Face encoder that the stack embeds with, or that the transformer "
            "fine-tunes. `none` gives a stack that needs no download.",
        ),
    ] = None
    char_ngrams: Annotated[str | None, option(MODEL, "N-M", "Sizes of character n-grams.")] = None
    word_ngrams: Annotated[str | None, option(MODEL, "N-M", "Sizes of word n-grams.")] = None

    def options(self, features: Features) -> dict[str, Any]:
        """These and the features' options, as the engine takes them."""
        from misinfo_cli.engine.options import given_options

        sizes = {"char_ngrams": _sizes(self.char_ngrams), "word_ngrams": _sizes(self.word_ngrams)}
        return given_options(features.parameters() | vars(self) | sizes)


@dataclass(frozen=True)
class VerdictOptions:
    """How a probability becomes a verdict."""

    threshold: Annotated[
        str, option(VERDICTS, "P", "Give the positive class from this probability on.")
    ] = "0.5"
    prevalence: Annotated[
        str | None,
        option(VERDICTS, "P", "How common the positive class is in this input, as 0.05 or 5%."),
    ] = None
    judge_all: Annotated[
        bool, option(VERDICTS, "", "Also judge what is unlike the training data.", "--judge-all")
    ] = False

    def decision(self, judge_all: bool = False) -> Decision:
        from misinfo_cli.engine.model.verdicts import Decision

        prevalence = None if self.prevalence is None else _share(self.prevalence, "--prevalence")
        return Decision(
            _share(self.threshold, "--threshold"), prevalence, self.judge_all or judge_all
        )


@dataclass(frozen=True)
class Answers:
    """A study's own form for its verdicts, which must have every unit's. Most have none."""

    def needs(self) -> list[str]:
        """The post table's columns that `write` must be given; none if it writes nothing."""
        return []

    def write(self, verdicts: Frames, positive: str) -> Frames:
        """Write the verdicts as they pass."""
        return verdicts


def _share(text: str, flag: str) -> float:
    found = re.fullmatch(r"\s*(\d*[.,]?\d+(?:[eE]-\d+)?)\s*(%?)\s*", text)
    share = float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else 2
    if share > 1:
        raise InputError(f"{flag} is {text!r}. Give a share from 0 to 1, as 0.05 or 5%.")
    return share


def _sizes(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d+)\s*(?:[-,]\s*(\d+))?\s*", text)):
        raise InputError(f"N-gram sizes {text!r} are unclear. Write them as 3 or 1-5.")
    return int(found[1]), int(found[2] or found[1])
