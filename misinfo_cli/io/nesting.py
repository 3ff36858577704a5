"""Find the records inside a JSON object of no known format."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from misinfo_cli.io.kinds import kind_of

_WRAPPERS = ("data", "records", "results", "rows", "items", "posts", "tweets", "statuses", "feed")
_DEPTH = 3


def unwrap(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The records in a JSON object: those of a wrapper such as `{"data": [...]}`, or itself."""
    if isinstance(value.get("text"), str):  # a post, which may have lists of its own
        return [value]
    for key in _WRAPPERS:
        if _is_records(value.get(key)):
            return value[key]
    if value.keys() >= {"columns", "data"}:  # pandas' "split" layout
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    inner = list(value.values())
    if inner and all(isinstance(each, dict) and each for each in inner):
        if all("0" in each for each in inner) or all(map(_is_column, inner)):
            return pd.DataFrame(value, dtype=object).to_dict("records")  # pandas' default layout
        if len(inner) > 1 and all(2 * len(each.keys() & inner[0]) > len(each) for each in inner):
            return [{"id": key} | record for key, record in value.items()]
    lengths = {len(each) if isinstance(each, list) else 0 for each in inner}
    if len(lengths) == 1 and 0 not in lengths and not any(map(_is_records, inner)):
        return [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)]
    if "id" not in value and (lists := list(_lists(value))):
        best = max(lists, key=lambda records: _sentences(records[:20]))
        if _sentences(best[:20]) > max(0, _sentences(value, lists=False) * (len(best) < 5)):
            return best
    return [value]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(record, dict) for record in value)


def _is_column(cells: dict[str, Any]) -> bool:
    return all(map(str.isdecimal, cells))


def _lists(value: dict[str, Any], depth: int = 1) -> Iterator[list[dict[str, Any]]]:
    for inner in value.values():
        if isinstance(inner, dict) and depth < _DEPTH and "id" not in inner:
            yield from _lists(inner, depth + 1)
        elif inner and _is_records(inner):
            yield inner


def _sentences(value: Any, lists: bool = True, depth: int = 0) -> int:
    """How many of the strings inside are prose."""
    if isinstance(value, str):
        return kind_of(value) == "prose"
    if depth > _DEPTH or not isinstance(value, dict | list if lists else dict):
        return 0
    inner = value.values() if isinstance(value, dict) else value
    return sum(_sentences(each, lists, depth + 1) for each in inner)
