"""`misinfo hatecrime`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from misinfo_cli.cli import trends
from misinfo_cli.cli.console import log
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.hatecrime_options import (
    TRENDS_HELP,
    CrimeOptions,
    CrimesFile,
    Engine,
    Exclude,
    Geo,
    Protocol,
    Step,
    WeekStart,
    method,
    parse_lags,
)
from misinfo_cli.cli.options import OUTPUT, WRITTEN, Jobs, Output, Report, Seed, split
from misinfo_cli.core.errors import InputError

if TYPE_CHECKING:
    from misinfo_cli.hatecrime.crimes.series import Crimes
    from misinfo_cli.hatecrime.links import Links

app = new_group("Test whether searches for conspiracy theories predict hate crime.")
app.add_typer(trends.app, name="trends")


@command(app)
def crimes(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The FBI's file, or a city's.")],
    options: CrimeOptions,
    out: Output,
    report: Report,
    step: Step = "week",
    week_start: WeekStart = None,
    by: Annotated[
        Literal["state", "bias", "offence"] | None, method("Give each of these its own series.")
    ] = None,
) -> None:
    """Count incidents by week, day or month.

    A week without an incident is 0, a year without any report is empty, and an incident that is
    listed twice counts once. A part-week at either end is flagged in `partial`. With --by state,
    the table is the input of `test --panel`.
    """
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.hatecrime.crimes.unreported import warn_zero_runs
    from misinfo_cli.hatecrime.findings import describe_counts

    chosen = options.crimes(files)
    table = chosen.table(step, week_start)
    counts = table.set_index(step)["count"].astype(float)
    log.info(describe_counts(counts))
    if starts := [f"{start:%Y-%m-%d}" for start in table[step][table["partial"]]]:
        log.info(f"Flagged as part-{step}s: {', '.join(starts)}.")
    silence = warn_zero_runs(counts)
    if report:
        from misinfo_cli.report.hatecrime import crimes_page

        emit_page(crimes_page(chosen, counts, [*chosen.caveats, silence]), report, files, None)
    emit(chosen.table(step, week_start, by) if by else table, out)


@dataclass(frozen=True)
class _TestOptions:
    lags: Annotated[
        str, method("Periods from searches to crime, such as 0,2,4 or -1..3.", metavar="LIST")
    ] = "-1..3"
    step: Step = "week"
    panel: Annotated[bool, method("Pool the states, each with its own searches.", "--panel")] = (
        False
    )
    by: Annotated[
        Literal["bias", "offence"] | None, method("Test each of these, under one adjustment.")
    ] = None
    control: Annotated[
        list[Path] | None,
        method(
            "Adjust for the series in this table, laid out as TRENDS. Repeatable.", metavar="FILE"
        ),
    ] = None
    exclude: Exclude = None
    alpha: Annotated[
        float, method("The chance of any false alarm in the whole table.", metavar="P")
    ] = 0.05
    no_cnn: Annotated[bool, method("Leave out the CNN, which is the slow part.", "--no-cnn")] = (
        False
    )
    protocol: Protocol = "sound"
    geo: Geo = None
    state_effects: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="With --panel, write each state's effects.", rich_help_panel=OUTPUT
        ),
        WRITTEN,
    ] = None
    engine: Engine = "fast"
    seed: Seed = 0
    jobs: Jobs = 0

    def __post_init__(self) -> None:
        given = {
            "--no-cnn": self.no_cnn,
            "--panel": self.panel,
            "--by": self.by,
            "--control": self.control,
            "--exclude": self.exclude,
            "--step": self.step != "week",
        }
        if self.protocol == "paper" and (flag := next(filter(given.get, given), None)):
            raise InputError(
                f"The paper's protocol is the CNN on one weekly series. Leave out {flag} or "
                "--protocol paper."
            )
        if self.panel and self.by:
            raise InputError(
                f"--panel tests one kind of crime. Choose it with --{self.by}, not --by."
            )
        if self.state_effects and not self.panel:
            raise InputError("--state-effects needs --panel.")


@command(app, "test")
def test_links(
    file: CrimesFile,
    searches: Annotated[list[Path], Argument(metavar="TRENDS...", help=TRENDS_HELP)],
    test: _TestOptions,
    options: CrimeOptions,
    out: Output,
    report: Report,
) -> None:
    """Test each term's searches against crime, at each lag.

    Lag k sets searches in week t - k against crime in week t, so at -1 the crime came first.
    Effects are for one standard deviation of the searches, with 95% intervals. The CNN's fits are
    cached, so a stopped run resumes.
    """
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.hatecrime.findings import describe_links

    lags, chosen = parse_lags(test.lags), options.crimes([file])
    links = (_pooled if test.panel else _in_one_place)(chosen, searches, lags, test, options)
    if report:
        from misinfo_cli.report.hatecrime_links import links_page

        comparison = None
        if test.protocol == "paper":
            from misinfo_cli.hatecrime import Training, compare_models

            training = Training(test.engine, test.seed, test.jobs)
            comparison = compare_models(links.paired.counts, "paper", training)
        inputs = [file, *searches, *(test.control or [])]
        emit_page(links_page(links, chosen, comparison), report, inputs, test.seed)
    if test.state_effects and links.regions is not None:
        emit(links.regions, Output(test.state_effects))
    emit(links.table, out)
    log.info("\n".join(describe_links(links)))


@command(app)
def event(
    file: CrimesFile,
    day: Annotated[
        str,
        method("The first day that counts as after.", "--date", metavar="DATE"),
    ],
    options: CrimeOptions,
    out: Output,
    report: Report,
    weeks: Annotated[int, method("The weeks after the date to count.", metavar="N")] = 26,
    exclude: Exclude = None,
) -> None:
    """Test whether crime changed after a date.

    The rate ratio is the count afterwards over what the trend and season of the three years before
    predict. Its interval and p-value come from doing the same at every other date.
    """
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.hatecrime.findings import describe_event
    from misinfo_cli.hatecrime.inference.events import event_test

    result = event_test(options.crimes([file]), day, weeks=weeks, exclude=split(exclude) or ())
    if report:
        from misinfo_cli.report.hatecrime import event_page

        emit_page(event_page(result), report, [file], None)
    emit(result.table, out)
    log.info("\n".join(describe_event(result)))


@command(app)
def forecast(
    file: CrimesFile,
    options: CrimeOptions,
    out: Output,
    report: Report,
    searches: Annotated[
        list[Path] | None, Argument(metavar="[TRENDS]...", help=TRENDS_HELP)
    ] = None,
    weeks: Annotated[int, method("The number of weeks to forecast, up to 26.", metavar="N")] = 4,
    level: Annotated[
        float, method("The share of counts that an interval should hold.", metavar="P")
    ] = 0.9,
    week_start: WeekStart = None,
    geo: Geo = None,
) -> None:
    """Forecast the weeks after the data, with a backtest.

    The backtest's error and coverage stand beside those of last week's count (naive), the same
    week last year (seasonal) and last year's mean.
    """
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.hatecrime import read_searches
    from misinfo_cli.hatecrime.findings import describe_forecast
    from misinfo_cli.hatecrime.forecasting.forecast import forecast_crimes

    chosen, searched = options.crimes([file]), None
    if searches:
        searched = read_searches(searches, geo=geo, prefer=chosen.region, **options.for_searches)
    result = forecast_crimes(chosen, searched, weeks=weeks, week_start=week_start, level=level)
    if report:
        from misinfo_cli.report.hatecrime import forecast_page

        emit_page(forecast_page(result), report, [file, *(searches or [])], None)
    emit(result.table, out)
    log.info("\n".join(describe_forecast(result)))


@command(app)
def models(
    file: CrimesFile,
    options: CrimeOptions,
    out: Output,
    report: Report,
    protocol: Protocol = "sound",
    week_start: WeekStart = None,
    engine: Engine = "fast",
    seed: Seed = 0,
    jobs: Jobs = 0,
) -> None:
    """Compare the paper's forecasters with two plain means."""
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.hatecrime import Training, compare_models
    from misinfo_cli.hatecrime.findings import describe_comparison

    training = Training(engine, seed, jobs)
    comparison = compare_models(options.crimes([file]), protocol, training, week_start=week_start)
    if report:
        from misinfo_cli.report.hatecrime import models_page

        emit_page(models_page(comparison), report, [file], seed)
    emit(comparison.table, out)
    log.info("\n".join(describe_comparison(comparison)))


