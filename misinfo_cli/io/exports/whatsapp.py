"""WhatsApp's "Export chat": a time, a sender and a text that may run over several lines."""

import re
from collections.abc import Iterator

from misinfo_cli.io.exports.post import Context, post
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.tables.records import flatten

_DAY = r"(?P<day>\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4})"
#: A word such as `à`, or the half of the day, may stand before the clock.
_CLOCK = (
    r"(?P<before>[^\d\n]{1,8})(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)(?P<after>[^\d\]\n-]{0,12}?)"
)
#: Android parts the time from the rest with a dash, and iOS puts it in brackets.
_START = re.compile(rf"\u200e?(?P<bracket>\[)?{_DAY}{_CLOCK}(?(bracket)\] | [-–] )")
_MORNING = re.compile(r"(?i)\ba\W*m\b|vorm|morgens|[上早]午|早上|凌晨|清晨|午前|오전")
_LATER = re.compile(r"(?i)\bp\W*m\b|nachm|abends|[下中]午|傍晚|晚上|午後|오후")
#: In any language, a medium that was left out, or the name of an attached file and a remark.
_MEDIA = re.compile(
    r"(?:<[^<>\n]{1,60}>|\u200e?\S+\.\w{3,4} \([^()\n]{1,40}\))(?:\n|$)|\u200e.*", re.S
)
_EDITED = re.compile(r" \u200e?<[^<>\n]*(?:edit|modifi|bearbeitet|[编編][辑輯]|измен)[^<>\n]*>$")
_DELETED = re.compile(
    r"(?:This message was deleted|You deleted this message|null|Ce message a été supprimé"
    r"|Vous avez supprimé ce message|Se eliminó este mensaje|Eliminaste este mensaje"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Mensagem apagada"
    r"|Essa mensagem foi apagada|Questo messaggio è stato eliminato"
    r"|此訊息已刪除|这条消息已被删除)\.?"
)


def is_chat(source: Source) -> bool:
    """Whether the file starts as a chat does."""
    return bool(_START.match(source.head(120).decode("utf-8-sig", "ignore")))


def messages(source: Source, context: Context) -> Iterator[tuple[int, dict[str, str]]]:
    """Each message, with the line on which it starts. The times are the phone's own."""
    for line, time, rest in _entries(source):
        sender, colon, text = rest.rstrip("\n").partition(": ")
        if not colon or "\n" in sender or '"' in sender:
            context.skipped["service messages"] += 1
            continue
        if media := _MEDIA.match(text):
            text = text[media.end() :]  # its caption
        if not text or _DELETED.fullmatch(text):
            context.skipped["notices and attachments"] += 1
        else:
            sender = sender.strip("~ \u200e\u202a\u202c\u202f")
            yield line, flatten(post(None, sender, time, _EDITED.sub("", text)))


def _time(start: re.Match[str]) -> str:
    """The day as it is written, and the time on a 24-hour clock."""
    hour, *rest = re.split("[:.]", start["clock"])
    words = f"{start['before']} {start['after']}"
    if (later := _LATER.search(words)) or _MORNING.search(words):
        hour = str(int(hour) % 12 + 12 * bool(later))
    return f"{start['day'].replace(' ', '')} {':'.join([hour.zfill(2), *rest])}"


def _entries(source: Source) -> Iterator[tuple[int, str, str]]:
    first, time, parts = 0, "", list[str]()
    with source.text() as lines:
        for number, line in enumerate(lines, 1):
            if start := _START.match(line):
                if parts:
                    yield first, time, "\n".join(parts)
                first, time, parts, line = number, _time(start), [], line[start.end() :]
            parts.append(line.rstrip("\r\n"))
    yield first, time, "\n".join(parts)
