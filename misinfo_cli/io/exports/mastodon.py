"""Mastodon, and the networks built on it: the API's statuses and an account's `outbox.json`."""

import html
import re
from collections.abc import Iterator

from misinfo_cli.io.exports.post import PRIVATE, Context, Record, dig, post
from misinfo_cli.text.entities import html_text

#: Mentions and hashtags are links too, of the class `mention`.
_LINK = re.compile(r'<a (?![^>]*class="[^"]*(?:mention|hashtag))[^>]*?href="([^"]*)"')


def status(item: Record, context: Context) -> Iterator[Record]:
    """A status, or a boost of one."""
    whole = item.get("reblog") or item
    yield post(
        item.get("id"),
        item["account"].get("id"),
        item.get("created_at"),
        _text(whole.get("spoiler_text"), whole["content"]),
        lang=whole.get("language"),
        is_repost=whole is not item,
        hashtags=[tag["name"] for tag in whole.get("tags") or []],
        handle=item["account"].get("acct"),
        likes=whole.get("favourites_count"),
        reposts=whole.get("reblogs_count"),
        replies=whole.get("replies_count"),
        reply_to=item.get("in_reply_to_id"),
        repost_of=dig(item, "reblog", "id"),
        links=map(html.unescape, _LINK.findall(whole["content"])),
    )


def outbox(collection: Record, context: Context) -> Iterator[Record]:
    """ActivityPub's activities. A boost has only the address of its post, and so no text."""
    for activity in collection["orderedItems"]:
        note = activity.get("object")
        audience = [*activity.get("to", ["#Public"]), *activity.get("cc", [])]
        if not isinstance(note, dict):
            context.skipped["boosts, whose text the archive lacks"] += 1
        elif not context.private_chats and not any(
            re.search("Public$|/followers$", to) for to in audience
        ):
            context.skipped[PRIVATE] += 1
        else:
            yield post(
                note.get("id"),
                activity.get("actor"),
                activity.get("published") or note.get("published"),
                _text(note.get("summary"), note.get("content") or ""),
                lang=next(iter(note.get("contentMap") or {}), None),
                likes=dig(note, "likes", "totalItems"),
                reposts=dig(note, "shares", "totalItems"),
                reply_to=note.get("inReplyTo"),
                links=map(html.unescape, _LINK.findall(note.get("content") or "")),
            )


def _text(warning: str | None, content: str) -> str:
    return "\n\n".join(filter(None, [warning, html_text(content)]))
