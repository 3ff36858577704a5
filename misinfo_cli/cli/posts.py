"""`misinfo posts`."""

from pathlib import Path
from typing import Annotated

from misinfo_cli import api
from misinfo_cli.cli.emit import emit
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import InputFiles, Output, Reporting
from misinfo_cli.core.errors import with_flags
from misinfo_cli.core.options import Day, Flag, Jobs, Names
from misinfo_cli.explore.options import CLAIMS, Languages, MatchOptions
from misinfo_cli.io.posts.reading import Reading

app = new_group("Convert and check post exports, and match them with known claims.")


@command(app)
def convert(
    inputs: InputFiles,
    reading: Reading,
    out: Output,
    label: Annotated[str | None, Flag("", "TEXT", "Give every post this label.")] = None,
    lang: Languages = (),
    start: Annotated[
        Day | None, Flag("", "DATE", "Keep posts from this day or time (UTC).", ["--from"])
    ] = None,
    end: Annotated[
        Day | None, Flag("", "DATE", "Keep posts up to and including this one.", ["--to"])
    ] = None,
    users: Annotated[
        Path | None, Flag("", "FILE", "Keep these user ids or handles, one a line.")
    ] = None,
    contains: Annotated[
        Names,
        Flag(
            "",
            "WORD,...",
            "Keep posts with any of these words or phrases, in any case. "
            "The start of a word counts: vaccin finds vaccines.",
        ),
    ] = (),
) -> None:
    """Turn any export into the post table."""
    emit(
        api.post_batches(
            inputs,
            reading,
            lang=lang,
            start=start,
            end=end,
            users=users or (),
            contains=contains,
            label=label,
        ),
        out,
    )


@command(app)
def inspect(inputs: InputFiles, reading: Reading, out: Output, report: Reporting) -> None:
    """Find what would spoil a study: imbalance, copies, leaks and confounds."""
    findings = api.inspect(inputs, reading=reading, report=report).findings
    emit(findings.assign(detail=findings["detail"].map(with_flags)), out)


@command(app)
def match(
    inputs: InputFiles,
    claims: Annotated[
        Path,
        Flag(
            CLAIMS,
            "FILE",
            "The claims: one a line, a table with a claim column, or ClaimReview JSON.",
        ),
    ],
    options: MatchOptions,
    reading: Reading,
    out: Output,
    report: Reporting,
    jobs: Jobs = 0,
) -> None:
    """Find which known claim each post is about. It needs no labels."""
    emit(
        api.match_batches(inputs, claims, reading=reading, report=report, jobs=jobs, **options), out
    )
