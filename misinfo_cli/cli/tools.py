"""`misinfo demo`, `misinfo score` and `misinfo cache`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from misinfo_cli import api
from misinfo_cli.cli.console import log
from misinfo_cli.cli.emit import emit
from misinfo_cli.cli.group import command, new_group
from misinfo_cli.cli.options import Output, Reporting
from misinfo_cli.core.options import Jobs, Seed
from misinfo_cli.engine.options import Positive
from misinfo_cli.io import cache
from misinfo_cli.io.posts.reading import LabelColumn, Renaming

demo_app, score_app = new_group(""), new_group("")
cache_app = new_group("See or empty the cache.")


@command(demo_app)
def demo(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="Where to write the data and index.html.")
    ] = Path("demo"),
    seed: Seed = 0,
    jobs: Jobs = 0,
) -> None:
    """Run all four studies on synthetic data with planted effects."""
    from misinfo_cli.demo import demo_page

    page = demo_page(folder, seed, jobs)
    api.write_report(page, Reporting(folder / "index.html"), [], seed)
    log.info(f"{page.finding.splitlines()[0]}\nOpen {folder / 'index.html'} in a browser.")


@command(score_app)
def score(
    predictions: Annotated[
        Path, Argument(metavar="PREDICTIONS", help="What `predict` wrote, or PAN's answers.")
    ],
    truth: Annotated[
        Path, Argument(metavar="TRUTH", help="Labels, labelled posts, or PAN's truth files.")
    ],
    *,
    label_column: LabelColumn = None,
    label_map: Renaming = None,
    positive: Positive = None,
    seed: Seed = 0,
    report: Reporting,
    out: Output,
) -> None:
    """Score predictions against the truth, with intervals."""
    metrics = api.score(
        predictions,
        truth,
        label_column=label_column,
        label_map=label_map,
        positive=positive,
        report=report,
        seed=seed,
    )
    emit(metrics, out)


@command(cache_app)
def info(out: Output) -> None:
    """Show where the cache is and what it holds."""
    import pandas as pd

    log.info(f"The cache is in {cache.folder()} and keeps at most {cache.cap() >> 20:,} MiB.")
    emit(pd.DataFrame(cache.contents(), columns=["kind", "entries", "bytes"]), out)


@command(cache_app)
def clear() -> None:
    """Empty the cache. Nothing is lost but time."""
    cache.clear()
    log.info(f"Emptied the cache in {cache.folder()}.")
