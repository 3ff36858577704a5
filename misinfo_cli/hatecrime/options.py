"""The options that the `hatecrime` commands share."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import (
    INPUT,
    RUNNING,
    DateOrder,
    Day,
    Files,
    Flag,
    Jobs,
    Lags,
    Names,
    Seed,
    Sheet,
    Texts,
)

CHOOSING, METHOD = "Which crimes to count", "Method"

#: How many weeks after an event are counted.
WEEKS_AFTER = 26

StepOption = Annotated[Literal["day", "week", "month"], Flag(METHOD, "", "The period to count in.")]
ProtocolOption = Annotated[
    Literal["sound", "paper"], Flag(METHOD, "", "paper is the published method, which flatters.")
]
Exclude = Annotated[
    Names,
    Flag(METHOD, "SPAN", "Leave out these days, such as 2020-03-01..2020-06-30. Repeatable."),
]
Geo = Annotated[
    str | None, Flag(INPUT, "CODE", "The searches' region, if they have several or name none.")
]
AbsentAsZero = Annotated[
    bool, Flag(INPUT, "", "In a table of totals, a day, week or month without a row is a zero.")
]


class SeriesOptions(TypedDict, total=False):
    """What the readers of crimes and of searches share. `start` and `end` are included."""

    start: Annotated[Day | None, Flag(CHOOSING, "DATE", "The first day.", ["--from"])]
    end: Annotated[Day | None, Flag(CHOOSING, "DATE", "The last day.", ["--to"])]
    date_order: DateOrder
    absent_as_zero: AbsentAsZero
    sheet: Sheet


class CrimeOptions(SeriesOptions, total=False):
    """Which crimes to count, and how their file is laid out."""

    state: Annotated[Names, Flag(CHOOSING, "STATE", "Only this state: MI or Michigan. Repeatable.")]
    agency: Annotated[
        Texts, Flag(CHOOSING, "TEXT", "Only this agency, by name or ORI code. Repeatable.")
    ]
    bias: Annotated[Texts, Flag(CHOOSING, "TEXT", "Only this bias, such as jewish. Repeatable.")]
    offence: Annotated[
        Texts,
        Flag(
            CHOOSING,
            "TEXT",
            "Only this offence, such as assault. Repeatable.",
            ["--offence", "--offense"],
        ),
    ]
    all_crimes: Annotated[
        bool, Flag(CHOOSING, "", "Also count rows that are unfounded or have no bias.")
    ]
    date_column: Annotated[str, Flag(INPUT, "NAME", "The column of the incident's day.")]
    count_column: Annotated[str, Flag(INPUT, "NAME", "The column of totals.")]
    id_column: Annotated[
        str, Flag(INPUT, "NAME", "The column that identifies an incident, or none.")
    ]
    bias_column: Annotated[str, Flag(INPUT, "NAME", "The column of biases.")]
    offence_column: Annotated[
        str,
        Flag(INPUT, "NAME", "The column of offences.", ["--offence-column", "--offense-column"]),
    ]
    agency_column: Annotated[str, Flag(INPUT, "NAME", "The column of agencies.")]


@dataclass(frozen=True)
class Training:
    """How to train the CNN. Results depend on the engine and the seed, not on `jobs`."""

    engine: Annotated[
        Literal["fast", "keras"],
        Flag(RUNNING, "", "What trains the CNN. keras needs the tensorflow extra."),
    ] = "fast"
    seed: Seed = 0
    jobs: Jobs = 0


@dataclass(frozen=True)
class LinkTest:
    """Which test of searches against crime to run."""

    lags: Annotated[
        Lags, Flag(METHOD, "LIST", "Periods from searches to crime, such as 0,2,4 or -1..3.")
    ] = range(-1, 4)
    step: StepOption = "week"
    panel: Annotated[bool, Flag(METHOD, "", "Pool the states, each with its own searches.")] = False
    by: Annotated[
        Literal["bias", "offence"] | None,
        Flag(METHOD, "", "Test each of these, under one adjustment."),
    ] = None
    control: Annotated[
        Files,
        Flag(
            METHOD, "FILE", "Adjust for the series in this table, laid out as TRENDS. Repeatable."
        ),
    ] = ()
    exclude: Exclude = ()
    alpha: Annotated[
        float, Flag(METHOD, "P", "The chance of any false alarm in the whole table.")
    ] = 0.05
    no_cnn: Annotated[bool, Flag(METHOD, "", "Leave out the CNN, which is the slow part.")] = False
    protocol: ProtocolOption = "sound"
    geo: Geo = None

    def __post_init__(self) -> None:
        given = {
            "`no_cnn=True`": self.no_cnn,
            "`panel=True`": self.panel,
            "`by=`": self.by,
            "`control=`": self.control,
            "`exclude=`": self.exclude,
            "`step=`": self.step != "week",
        }
        if self.protocol == "paper" and (name := next(filter(given.get, given), None)):
            raise InputError(
                f"The paper's protocol is the CNN on one weekly series. Leave out {name} or "
                '`protocol="paper"`.'
            )
        if self.panel and self.by:
            raise InputError(
                f"`panel=True` tests one kind of crime. Choose it with `{self.by}=`, not `by=`."
            )
