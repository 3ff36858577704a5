"""Any input → the post table, in Arrow-backed batches."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import PurePath

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.io import exports, names, pan
from misinfo_cli.io.cells import frame_cells
from misinfo_cli.io.columns import find_column, plain, require_column
from misinfo_cli.io.delimited import Options, Peek
from misinfo_cli.io.entities import ESCAPE, unescape
from misinfo_cli.io.hashtags import listed_tags, written_tags
from misinfo_cli.io.header import BATCH_ROWS, distinct
from misinfo_cli.io.ids import DerivedIds
from misinfo_cli.io.label_join import LabelJoin
from misinfo_cli.io.labels import Spellings, check_label_map, label_tables, tidy
from misinfo_cli.io.language import languages, reads_as_translation
from misinfo_cli.io.sources import Source
from misinfo_cli.io.tables import IN_MEMORY, Inputs, listed, read_batches
from misinfo_cli.io.unpacking import find_sources
from misinfo_cli.io.values import TimeParser, parse_flags

log = logging.getLogger(__name__)

COLUMNS = ("id", "user", "time", "lang", "text", "is_repost", "hashtags", "label")
MAX_POST_LENGTH = 100_000

#: The column in which `translate` names the language that a post was in.
TRANSLATED_FROM = "translated_from"

_KEYS = (*names.POST_ID, *names.USER)
_FIELD_NAMES = {plain(name) for name in (*COLUMNS, "handle")}


@dataclass(frozen=True)
class Reading:
    """How to read posts where the recognised names and spellings are not enough."""

    text_column: str | None = None
    user_column: str | None = None
    label_column: str | None = None
    labels: Inputs | None = None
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
    corpus, contexts = pan.Corpus(), dict[str, exports.Context]()
    for item in listed(inputs):
        if isinstance(item, pd.DataFrame):
            for start in range(0, max(1, len(item)), BATCH_ROWS):
                cells = frame_cells(item.iloc[start : start + BATCH_ROWS])
                yield Batch(IN_MEMORY, cells.set_axis(cells.index + start))
            continue
        for source in find_sources(item):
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
    join, spell, seen = label_join(reading, authors), Spellings(), set[str]()
    tables = _post_tables(batches, reading)
    for posts in join.apply(tables) if join else tables:
        if reading.label_map:
            seen.update(posts["label"].unique())
        yield posts.assign(label=spell(tidy(posts["label"], reading.label_map)))
    if join and reading.label_map:
        seen.update(label for _, table in join.tables for label in table["label"].unique())
    check_label_map(reading.label_map, seen)


def label_join(reading: Reading, authors: bool) -> LabelJoin | None:
    """The join that `reading.labels` asks for."""
    if reading.labels is None or not (files := listed(reading.labels)):
        return None
    tables = [
        (name, table if find_column(table.columns, _KEYS) else _with_ids(name, table, reading))
        for name, table in label_tables(files, reading.label_column)
    ]
    return LabelJoin(tables, authors, reading.label_map)


def read_truth(inputs: Inputs, reading: Reading | None = None) -> pd.DataFrame:
    """As `labels.read_labelled`. Where the rows are posts, `id` is what `read_posts` gives them."""
    reading, ids = reading or Reading(), DerivedIds()
    tables = label_tables(inputs, reading.label_column)
    return pd.concat(_with_ids(name, table, reading, ids) for name, table in tables).fillna("")


def is_translated(posts: pd.DataFrame) -> pd.Series:
    """True for the posts whose text `translate` has put into English."""
    marked = pd.Series(False, posts.index)
    if TRANSLATED_FROM in posts:
        marked = posts[TRANSLATED_FROM].fillna("") != ""
    if "original_text" not in posts:
        return marked
    # Version 0.1 left only `original_text`, a name that other tools' exports have too.
    original = posts["original_text"].fillna("")
    unsure = ~marked & (posts["lang"] != "en") & (original != "") & (original != posts["text"])
    if unsure.any():
        marked[unsure.to_numpy()] = reads_as_translation(posts["text"][unsure], original[unsure])
    return marked


def _with_ids(
    name: str, table: pd.DataFrame, reading: Reading, ids: DerivedIds | None = None
) -> pd.DataFrame:
    batch = Batch(name, table, listed=True)
    if table.empty or not holds_posts(batch, reading):
        return table
    parser, plainly = TimeParser(name, reading.date_order), replace(reading, label_column=None)
    posts = _post_table(batch, plainly, parser, Counter(), ids or DerivedIds())
    own = [column for column in table if find_column([column], names.POST_ID)]
    return table.drop(columns=own).assign(id=posts["id"].array)


def holds_posts(batch: Batch, reading: Reading) -> bool:
    """Whether the batch has a text column. A file that was named must."""
    if batch.listed:
        return bool(find_column(batch.cells.columns, reading.text_names))
    return bool(_text_column(batch, reading))


def has_text(batch: Batch, reading: Reading) -> bool:
    """Whether the batch has a text column, which a table of features has not. Never an error."""
    return holds_posts(replace(batch, listed=True), reading)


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
    batches = read_batches(source, expect, adapt, Options(strict=True, peek=peek))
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
    empty, rows, ids = None, 0, DerivedIds()
    for batch in batches:
        if not holds_posts(batch, reading):
            skipped.setdefault(batch.name, batch)
            continue
        parser = parsers.setdefault(batch.name, TimeParser(batch.name, reading.date_order))
        if len(batch.cells):
            rows += len(batch.cells)
            yield _post_table(batch, reading, parser, untimed, ids)
        else:
            empty = empty or batch
    if not parsers:
        for batch in skipped.values():
            _text_column(batch, reading)
        raise InputError("The input holds no posts.")
    if empty and not rows:
        yield _post_table(empty, reading, parsers[empty.name], untimed, ids)
    if skipped:
        shown = ", ".join(list(skipped)[:3]) + (", …" if len(skipped) > 3 else "")
        log.warning(f"Skipped {len(skipped)} files without a text column: {shown}")
    for name, count in (+untimed).items():
        log.warning(f"{name}: {count:,} times could not be read, and were left empty.")


def _text_column(batch: Batch, reading: Reading) -> str:
    columns = batch.cells.columns
    if columns.empty:
        raise InputError(f"{batch.name} holds no posts.")
    found = find_column(columns, reading.text_names)
    return found or require_column(
        columns, [reading.text_column or "text"], batch.name, "`text_column=`"
    )


def _post_table(
    batch: Batch, reading: Reading, parser: TimeParser, untimed: Counter[str], ids: DerivedIds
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

    label_column = reading.label_column if reading.labels is None else None
    label = take(names.LABEL, label_column, "`label_column=`")
    user = _whole(take(names.USER, reading.user_column, "`user_column=`"))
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
            "id": ids.fill(_whole(take(own_first("id", names.POST_ID))), user, time, text),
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
