"""The options that the `hatecrime` commands share."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from misinfo_cli.cli.options import INPUT, RUNNING, DateOrder, split
from misinfo_cli.core.errors import InputError

if TYPE_CHECKING:
    from misinfo_cli.hatecrime.crimes.series import Crimes

CHOOSING, METHOD = "Which crimes to count", "Method"
TRENDS_HELP = "A store, a download from the Trends website, or a table of dates and terms."


def parse_lags(text: str) -> list[int]:
    """The lags in `0,2,4` or `-1..3`."""
    lags: set[int] = set()
    for part in split(text.replace("−", "-")) or [""]:
        found = re.fullmatch(r"([-+]?\d{1,3})(?:\s*(?:\.\.|:|-|to)\s*([-+]?\d{1,3}))?", part)
        if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise InputError(f"--lags {text!r}: give whole numbers, such as 0,2,4 or -1..3.")
        lags.update(span)
    return sorted(lags)


def _filter(help: str, *names: str, metavar: str = "TEXT", **settings: Any) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel=CHOOSING, **settings)


def _column(help: str, *names: str) -> Any:
    return Option(*names, metavar="NAME", help=help, rich_help_panel=INPUT)


def method(help: str, *names: str, **settings: Any) -> Any:
    """An option under the heading for the method."""
    return Option(*names, help=help, rich_help_panel=METHOD, **settings)


CrimesFile = Annotated[
    Path,
    Argument(metavar="CRIMES", help="Incidents, or a table of totals such as `crimes` writes."),
]
WeekStart = Annotated[
    Literal["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"] | None,
    method("The first day of a week, such as monday. [default: sunday]", metavar="DAY"),
]
Step = Annotated[Literal["day", "week", "month"], method("The period to count in.")]
Protocol = Annotated[
    Literal["sound", "paper"], method("paper is the published method, which flatters.")
]
Exclude = Annotated[
    list[str] | None,
    method("Leave out these days, such as 2020-03-01..2020-06-30. Repeatable.", metavar="SPAN"),
]
Geo = Annotated[
    str | None,
    Option(
        metavar="CODE",
        help="The searches' region, if they have several or name none.",
        rich_help_panel=INPUT,
    ),
]
AbsentAsZero = Annotated[
    bool,
    Option(
        "--absent-as-zero",
        help="In a table of totals, a day, week or month without a row is a zero.",
        rich_help_panel=INPUT,
    ),
]
Engine = Annotated[
    Literal["fast", "keras"],
    Option(help="What trains the CNN. keras needs the tensorflow extra.", rich_help_panel=RUNNING),
]


@dataclass(frozen=True)
class CrimeOptions:
    """Which crimes to count, and how their file is laid out: the keywords of `read_crimes`."""

    state: Annotated[
        list[str] | None, _filter("Only this state: MI or Michigan. Repeatable.", metavar="STATE")
    ] = None
    agency: Annotated[
        list[str] | None, _filter("Only this agency, by name or ORI code. Repeatable.")
    ] = None
    start: Annotated[str | None, _filter("The first day.", "--from", metavar="DATE")] = None
    end: Annotated[str | None, _filter("The last day.", "--to", metavar="DATE")] = None
    bias: Annotated[list[str] | None, _filter("Only this bias, such as jewish. Repeatable.")] = None
    offence: Annotated[
        list[str] | None,
        _filter("Only this offence, such as assault. Repeatable.", "--offence", "--offense"),
    ] = None
    all_crimes: Annotated[
        bool,
        _filter("Also count rows that are unfounded or have no bias.", "--all-crimes", metavar=""),
    ] = False
    date_column: Annotated[str | None, _column("The column of the incident's day.")] = None
    count_column: Annotated[str | None, _column("The column of totals.")] = None
    id_column: Annotated[
        str | None, _column("The column that identifies an incident, or none.")
    ] = None
    bias_column: Annotated[str | None, _column("The column of biases.")] = None
    offence_column: Annotated[
        str | None, _column("The column of offences.", "--offence-column", "--offense-column")
    ] = None
    agency_column: Annotated[str | None, _column("The column of agencies.")] = None
    date_order: DateOrder = None
    absent_as_zero: AbsentAsZero = False

    def crimes(self, files: list[Path]) -> Crimes:
        """Read the crimes."""
        from misinfo_cli.hatecrime.crimes.series import read_crimes

        given = vars(self) | {"state": split(self.state)}
        chosen: dict[str, Any] = {name: value for name, value in given.items() if value}
        return read_crimes(files, **chosen)

    @property
    def for_searches(self) -> dict[str, Any]:
        """The keywords that `read_searches` shares."""
        return {
            name: getattr(self, name) for name in ("start", "end", "date_order", "absent_as_zero")
        }
