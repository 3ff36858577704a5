"""Find the records in a JSON object, which may be one record or a wrapper around many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import find_column, plain
from misinfo_cli.io.tables.parts import SHEET, Shape, are_alike, named_among, say_unread
from misinfo_cli.io.tables.profile import kind_of

type Json = dict[str, Any]

_WRAPPERS = ("data", "records", "results", "rows", "items", "posts", "tweets", "statuses", "feed")
#: A field that makes its object a record. A wrapper's `message` or `comment` is about the reply.
_TEXT_FIELDS = frozenset(map(plain, (*names.TEXT, *names.CLAIM)))
_SURE_TEXT_FIELDS = _TEXT_FIELDS - {"message", "comment"}
_INHERITED = frozenset(map(plain, (*names.USER, *names.LABEL)))
_DEPTH, _SAMPLE = 3, 20


class Unwrapper:
    """Call it on each object. It counts the lists of sentences that it passes over."""

    def __init__(self, sheets: Sequence[str] = (), where: str = "") -> None:
        self.sheets, self.where = sheets, where
        self._unread: Counter[str] = Counter()

    def __call__(self, value: Json, alone: bool = False) -> list[Json]:
        """The records in an object, or itself. `alone` says that it is all that its file holds."""
        if not any(isinstance(each, dict | list) for each in value.values()):
            return _keyed_texts(value) if alone else [value]
        lists = dict(_lists(value))
        if self.sheets and (lists or not alone) and (named := self._named(value, lists, alone)):
            return _joined({name: lists.get(name, []) for name in named})
        chosen = _chosen_lists(value, lists, alone)
        for name, records in lists.items():
            if name not in chosen and _has_text(records[0], _TEXT_FIELDS):
                self._unread[name] += len(records)
        if chosen:
            records = _joined({name: lists.get(name, []) for name in chosen})
            # An author's object may hold their posts, which don't name the author again.
            owner = {key: item for key, item in _scalars(value).items() if plain(key) in _INHERITED}
            return [owner | record for record in records] if owner else records
        return [value] if _has_text(value, _SURE_TEXT_FIELDS) else _by_layout(value)

    def report(self) -> None:
        """Name the lists that were passed over."""
        say_unread(self.where, "lists", self._unread)
        self._unread.clear()

    def _named(self, value: Json, lists: dict[str, list[Json]], alone: bool) -> list[str]:
        if alone:
            return named_among(lists, self.sheets, self.where)
        wanted = set(map(plain, self.sheets))
        present = dict.fromkeys([*lists, *(key for key in value if value[key] == [])])
        return [name for name in present if plain(name) in wanted]


def _chosen_lists(value: Json, lists: dict[str, list[Json]], alone: bool) -> list[str]:
    """The lists that the object is a wrapper of; none if it is a record."""
    if _has_text(value, _SURE_TEXT_FIELDS):
        return []
    wrappers = [key for key in _WRAPPERS if _is_records(value.get(key))]
    best = next((key for key in wrappers if value[key]), None)
    if best is None and not _has_text(value, _TEXT_FIELDS):
        best = _likeliest_list(value, lists, alone)
        if best is None and wrappers and not _sentences(value, lists=False):
            return wrappers[:1]  # an empty page
    if best is None:
        return []
    shapes = {name: _shape(records) for name, records in lists.items()}
    return [name for name in lists if are_alike(shapes[name], shapes[best])]


def _likeliest_list(value: Json, lists: dict[str, list[Json]], alone: bool) -> str | None:
    if not lists:
        return None
    has_text = {name: _has_text(records[0], _TEXT_FIELDS) for name, records in lists.items()}
    best = max(lists, key=lambda name: (has_text[name], _sentences(lists[name][:_SAMPLE])))
    if alone and (has_text[best] or all(map(_is_records, value.values()))):
        return best
    own, inner = _sentences(value, lists=False), _sentences(lists[best][:_SAMPLE])
    # One of many objects that has a sentence of its own is a record, whatever it carries.
    if "id" in value or (own and not alone):
        return None
    return best if inner > own * (len(lists[best]) < 5) else None


def _by_layout(value: Json) -> list[Json]:
    """The records of a table that is laid out by columns or by keys, or else the object itself."""
    if value.keys() >= {"columns", "data"}:  # pandas' "split" layout
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    inner = list(value.values())
    if all(isinstance(each, dict) and each for each in inner):
        if all("0" in each for each in inner) or all(map(_is_column, inner)):
            return pd.DataFrame(value, dtype=object).to_dict("records")  # pandas' default layout
        if len(inner) > 1 and all(2 * len(each.keys() & inner[0]) > len(each) for each in inner):
            return [{"id": key} | record for key, record in value.items()]
    lengths = {len(each) if isinstance(each, list) else 0 for each in inner}
    if len(lengths) == 1 and 0 not in lengths and not any(map(_is_records, inner)):
        return [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)]
    return _listed_texts(value)


def _listed_texts(value: Json) -> list[Json]:
    """A record for each of an object's sentences, if it has none but in one list of them."""
    lists = [key for key, item in value.items() if _are_sentences(item)]
    if len(lists) != 1 or _has_text(value, _TEXT_FIELDS) or _sentences(value, lists=False):
        return [value]
    if "id" in value or find_column(lists, names.LABEL):
        return [value]
    return [_scalars(value) | {lists[0]: text} for text in value[lists[0]]]


def _keyed_texts(value: Json) -> list[Json]:
    """The entries of an object that maps ids to texts or to labels, or else the object itself."""
    if len(value) < 2 or not all(any(map(str.isdecimal, key)) for key in value):
        return [value]
    name = "text" if 3 * _sentences(value) >= len(value) else "value"
    return [{"id": key, name: item} for key, item in value.items()]


def _joined(lists: dict[str, list[Json]]) -> list[Json]:
    if len(lists) == 1:
        return next(iter(lists.values()))
    return [record | {SHEET: name} for name, records in lists.items() for record in records]


def _lists(value: Json, prefix: str = "") -> Iterator[tuple[str, list[Json]]]:
    for key, inner in value.items():
        if isinstance(inner, dict) and prefix.count(".") < _DEPTH - 1 and "id" not in inner:
            yield from _lists(inner, f"{prefix}{key}.")
        elif inner and _is_records(inner):
            yield prefix + key, inner


def _scalars(value: Json) -> Json:
    return {key: item for key, item in value.items() if not isinstance(item, dict | list)}


def _are_sentences(value: Any) -> bool:
    texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return texts and 2 * _sentences(value[:_SAMPLE]) > len(value[:_SAMPLE])


def _shape(records: list[Json]) -> Shape:
    return Shape({key for record in records[:_SAMPLE] for key in record}, len(records))


def _has_text(record: Json, fields: frozenset[str]) -> bool:
    return any(isinstance(item, str) and plain(key) in fields for key, item in record.items())


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(record, dict) for record in value)


def _is_column(cells: Json) -> bool:
    return all(map(str.isdecimal, cells))


def _sentences(value: Any, lists: bool = True, depth: int = 0) -> int:
    """How many of the strings inside are prose."""
    if isinstance(value, str):
        return kind_of(value) == "prose"
    if depth > _DEPTH or not isinstance(value, dict | list if lists else dict):
        return 0
    inner = value.values() if isinstance(value, dict) else value
    return sum(_sentences(each, lists, depth + 1) for each in inner)
