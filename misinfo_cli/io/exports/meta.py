"""Facebook and Instagram: CrowdTangle's CSV, and the chats of an account's download."""

from collections.abc import Iterator

import pandas as pd

from misinfo_cli.io.exports.post import PRIVATE, Context, Record, post


def crowdtangle_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """A post that only shares a link has the link's title and description for a text."""
    blank = pd.Series("", cells.index, dtype="str")
    title, description = cells.get("Link Text", blank), cells.get("Description", blank)
    message = cells.get("Message", blank)
    text = message.mask(message == "", (title + "\n\n" + description).str.strip())
    user = cells.get("Facebook Id", cells["User Name"])
    added = {"id": cells["URL"], "user": user, "text": text}
    return cells.drop(columns="Message", errors="ignore").assign(**added)


def chat(export: Record, context: Context) -> Iterator[Record]:
    """A Messenger or Instagram chat, which writes each byte of UTF-8 as a character."""
    from ftfy import fix_encoding

    if context.listed and not context.private_chats:
        context.skipped[PRIVATE] += len(export["messages"])
        return
    for message in export["messages"]:
        # The download of end-to-end encrypted chats has other names for the same fields.
        sender = message.get("sender_name") or message.get("senderName") or ""
        text = message.get("content") or message.get("text") or ""
        time = message.get("timestamp_ms") or message.get("timestamp")
        yield post(None, fix_encoding(sender), time, fix_encoding(text))
