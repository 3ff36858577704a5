"""`misinfo posts`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.match import match_posts
from misinfo_cli.cli.options import Output, Report, split
from misinfo_cli.cli.reading import Columns, Inputs
from misinfo_cli.core.errors import InputError, with_flags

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
    from misinfo_cli.cli.emit import emit
    from misinfo_cli.io.posts import selection

    if label is not None and (columns.labels or columns.label_column):
        raise InputError("--label gives every post one label. Leave out --labels, --label-column.")
    wanted = selection.Selection(
        split(lang) or (),
        selection.parse_moment(start, "--from", columns.date_order),
        selection.parse_moment(end, "--to", columns.date_order, last=True),
        selection.read_users(users) if users else (),
        split(contains) or (),
    )
    emit(selection.convert(inputs, columns.reading(), wanted, label), out)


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
