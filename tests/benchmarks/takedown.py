"""A synthetic file in the layout of Twitter's takedown releases."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

SEEDS = ["HongKongProtests", "香港", "反送中"]

_CHUNK = 100_000
_WORDS = "the police said that people in the city will march on sunday for their future".split()  # noqa: SIM905
_WORDS += ["香港", "警察", "支持", "暴徒", "法治", "社会", "&amp;", '"no"', "well,", "😂", "\n"]


def write_takedown(path: Path, rows: int, tagged: float = 0.15) -> None:
    """31 quoted columns. The default has the paper's 0.22 hashtags a tweet, and as few on topic."""
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(_WORDS, random.integers(5, 30))) for _ in range(20_000)]
    users = [random.bytes(22).hex() for _ in range(5_000)]
    topic = [*SEEDS, "#hongkongprotests", "撑警", "HKPolice", "news"]
    cells = [[f"tag{n}" for n in random.zipf(1.2, 1 + (k % 2)) % 500_000] for k in range(200_000)]
    for tags in cells[::500]:
        tags[:] = map(str, random.choice(topic, 2, replace=False))
    texts, users, cells = map(pa.array, (texts, users, ["[]", *map(str, cells)]))

    with path.open("wb") as file:
        for start in range(0, rows, _CHUNK):
            size = min(_CHUNK, rows - start)

            def pick(values, size=size):
                return pa.array(values).take(random.integers(len(values), size=size))

            ids = pa.array(np.arange(start, start + size) * 7919 + 10**18 + 1).cast(pa.string())
            user, count, nothing = pick(users), pick(list("0001237")), pick([""])
            minutes = random.integers(24_000_000, 26_100_000, size)
            times = pa.array(minutes * 60, pa.timestamp("s")).cast(pa.string())
            tags = random.integers(1, len(cells), size) * (random.random(size) < tagged)
            columns = {
                "tweetid": ids,
                **dict.fromkeys(("userid", "user_display_name", "user_screen_name"), user),
                "user_reported_location": pick(["", "Hong Kong", "New York, USA"]),
                "user_profile_description": pick(["", "Music, travel and news", "愛生活，愛香港"]),
                "user_profile_url": nothing,
                **dict.fromkeys(("follower_count", "following_count"), count),
                "account_creation_date": pick(["2017-08-30", "2012-01-15"]),
                "account_language": pick(["en", "zh-cn"]),
                "tweet_language": pick(["en", "en", "zh", "in", "und"]),
                "tweet_text": pick(texts),
                "tweet_time": pc.utf8_slice_codeunits(times, 0, 16),
                "tweet_client_name": pick(["Twitter Web Client", "Twitter for Android"]),
                **dict.fromkeys(("in_reply_to_userid", "in_reply_to_tweetid"), nothing),
                "quoted_tweet_tweetid": nothing,
                "is_retweet": pick(["false", "false", "true"]),
                **dict.fromkeys(("retweet_userid", "retweet_tweetid"), nothing),
                **dict.fromkeys(("latitude", "longitude"), pick(["absent"])),
                **dict.fromkeys(("quote_count", "reply_count", "like_count"), count),
                "retweet_count": count,
                "hashtags": cells.take(tags),
                "urls": pick(["[]", "[]", "['https://example.org/news/2019/a-story']"]),
                "user_mentions": pick(["[]", "['238096063']"]),
                "poll_choices": nothing,
            }
            csv.write_csv(pa.table(columns), file, csv.WriteOptions(include_header=start == 0))
