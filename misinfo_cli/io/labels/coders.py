"""Who gave each label: the coder's column, or else the name of the sheet or the file."""

import re

import pandas as pd

from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column
from misinfo_cli.io.tables.parts import SHEET

_ROUND = re.compile(r"(?i)(?<![a-z])(?:round|batch|wave|part|week|v)[ _-]*\d+")
_SUFFIX = re.compile(r"(?:\.[a-z]\w{1,6})+$", re.IGNORECASE)
#: Opens a name that a column gave, which is never taken for another's.
_STATED = "\0"


def coder_names(where: str, table: pd.DataFrame) -> pd.Series:
    """A name for the coder of each row. `ann_round1.csv` and `ann_round2.csv` are one coder's."""
    places = pd.Series(_SUFFIX.sub("", where).replace("\\", "/"), table.index, dtype="str")
    if SHEET in table:
        places += "/" + table[SHEET]
    places = places.map({place: _without_round(place) for place in places.unique()})
    if not (column := find_column(table.columns, names.CODER)):
        return places
    stated = table[column].str.strip().str.lower()
    # Each installation of a tool has a user 1, so a number says who only within its file.
    stated = stated.mask(stated.str.isdecimal(), places + "/" + stated)
    return (_STATED + stated).mask(stated == "", places)


def short_names(coders: pd.Series, units: pd.Series) -> pd.Series:
    """The coders' names as they are shown, given the unit that each label is for.

    Files that differ only in a number, and share no unit, are taken for one coder's.
    """
    stems = {
        name: name if _STATED in name else re.sub(r"\d+", "", name) for name in coders.unique()
    }
    pairs = pd.DataFrame({"coder": coders, "stem": coders.map(stems), "unit": units})
    sharing = pairs.drop_duplicates().loc[lambda each: each.duplicated(["stem", "unit"]), "stem"]
    several = pairs.groupby("stem")["coder"].nunique().loc[lambda count: count > 1].index
    merged = coders.mask(pairs["stem"].isin(several.difference(sharing)), pairs["stem"])
    paths = {name: name.removeprefix(_STATED).split("/") for name in merged.unique()}
    for length in range(1, max(map(len, paths.values())) + 1):
        shown = {name: "/".join(parts[-length:]).strip(" _-") for name, parts in paths.items()}
        if len(set(shown.values())) == len(shown) and all(shown.values()):
            break
    else:
        shown = {name: name.removeprefix(_STATED) for name in paths}
    return merged.map(shown)


def _without_round(place: str) -> str:
    parts = (_ROUND.sub("", part).strip(" _-") for part in place.split("/"))
    return "/".join(filter(None, parts)) or "labels"
