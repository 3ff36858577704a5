"""Export formats. To add one, write a function and name it in a table here."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import pandas as pd

from misinfo_cli.io.exports import bluesky, labelling, mastodon, meta, reddit, telegram, twitter
from misinfo_cli.io.exports.post import Context, Record
from misinfo_cli.io.tables.columns import plain
from misinfo_cli.io.tables.parts import SHEET
from misinfo_cli.io.tables.records import ASSIGNED

#: Each function, and the fields that mark a JSON object as its own: all those of any one entry.
#: `a/b` is the field `b` of the object `a`. The first that fits is used.
JSON_FORMATS: dict[Callable[[Record, Context], Iterable[Record]], tuple[str, ...]] = {
    twitter.archive: (ASSIGNED,),
    labelling.label_studio: ("data annotations", "data completions"),
    labelling.old_doccano: ("annotations annotation_approver",),
    labelling.prodigy: ("answer _input_hash", "answer _task_hash", "answer _view_id"),
    twitter.zeeschuimer: (
        "source_platform data/rest_id",
        "source_platform data/legacy",
        "source_platform data/tweet",
        "source_platform data/id_str",
    ),
    twitter.v2_page: (
        "data includes",
        "data __twarc",
        "meta/result_count",
        "errors __twarc",
        "data/text data/id",
    ),
    twitter.v2: (
        "text __twarc",
        "text referenced_tweets",
        "text referenced_posts",
        "text note_post",
        "text author_id conversation_id",
        "text author_id author/username",
        "text author_id note_tweet/text",
    ),
    twitter.scraped: ("rawContent user/username", "renderedContent user/username"),
    twitter.v1: (
        "id_str user/screen_name",
        "id_str entities/urls",
        "extended_tweet/full_text",
        "retweeted_status/text",
        "retweeted_status/full_text",
        "note_tweet/text",
    ),
    telegram.account: ("chats/list", "left_chats/list"),
    telegram.chat: ("messages type",),
    telegram.telethon: ("_ peer_id id", "peer_id id fwd_from"),
    reddit.item: ("subreddit created_utc body", "subreddit created_utc title"),
    reddit.listing: ("kind data/children", "kind data/subreddit"),
    bluesky.feed_item: ("uri record/text", "post/record"),
    bluesky.jetstream: ("did time_us kind",),
    mastodon.status: ("content account/acct",),
    mastodon.outbox: ("orderedItems",),
    meta.chat: ("participants messages",),
}
#: The same for tables, by their columns, in which `_` may stand for a space.
TABLE_FORMATS: dict[Callable[[pd.DataFrame], pd.DataFrame], tuple[str, ...]] = {
    twitter.twarc_csv: ("text __twarc.version", "text referenced_tweets.retweeted.id"),
    twitter.minet_csv: ("timestamp_utc local_time user_screen_name text retweeted_id",),
    twitter.flat_v1: (
        "text extended_tweet.full_text",
        "full_text retweeted_status.full_text",
        "text full_text",
    ),
    twitter.rtweet_csv: ("status_id screen_name text is_retweet",),
    twitter.academictwitter_csv: ("text sourcetweet_type sourcetweet_text",),
    twitter.twint_csv: ("date time timezone username tweet",),
    labelling.label_studio_csv: ("annotation_id annotator created_at lead_time",),
    labelling.old_doccano_csv: ("annotation_approver label user",),
    bluesky.minet_csv: ("uri user_did text repost_by_user_did",),
    meta.crowdtangle_csv: ("User_Name Post_Created URL", "User_Name Followers_at_Posting URL"),
}

#: What a stream sends between posts.
_NOTICES = {"delete", "limit", "errors", "disconnect", "warning", "scrub_geo", "status_withheld"}
_MARKS = [
    (read, {key for key, _ in fields}, fields)
    for read, entries in JSON_FORMATS.items()
    for fields in ([field.partition("/")[::2] for field in entry.split()] for entry in entries)
]


def records_in(
    value: Record,
    unwrap: Callable[[Record], list[Record]],
    context: Context,
    carried: Collection[str] = (),
) -> Iterator[Record]:
    """The posts in a JSON object, or else its records as they are.

    A field that a user added to an export is kept if its plain name is in `carried`.
    """
    for read, keys, fields in _MARKS:
        if keys <= value.keys() and all(_has(value, *field) for field in fields):
            added = {key: item for key, item in value.items() if _is_added(key, item, carried)}
            added = {} if read is labelling.prodigy else added  # its `label` is only the question
            added |= {SHEET: value[SHEET]} if SHEET in value else {}
            yield from (row | added for row in read(value, context))
            return
    if len(value) == 1 and value.keys() <= _NOTICES:
        context.skipped["notices of the API"] += 1
        return
    if "source_platform" in value and isinstance(value.get("data"), dict):
        # Zeeschuimer's own fields, its row counter among them, are about the capture.
        yield from records_in(
            {"id": value.get("item_id")} | value["data"], unwrap, context, carried
        )
        return
    for record in unwrap(value):
        if record is value:
            yield value
        else:
            yield from records_in(record, unwrap, context, carried)


def table_format(columns: Collection[str]) -> Callable[[pd.DataFrame], pd.DataFrame] | None:
    """The function for a table with these columns, if it needs one. The post table does not."""
    present = {name.replace(" ", "_") for name in columns}
    for read, entries in TABLE_FORMATS.items():
        if any(present.issuperset(entry.split()) for entry in entries):
            return None if "is_repost" in columns else read
    return None


def adapt_table(cells: pd.DataFrame) -> pd.DataFrame:
    """A table with the oddities of the tool that wrote it undone."""
    read = table_format(cells.columns)
    return read(cells) if read else cells


def _has(value: Record, key: str, inner: str) -> bool:
    return key in value and (not inner or (isinstance(value[key], dict) and inner in value[key]))


def _is_added(key: str, value: Any, carried: Collection[str]) -> bool:
    return plain(key) in carried and not isinstance(value, dict | list)
