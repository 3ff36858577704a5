"""Twitter and X: both APIs, the website's own replies, account archives, and tools' own files."""

import re
from collections.abc import Iterator
from datetime import datetime

import pandas as pd

from misinfo_cli.core.missing import MISSING
from misinfo_cli.io.exports.post import Context, Record, dig, post
from misinfo_cli.io.tables.records import ASSIGNED
from misinfo_cli.io.tables.values import SHARED, zone_named
from misinfo_cli.text.entities import unescape

_V1_TIME = "%a %b %d %H:%M:%S %z %Y"


def v1(tweet: Record, context: Context) -> Iterator[Record]:
    """A tweet of API v1.1."""
    user = tweet.get("user") or {}
    user = user if isinstance(user, dict) else {"id": user}
    original = tweet.get("retweeted_status")
    whole = original or tweet
    whole = whole.get("extended_tweet") or whole.get("note_tweet") or whole
    text = unescape(whole.get("full_text") or whole.get("text") or "")
    if original:
        text = _credited(text, (original.get("user") or {}).get("screen_name"), tweet)
    yield post(
        tweet.get("id_str") or tweet.get("id"),
        user.get("id_str") or user.get("id") or tweet.get("user_id_str") or tweet.get("user_id"),
        tweet.get("created_at"),
        text,
        lang=tweet.get("lang"),
        is_repost=bool(original) or text.startswith("RT @"),
        hashtags=_hashtags(whole, "text"),
        handle=user.get("screen_name") or tweet.get("screen_name"),
        likes=(original or tweet).get("favorite_count"),
        reposts=tweet.get("retweet_count"),
        replies=tweet.get("reply_count"),
        quotes=tweet.get("quote_count"),
        views=dig(tweet, "views", "count"),
        reply_to=tweet.get("in_reply_to_status_id_str"),
        repost_of=dig(original, "id_str"),
        quote_of=tweet.get("quoted_status_id_str"),
        links=_links(whole),
    )


def v2_page(page: Record, context: Context) -> Iterator[Record]:
    """A reply of API v2, with the users and tweets that it refers to under `includes`."""
    included = page.get("includes") or {}
    users = {user["id"]: user for user in included.get("users", [])}
    tweets = {tweet["id"]: tweet for tweet in included.get("tweets") or included.get("posts", [])}

    def joined(tweet: Record) -> Record:
        return {"author": users.get(tweet.get("author_id"))} | tweet

    data = page.get("data") or []
    if not data and page.get("errors"):
        context.skipped["error messages of the API"] += 1
    for tweet in data if isinstance(data, list) else [data]:
        cited = [joined(tweets.get(other["id"], {})) | other for other in _cited(tweet)]
        yield from v2(joined(tweet) | {"referenced_tweets": cited}, context)


def v2(tweet: Record, context: Context) -> Iterator[Record]:
    """A tweet of API v2, as `twarc2 flatten` writes it."""
    cited = {other["type"]: other for other in _cited(tweet)}
    original: Record = cited.get("retweeted") or cited.get("reposted") or {}
    whole = original if "text" in original else tweet
    whole = whole.get("note_tweet") or whole.get("note_post") or whole
    text = unescape(whole["text"])
    if "text" in original:
        text = _credited(text, (original.get("author") or {}).get("username"), tweet)
    author, counts = tweet.get("author") or {}, tweet.get("public_metrics") or {}
    yield post(
        tweet.get("id"),
        tweet.get("author_id") or author.get("id"),
        tweet.get("created_at"),
        text,
        lang=tweet.get("lang"),
        is_repost=bool(original) or text.startswith("RT @"),
        hashtags=_hashtags(whole, "tag"),
        handle=author.get("username"),
        likes=counts.get("like_count"),
        reposts=counts.get("retweet_count", counts.get("repost_count")),
        replies=counts.get("reply_count"),
        quotes=counts.get("quote_count"),
        views=counts.get("impression_count"),
        reply_to=dig(cited, "replied_to", "id"),
        repost_of=original.get("id"),
        quote_of=dig(cited, "quoted", "id"),
        links=_links(whole),
    )


