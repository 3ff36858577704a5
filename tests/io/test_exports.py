import io
import json
import zipfile
from compression import zstd
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.io import exports
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.io.tables import records
from misinfo_cli.io.tables.reader import read_batches

RAW, TEXT, RT = "a &amp;lt; b\n#Tag", "a &lt; b\n#Tag", "RT @bob: "
ISO, V1_TIME, SECOND = "2021-01-29T16:29:05.000Z", "Fri Jan 29 16:29:05 +0000 2021", 1611937745
V1 = {"id_str": "1", "created_at": V1_TIME, "lang": "de", "entities": {"urls": []}, "text": "a…"}
ANN, BOB = {"id_str": "7", "screen_name": "ann"}, {"id_str": "8", "screen_name": "bob"}
LONG = V1 | {"user": BOB, "extended_tweet": {"full_text": RAW}}
V2 = {"id": "1", "author_id": "7", "created_at": ISO, "lang": "de", "text": RT + "a…"}
ORIGINAL = {"id": "2", "author_id": "8", "text": "a…", "note_tweet": {"text": RAW}}
RETWEETED = {"type": "retweeted", "id": "2"}
WEB = {"rest_id": "1", "core": {"user_results": {"result": {"rest_id": "7", "core": ANN}}}}
NOTE = {"legacy": V1, "note_tweet": {"note_tweet_results": {"result": {"text": RAW}}}}
SKY = {"uri": "1", "author": {"did": "7"}, "record": {"text": TEXT, "createdAt": ISO}}
HTML = '<p>a &amp;lt; b<br /><a href="https://m.example/tags/Tag">#<span>Tag</span></a></p>'
TOOT = {"id": "1", "created_at": ISO, "account": {"id": "7", "acct": "ann"}, "content": HTML}
MESSAGE = {"id": 1, "from_id": "7", "date": "2021-01-29T19:29:05", "date_unixtime": str(SECOND)}
REDDIT = {"id": "1", "author": "7", "created_utc": SECOND, "subreddit": "news"}
COMMIT = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "k"}
NOTE_ACTIVITY = {"actor": "7", "published": ISO, "object": {"id": "1", "content": HTML}}

#: A record, the text that it gives, and whether it is a repost.
SAMPLES = {
    "v1": (LONG | {"user": ANN}, TEXT, False),
    "v1 retweet": (V1 | {"user": ANN, "retweeted_status": LONG}, RT + TEXT, True),
    "v2 page": (
        {"data": [V2 | {"referenced_tweets": [RETWEETED]}], "includes": {"tweets": [ORIGINAL]}},
        RT + TEXT,
        True,
    ),
    "v2 flat": (V2 | {"referenced_tweets": [RETWEETED | ORIGINAL]}, RT + TEXT, True),
    "zeeschuimer": ({"source_platform": "twitter.com", "data": WEB | NOTE}, TEXT, False),
    "zeeschuimer retweet": (
        {
            "source_platform": "twitter.com",
            "data": WEB
            | {"legacy": V1 | {"text": RT, "retweeted_status_result": {"result": {"tweet": NOTE}}}},
        },
        RT + TEXT,
        True,
    ),
    "telegram": (
        {
            "type": "public_channel",
            "messages": [
                {"id": 0, "type": "service"},
                MESSAGE | {"forwarded_from": "x", "text": ["a &lt; b\n", {"text": "#Tag"}]},
            ],
        },
        TEXT,
        True,
    ),
    "reddit comment": (REDDIT | {"body": RAW}, TEXT, False),
    "reddit submission": (REDDIT | {"title": "T", "selftext": RAW}, "T\n\n" + TEXT, False),
    "bluesky": (SKY, TEXT, False),
    "bluesky repost": (
        {
            "post": SKY | {"uri": "2", "author": {"did": "8"}},
            "reason": {"$type": "reasonRepost", "uri": "1", "by": {"did": "7"}, "indexedAt": ISO},
        },
        TEXT,
        True,
    ),
    "bluesky sdk": (
        {
            "post": SKY | {"uri": "2", "author": {"did": "8"}},
            "reason": {
                "py_type": "reasonRepost",
                "uri": "1",
                "by": {"did": "7"},
                "indexed_at": ISO,
            },
        },
        TEXT,
        True,
    ),
    "x posts": (
        {
            "data": [V2 | {"referenced_posts": [RETWEETED]}],
            "includes": {"posts": [{"id": "2", "text": "a…", "note_post": {"text": RAW}}]},
        },
        RT + TEXT,
        True,
    ),
    "twscrape": (
        {"id": 1, "date": ISO, "user": {"id": 7, "username": "ann"}, "rawContent": RT + "a…"}
        | {"retweetedTweet": {"rawContent": RAW}},
        RT + TEXT,
        True,
    ),
    "telethon": (
        {"_": "Message", "id": 1, "peer_id": {"channel_id": 7}, "date": ISO, "message": TEXT}
        | {"fwd_from": {"from_id": {"channel_id": 8}}},
        TEXT,
        True,
    ),
    "reddit listing": (
        {"kind": "Listing", "data": {"children": [{"data": REDDIT | {"body": RAW}}]}},
        TEXT,
        False,
    ),
    "mastodon outbox": ({"orderedItems": [NOTE_ACTIVITY]}, TEXT, False),
    "mastodon": (TOOT, TEXT, False),
    "mastodon boost": (TOOT | {"content": "", "reblog": TOOT}, TEXT, True),
}


