"""Send a command's table where its options say."""

import sys
from io import BytesIO
from typing import TYPE_CHECKING

from misinfo_cli.cli.console import printable
from misinfo_cli.cli.options import Output
from misinfo_cli.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from misinfo_cli.io.tables.output import Frames


def shows_table(out: Output) -> bool:
    """Whether a person reads the output, not a program."""
    return not out.output and (out.format == "table" or (not out.format and sys.stdout.isatty()))


def emit(table: pd.DataFrame | Frames, out: Output) -> None:
    """Write a table, or its batches, to the chosen file or to stdout."""
    import pandas as pd

    from misinfo_cli.io.tables.output import write_stream, write_table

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
