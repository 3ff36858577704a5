"""`misinfo posts match`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from misinfo_cli.cli.options import OUTPUT, Jobs, Output, Report, split
from misinfo_cli.cli.reading import Columns, Inputs

_CLAIMS = "Claims and matching"


def match_posts(
    inputs: Inputs,
    claims: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="The claims: one a line, a table with a claim column, or ClaimReview JSON.",
            rich_help_panel=_CLAIMS,
        ),
    ],
    columns: Columns,
    out: Output,
    report: Report,
    claim_columns: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,...",
            help="The claim's column, then any others to compare posts with. "
            "[default: claim, and other text such as title and keywords]",
            rich_help_panel=_CLAIMS,
        ),
    ] = None,
    top: Annotated[
        int,
        Option(min=1, metavar="K", help="Give each post's K best claims.", rich_help_panel=_CLAIMS),
    ] = 1,
    threshold: Annotated[
        float,
        Option(metavar="P", help="The lowest score that is a match.", rich_help_panel=_CLAIMS),
    ] = 0.5,
    encoder: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="A Hugging Face sentence encoder, or a folder. [default: an English one where "
            "the post and the claims are English, and else a multilingual one]",
            rich_help_panel=_CLAIMS,
        ),
    ] = None,
    by: Annotated[
        str | None,
        Option(
            metavar="PERIOD|COLUMN",
            help="Count each claim's posts by day, week, month, or a column such as user.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    share: Annotated[
        bool,
        Option(
            "--share",
            help="With --by, give shares of the row's posts in place of counts.",
            rich_help_panel=OUTPUT,
        ),
    ] = False,
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN,...",
            help="Add these columns of the posts, such as user,text.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    jobs: Jobs = 0,
) -> None:
    """Find which known claim each post is about. It needs no labels."""
    from misinfo_cli.cli.emit import emit, emit_page
    from misinfo_cli.core.errors import InputError
    from misinfo_cli.explore.claims.matcher import Matcher
    from misinfo_cli.explore.claims.matching import match_batches
    from misinfo_cli.explore.claims.reading import read_claims
    from misinfo_cli.explore.claims.totals import MatchSummary

    if str(claims) == "-" and claims in inputs:
        raise InputError("The posts and the claims can't both come from stdin.")
    matcher = Matcher(read_claims(claims, split(claim_columns)), top, threshold, encoder, jobs)
    summary = MatchSummary() if report else None
    batches = match_batches(
        inputs,
        matcher,
        by=by,
        share=share,
        keep=split(keep) or (),
        reading=columns.reading(),
        summary=summary,
    )
    emit(batches, out)
    if summary:
        from misinfo_cli.report.posts.claims import claims_page

        emit_page(claims_page(matcher, summary, by), report, [*columns.files(inputs), claims], None)
