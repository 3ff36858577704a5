"""Any input → the post table, in Arrow-backed batches."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs
from misinfo_cli.io.files.scratch import Spool
from misinfo_cli.io.labels.join import TWO_LABELS, LabelJoin
from misinfo_cli.io.labels.matching import IS_POST, TEXT
from misinfo_cli.io.labels.reader import label_tables, without_overruled
from misinfo_cli.io.labels.spelling import Spellings, check_label_map, tidy
from misinfo_cli.io.posts.batches import Batch, read_cells, roles_of
from misinfo_cli.io.posts.conversion import Conversion, post_texts
from misinfo_cli.io.posts.ids import DerivedIds
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import choose_column, find_column, no_column
from misinfo_cli.io.tables.reader import listed
from misinfo_cli.text.language import reads_as_translation

log = logging.getLogger(__name__)

COLUMNS = ("id", "user", "time", "lang", "text", "is_repost", "hashtags", "label")
#: The column in which `translate` names the language that a post was in.
TRANSLATED_FROM = "translated_from"


def read_posts(inputs: Inputs, reading: Reading | None = None) -> Iterator[pd.DataFrame]:
    """Batches with the post table's `COLUMNS`, then `handle` if known, then any other columns."""
    reading = reading or Reading()
    batches = to_posts(read_cells(inputs, reading), reading)
    return (posts.drop(columns=TWO_LABELS, errors="ignore") for posts in batches)


def to_posts(
    batches: Iterable[Batch], reading: Reading, *, authors: bool = False
) -> Iterator[pd.DataFrame]:
    """The post table of `batches`. `authors` says that `reading.labels` likely lists authors.

    With such labels, the batches also have `TWO_LABELS`.
    """
    join, spell, seen = label_join(reading, authors), Spellings(), set[str]()
    tables = _post_tables(batches, reading)
    for posts in join.apply(tables) if join else tables:
        if reading.label_map:
            seen.update(posts["label"].unique())
        if join and (coder := find_column(posts.columns, names.CODER)):
            posts = posts.rename(columns={coder: f"source_{coder}"})  # the labels are not theirs
        yield posts.assign(label=spell(tidy(posts["label"], reading.label_map)))
    if join and reading.label_map:
        seen.update(label for _, table in join.tables for label in table["label"].unique())
    check_label_map(reading.label_map, seen)


def label_join(reading: Reading, authors: bool) -> LabelJoin | None:
    """The join that `reading.labels` asks for."""
    if reading.labels is None or not (files := listed(reading.labels)):
        return None
    tables = []
    for name, table in label_tables(files, reading.label_column, sheet=reading.sheet):
        table = _with_texts(name, table, reading)
        if not find_column(table.columns, (*names.POST_ID, *names.USER)):
            given = ((reading.id_column, "id"), (reading.user_column, "user"))
            keys = {find_column(table.columns, [str(column)]): role for column, role in given}
            keys.pop(None, None)
            table = table.rename(columns=keys) if keys else _with_ids(name, table, reading)
        tables.append((name, table))
    return LabelJoin(tables, authors, reading.label_map, reading.disagreements)


