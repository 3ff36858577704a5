"""Find a font that has the glyphs of some words."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import matplotlib as mpl
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font

from misinfo_cli.core.errors import InputError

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
