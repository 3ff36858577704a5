"""Telegram: the desktop program's exports, and Telethon's messages."""

from collections.abc import Iterator
from typing import Any

from misinfo_cli.io.exports.post import PRIVATE, Context, Record, dig, post

_PUBLIC = ("public_channel", "public_supergroup")


def account(export: Record, context: Context) -> Iterator[Record]:
    """The `result.json` of a whole account, with the chats that it has left."""
    context.alone = False
    for each in (*(dig(export, "chats", "list") or []), *(dig(export, "left_chats", "list") or [])):
        if context.private_chats or each.get("type") in _PUBLIC:
            yield from chat(each, context)
        else:
            context.skipped[PRIVATE] += len(each.get("messages", []))


def chat(export: Record, context: Context) -> Iterator[Record]:
    """The `result.json` of one chat. A link that hides behind words is written after them."""
    for message in export.get("messages", []):
        if message.get("type") in ("service", "unsupported"):
            context.skipped[f"{message['type']} messages"] += 1
            continue
        parts = message.get("text", "")
        parts = parts if isinstance(parts, list) else [parts]
        parts = [{"text": part} if isinstance(part, str) else part for part in parts]
        reactions = message.get("reactions")
        yield post(
            _id(export.get("id"), message["id"], context),
            message.get("from_id") or export.get("id"),
            message.get("date_unixtime") or message.get("date"),
            _with_links(parts),
            is_repost="forwarded_from" in message,
            handle=message.get("from"),
            chat=export.get("name"),
            likes=reactions and sum(reaction["count"] for reaction in reactions),
            reply_to=_id(export.get("id"), message.get("reply_to_message_id"), context),
            forwarded_from=message.get("forwarded_from"),
            links=(
                part["text"] if part.get("type") == "link" else part.get("href") for part in parts
            ),
        )


def telethon(message: Record, context: Context) -> Iterator[Record]:
    """`Message.to_dict()`. A channel's own posts have no `from_id`."""
    if message.get("_") == "MessageService" or (
        message.get("action") and not message.get("message")
    ):
        context.skipped["service messages"] += 1
        return
    where = _peer(message["peer_id"])
    hidden = [entity.get("url") for entity in message.get("entities") or []]
    reactions = dig(message, "reactions", "results")
    yield post(
        _id(where, message["id"], context),
        _peer(message.get("from_id")) or where,
        message.get("date"),
        message.get("message") or "",
        is_repost=bool(message.get("fwd_from")),
        chat=where,
        likes=sum(reaction["count"] for reaction in reactions) if reactions else None,
        reposts=message.get("forwards"),
        replies=dig(message, "replies", "replies"),
        views=message.get("views"),
        reply_to=_id(where, dig(message, "reply_to", "reply_to_msg_id"), context),
        forwarded_from=_peer(dig(message, "fwd_from", "from_id")),
        links=[*hidden, dig(message, "media", "webpage", "url")],
    )


def _id(where: Any, number: Any, context: Context) -> Any:
    """Each chat counts its messages from 1, so among several chats an id is `CHAT/NUMBER`."""
    context.first_chat = context.first_chat or where
    if number is None or where is None or (context.alone and where == context.first_chat):
        return number
    return f"{where}/{number}"


def _peer(peer: Any) -> Any:
    if not isinstance(peer, dict):
        return peer
    return peer.get("user_id") or peer.get("channel_id") or peer.get("chat_id")


def _with_links(parts: list[Record]) -> str:
    text, after_link = "", False
    for part in parts:
        text += " " + part["text"] if after_link and part["text"][:1].strip() else part["text"]
        if after_link := part.get("href", part["text"]) != part["text"]:
            text += f" {part['href']}"
    return text
