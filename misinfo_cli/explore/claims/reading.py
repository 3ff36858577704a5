"""A list, a table or ClaimReview JSON → the claims."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import PurePath

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Names
from misinfo_cli.explore.claims.claim_review import claim_reviews
from misinfo_cli.explore.options import ClaimsInput
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.files.unpacking import find_sources
from misinfo_cli.io.tables import records
from misinfo_cli.io.tables.columns import find_column, plain, require_column
from misinfo_cli.io.tables.names import CLAIM
from misinfo_cli.io.tables.profile import Column
from misinfo_cli.io.tables.reader import IN_MEMORY, frame_cells, is_json, list_items, read_batches
from misinfo_cli.io.tables.unwrapping import Json
from misinfo_cli.text.entities import unescape

log = logging.getLogger(__name__)


_ID = ("claim_id", "vclaim_id", "id")
_TITLE = ("title", "headline", "name")
_TEXT = ("description", "summary", "narrative", "theory", *_TITLE)
KEYWORDS = ("keywords", "keyword", "aliases")
#: Columns that may hold sentences, but about the claim's review and not its matter.
_REMARK = re.compile(
    "verdict|rating|label|note|comment|remark|source|author|claimant|speaker|publisher|date|time"
)
_PROSE_WORDS = 4


@dataclass(frozen=True)
class Claims:
    """`table` has `claim_id`, `claim`, then the file's other columns, all as text."""

    table: pd.DataFrame
    #: What posts are compared with: `claim`, then any other text about it.
    text_columns: tuple[str, ...]
    #: What to call each claim in a heading: its id, or its text if the file gave no ids.
    headings: list[str]


def read_claims(
    claims: ClaimsInput, claim_columns: Sequence[str] | None = None, sheet: Names | None = None
) -> Claims:
    """`claim_columns` names the claim's column and then any others to compare posts with."""
    names = claim_columns[:1] if claim_columns else (*CLAIM, *_TEXT)
    where, parts = _tables(claims, names, sheet)
    table = pd.concat([_renamed(part, names, where) for part in parts]).fillna("")
    table = table.apply(lambda cells: cells.map(unescape).str.strip()).astype("str")
    worded = table["claim"].map(lambda claim: any(map(str.isalnum, claim))).astype(bool)
    if not worded.any():
        raise InputError(f"{where} holds no claims. List one a line, or in a column 'claim'.")
    if not worded.all():
        log.warning(f"{where}: left out {(~worded).sum():,} row(s) without a claim.")
    if (repeated := table[worded].duplicated()).any():
        log.info(f"{where}: left out {repeated.sum():,} row(s) listed twice.")
    table = table[worded].drop_duplicates()

    given = table.pop("claim_id") if "claim_id" in table else pd.Series("", table.index)
    if (given != "").any():
        ids = headings = _distinct_ids(given.mask(given == "", table["claim"].array), where)
    else:
        ids, headings = list(map(str, range(1, len(table) + 1))), table["claim"].tolist()
    others = [name for name in table if name != "claim"]
    table = table.assign(claim_id=ids)[["claim_id", "claim", *others]].reset_index(drop=True)
    if claim_columns:
        texts = [
            require_column(others, [name], where, "`claim_columns=`") for name in claim_columns[1:]
        ]
    else:
        texts = [name for name in others if _is_about_the_claim(table[name])]
        # The embedding depends on the texts' order, which must not be the file's.
        texts.sort(key=lambda name: (not find_column([name], _TITLE), plain(name)))
    return Claims(table, ("claim", *texts), headings)


def _tables(
    claims: ClaimsInput, names: Sequence[str], sheet: Names | None
) -> tuple[str, list[pd.DataFrame]]:
    if isinstance(claims, pd.DataFrame):
        return IN_MEMORY, [frame_cells(claims)]
    if isinstance(claims, Sequence | pd.Series) and not isinstance(claims, str):
        return "the list", [frame_cells(pd.DataFrame({names[0]: list(claims)}, dtype=object))]
    pages: list[bool] = []
    tables = [_file_table(source, names, pages) for source in find_sources([claims], sheet)]
    if pages and all(pages):
        log.warning(f"{claims} lacks the last page of the claims. Follow its nextPageToken.")
    return str(claims), tables or [pd.DataFrame(columns=names[:1])]


def _file_table(source: Source, names: Sequence[str], pages: list[bool]) -> pd.DataFrame:
    """A text file is a table if its header has one of `names`, and else one claim a line."""
    suffix = PurePath(source.name).suffix.lower()
    if suffix.startswith(".json") and not is_json(source):
        raise InputError(f"{source.name} is not JSON: it must start with {{ or [.")
    typed = suffix in ("", ".txt", ".md")
    try:
        table = pd.concat(
            read_batches(source, (*names, *_ID), partial(_records, pages=pages))
        ).fillna("")
    except InputError:
        if not _may_be_a_list(source, names):
            raise
    else:
        has_ids = find_column(table.columns, _ID)
        is_table = table.shape[1] > 1 and (has_ids or not typed)
        if is_table or find_column(table.columns, names) or is_json(source):
            return table
    lines = filter(None, map(str.strip, list_items(source, names)))
    claims = [line for line in lines if not line.startswith("# ") and line.casefold() not in names]
    return pd.DataFrame({names[0]: claims}, index=range(1, len(claims) + 1), dtype="str")


def _may_be_a_list(source: Source, names: Sequence[str]) -> bool:
    """False for a broken table, whose rows must not be taken for claims."""
    if is_json(source):
        values = records.read_values(source.chunks(1 << 20), source.name)
        return all(isinstance(value, str) for _, value in values)
    with source.text() as text:
        rows = [re.split("[,;\t|]", line) for line in islice(text, 5)]
    return not any(len(row) > 1 and find_column(row, (*names, *_ID)) for row in rows)


def _records(
    value: Json, unwrap: Callable[[Json], list[Json]], pages: list[bool]
) -> Iterator[Json]:
    """The claims in an object. `pages` is told whether each page of an API has one after it."""
    if "claims" in value:
        pages.append(bool(value.get("nextPageToken")))
    if reviews := list(claim_reviews(value)):
        yield from reviews
    elif isinstance(listed := value.get("claims"), list):
        yield from (item if isinstance(item, dict) else {"claim": item} for item in listed)
    elif not value.keys() & {"@type", "@graph"}:  # those are a page's other markup
        yield from unwrap(value)


def _renamed(table: pd.DataFrame, names: Sequence[str], where: str) -> pd.DataFrame:
    if table.columns.empty:
        return pd.DataFrame(columns=["claim"], dtype="str")
    claim = find_column(table.columns, names)
    claim = claim or require_column(table.columns, names, where, "`claim_columns=`")
    new = {"claim": "source_claim", claim: "claim"}
    if ids := find_column(table.columns.drop(claim), _ID):
        new[ids] = "claim_id"
    return table.rename(columns=new)


def _distinct_ids(ids: pd.Series, where: str) -> list[str]:
    if len(again := ids[ids.duplicated()]):
        raise InputError(
            f"{where}, line {again.index[0]}: the id {again.iloc[0][:40]!r} is there twice. "
            "Give each claim its own."
        )
    return ids.tolist()


def _is_about_the_claim(cells: pd.Series) -> bool:
    """By its name, or else by holding sentences that differ from claim to claim."""
    column = Column.of(cells)
    if not column.values or _REMARK.search(plain(column.name)):
        return False
    if find_column([column.name], (*CLAIM, *_TEXT, *KEYWORDS)):
        return True
    return column.length >= _PROSE_WORDS and column.distinct > 0.9 * len(column.values)
