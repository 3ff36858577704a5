"""Reddit: Pushshift's dumps and the API."""

from collections.abc import Iterator

from misinfo_cli.io.exports.post import Context, Record, dig, post
from misinfo_cli.text.entities import unescape


def item(thing: Record, context: Context) -> Iterator[Record]:
    """A comment, or a submission: its title, then its body or its link."""
    original = (thing.get("crosspost_parent_list") or [{}])[0]
    link = thing.get("url") if thing.get("is_self") is False else None
    link = unescape(link) if link and link.startswith("http") else None
    body = thing.get("selftext") or original.get("selftext") or thing.get("body")
    parts = [part for part in (thing.get("title"), body) if part not in ("[deleted]", "[removed]")]
    yield post(
        thing.get("id"),
        thing.get("author"),
        thing["created_utc"],
        "\n\n".join(filter(None, [*(unescape(part or "") for part in parts), link])),
        is_repost=bool(original or thing.get("crosspost_parent")),
        handle=thing.get("author"),
        subreddit=thing["subreddit"],
        likes=thing.get("score"),
        replies=thing.get("num_comments"),
        reply_to=_bare(thing.get("parent_id")),
        repost_of=_bare(thing.get("crosspost_parent")),
        links=[link],
    )


def listing(thing: Record, context: Context) -> Iterator[Record]:
    """What the API wraps them in, with each comment's replies."""
    data = thing["data"]
    if "created_utc" in data and "subreddit" in data:
        yield from item(data, context)
    for child in data.get("children") or dig(data, "replies", "data", "children") or []:
        if isinstance(child, dict):
            yield from listing(child, context)


def _bare(name: str | int | None) -> str | None:
    """`t3_abc` names the submission whose id is `abc`."""
    return None if name is None else str(name).rpartition("_")[2]
