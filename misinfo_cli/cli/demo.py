"""`misinfo demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from misinfo_cli.cli.console import log
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import Jobs, Report, Seed

app = new_group("")


@command(app)
def demo(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="Where to write the data and index.html.")
    ] = Path("demo"),
    seed: Seed = 0,
    jobs: Jobs = 0,
) -> None:
    """Run all four studies on synthetic data with planted effects."""
    from misinfo_cli.cli.emit import emit_page
    from misinfo_cli.demo import demo_page

    page = demo_page(folder, seed, jobs)
    emit_page(page, Report(folder / "index.html"), [], seed)
    log.info(f"{page.finding.splitlines()[0]}\nOpen {folder / 'index.html'} in a browser.")
