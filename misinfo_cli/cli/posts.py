"""`misinfo posts`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.match import match_posts
from misinfo_cli.cli.options import Output, Report, split
from misinfo_cli.cli.reading import Columns, Inputs
from misinfo_cli.core.errors import with_flags

app = new_group("Convert and check post exports, and match them with known claims.")

Languages = Annotated[
    list[str] | None,
    Option(metavar="CODE,...", help="Keep these languages, and posts whose language is unknown."),
]


@command(app)
def convert(
    inputs: Inputs,
    columns: Columns,
    out: Output,
    label: Annotated[str | None, Option(metavar="TEXT", help="Give every post this label.")] = None,
    lang: Languages = None,
    start: Annotated[
        str | None, Option("--from", metavar="DATE", help="Keep posts from this day or time (UTC).")
    ] = None,
    end: Annotated[
        str | None, Option("--to", metavar="DATE", help="Keep posts up to and including this one.")
    ] = None,
    users: Annotated[
        Path | None, Option(metavar="FILE", help="Keep these user ids or handles, one a line.")
    ] = None,
    contains: Annotated[
        list[str] | None,
        Option(
            metavar="WORD,...",
            help="Keep posts with any of these words or phrases, in any case. "
            "The start of a word counts: vaccin finds vaccines.",
        ),
    ] = None,
) -> None:
    """Turn any export into the post table."""
    from misinfo_cli.api import post_batches
    from misinfo_cli.cli.emit import emit

    emit(
        post_batches(
            inputs,
            columns.reading(),
            lang=split(lang) or (),
            start=start,
            end=end,
            users=users or (),
            contains=split(contains) or (),
            label=label,
        ),
        out,
    )


@command(app)
def inspect(inputs: Inputs, columns: Columns, out: Output, report: Report) -> None:
    """Find what would spoil a study: imbalance, copies, leaks and confounds."""
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.explore.inspection import inspect_posts

    found = inspect_posts(inputs, columns.reading())
    found.findings["detail"] = found.findings["detail"].map(with_flags)
    if report:
        from misinfo_cli.report.posts.inspection import inspection_page

        emit_page(inspection_page(found), report, columns.files(inputs), None)
    emit(found.findings, out)


command(app, "match")(match_posts)