def _in_one_place(
    chosen: Crimes, files: list[Path], lags: list[int], test: _TestOptions, options: CrimeOptions
) -> Links:
    from misinfo_cli.hatecrime import paper_test, read_searches, sound_test

    shared: dict[str, Any] = options.for_searches | {"step": test.step, "prefer": chosen.region}
    searches, training = read_searches(files, geo=test.geo, **shared), None
    if not test.no_cnn:
        from misinfo_cli.hatecrime.forecasting.fits import Training

        training = Training(test.engine, test.seed, test.jobs)
    if test.protocol == "paper":
        return paper_test(chosen, searches, lags, training=training)
    return sound_test(
        chosen,
        searches,
        lags,
        control=[read_searches(file, **shared) for file in test.control or []],
        exclude=split(test.exclude) or (),
        by=test.by,
        alpha=test.alpha,
        cnn=not test.no_cnn,
        seed=test.seed,
        training=training,
    )


def _pooled(
    chosen: Crimes, files: list[Path], lags: list[int], test: _TestOptions, options: CrimeOptions
) -> Links:
    from misinfo_cli.hatecrime import panel_test, read_regional_searches

    shared: dict[str, Any] = options.for_searches | {"step": test.step}
    return panel_test(
        chosen,
        read_regional_searches(files, geo=split(test.geo), **shared),
        lags,
        control=read_regional_searches(test.control, **shared) if test.control else None,
        exclude=split(test.exclude) or (),
        alpha=test.alpha,
        seed=test.seed,
    )
