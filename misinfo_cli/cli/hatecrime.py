"""`misinfo hatecrime`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

from misinfo_cli import api, hatecrime
from misinfo_cli.cli import trends
from misinfo_cli.cli.console import log
from misinfo_cli.cli.emit import emit
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import Output, Reporting
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import OUTPUT, Day, Flag
from misinfo_cli.hatecrime.options import (
    METHOD,
    WEEKS_AFTER,
    CrimeOptions,
    Exclude,
    Geo,
    LinkTest,
    ProtocolOption,
    StepOption,
    Training,
)

app = new_group("Test whether searches for conspiracy theories predict hate crime.")
app.add_typer(trends.app, name="trends")

_TRENDS = "A store, a download from the Trends website, or a table of dates and terms."

CrimesFile = Annotated[
    Path,
    Argument(metavar="CRIMES", help="Incidents, or a table of totals such as `crimes` writes."),
]
WeekStart = Annotated[
    Literal["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"] | None,
    Flag(METHOD, "DAY", "The first day of a week, such as monday. [default: sunday]"),
]


@command(app)
def crimes(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The FBI's file, or a city's.")],
    options: CrimeOptions,
    out: Output,
    report: Reporting,
    step: StepOption = "week",
    week_start: WeekStart = None,
    by: Annotated[
        Literal["state", "bias", "offence"] | None,
        Flag(METHOD, "", "Give each of these its own series."),
    ] = None,
) -> None:
    """Count incidents by week, day or month.

    A week without an incident is 0, a year without any report is empty, and an incident that is
    listed twice counts once. A part-week at either end is flagged in `partial`. With --by state,
    the table is the input of `test --panel`.
    """
    table = api.count_crimes(
        files, step=step, week_start=week_start, by=by, report=report, **options
    )
    emit(table, out)


@command(app, "test")
def test_links(
    file: CrimesFile,
    searches: Annotated[list[Path], Argument(metavar="TRENDS...", help=_TRENDS)],
    test: LinkTest,
    training: Training,
    options: CrimeOptions,
    out: Output,
    report: Reporting,
    state_effects: Annotated[
        Path | None, Flag(OUTPUT, "FILE", "With --panel, write each state's effects.", written=True)
    ] = None,
) -> None:
    """Test each term's searches against crime, at each lag.

    Lag k sets searches in week t - k against crime in week t, so at -1 the crime came first.
    Effects are for one standard deviation of the searches, with 95% intervals. The CNN's fits are
    cached, so a stopped run resumes.
    """
    if state_effects and not test.panel:
        raise InputError("--state-effects needs --panel.")
    effects = Output(state_effects)
    links = api.crime_links(file, searches, test, training, report=report, **options)
    if state_effects:
        emit(links.regions, effects)
    emit(links.table, out)
    log.info("\n".join(hatecrime.describe_links(links)))


@command(app)
def event(
    file: CrimesFile,
    day: Annotated[Day, Flag(METHOD, "DATE", "The first day that counts as after.", ["--date"])],
    options: CrimeOptions,
    out: Output,
    report: Reporting,
    weeks: Annotated[int, Flag(METHOD, "N", "The weeks after the date to count.")] = WEEKS_AFTER,
    exclude: Exclude = (),
) -> None:
    """Test whether crime changed after a date.

    The rate ratio is the count afterwards over what the trend and season of the three years before
    predict. Its interval and p-value come from doing the same at every other date.
    """
    result = api.crime_event(file, day, weeks=weeks, exclude=exclude, report=report, **options)
    emit(result.table, out)
    log.info("\n".join(hatecrime.describe_event(result)))


@command(app)
def forecast(
    file: CrimesFile,
    options: CrimeOptions,
    out: Output,
    report: Reporting,
    searches: Annotated[list[Path] | None, Argument(metavar="[TRENDS]...", help=_TRENDS)] = None,
    weeks: Annotated[int, Flag(METHOD, "N", "The number of weeks to forecast, up to 26.")] = 4,
    level: Annotated[
        float, Flag(METHOD, "P", "The share of counts that an interval should hold.")
    ] = 0.9,
    week_start: WeekStart = None,
    geo: Geo = None,
) -> None:
    """Forecast the weeks after the data, with a backtest.

    The backtest's error and coverage stand beside those of last week's count (naive), the same
    week last year (seasonal) and last year's mean.
    """
    result = api.crime_forecast(
        file,
        searches or None,
        weeks=weeks,
        level=level,
        week_start=week_start,
        geo=geo,
        report=report,
        **options,
    )
    emit(result.table, out)
    log.info("\n".join(hatecrime.describe_forecast(result)))


@command(app)
def models(
    file: CrimesFile,
    options: CrimeOptions,
    training: Training,
    out: Output,
    report: Reporting,
    protocol: ProtocolOption = "sound",
    week_start: WeekStart = None,
) -> None:
    """Compare the paper's forecasters with two plain means."""
    comparison = api.crime_models(
        file, training, protocol=protocol, week_start=week_start, report=report, **options
    )
    emit(comparison.table, out)
    log.info("\n".join(hatecrime.describe_comparison(comparison)))
