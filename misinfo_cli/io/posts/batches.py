"""Any input → its rows as text cells, with the roles of their columns."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import PurePath

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs
from misinfo_cli.core.progress import track
from misinfo_cli.io import exports
from misinfo_cli.io.exports import pan, whatsapp
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.files.unpacking import find_sources
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.roles import SAMPLE_ROWS, Roles, find_roles
from misinfo_cli.io.posts.small_files import SmallFiles
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column, plain
from misinfo_cli.io.tables.delimited import Options, Peek, is_packed, unpack
from misinfo_cli.io.tables.header import BATCH_ROWS
from misinfo_cli.io.tables.reader import (
    IN_MEMORY,
    Adapter,
    frame_cells,
    listed,
    read_batches,
    record_frames,
)

log = logging.getLogger(__name__)

#: The post table's own names, which no other column may keep.
FIELD_NAMES = frozenset(("id", "user", "time", "lang", "text", "isrepost", "hashtags", "label"))
FIELD_NAMES |= {"handle"}

_NOTHING = pd.DataFrame()


@dataclass(frozen=True)
class Batch:
    """Rows as a file has them. `listed` says that the file came in a folder or an archive."""

    name: str
    cells: pd.DataFrame
    listed: bool = False
    #: As the file's first rows show them.
    roles: Roles | None = None


def read_cells(inputs: Inputs, reading: Reading, peek: Peek | None = None) -> Iterator[Batch]:
    """Every input's rows, not yet taken for posts. `peek` is as in `delimited.read_frames`."""
    items, corpus, small = listed(inputs), pan.Corpus(), SmallFiles()
    contexts: dict[PurePath, exports.Context] = {}
    carried = {plain(name) for name in reading.named_columns} - FIELD_NAMES
    carried |= set(map(plain, names.LABEL))

    def gathered() -> Iterator[Batch]:
        for name, cells in small.frames():
            yield from _with_roles(name, [cells], reading, True)

    for item in items:
        if isinstance(item, pd.DataFrame):
            yield from gathered()
            yield from _with_roles(IN_MEMORY, _slices(item), reading, False)
            continue
        for source in find_sources(item, reading.sheet):
            if reading.encoding:
                source = replace(source, encoding=reading.encoding)
            if source.listed and not source.head(1):
                yield Batch(source.name, _NOTHING, True, Roles())
                continue
            if corpus.take(source):
                continue
            context = contexts.setdefault(PurePath(source.name).parent, exports.Context())
            context.private_chats, context.listed = reading.private_chats, source.listed
            context.alone = len(items) == 1 and not source.listed
            adapt = partial(exports.records_in, context=context, carried=carried)
            if (
                (source.listed or len(items) > 100)
                and not reading.no_header
                and small.take(source, adapt)
            ):
                yield from gathered() if small.is_full else ()
            else:
                yield from gathered()
                yield from _file_batches(source, reading, context, adapt, peek)
                _report(source.name, context)
    yield from gathered()
    yield from (Batch(name, _NOTHING, True, Roles()) for name in small.wordless)
    for folder, context in contexts.items():
        _report(str(folder), context)
    yield from _with_roles("the PAN corpus", corpus.posts(), reading, False)


def roles_of(batch: Batch, reading: Reading) -> Roles:
    """The roles of the batch's columns."""
    if batch.roles:
        return batch.roles
    return find_roles(exports.adapt_table(unpack(batch.cells[:SAMPLE_ROWS])), reading, batch.name)


def _file_batches(
    source: Source, reading: Reading, context: exports.Context, adapt: Adapter, peek: Peek | None
) -> Iterator[Batch]:
    expect = (*reading.named_columns, *names.TEXT, *names.POST_ID, *names.USER, *names.LABEL)
    if whatsapp.is_chat(source):
        frames = record_frames(whatsapp.messages(source, context), source.name)
    else:
        options = Options(reading.no_header, strict=True, peek=peek)
        frames = read_batches(source, expect, adapt, options)
    first = next(frames)
    is_posts = not source.listed or find_column(first.columns, [*reading.text_columns, *names.TEXT])
    try:
        # A folder may hold anything, and a text of one column there is its README.
        if first.empty and (is_posts or first.shape[1] > 1):
            first = next(frames, first)
    except InputError:
        if is_posts:
            raise
    # An account archive's `account.js` is read for its context alone.
    if first.shape[1] or not (source.listed or context.owner):
        description = f"Reading {source.name}" if source.size > 10 << 20 else ""
        rest = frames if len(first) else iter(())
        frames = track(chain([first], rest), description)
        for batch in _with_roles(source.name, frames, reading, source.listed):
            yield batch
            if source.listed and not roles_of(batch, reading).text:
                break


def _with_roles(
    name: str, frames: Iterable[pd.DataFrame], reading: Reading, listed: bool
) -> Iterator[Batch]:
    roles, columns = None, None
    for cells in frames:
        batch = Batch(name, cells, listed)
        # Only JSON's batches differ in their columns, and those are never packed.
        if roles is None or (not is_packed(cells) and columns not in (None, list(cells))):
            found, columns = roles_of(batch, reading), None if is_packed(cells) else list(cells)
            if roles and roles.text:
                found = roles.extended(found, exports.adapt_table(cells[:0]).columns)
            roles = found
        yield replace(batch, roles=roles)


def _slices(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for start in range(0, max(1, len(table)), BATCH_ROWS):
        cells = frame_cells(table.iloc[start : start + BATCH_ROWS])
        yield cells.set_axis(cells.index + start)


def _report(where: str, context: exports.Context) -> None:
    for reason, count in context.skipped.items():
        log.info(f"{where}: left out {count:,} {reason}.")
    context.skipped.clear()
