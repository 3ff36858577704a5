"""Options that mean the same in every command."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from misinfo_cli.core.errors import InputError

#: Marks a path that a command writes: `Annotated[Path | None, Option(...), WRITTEN]`.
WRITTEN = object()

#: Headings that many commands' `--help` share: `Option(..., rich_help_panel=OUTPUT)`.
INPUT, LABELS, OUTPUT, RUNNING = "Reading the input", "Labels", "Output", "Running"

Seed = Annotated[
    int, Option(min=0, max=2**31 - 1, metavar="N", help="Random seed.", rich_help_panel=RUNNING)
]
Jobs = Annotated[
    int,
    Option(min=0, metavar="N", help="Number of cores to use; 0 is all.", rich_help_panel=RUNNING),
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    Option(help="Whether 03/04/2019 has the day or the month first.", rich_help_panel=INPUT),
]


@dataclass(frozen=True)
class Output:
    """Where a command's table goes."""

    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write to a .csv, .tsv, .jsonl, .json, .parquet, .xlsx, .md or .tex file.",
            rich_help_panel=OUTPUT,
        ),
        WRITTEN,
    ] = None
    format: Annotated[
        Literal["table", "csv", "tsv", "jsonl", "json", "parquet", "xlsx", "md", "tex"] | None,
        Option(
            "--format",
            metavar="NAME",
            help="Any of those formats, or table. [default: table on a terminal, csv in a pipe]",
            rich_help_panel=OUTPUT,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.output and self.format in (None, "table"):
            from misinfo_cli.io.tables.output import format_of

            format_of(self.output)


@dataclass(frozen=True)
class Report:
    """Where a command's page and charts go. False when neither is wanted."""

    report: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a self-contained HTML page.", rich_help_panel=OUTPUT),
        WRITTEN,
    ] = None
    figures: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save each chart as PNG and PDF.", rich_help_panel=OUTPUT),
    ] = None

    def __post_init__(self) -> None:
        if self.report and self.report.suffix.lower() not in (".html", ".htm", ""):
            raise InputError(
                f"{self.report}: a report is an HTML page, so end its name in .html. "
                "--figures saves its charts as PDF."
            )

    def __bool__(self) -> bool:
        return bool(self.report or self.figures)


def split(given: str | Sequence[str] | None) -> list[str] | None:
    """The items of a list option, or None if it was not given.

    Declare the option as `list[str] | None`, and `--x a --x b` is the same as `--x a,b`.
    """
    if given is None:
        return None
    joined = given if isinstance(given, str) else ",".join(given)
    return [item.strip() for item in joined.split(",") if item.strip()]