def scraped(tweet: Record, context: Context) -> Iterator[Record]:
    """A tweet as snscrape and twscrape write it."""
    original = tweet.get("retweetedTweet")
    whole = original or tweet
    text = unescape(whole.get("rawContent") or whole.get("content") or "")
    if original:
        cut = {"text": tweet.get("rawContent") or tweet.get("content")}
        text = _credited(text, dig(original, "user", "username"), cut)
    yield post(
        tweet.get("id"),
        tweet["user"].get("id"),
        tweet.get("date"),
        text,
        lang=tweet.get("lang"),
        is_repost=bool(original) or text.startswith("RT @"),
        hashtags=whole.get("hashtags"),
        handle=tweet["user"]["username"],
        likes=whole.get("likeCount"),
        reposts=tweet.get("retweetCount"),
        replies=tweet.get("replyCount"),
        quotes=tweet.get("quoteCount"),
        views=tweet.get("viewCount"),
        reply_to=tweet.get("inReplyToTweetId"),
        repost_of=dig(original, "id"),
        quote_of=dig(tweet, "quotedTweet", "id"),
        links=[link["url"] for link in whole.get("links") or []] or whole.get("outlinks") or [],
    )


def zeeschuimer(item: Record, context: Context) -> Iterator[Record]:
    """A tweet as the website gets it, which Zeeschuimer keeps under `data`."""
    tweet = _as_v1(item["data"])
    if tweet.keys() & {"full_text", "text"}:
        yield from v1(tweet, context)
    else:
        context.skipped["tweets that were withheld or deleted"] += 1


def archive(file: Record, context: Context) -> Iterator[Record]:
    """One file of an account archive. The account and the long posts come before the tweets."""
    items = file["items"]
    if file[ASSIGNED] == "account":
        context.owner = items[0]["account"]["accountId"], items[0]["account"].get("username", "")
    elif file[ASSIGNED] == "note_tweet":
        for note in (item["noteTweet"] for item in items if "core" in item["noteTweet"]):
            second = int(datetime.fromisoformat(note["createdAt"]).timestamp())
            context.notes[second] = note["core"]["text"]
    elif file[ASSIGNED].endswith(("tweet", "tweets")):
        tweets = [item.get("tweet", item) for item in items]
        user, handle = context.owner or _owner(tweets)
        for tweet in tweets:
            owned = tweet | {"user": {"id_str": user, "screen_name": handle}}
            if context.notes and "…" in tweet["full_text"]:
                second = int(datetime.strptime(tweet["created_at"], _V1_TIME).timestamp())
                if note := context.notes.get(second):
                    owned["note_tweet"] = {"text": note}
            yield from v1(owned, context)


def twarc_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """twarc-csv spells a line break as `\\n`, and gives a retweet its original's bare text."""
    text = cells["text"].str.replace("\\n", "\n")
    if "retweeted_username" in cells:
        bare = (cells["retweeted_username"] != "") & ~text.str.startswith("RT @")
        text = text.mask(bare, "RT @" + cells["retweeted_username"] + ": " + text)
    return cells.assign(text=text)


def minet_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """minet has decoded the text already, which the column `is_repost` tells the reader."""
    return cells.assign(is_repost=(cells["retweeted_id"] != "").astype("str"))


def rtweet_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """rtweet puts an `x` before each id, and a retweet's whole text in a column of its own."""
    ids = [name for name in ("status_id", "user_id") if name in cells]
    cells = cells.assign(
        **{name: cells[name].str.replace(r"^x(\d+)$", r"\1", regex=True) for name in ids}
    )
    if "retweet_text" not in cells:
        return cells
    return _with_whole_retweets(cells, cells["retweet_text"])


def academictwitter_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """academictwitteR's tidy table has the text of the tweet that is retweeted or quoted."""
    originals = cells["sourcetweet_text"].where(cells["sourcetweet_type"] == "retweeted", "")
    return _with_whole_retweets(cells, originals)


def _with_whole_retweets(cells: pd.DataFrame, originals: pd.Series) -> pd.DataFrame:
    credit = cells["text"].str.extract(r"^(RT @\w+: )")[0].fillna("")
    return cells.assign(text=cells["text"].mask(~originals.isin(MISSING), credit + originals))


