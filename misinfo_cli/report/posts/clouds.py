"""Word clouds, in a font that has the words' glyphs."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findSystemFonts
from matplotlib.ft2font import FT2Font
from wordcloud import WordCloud

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.io.files.destinations import atomic_path
from misinfo_cli.report.charts import BLUE, GREEN, GREY, PURPLE, RED, chart, shorten, style
from misinfo_cli.report.page import Page, Section

log = logging.getLogger(__name__)

# Real exports have a post or two in each of dozens of languages.
_FEWEST_CLOUDS, _MOST_CLOUDS, _SMALL_SHARE = 4, 12, 0.01
# Stray words in another script should not stop the drawing; leaving out more would mislead.
_MAY_LACK = 0.05


@dataclass(frozen=True)
class Cloud:
    """A group's picture, and the words in it with their counts."""

    group: str
    image: np.ndarray
    words: pd.DataFrame


def draw_clouds(counts: pd.DataFrame, font: Path | None = None, seed: int = 0) -> list[Cloud]:
    """A cloud for each group of a `group, word, count` table."""
    groups = [(str(group), words) for group, words in counts.groupby("group", sort=False)]
    total = counts["count"].sum()
    large = sum(words["count"].sum() >= _SMALL_SHARE * total for _, words in groups)
    shown = groups[: min(max(large, _FEWEST_CLOUDS), _MOST_CLOUDS)]
    if len(shown) < len(groups):
        log.info(f"Drawing the {len(shown)} largest of {len(groups):,} groups.")
    drawn = [_draw(*group, font, seed, total) for group in track(shown, "Drawing")]
    return [cloud for cloud in drawn if cloud]


def cloud_page(clouds: Sequence[Cloud]) -> Page:
    """Each cloud with its ten commonest words."""
    commonest = (
        f"In {c.group}: {', '.join(c.words['word'][:3])}." for c in clouds[:_FEWEST_CLOUDS]
    )
    finding = (
        f"The commonest words. {' '.join(commonest)}\n\n"
        "The larger a word, the more often it occurs. Colour and place mean nothing. "
        "Links, mentions, hashtags and stop words are left out."
    )
    sections = [
        Section(cloud.group, figure=_sheet([cloud]), table=cloud.words[["word", "count"]].head(10))
        for cloud in clouds
    ]
    return Page("Word clouds", finding, sections)


def save_sheet(clouds: Sequence[Cloud], path: Path) -> None:
    """Write all of the clouds as one picture, in the format of the file's extension."""
    figure = _sheet(clouds, titles=True)
    with style(), atomic_path(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=240)


def _draw(
    group: str, words: pd.DataFrame, font: Path | None, seed: int, total: int
) -> Cloud | None:
    counts = dict(zip(words["word"], words["count"].tolist(), strict=True))
    problem = f"{font} lacks" if font else "The best installed font lacks"
    font = font or best_font(counts)
    known = drawable(font, counts)
    if lacking := [word for word in counts if word not in known]:
        problem += f" the glyphs for {len(lacking):,} of the words in {group}, such as {lacking[0]}"
        if sum(counts[word] for word in lacking) > _MAY_LACK * total:
            raise InputError(f"{problem}. {ADVICE}")
        log.warning(f"{problem}; they are left out. {ADVICE}")
    if not known:
        return None
    layout = WordCloud(
        font_path=str(font),
        width=800,
        height=480,
        scale=2,
        max_words=len(counts),
        max_font_size=110,
        background_color="white",
        random_state=seed,
        color_func=lambda *_, random_state, **__: random_state.choice(
            (BLUE, GREEN, GREY, PURPLE, RED)
        ),
    ).generate_from_frequencies({word: counts[word] for word in counts if word in known})
    if left := len(known) - len(layout.layout_):
        log.info(f"The {left:,} rarest words of {group} did not fit in its cloud.")
    return Cloud(group, layout.to_array(), words)


def _sheet(clouds: Sequence[Cloud], titles: bool = False) -> Figure:
    columns = 1 if len(clouds) == 1 else 2
    rows = -(-len(clouds) // columns)
    size = (4.5 if titles else 4.1) * rows, 6.8 * columns
    with chart(*size, nrows=rows, ncols=columns, squeeze=False) as (figure, grid):
        figure.set_layout_engine("constrained", wspace=0.06, hspace=0.04)
        for axes in grid.flat:
            axes.set_axis_off()
        for axes, cloud in zip(grid.flat, clouds, strict=False):
            axes.imshow(cloud.image)
            if titles:
                font = FontProperties(fname=best_font({cloud.group: 1}), size=16)
                axes.set_title(shorten(cloud.group), fontproperties=font)
    return figure


ADVICE = (
    "For Chinese, install Noto Sans CJK (`apt install fonts-noto-cjk`, or `brew install --cask "
    "font-noto-sans-cjk`), or name a font file with --font."
)

_BUNDLED = Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_PREFERRED = ("notosanscjk-regular", "notosanscjk", "pingfang", "hiragino sans gb", "msyh", "wqy")


def best_font(counts: Mapping[str, int]) -> Path:
    """The installed font that can draw the most of these words, weighed by their counts."""
    best, most = _BUNDLED, sum(counts[word] for word in drawable(_BUNDLED, counts))
    everything = sum(counts.values())
    for path in _installed() if most < everything else ():
        try:
            drawn = sum(counts[word] for word in drawable(path, counts))
        except InputError:
            continue
        if drawn > most:
            best, most = path, drawn
        if most == everything:
            break
    return best


def drawable(path: Path, words: Iterable[str]) -> set[str]:
    """The words whose every character the font has."""
    try:
        font = FT2Font(str(path))
    except (OSError, RuntimeError) as error:
        raise InputError(f"{path} is not a font that can be read. Give a .ttf or .otf.") from error
    return {word for word in words if all(font.get_char_index(ord(letter)) for letter in word)}


def _installed() -> list[Path]:
    def rank(path: Path) -> tuple[list[bool], Path]:
        return [not path.name.lower().startswith(name) for name in _PREFERRED], path

    # Last Resort claims every character, and draws a box for each.
    paths = [Path(name) for name in findSystemFonts() if "lastresort" not in name.lower()]
    return sorted(paths, key=rank)
