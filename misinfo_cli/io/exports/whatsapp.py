"""WhatsApp's "Export chat": a time, a sender and a text that may run over several lines."""

import re
from collections.abc import Iterator

from misinfo_cli.io.exports.post import Context, post
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.tables.records import flatten

_TIME = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4},? \d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
#: Android parts the time from the rest with a dash, and iOS puts it in brackets.
_START = re.compile(rf"\u200e?(?:\[({_TIME})\] |({_TIME}) - )")
_MEDIA = re.compile(r"<[^<>\n]{1,60}>|\u200e.*", re.S)


def is_chat(source: Source) -> bool:
    """Whether the file starts as a chat does."""
    return bool(_START.match(source.head(80).decode("utf-8-sig", "ignore")))


def messages(source: Source, context: Context) -> Iterator[tuple[int, dict[str, str]]]:
    """Each message, with the line on which it starts. The times are the phone's own."""
    for line, time, rest in _entries(source):
        sender, colon, text = rest.rstrip("\n").partition(": ")
        if not colon or "\n" in sender or '"' in sender:
            context.skipped["service messages"] += 1
        elif _MEDIA.fullmatch(text):
            context.skipped["notices and attachments"] += 1
        else:
            day, _, clock = time.partition(" ")
            clock = re.sub(r"(?<=\d)\.", ":", clock)
            sender = sender.strip("~ \u200e\u202a\u202c\u202f")
            yield line, flatten(post(None, sender, f"{day.rstrip(',')} {clock}", text))


def _entries(source: Source) -> Iterator[tuple[int, str, str]]:
    first, time, parts = 0, "", list[str]()
    with source.text() as lines:
        for number, line in enumerate(lines, 1):
            if start := _START.match(line):
                if parts:
                    yield first, time, "\n".join(parts)
                first, time, parts, line = number, start[1] or start[2], [], line[start.end() :]
            parts.append(line.rstrip("\r\n"))
    yield first, time, "\n".join(parts)
