"""Any input → the post table, in Arrow-backed batches."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from os import PathLike as OsPathLike
from pathlib import PurePath
from typing import TypeAlias

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.io import exports, names, pan
from misinfo_cli.io.columns import find_column, plain, require_column
from misinfo_cli.io.delimited import Peek
from misinfo_cli.io.entities import ESCAPE, unescape
from misinfo_cli.io.hashtags import listed_tags, written_tags
from misinfo_cli.io.header import distinct
from misinfo_cli.io.label_join import LabelJoin
from misinfo_cli.io.labels import Spellings, read_labelled, tidy
from misinfo_cli.io.language import languages
from misinfo_cli.io.records import cell
from misinfo_cli.io.sources import PathLike, Source
from misinfo_cli.io.tables import read_batches
from misinfo_cli.io.unpacking import find_sources
from misinfo_cli.io.values import TimeParser, parse_flags

log = logging.getLogger(__name__)

COLUMNS = ("id", "user", "time", "lang", "text", "is_repost", "hashtags", "label")
MAX_POST_LENGTH = 100_000

#: Paths, one path, or a table in memory.
Inputs: TypeAlias = Iterable[PathLike] | PathLike | pd.DataFrame

_FIELD_NAMES = {plain(name) for name in (*COLUMNS, "handle")}


@dataclass(frozen=True)
class Reading:
    """How to read posts where the recognised names and spellings are not enough."""

    text_column: str | None = None
    user_column: str | None = None
    label_column: str | None = None
    labels: PathLike | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    date_order: str | None = None

    @property
    def text_names(self) -> Sequence[str]:
        """What the text column may be called."""
        return [self.text_column] if self.text_column else names.TEXT


@dataclass(frozen=True)
class Batch:
    """Rows as a file has them. `listed` says that the file came in a folder or an archive."""

    name: str
    cells: pd.DataFrame
    listed: bool = False


def read_posts(inputs: Inputs, reading: Reading | None = None) -> Iterator[pd.DataFrame]:
    """Batches with the post table's `COLUMNS`, then `handle` if known, then any other columns."""
    reading = reading or Reading()
    return to_posts(read_cells(inputs, reading), reading)


def read_cells(inputs: Inputs, reading: Reading, peek: Peek | None = None) -> Iterator[Batch]:
    """Every input's rows, not yet taken for posts. `peek` is as in `delimited.read_frames`."""
    if isinstance(inputs, pd.DataFrame):
        known = inputs.astype(object).where(inputs.notna(), None)
        cells = known.map(cell).astype("str").rename(columns=str)
        yield Batch("the table", cells.set_axis(range(1, len(cells) + 1)))
        return
    corpus, contexts = pan.Corpus(), dict[str, exports.Context]()
    for source in find_sources([inputs] if isinstance(inputs, str | OsPathLike) else inputs):
        if source.listed and not source.head(1):
            yield Batch(source.name, pd.DataFrame(), listed=True)
        elif not corpus.take(source):
            context = contexts.setdefault(str(PurePath(source.name).parent), exports.Context())
            yield from _file_cells(source, reading, context, peek)
    yield from (Batch("the PAN corpus", cells) for cells in corpus.posts())


def to_posts(
    batches: Iterable[Batch], reading: Reading, *, authors: bool = False
) -> Iterator[pd.DataFrame]:
    """The post table of `batches`. `authors` says that `reading.labels` likely lists authors."""
    join, spell = label_join(reading, authors), Spellings()
    tables = _post_tables(batches, reading)
    for posts in join.apply(tables) if join else tables:
        yield posts.assign(label=spell(tidy(posts["label"], reading.label_map)))


def label_join(reading: Reading, authors: bool) -> LabelJoin | None:
    """The join that `reading.labels` asks for."""
    if reading.labels is None:
        return None
    return LabelJoin(reading.labels, read_labelled([reading.labels], reading.label_column), authors)


