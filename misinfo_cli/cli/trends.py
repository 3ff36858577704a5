"""`misinfo hatecrime trends`."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypedDict

from typer import Argument, Option

from misinfo_cli import api, hatecrime
from misinfo_cli.cli.console import log
from misinfo_cli.cli.emit import emit, shows_table
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import Output
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import DateOrder, Day, Flag, Names, Sheet, Texts
from misinfo_cli.hatecrime.options import AbsentAsZero

if TYPE_CHECKING:
    import pandas as pd

app = new_group("Keep a store of Google Trends searches.")

_BARS = "▁▂▃▄▅▆▇█"

StorePath = Annotated[Path, Option("--store", metavar="DIR", help="The store's folder.")]


class _Span(TypedDict, total=False):
    start: Annotated[Day, Flag("", "DATE", "Start with this week.", ["--from"])]
    end: Annotated[Day, Flag("", "DATE", "End with this week.", ["--to"])]


@dataclass(frozen=True)
class _Terms:
    terms: Annotated[Path | None, Flag("", "FILE", "The terms, one a line.")] = None
    term: Annotated[Texts, Flag("", "TERM", "A term; may be repeated.")] = ()

    def read(self) -> list[str]:
        return [*(hatecrime.read_terms(self.terms) if self.terms else ()), *self.term]


@command(app)
def fetch(
    store: StorePath,
    terms: _Terms,
    span: _Span,
    geo: Annotated[
        Names | None,
        Flag(
            "",
            "CODE",
            "A region such as US-MI, US or WORLD, or `states` for every state. Repeatable. "
            "[default: the store's, or US-MI]",
        ),
    ] = None,
    samples: Annotated[
        int, Option(min=1, max=100, metavar="N", help="Pulls to keep of each request.")
    ] = 1,
    pause: Annotated[
        float, Option(min=0, max=3600, metavar="SECONDS", help="Wait between requests.")
    ] = 10,
    retries: Annotated[
        int, Option(min=0, max=20, metavar="N", help="Retries, each after twice the wait.")
    ] = 3,
) -> None:
    """Ask Google for the weeks that the store lacks.

    By default: the paper's 16 terms, up to the last whole week, from five years back or from the
    store's first week. Exits 75 when rate-limited; the next run takes up where this one stopped.
    """
    wanted = terms.read() or None
    hatecrime.fetch(store, wanted, geo=geo, samples=samples, pause=pause, retries=retries, **span)


@command(app, "import")
def import_(
    inputs: Annotated[list[Path], Argument(metavar="FILE...", help="Files, folders or -.")],
    store: StorePath,
    geo: Annotated[
        str | None, Option(metavar="CODE", help="The region, for files that name none.")
    ] = None,
    keep_last: Annotated[
        bool, Option("--keep-last", help="A download's last point is whole, not partial.")
    ] = False,
    kind: Annotated[
        Literal["web", "news", "images", "youtube", "shopping"],
        Option(help="The kind of search, which a download does not say."),
    ] = "web",
    date_order: DateOrder = None,
    absent_as_zero: AbsentAsZero = False,
    sheet: Sheet = None,
) -> None:
    """Add downloads from the Trends website, or other tables.

    If one file is refused, none is stored.
    """
    hatecrime.import_files(
        store,
        inputs,
        geo=geo,
        date_order=date_order,
        keep_last=keep_last,
        absent_as_zero=absent_as_zero,
        kind=kind,
        sheet=sheet,
    )


@command(app)
def show(
    store: StorePath,
    terms: _Terms,
    span: _Span,
    out: Output,
    geo: Annotated[
        Names | None,
        Flag(
            "",
            "CODE",
            "The region, if the store has several. With more than one, or `states`, the "
            "table has a `geo` column.",
        ),
    ] = None,
    step: Annotated[Literal["day", "week", "month"], Option(help="The period of a row.")] = "week",
    max_age: Annotated[
        int | None,
        Option(min=0, metavar="DAYS", help="Fail if a term's last week ended longer ago."),
    ] = None,
    monthly: Annotated[bool, Option("--monthly", help="Short for --step month.")] = False,
) -> None:
    """Show one series for each term; as sparklines on a terminal."""
    import pandas as pd

    from misinfo_cli.io.tables.display import with_own_names

    step = "month" if monthly else step
    stored = api.stored_searches(
        store, terms=terms.read(), geo=geo, step=step, max_age=max_age, **span
    )
    found = stored if isinstance(stored, list) else [stored]
    tables, drawn = [], shows_table(out)
    for each in found:
        taken = [step, "geo"] if found is stored else [step]
        named = each.table.rename(columns={name: f"{name} (term)" for name in taken})
        tables.append(_sparklines(named) if drawn else named.round(4).reset_index())
        if found is stored:
            tables[-1].insert(1, "geo", each.geo)
    emit(with_own_names(pd.concat(tables, ignore_index=True)), out)
    if drawn:
        region = f"Region: {found[0].geo or 'unknown'}. " if len(found) == 1 else ""
        log.info(f"{region}For the numbers, use -o FILE or a pipe.")


@command(app, "list")
def list_(store: StorePath, out: Output) -> None:
    """List the pulls, newest first, a row for each term."""
    emit(hatecrime.Store(store).listing(), out)


@command(app)
def remove(
    store: StorePath,
    ids: Annotated[list[str] | None, Argument(metavar="ID...", help="As `list` shows.")] = None,
    term: Annotated[
        str | None, Option("--term", metavar="TERM", help="Take out every pull of this term.")
    ] = None,
) -> None:
    """Move wrong pulls to the store's `removed` folder."""
    if not ids and not term:
        raise InputError("Name the pulls to remove by their ids, or with --term.")
    removed = hatecrime.Store(store).remove(ids or [], term)
    log.info(f"Moved {len(removed)} pull(s) to {store / 'removed'}.")


def _sparklines(table: pd.DataFrame) -> pd.DataFrame:
    """Each bar is the highest of its weeks, so that no spike is lost; a dot is unknown."""
    import numpy as np
    import pandas as pd

    names = min(max(map(len, table.columns)), 48)
    width = min(len(table), max(20, shutil.get_terminal_size().columns - names - 30))
    peaks = table.groupby(np.arange(len(table)) * width // len(table)).max()
    heights = (peaks / peaks.max() * (len(_BARS) - 1)).round().clip(0)
    rows = [
        (
            term,
            "".join("·" if pd.isna(height) else _BARS[int(height)] for height in heights[term]),
            column.first_valid_index(),
            column.last_valid_index(),
        )
        for term, column in table.items()
    ]
    return pd.DataFrame(rows, columns=["term", "searches", "from", "to"])
