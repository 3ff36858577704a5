"""Hashtags by the column: from a cell that lists them, or from a text."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from misinfo_cli.core.missing import MISSING
from misinfo_cli.io.tables.values import as_text
from misinfo_cli.text.entities import tags_in

_NO_TAGS = (*MISSING, "[]")
_PUNCTUATION = "[]'\",;|#＃，、"
_TAG_FIELD = re.compile(r"""["'](?:text|tag|name)["']:\s*u?["']([^"']+)""")


def lists_tags(cells: pd.Series) -> np.ndarray:
    """A quick look at which cells list anything."""
    return ~pc.is_in(as_text(cells), pa.array(_NO_TAGS)).to_numpy(zero_copy_only=False)


def listed_tags(cells: pd.Series) -> pd.Series:
    """`['a', '#b']`, `[a, b]`, `a|b` or `[{"tag": "a"}, {"tag": "b"}]`, as `a b`."""
    coded = as_text(cells).dictionary_encode()
    distinct = pc.if_else(pc.is_in(coded.dictionary, pa.array(_NO_TAGS)), "", coded.dictionary)
    everything = distinct.buffers()[2].to_pybytes().decode(errors="ignore")
    if "{" in everything:
        found = (_TAG_FIELD.findall(cell) or [cell] for cell in distinct.to_pylist())
        distinct = pa.array(map(" ".join, found), pa.large_string())
    for mark in _PUNCTUATION:
        if mark in everything:
            distinct = pc.replace_substring(distinct, mark, " ")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(distinct))
    spaced = pc.binary_join(words, pa.scalar(" ", pa.large_string())).take(coded.indices)
    return pd.Series(spaced.to_pandas().array, cells.index)


def written_tags(texts: pd.Series) -> pd.Series:
    """The hashtags in each text, as `a b`."""
    return pd.Series(map(tags_in, texts.tolist()), index=texts.index, dtype="str")


def tag_keys(tags: Iterable[str] | pa.Array) -> pa.Array:
    """Hashtags as they are compared: in any case and width, with or without `#`."""
    tags = tags if isinstance(tags, pa.Array) else pa.array(list(tags), pa.large_string())
    other = pc.invert(pc.string_is_ascii(tags))
    folded = pa.array(map(_fold, tags.filter(other).to_pylist()), tags.type)
    keys = pc.replace_with_mask(pc.ascii_lower(tags), other, folded)
    return pc.replace_substring(pc.ascii_ltrim(keys, "#"), " ", "")


def _fold(tag: str) -> str:
    # Turkish İ folds to i and a combining dot.
    return unicodedata.normalize("NFKC", tag).casefold().replace("i\u0307", "i")