def holds_posts(batch: Batch, reading: Reading) -> bool:
    """Whether the batch has a text column. A file that was named must."""
    if batch.listed:
        return bool(find_column(batch.cells.columns, reading.text_names))
    return bool(_text_column(batch, reading))


def post_texts(batch: Batch, reading: Reading) -> pd.Series:
    """The posts' whole texts, decoded once, under the name of their column."""
    cells = exports.adapt_table(batch.cells)
    # Only the post table has this column, and its text is decoded already.
    converted = find_column(cells.columns, ["is_repost"])
    own = converted and not reading.text_column and find_column(cells.columns, ["text"])
    texts = cells[own or _text_column(batch, reading)]
    if (too_long := texts.str.len() > MAX_POST_LENGTH).any():
        raise InputError(
            f"{batch.name}, line {too_long.idxmax()}: a post is longer than "
            f"{MAX_POST_LENGTH:,} characters. Shorten or remove it."
        )
    if texts.str.contains("\r\n", regex=False).any():
        texts = texts.str.replace(r"\r+\n", "\n", regex=True)
    return texts if converted else _decoded(texts)


def _decoded(texts: pd.Series) -> pd.Series:
    escaped = texts.str.contains(ESCAPE.pattern).to_numpy()
    if escaped.any():
        texts = texts.copy()
        texts[escaped] = list(map(unescape, texts[escaped].tolist()))
    return texts


def _file_cells(
    source: Source, reading: Reading, context: exports.Context, peek: Peek | None
) -> Iterator[Batch]:
    expect = (*reading.text_names, *names.POST_ID, *names.USER, *names.LABEL)
    chosen = (reading.text_column, reading.user_column, reading.label_column)
    carried = {plain(name) for name in chosen if name} - _FIELD_NAMES
    carried |= set(map(plain, names.LABEL))
    adapt = partial(exports.records_in, context=context, carried=carried)
    batches = read_batches(source, expect, adapt, peek)
    first = next(batches)
    if not source.listed or find_column(first.columns, reading.text_names):
        if first.empty:
            first = next(batches, first)
    else:
        batches = iter(())
    # An account archive's `account.js` is read for its context alone.
    if first.shape[1] or not (source.listed or context.owner):
        description = f"Reading {source.name}" if source.size > 10 << 20 else ""
        for cells in track(chain([first], batches), description):
            yield Batch(source.name, cells, source.listed)
    for reason, count in context.skipped.items():
        log.info(f"{source.name}: left out {count:,} {reason}.")
    context.skipped.clear()


def _post_tables(batches: Iterable[Batch], reading: Reading) -> Iterator[pd.DataFrame]:
    """At least one batch, and an empty one only if there is no other."""
    parsers: dict[str, TimeParser] = {}
    skipped: dict[str, Batch] = {}
    untimed: Counter[str] = Counter()
    empty, rows = None, 0
    for batch in batches:
        if not holds_posts(batch, reading):
            skipped.setdefault(batch.name, batch)
            continue
        parser = parsers.setdefault(batch.name, TimeParser(batch.name, reading.date_order))
        if len(batch.cells):
            rows += len(batch.cells)
            yield _post_table(batch, reading, parser, untimed)
        else:
            empty = empty or batch
    if not parsers:
        for batch in skipped.values():
            _text_column(batch, reading)
        raise InputError("The input holds no posts.")
    if empty and not rows:
        yield _post_table(empty, reading, parsers[empty.name], untimed)
    if skipped:
        listed = ", ".join(list(skipped)[:3]) + (", …" if len(skipped) > 3 else "")
        log.warning(f"Skipped {len(skipped)} files without a text column: {listed}")
    for name, count in (+untimed).items():
        log.warning(f"{name}: {count:,} times could not be read, and were left empty.")