def only_post(path):
    (row,) = pd.concat(read_posts(path)).itertuples()
    assert (row.id, row.user, row.time, row.hashtags) == ("1", "7", pd.Timestamp(ISO), "Tag")
    return row


@pytest.mark.parametrize("name", SAMPLES)
def test_json_exports(tmp_path, name):
    record, text, is_repost = SAMPLES[name]
    (tmp_path / "in").write_bytes(zstd.compress(json.dumps(record | {"label": "x"}).encode()))
    row = only_post(tmp_path / "in")
    assert (row.text, row.is_repost, row.label) == (text, is_repost, "x")


@pytest.mark.parametrize(
    "row",
    [
        {"author_id": "7", "created_at": ISO, "text": RAW.replace("\n", "\\n")}
        | {"referenced_tweets.retweeted.id": "2", "retweeted_username": "bob"},
        {"user_id": "7", "timestamp_utc": SECOND, "local_time": "2021-01-29T17:29:05"}
        | {"user_screen_name": "ann", "text": RT + TEXT, "retweeted_id": "2"},
        {"user.id_str": "7", "created_at": V1_TIME, "full_text": RT + "a…"}
        | {"retweeted_status.full_text": RAW},
    ],
    ids=["twarc-csv", "minet", "flattened v1"],
)
def test_table_exports(tmp_path, row):
    pd.DataFrame([{"id": "1", "lang": "de"} | row]).to_csv(tmp_path / "in.csv", index=False)
    found = only_post(tmp_path / "in.csv")
    assert (found.text, found.is_repost, found.lang) == (RT + TEXT, True, "de")


def test_an_account_archive_gives_its_tweets_and_no_private_messages(tmp_path, caplog):
    files = {
        "account": [{"account": {"accountId": "7", "username": "ann"}}],
        "direct-messages": [{"text": "secret"}],
        "note-tweet": [{"noteTweet": {"createdAt": ISO, "core": {"text": RAW}}}],
        "tweets": [{"tweet": V1 | {"full_text": "a…"}}],
    }
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("assets/js/main.js", 'function(){return "a,b"}')
        for name, items in files.items():
            start = f"window.YTD.{name.replace('-', '_')}.part0 = "
            archive.writestr(f"data/{name}.js", start + json.dumps(items, indent=2))
    assert only_post(tmp_path / "in.zip").text == TEXT
    assert "Skipped" not in caplog.text


def test_a_broken_last_line_and_notices_are_reported(misinfo):
    lines = json.dumps(LONG) + '\n{"limit": {"track": 5}}\n{"id_str": "2", "text": "香'
    result = misinfo("posts", "convert", "-", stdin=lines.encode()[:-1])
    assert len(result.table) == 1
    assert "last line (3) is cut off" in result.err
    assert "1 notices" in result.err


def test_the_real_exports(shared):
    paths = [*(shared / "exports").iterdir(), shared / "info_ops" / "release_2021.csv.gz"]
    tables = {path.name: pd.concat(read_posts(path)) for path in paths}
    for name, posts in tables.items():
        assert len(posts) and posts["time"].notna().all(), name
        assert (posts["user"] != "").all() or "pushshift" in name  # it has deleted accounts
    same = ["id", "user", "time", "lang", "text", "is_repost", "handle"]
    assert tables["twarc2_brexit.jsonl"][same].equals(tables["twarc_csv_brexit.csv"][same])


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(
    st.lists(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), min_size=1),
    st.integers(1, 40),
)
def test_json_may_be_cut_into_chunks_anywhere(values, size):
    lines = "\n".join(json.dumps(value, ensure_ascii=False) for value in values).encode()
    for data in (lines, json.dumps(values, indent=1).encode()):
        chunks = [data[start : start + size] for start in range(0, len(data), size)]
        assert [value for _, value in records.read_values(chunks, "in")] == values


