"""Write a command's page and charts, with a record of what was run."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from misinfo_cli.core.options import PathLike, ReportFiles

if TYPE_CHECKING:
    from misinfo_cli.report.page import Page

#: An alias is resolved late, so matplotlib stays unloaded until a page is made.
type Drawn = Page


def write_report(
    page: Drawn, report: PathLike | ReportFiles, inputs: Iterable[object], seed: int | None = None
) -> None:
    """Write what `report` asks for. Those of `inputs` that are paths are listed with a hash."""
    from misinfo_cli.report.page import describe_run, save_figures, write_page

    files = report if isinstance(report, ReportFiles) else ReportFiles(Path(report))
    if files.report:
        paths = [Path(item) for item in inputs if isinstance(item, str | os.PathLike)]
        write_page(page, files.report, describe_run(files.command, paths, seed))
    if files.figures:
        save_figures(page, files.figures)
