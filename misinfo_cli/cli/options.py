"""The arguments and options that only the command line has."""

import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import OUTPUT, Flag, ReportFiles

InputFiles = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Files, folders or archives; - is stdin.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")]


def output_flag(metavar: str, help: str) -> Flag:
    """The flag of a command's main output."""
    return Flag(OUTPUT, metavar, help, ["--output", "-o"], written=True)


@dataclass(frozen=True)
class Output:
    """Where a command's table goes."""

    output: Annotated[
        Path | None,
        output_flag(
            "FILE", "Write to a .csv, .tsv, .jsonl, .json, .parquet, .xlsx, .md or .tex file."
        ),
    ] = None
    format: Annotated[
        Literal["table", "csv", "tsv", "jsonl", "json", "parquet", "xlsx", "md", "tex"] | None,
        Flag(
            OUTPUT,
            "NAME",
            "Any of those formats, or table. [default: table on a terminal, csv in a pipe]",
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.output and self.format in (None, "table"):
            from misinfo_cli.io.tables.output import format_of

            format_of(self.output)


@dataclass(frozen=True)
class Reporting(ReportFiles):
    """`--report` and `--figures`, with the command line that asked for them."""

    command: str = field(default_factory=lambda: shlex.join(["misinfo", *sys.argv[1:]]))

    def __post_init__(self) -> None:
        if self.report and self.report.suffix.lower() not in (".html", ".htm", ""):
            raise InputError(
                f"{self.report}: a report is an HTML page, so end its name in .html. "
                "--figures saves its charts as PDF."
            )
