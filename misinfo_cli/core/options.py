"""The types of options, and how the command line shows one.

An option that several functions pass on is declared once, as a field of a `TypedDict` or a
dataclass that is annotated with a `Flag`. Modules of options import no library, so that `--help`
stays instant.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

if TYPE_CHECKING:
    import pandas as pd

type PathLike = str | os.PathLike[str]
#: A path or a table in memory, several of those, or a list of texts.
type Inputs = Iterable[PathLike | pd.DataFrame] | PathLike | pd.DataFrame
#: One name, several, or several parted by commas.
type Names = str | Sequence[str]
#: One name, where a user might be tempted to give several.
type Name = str
#: One text or several. A comma is part of a text.
type Texts = str | Sequence[str]
#: Texts, or a file with one a line.
type Phrases = str | Sequence[str] | Path
#: Hashtags parted by commas, or files of them.
type Hashtags = str | Collection[str] | Path
type Numbers = int | Sequence[int]
type Lags = Sequence[int]
type Files = Sequence[PathLike]
#: The smallest and the largest n.
type Sizes = tuple[int, int]
#: A number from 0 to 1.
type Share = float
type Day = date | str
#: A model's name, or its path.
type NetworkName = str | os.PathLike[str]
#: A column's name, or its number from 1.
type ColumnName = str | int
type ColumnNames = str | int | Sequence[str | int]
type LabelMap = Mapping[str, str]

#: The headings that many commands' `--help` share.
INPUT, LABELS, OUTPUT, RUNNING = "Reading the input", "Labels", "Output", "Running"


@dataclass(frozen=True)
class Flag:
    """An option's line in `--help`."""

    heading: str
    metavar: str
    help: str
    #: Its spellings, where they do not follow from its name.
    names: Sequence[str] = ()
    min: int | None = None
    max: int | None = None
    #: For a field of a `TypedDict`, which can't have a default of its own.
    default: Any = None
    #: Whether it names a file to write.
    written: bool = False


Seed = Annotated[int, Flag(RUNNING, "N", "Random seed.", min=0, max=2**31 - 1)]
Jobs = Annotated[int, Flag(RUNNING, "N", "Number of cores to use; 0 is all.", min=0)]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    Flag(INPUT, "", "Whether 03/04/2019 has the day or the month first."),
]
Sheet = Annotated[
    Names | None,
    Flag(INPUT, "NAME,...", "Read only these sheets of a workbook, or lists of a JSON file."),
]


@dataclass(frozen=True)
class ReportFiles:
    """Where a command's page and charts go. It is false when neither is wanted."""

    report: Annotated[
        Path | None, Flag(OUTPUT, "FILE", "Write a self-contained HTML page.", written=True)
    ] = None
    figures: Annotated[Path | None, Flag(OUTPUT, "DIR", "Save each chart as PNG and PDF.")] = None
    #: The command line, for the page to record.
    command: str = ""

    def __bool__(self) -> bool:
        return bool(self.report or self.figures)


#: The path of an HTML page to write, if any.
type Report = PathLike | ReportFiles | None


def given_options[T: Mapping[str, object]](options: T, kind: type[T]) -> T:
    """A function's keywords without those that are None. One that `kind` lacks is an error."""
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    return cast("T", {name: value for name, value in options.items() if value is not None})


def as_names(names: Names | None) -> list[str]:
    """Return the names as a list, each once."""
    parts = names.split(",") if isinstance(names, str) else names or ()
    return list(dict.fromkeys(name.strip() for name in parts if name.strip()))