def twint_csv(cells: pd.DataFrame) -> pd.DataFrame:
    """twint gives the collector's offset at the time of collecting, which may not be the post's.

    So it stands in only for a zone's name that is ambiguous or unknown.
    """
    if "created_at" not in cells:
        return cells
    zones = cells["created_at"].str.slice(20)
    unclear = [name for name in zones.unique() if name in SHARED or not zone_named(name)]
    named = cells["created_at"].str.contains(r":\d\d [A-Za-z]") & zones.isin(unclear)
    exact = cells["created_at"].str.slice(0, 19) + cells["timezone"]
    known = named & cells["timezone"].str.fullmatch(r"[-+]\d{4}")
    return cells.assign(created_at=cells["created_at"].mask(known, exact))


def flat_v1(cells: pd.DataFrame) -> pd.DataFrame:
    """API v1.1 as `pandas.json_normalize` flattens it."""
    name = "full_text" if "full_text" in cells else "text"
    text = cells[name].mask(cells[name] == "", cells.get("text", ""))
    for whole in ("extended_tweet.full_text", *_ORIGINALS):
        if whole in cells:
            credit = text.str.extract(r"^(RT @\w+: )")[0].fillna("") if whole in _ORIGINALS else ""
            text = text.mask((cells[whole] != "").to_numpy(), (credit + cells[whole]).to_numpy())
    return cells.assign(**{name: text})


_ORIGINALS = ("retweeted_status.full_text", "retweeted_status.extended_tweet.full_text")


def _cited(tweet: Record) -> list[Record]:
    return tweet.get("referenced_tweets") or tweet.get("referenced_posts") or []


def _hashtags(tweet: Record, key: str) -> list[str]:
    return list(filter(None, (dig(tag, key) for tag in dig(tweet, "entities", "hashtags") or [])))


def _links(tweet: Record) -> list[str | None]:
    """What the `t.co` addresses in the text stand for."""
    links = dig(tweet, "entities", "urls") or []
    return [link.get("unwound_url") or link.get("expanded_url") for link in links]


def _credited(text: str, author: str | None, retweet: Record) -> str:
    """The original's whole text behind the `RT @author: ` of the cut copy."""
    stated = re.match(r"RT @\w+: ", retweet.get("full_text") or retweet.get("text") or "")
    return (stated[0] if stated else f"RT @{author}: " if author else "RT ") + text


def _as_v1(result: Record) -> Record:
    """The website's tweet has an API v1.1 tweet under `legacy`, and its other parts beside it."""
    result = result.get("tweet", result)
    tweet = {"views": result.get("views")} | result.get("legacy", result)
    if user := ((result.get("core") or {}).get("user_results") or {}).get("result"):
        tweet["user"] = user.get("legacy", {}) | user.get("core", {})
        tweet["user"]["id_str"] = user.get("rest_id")
    else:
        tweet["user"] = result.get("user")
    if note := result.get("note_tweet", {}).get("note_tweet_results", {}).get("result"):
        tweet["note_tweet"] = {"text": note["text"], "entities": note.get("entity_set")}
    if original := tweet.get("retweeted_status_result", {}).get("result"):
        tweet["retweeted_status"] = _as_v1(original)
    return tweet


def _owner(tweets: list[Record]) -> tuple[str, str]:
    """Without `account.js`: whom the threads answer, or whose address the pictures have."""
    ids = {tweet.get("id_str") for tweet in tweets}
    for tweet in tweets:
        if tweet.get("in_reply_to_status_id_str", "") in ids and "in_reply_to_user_id_str" in tweet:
            return tweet["in_reply_to_user_id_str"], tweet.get("in_reply_to_screen_name", "")
    for tweet in tweets:
        for media in (tweet.get("entities") or {}).get("media", []):
            own = rf"\.com/(\w+)/status/{re.escape(str(tweet.get('id_str')))}/"
            if found := re.search(own, media.get("expanded_url", "")):
                return found[1], found[1]
    return f"archive-{min(map(str, ids), default='')}", ""
