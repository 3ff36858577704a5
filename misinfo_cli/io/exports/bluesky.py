"""Bluesky: the API, its Python SDK, which spells names with `_`, Jetstream, and minet's CSV."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from misinfo_cli.io.exports.post import Context, Record, dig, post


def feed_item(item: Record, context: Context) -> Iterator[Record]:
    """A post, or a feed's entry for one. A repost belongs to whoever reposted it."""
    view, reason = item.get("post", item), item.get("reason") or {}
    record = view["record"]
    reposted = (reason.get("$type") or reason.get("py_type") or "").endswith("reasonRepost")
    author = reason["by"] if reposted else view["author"]
    text, tags, links = _whole_text(record)
    yield post(
        (reason.get("uri") or f"{view['uri']}#{author['did']}") if reposted else view["uri"],
        author["did"],
        _get(reason, "indexed", "at") if reposted else _get(record, "created", "at"),
        text,
        lang=(record.get("langs") or [None])[0],
        is_repost=reposted,
        hashtags=tags + (record.get("tags") or []),
        handle=author.get("handle"),
        likes=_get(view, "like", "count"),
        reposts=_get(view, "repost", "count"),
        replies=_get(view, "reply", "count"),
        quotes=_get(view, "quote", "count"),
        reply_to=dig(record, "reply", "parent", "uri"),
        repost_of=view["uri"] if reposted else None,
        quote_of=dig(record, "embed", "record", "uri"),
        links=[*links, dig(record, "embed", "external", "uri")],
    )


def jetstream(event: Record, context: Context) -> Iterator[Record]:
    """An event of the stream. A repost there has no text, so only new posts are read."""
    commit = event.get("commit") or {}
    if (commit.get("operation"), commit.get("collection")) != ("create", "app.bsky.feed.post"):
        context.skipped["events that are not new posts"] += 1
        return
    uri = f"at://{event['did']}/{commit['collection']}/{commit['rkey']}"
    view = {"uri": uri, "author": {"did": event["did"]}, "record": commit["record"]}
    yield from feed_item(view, context)


def minet_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """A repost is the original's row, with who reposted it and when."""
    by = cells["repost_by_user_did"]
    reposted = by != ""
    for own, reposters in (
        ("user_did", "repost_by_user_did"),
        ("user_handle", "repost_by_user_handle"),
        ("timestamp_utc", "repost_timestamp_utc"),
    ):
        if own in cells and reposters in cells:
            cells = cells.assign(**{own: cells[own].mask(reposted, cells[reposters])})
    return cells.rename(columns={"user_did": "user"}).assign(
        id=cells["uri"].mask(reposted, cells["uri"] + "#" + by),
        lang=cells["user_langs"].str.replace(r"\|.*", "", regex=True)
        if "user_langs" in cells
        else "",
        is_repost=reposted.astype("str"),
    )


def _get(record: Record, first: str, second: str) -> Any:
    return record.get(first + second.title(), record.get(f"{first}_{second}"))


def _whole_text(record: Record) -> tuple[str, list[str], list[str]]:
    """The text has links shortened, as `example.org/a-lo...`; its facets have them whole."""
    text, tags, links = record["text"].encode(errors="replace"), list[str](), list[str]()
    facets = record.get("facets") or []
    for facet in sorted(facets, key=lambda facet: -_get(facet["index"], "byte", "start")):
        start, end = (_get(facet["index"], "byte", side) for side in ("start", "end"))
        for feature in facet["features"]:
            if feature.get("tag"):
                tags.insert(0, feature["tag"])
            elif link := feature.get("uri"):
                links.insert(0, link)
                if text[start:end].rstrip(b".") in link.encode():
                    text = text[:start] + link.encode() + text[end:]
    return text.decode(errors="replace"), tags, links
