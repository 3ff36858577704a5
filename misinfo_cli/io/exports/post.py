"""What every export format gives, and what it may use."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from misinfo_cli.text.entities import tags_in

#: A JSON object.
Record = dict[str, Any]

PRIVATE = "private messages, which `private_chats=True` would read"


@dataclass
class Context:
    """What the files of one folder tell about each other, and what was left out of them."""

    skipped: Counter[str] = field(default_factory=Counter)
    private_chats: bool = False
    #: Whether the file came in a folder or an archive, and whether it is the whole input.
    listed: bool = False
    alone: bool = True
    #: An account archive's owner, as id and handle, and its long posts by their time.
    owner: tuple[str, str] | None = None
    notes: dict[int, str] = field(default_factory=dict)
    first_chat: Any = None


def post(
    id: Any,
    user: Any,
    time: Any,
    text: str,
    *,
    lang: str | None = None,
    is_repost: bool = False,
    hashtags: list[str] | None = None,
    handle: str | None = None,
    links: Iterable[str | None] = (),
    **others: Any,
) -> Record:
    """A row of the post table. `text` is whole and decoded; `time` is in any usual spelling.

    Among `others`, every format calls its counts `likes`, `reposts`, `replies`, `quotes` and
    `views`, and the ids of other posts `reply_to`, `repost_of` and `quote_of`.
    """
    others["links"] = " ".join(dict.fromkeys(filter(None, links))) or None
    return {
        "id": id,
        "user": user or handle,
        "time": time,
        "lang": lang,
        "text": text,
        "is_repost": is_repost,
        "hashtags": " ".join(hashtags) if hashtags else tags_in(text),
        "handle": handle,
        **{name: value for name, value in others.items() if value is not None},
    }


def dig(record: Any, *keys: str) -> Any:
    """The value under a path of keys, or None where the path ends early."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record
