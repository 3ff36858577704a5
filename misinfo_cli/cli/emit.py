"""Send a command's results where its options say. Imports pandas: import it inside a command."""

import shlex
import sys
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from misinfo_cli.cli.console import printable
from misinfo_cli.cli.options import Output, Report
from misinfo_cli.core.errors import InputError
from misinfo_cli.io.tables.output import Frames, write_stream, write_table

if TYPE_CHECKING:
    from misinfo_cli.report.page import Page


def shows_table(out: Output) -> bool:
    """Whether a person reads the output, not a program."""
    return not out.output and (out.format == "table" or (not out.format and sys.stdout.isatty()))


def emit(table: pd.DataFrame | Frames, out: Output) -> None:
    """Write a table, or its batches, to the chosen file or to stdout."""
    if out.output:
        write_table(table, out.output, None if out.format == "table" else out.format)
    elif shows_table(out):
        from misinfo_cli.cli.terminal import show_table

        show_table([table] if isinstance(table, pd.DataFrame) else table)
    elif sys.stdout.isatty():
        if out.format in ("parquet", "xlsx"):
            raise InputError(f"{out.format} is not text. Give -o FILE, or redirect the output.")
        spelled = BytesIO()
        write_stream(table, spelled, out.format or "csv")
        sys.stdout.write(printable(spelled.getvalue().decode()))
    else:
        write_stream(table, sys.stdout.buffer, out.format or "csv")
    sys.stdout.flush()


def emit_page(page: Page, report: Report, inputs: Iterable[Path], seed: int | None) -> None:
    """Write the page and the charts that were asked for, with a record of what was run."""
    from misinfo_cli.report.page import describe_run, save_figures, write_page

    if report.report:
        run = describe_run(shlex.join(["misinfo", *sys.argv[1:]]), inputs, seed)
        write_page(page, report.report, run)
    if report.figures:
        save_figures(page, report.figures)