@settings(max_examples=150)
@given(st.sampled_from(list(SAMPLES)), VALUES, st.data())
def test_any_field_may_hold_anything(name, value, data):
    record = inner = json.loads(json.dumps(SAMPLES[name][0]))
    while True:
        key = data.draw(
            st.sampled_from(list(inner if isinstance(inner, dict) else range(len(inner))))
        )
        if not (inner[key] and isinstance(inner[key], dict | list) and data.draw(st.booleans())):
            break
        inner = inner[key]
    inner[key] = value
    source = Source("in", lambda: io.BytesIO(json.dumps(record).encode()), 1)
    with suppress(InputError):
        for cells in read_batches(
            source, (), lambda v: exports.records_in(v, exports.Context(), ())
        ):
            assert (cells.dtypes == "str").all()


def converted(misinfo, data, *options):
    data = data if isinstance(data, str) else json.dumps(data)
    result = misinfo("posts", "convert", "-", *options, stdin=data)
    return result.table.astype(object).fillna(""), result.err


def test_counts_links_and_targets_are_kept(misinfo):
    links = {"urls": [{"url": "https://t.co/a", "expanded_url": "https://example.org/a"}]}
    tweet = V2 | {"public_metrics": {"like_count": 3}, "entities": links}
    table, _ = converted(
        misinfo, tweet | {"referenced_tweets": [{"type": "replied_to", "id": "9"}]}
    )
    assert table[["likes", "reply_to", "links"]].iloc[0].tolist() == [3, 9, "https://example.org/a"]


def test_a_reddit_link_is_part_of_its_post(misinfo):
    link = REDDIT | {"title": "T", "is_self": False, "url": "https://example.org/a"}
    assert converted(misinfo, link)[0]["text"][0] == "T\n\nhttps://example.org/a"


def test_a_telegram_account_has_its_public_chats_read(misinfo):
    def chat(id, kind, text):
        return {"id": id, "type": kind, "messages": [MESSAGE | {"text": text}]}

    hidden = ["see ", {"type": "text_link", "text": "this", "href": "https://a.org"}, "!"]
    export = {
        "chats": {"list": [chat(5, "public_channel", hidden), chat(6, "personal_chat", "psst")]},
        "left_chats": {"list": [chat(8, "public_supergroup", "a\x0bb\\x0B")]},
    }
    data = json.dumps(export).replace("\\u000b", "\\x0B")
    table, notes = converted(misinfo, data)
    assert table["id"].tolist() == ["5/1", "8/1"]
    assert table["text"].tolist() == ["see this https://a.org !", "a\x0bb\\x0B"]
    assert "1 private messages, which --private-chats would read" in notes
    assert len(converted(misinfo, data, "--private-chats")[0]) == 3


def test_a_whatsapp_chat(misinfo):
    lines = [
        '13/07/21, 10:35\u202fp. m. - Ann created group "A: B"',
        "13/07/21, 10:36\u202fp. m. - Ann: one: two\nthree",
        "[13/07/21, 22:37:05] Bob: \u200eimage omitted",
        "[13/07/21, 22:38:00] Bob: four",
    ]
    table, _ = converted(misinfo, "\n".join(lines))
    assert table[["user", "time", "text"]].to_numpy().tolist() == [
        ["Ann", "2021-07-13T22:36:00Z", "one: two\nthree"],
        ["Bob", "2021-07-13T22:38:00Z", "four"],
    ]


@pytest.mark.parametrize(
    ("data", "row"),
    [
        (
            "uri,timestamp_utc,user_did,text,repost_by_user_did\nu,1611937745,8,hi,7\n",
            ["u#7", "7", "hi", True],
        ),
        (
            "user_id,status_id,screen_name,text,is_retweet,retweet_text,created_at\n"
            f"x7,x1,ann,RT @b: h…,TRUE,hi,{ISO}\n",
            ["1", "7", "RT @b: hi", True],
        ),
        (f"id,user_id,created_at,text,tweet_type\n1,7,{ISO},hi,retweet\n", ["1", "7", "hi", True]),
        (
            "User Name,Facebook Id,Page Created,Post Created,URL,Message,Link Text\n"
            "ann,7,2010-01-01 10:00:00,2021-01-29 11:29:05 EST,u,,hi\n",
            ["u", "7", "hi", False],
        ),
        (
            "id,id,timestamp_utc,local_time,user_screen_name,text,retweeted_id\n"
            f"1,1311111111111111101,{SECOND},,7,hi,\n",
            ["1311111111111111101", "7", "hi", False],
        ),
        (
            {"did": "7", "time_us": 1, "kind": "commit"}
            | {"commit": COMMIT | {"record": {"text": "hi", "createdAt": ISO}}},
            ["at://7/app.bsky.feed.post/k", "7", "hi", False],
        ),
    ],
    ids=["minet", "rtweet", "twarc 1", "CrowdTangle", "two ids", "Jetstream"],
)
def test_other_tools_files(misinfo, data, row):
    table, _ = converted(misinfo, data)
    assert table[["id", "user", "text", "is_repost"]].iloc[0].tolist() == row
    assert table["time"][0] == "2021-01-29T16:29:05Z"
