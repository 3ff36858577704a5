"""One self-contained HTML page: the finding, the charts, then what was run."""

import base64
import io
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from misinfo_cli import __version__
from misinfo_cli.io.files.destinations import atomic_path
from misinfo_cli.io.files.sources import describe_hash
from misinfo_cli.io.tables.display import shown_columns
from misinfo_cli.report.charts import style

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "lightgbm", "spacy", "torch")
_NARROW_INCHES = 5.2
_PROSE_CHARACTERS = 50


@dataclass(frozen=True)
class Section:
    """A heading with any of plain text, a chart and a table. Blank lines part paragraphs."""

    title: str
    text: str = ""
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    #: Users' posts in pieces, each with its highlight: `for`, `against` or none.
    quotes: Sequence[Sequence[tuple[str, str]]] = ()


@dataclass(frozen=True)
class Page:
    """A report. `finding` says in plain words what was found, and `methods` how, for a paper."""

    title: str
    finding: str
    sections: Sequence[Section]
    methods: str = ""


def describe_run(command: str, inputs: Iterable[Path], seed: int | None) -> dict[str, str]:
    """What it takes to run the same again: the command, the inputs' hashes and the versions."""
    run = {"Command": command} if command else {}
    run |= {f"Input {path}": describe_hash(path) for path in inputs}
    if seed is not None:
        run["Seed"] = str(seed)
    libraries = ", ".join(f"{name} {metadata.version(name)}" for name in _LIBRARIES)
    run["Versions"] = f"misinfo {__version__}, Python {platform.python_version()}, {libraries}"
    return run


def write_page(page: Page, path: Path, run: Mapping[str, str] | None = None) -> None:
    """Write the page. It loads nothing from anywhere, and all text in it is escaped."""
    loader = jinja2.PackageLoader("misinfo_cli.report", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.filters.update(image=_image, columns=_columns)
    with atomic_path(path) as partial:
        html = environment.get_template("page.html").render(page=page, run=run)
        partial.write_text(html, encoding="utf-8")


def save_figures(page: Page, folder: Path) -> None:
    """Save each chart as PNG and PDF, named after its place and its section."""
    folder.mkdir(parents=True, exist_ok=True)
    charts = [(section.title, section.figure) for section in page.sections if section.figure]
    for number, (title, figure) in enumerate(charts, 1):
        name = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:60]
        for kind in ("png", "pdf"):
            with style(), atomic_path(folder / f"{number:02}-{name}.{kind}") as partial:
                figure.savefig(partial, format=kind, dpi=300)


def _image(figure: Figure, narrow: bool = False) -> str:
    """A `narrow` chart is laid out again for a phone, where a shrunk one's text is too small."""
    drawn, width = io.BytesIO(), figure.get_figwidth()
    figure.set_figwidth(_NARROW_INCHES if narrow else width)
    with style():
        figure.savefig(drawn, format="svg", dpi=150, metadata={"Date": None})
    figure.set_figwidth(width)
    return "data:image/svg+xml;base64," + base64.b64encode(drawn.getvalue()).decode()


def _columns(table: pd.DataFrame) -> list[tuple[str, list[str], bool]]:
    """Each name, its cells, and whether they are prose, which gets a line of its own on a phone."""
    return [
        (name, cells, any(len(cell) > _PROSE_CHARACTERS for cell in cells))
        for name, cells, _ in shown_columns(table)
    ]