def _text_column(batch: Batch, reading: Reading) -> str:
    columns = batch.cells.columns
    if columns.empty:
        raise InputError(f"{batch.name} holds no posts.")
    found = find_column(columns, reading.text_names)
    return found or require_column(
        columns, [reading.text_column or "text"], batch.name, "--text-column"
    )


def _post_table(
    batch: Batch, reading: Reading, parser: TimeParser, untimed: Counter[str]
) -> pd.DataFrame:
    lines = batch.cells.index
    cells, used = exports.adapt_table(batch.cells.reset_index(drop=True)), set()
    blank = pd.Series("", index=cells.index, dtype="str")

    def take(known: Sequence[str], chosen: str | None = None, option: str = "") -> pd.Series:
        if chosen:
            name: str | None = require_column(cells.columns, [chosen], batch.name, option)
        else:
            name = find_column([name for name in cells if name not in used], known)
        used.add(name)
        return cells[name] if name else blank

    text = post_texts(batch, reading).set_axis(cells.index)
    used.add(text.name)
    converted = find_column(cells.columns, ["is_repost"])

    def own_first(name: str, known: Sequence[str]) -> Sequence[str]:
        return (name, *known) if converted else known

    label_column = None if reading.labels else reading.label_column
    label = take(names.LABEL, label_column, "--label-column")
    user = _whole(take(names.USER, reading.user_column, "--user-column"))
    written = take(own_first("time", names.TIME))
    if plain(str(written.name)) == "date" and (clock := find_column(cells.columns, ["time"])):
        alone = cells[clock].str.match(r"\d\d?:\d\d") & ~written.str.contains(":")
        written = written.mask(alone, written + " " + take([clock])).rename(written.name)
    time = parser.parse(written.set_axis(lines)).set_axis(cells.index)
    untimed[batch.name] += int(written[time.isna()].str.contains(r"\d").sum())
    if find_column(cells.columns, names.REPOST):
        reposted = parse_flags(take(names.REPOST))
    else:
        original = find_column(cells.columns, names.REPOSTED)
        reposted = text.str.startswith("RT ") | ((cells[original] if original else blank) != "")
    tagged = find_column(cells.columns, names.HASHTAGS)
    posts = pd.DataFrame(
        {
            "id": _ids(_whole(take(own_first("id", names.POST_ID))), user, time, text),
            "user": user,
            "time": time,
            "lang": languages(take(names.LANG), text),
            "text": text,
            "is_repost": reposted,
            "hashtags": listed_tags(take(names.HASHTAGS)) if tagged else written_tags(text),
            "label": label,
        }
    )
    if find_column([name for name in cells if name not in used], names.HANDLE):
        posts["handle"] = take(names.HANDLE).str.strip()
    others = cells[[name for name in cells if name not in used]]
    renamed = {name: f"source_{name}" for name in others if plain(name) in _FIELD_NAMES}
    others = others.rename(columns=renamed)
    return pd.concat([posts, others.set_axis(distinct(others.columns), axis=1)], axis=1)


def _whole(ids: pd.Series) -> pd.Series:
    """pandas writes a column of ids that has a gap as `12.0`."""
    ids = ids.str.strip()
    floats = ids.str.endswith(".0")
    if floats.any() and ids.str.fullmatch(r"(?:\d+\.0)?").all():
        return ids.str.removesuffix(".0")
    return ids


def _ids(ids: pd.Series, user: pd.Series, time: pd.Series, text: pd.Series) -> pd.Series:
    missing = (ids == "").to_numpy()
    if missing.any():
        seconds = time.dt.tz_localize(None).to_numpy().astype("int64")
        parts = (user[missing].tolist(), seconds[missing].tolist(), text[missing].tolist())
        keys = (f"{who}\0{when}\0{what}".encode() for who, when, what in zip(*parts, strict=True))
        ids = ids.copy()
        # The letter keeps a spreadsheet from taking the id for a number.
        ids[missing] = ["p" + hashlib.blake2b(key, digest_size=8).hexdigest() for key in keys]
    return ids