def _with_texts(name: str, table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """A file of labels with its posts' texts as the post table would have them, if it has any."""
    batch = Batch(name, table.drop(columns="label"))
    named = all(find_column(table.columns, [column]) for column in reading.text_columns)
    roles = roles_of(batch, Reading(text_column=reading.text_column if named else None))
    if table.empty or not roles.text:
        return table
    table = table.assign(**{TEXT: post_texts(batch, roles).array})
    # A coder's remarks are often called a comment, and most rows have none.
    is_remark = roles.guessed or find_column(roles.text, ["comment", "message"])
    return table if is_remark or (table[TEXT] == "").mean() > 0.1 else table.assign(**{IS_POST: ""})


def read_truth(inputs: Inputs, reading: Reading | None = None) -> pd.DataFrame:
    """As `labels.read_labelled`. Where the rows are posts, `id` is what `read_posts` gives them."""
    reading, ids = reading or Reading(), DerivedIds()
    tables = label_tables(inputs, reading.label_column, sheet=reading.sheet)
    tables = [(name, without_overruled(table)) for name, table in tables]
    return pd.concat(_with_ids(name, table, reading, ids) for name, table in tables).fillna("")


def has_text(batch: Batch, reading: Reading) -> bool:
    """Whether the batch has a column of text, which a table of features has not."""
    roles = roles_of(batch, reading)
    return bool(roles.text or roles.doubts)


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
    batch = Batch(name, table.drop(columns=[TEXT, IS_POST], errors="ignore"))
    roles = roles_of(batch, replace(reading, label_column=None))
    if table.empty or not roles.text:
        return table
    conversion = Conversion(reading.date_order, ids or DerivedIds())
    posts = conversion.post_table(batch, roles, detect_language=False)
    own = [column for column in table if find_column([column], names.POST_ID)]
    table = table.drop(columns=own).assign(id=posts["id"].array)
    known = not roles.user or find_column(table.columns, names.USER)
    return table if known else table.assign(user=posts["user"].array)


def _post_tables(batches: Iterable[Batch], reading: Reading) -> Iterator[pd.DataFrame]:
    """At least one batch, and an empty one only if there is no other."""
    conversion, skipped = Conversion(reading.date_order), dict[str, Batch]()
    empty, rows = None, 0
    for batch in _of_posts(batches, reading, skipped):
        if len(batch.cells):
            rows += len(batch.cells)
            yield conversion.post_table(batch, roles_of(batch, reading))
            conversion.announce(batch, roles_of(batch, reading))
        else:
            empty = empty or batch
    if empty and not rows:
        yield conversion.post_table(empty, roles_of(empty, reading))
    elif not rows:
        likeliest = max(skipped.values(), key=lambda batch: has_text(batch, reading), default=None)
        raise _no_text(likeliest, reading) if likeliest else InputError("The input holds no posts.")
    if skipped:
        shown = ", ".join(list(skipped)[:3]) + (", …" if len(skipped) > 3 else "")
        log.warning(f"Skipped {len(skipped):,} files without a clear text column: {shown}")
    conversion.report()


def _of_posts(
    batches: Iterable[Batch], reading: Reading, skipped: dict[str, Batch]
) -> Iterator[Batch]:
    """In a folder, a file whose text is only guessed counts if no file has a named one.

    Beside a table of posts, such a file is more likely their authors' profiles.
    """
    with Spool() as spool:
        waiting, named = [], False
        for batch in batches:
            roles = roles_of(batch, reading)
            batch = batch if batch.roles else replace(batch, roles=roles)
            if not roles.text and not batch.listed:
                raise _no_text(batch, reading)
            if roles.text and not (roles.guessed and batch.listed):
                named |= batch.listed
                yield batch
                continue
            if batch.name not in skipped:
                skipped[batch.name] = replace(batch, cells=batch.cells[:0].copy())
            if roles.text and not named:
                waiting.append(spool.put(batch))
        for batch in map(spool.get, [] if named else waiting):
            skipped.pop(batch.name, None)
            yield batch


def _no_text(batch: Batch, reading: Reading) -> InputError:
    columns = batch.cells.columns
    if columns.empty:
        return InputError(f"{batch.name} holds no posts.")
    if close := roles_of(batch, reading).doubts.get("text"):
        return InputError(
            f"{batch.name}: the text could be {' or '.join(map(repr, close[:4]))}. "
            f'Choose with `text_column=`, or join them with `text_column="{",".join(close[:2])}"`.'
        )
    if empty := roles_of(batch, reading).empty_texts:
        return InputError(
            f"{batch.name} has nothing in {' or '.join(map(repr, empty[:4]))}. Export the posts "
            "with their text, or name another column with `text_column=`."
        )
    missing = [name for name in reading.text_columns if not choose_column(columns, name)]
    if reading.text_columns and not missing:
        return InputError("`text_column=` names a column that is given another role too.")
    return no_column(columns, (missing or ["text"])[0], batch.name, "`text_column=`")
