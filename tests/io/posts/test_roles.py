"""Tables in the layouts of well-known tools and corpora, filled with synthetic rows."""

import json
import random

import pandas as pd
import pytest

from misinfo_cli.io.labels.reader import no_labels_hint
from misinfo_cli.io.posts.batches import read_cells
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.table import has_text, read_posts

WORDS = [
    "the",
    "dam",
    "bridge",
    "was",
    "closed",
    "and",
    "they",
    "never",
    "told",
    "village",
    "about",
    "school",
    "road",
]


def cell(code, row):
    chance = random.Random(f"{code}{row % 5 if code in 'BV' else row}")

    def words(count):
        return " ".join(chance.choices(WORDS, k=count))

    return {
        "S": words(14), "Z": words(13), "T": words(6), "B": words(10), "V": words(7),
        "U": f"user_{row % 14}", "N": f"Ann {'ABCDEFGHIJKLMN'[row % 14]}", "A": 9000 + row % 14,
        "I": 1311111111111111101 + 977 * row, "P": 1411111111111111101 + row % 4, "C": row,
        "X": f"Ug{chance.getrandbits(48):x}7", "K": chance.randrange(50), "L": f"https://a.org/{row}",
        "D": f"2021-03-{row % 28 + 1:02} 10:00:00", "Y": f"2021-03-{row % 28 + 1:02}",
        "E": 1614592800 + 86400 * (row % 28), "O": "2012-01-01 08:00:00", "H": "10:00:00",
        "G": ["news", "sport", "health"][row % 3], "F": row % 2 == 0, "_": "",
    }[code.upper()]  # fmt: skip


def table(layout):
    """`name:CODE` a column. A code in lower case marks the one that should get the role."""
    columns = [part.rpartition(":")[::2] for part in layout.split(",")]
    rows = [[cell(code.upper(), row) for _, code in columns] for row in range(40)]
    return pd.DataFrame(rows, columns=[name for name, _ in columns]), [c for _, c in columns]


LAYOUTS = [
    "id:i,user_posted:u,name:N,description:s,date_posted:d,url:L,likes:K,biography:B",
    "url:L,post_id:P,comment_id:x,user_name:N,user_id:a,date_created:d,comment_text:s",
    "external_author_id:A,author:u,content:s,publish_date:d,harvested_date:O,tweet_id:i",
    "user_name:n,user_location:G,user_description:B,user_created:O,date:d,text:s,source:G",
    "UserName:u,ScreenName:U,Location:G,TweetAt:y,OriginalTweet:s,Sentiment:G",
    "tweetId:i,tweetText:s,userId:a,imageId(s):G,username:U,timestamp:d,label:G",
    "id:x,replyCount:K,publishedAt:d,authorName:n,text:s,authorChannelId:U,isReplyTo:_",
    "position:C,channelId:u,channelTitle:N,videoId:x,publishedAt:d,videoTitle:t,videoDescription:s",
    "video_id:P,video_title:V,comment_id:x,comment:s,author_display_name:n,published_at:d,updated_at:O",
    "id:i,text:s,createTime:e,authorMeta.id:a,authorMeta.name:U,authorMeta.signature:B,musicMeta.musicAuthor:N",
    "id:i,shortCode:X,caption:s,ownerFullName:N,ownerUsername:U,ownerId:a,timestamp:d,firstComment:Z",
    "id:x,news_url:L,title:t,tweet_ids:I",
    "title:t,text:s,subject:G,date:y",
    "title:t,score:K,id:x,url:L,comms_num:K,created:e,body:s",
    "claim_id:x,claim:s,date_published:y,explanation:Z,main_text_url:L,label:G",
    "verdict:G,statement_originator:n,statement:s,statement_date:y,factcheck_analysis_link:L",
    "nummer:i,wer:u,wann:d,was:s,thema:G",
    "微博id:i,用户昵称:n,微博正文:s,发布时间:d,点赞数:K",
    "Fecha:y,Hora:H,Usuario:u,Mensaje:s",
    "Unnamed: 0:C,tweet:i,clean_text:s,event:G",
    "id:c,text:s,event:G,video_id:X",
    "id:C,item_id:i,body:s,likes:E",
    "channel_name:N,msg_id:i,sender_id:a,date:d,message:s,edit_date:O,views:K",
    "status_id:i,status_message:s,link_name:V,status_type:G,status_published:d,num_likes:K",
    "post:x,comment_text:s,message:G,day:y,time:H",
    ":i,:d,:G,:u,:s",
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_roles_by_name_and_content(tmp_path, layout):
    given, codes = table(layout)
    given.to_csv(tmp_path / "in.csv", index=False, header=not layout.startswith(":"))
    posts = pd.concat(read_posts(tmp_path / "in.csv"))

    def right(marks):
        return [given.iloc[:, n].astype(str) for n, code in enumerate(codes) if code in marks]

    assert posts["text"].tolist() == list(map("\n\n".join, zip(*right("ts"), strict=True)))
    assert posts["user"].tolist() == list((right("una") or [[""] * 40])[0])
    if ids := right("ixc"):
        assert posts["id"].tolist() == ids[0].tolist()
    else:
        assert posts["id"].str.startswith("p").all()
    assert (posts["time"].dt.year == 2021).tolist() == [bool(right("dey"))] * 40


def nested(row):
    snippet = {"textOriginal": cell("S", row), "textDisplay": cell("S", row) + "<br>"}
    snippet |= {"authorChannelId": {"value": "x"}, "authorDisplayName": cell("N", row)}
    return {"id": cell("X", row), "snippet": snippet | {"publishedAt": cell("D", row)}}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda rows: {"kind": "list", "items": rows},
        lambda rows: {"data": {"cursor": 5, "videos": rows}, "error": {"code": "ok"}},
        lambda rows: {row.pop("id"): row for row in rows},
    ],
)
def test_nested_json(tmp_path, wrap):
    (tmp_path / "in.json").write_text(json.dumps(wrap([nested(row) for row in range(3)])))
    posts = pd.concat(read_posts(tmp_path / "in.json"))
    for role, code in (("id", "X"), ("user", "N"), ("text", "S")):
        assert posts[role].tolist() == [cell(code, row) for row in range(3)]
    assert posts["time"].notna().all()


def test_two_likely_texts_stop_and_two_likely_times_warn(misinfo, save):
    path = save(table("left:S,right:Z,first:D,second:O")[0])
    result = misinfo("posts", "convert", path)
    assert result.code == 2
    assert "'left' or 'right'" in result.err
    result = misinfo("posts", "convert", path, "--text-column", "left,2")
    assert result.table["text"][0] == f"{cell('S', 0)}\n\n{cell('Z', 0)}"
    assert "text = left + right; no id, user, time, label." in result.err
    assert "the time could be 'first' or 'second'" in result.err


def test_an_id_that_many_posts_share_gets_a_warning(misinfo, save):
    result = misinfo("posts", "convert", save(table("id:P,text:S")[0]))
    assert "'id' is the same for different posts" in result.err


def test_a_json_list_of_texts(misinfo):
    assert misinfo("posts", "convert", "-", stdin='["a", "b"]').table["text"].tolist() == ["a", "b"]


def test_every_role_has_an_option(misinfo):
    options = ["--no-header", "--encoding", "cp1250", "--id-column", "2", "--user-column", "none"]
    options += ["--text-column", "1", "--time-column", "4", "--label-column", "3"]
    result = misinfo("posts", "convert", "-", *options, stdin="Łódź,7,x,43585\n".encode("cp1250"))
    assert result.out.splitlines()[1].startswith("7,,2019-04-30T00:00:00Z,")
    assert result.out.endswith(",Łódź,false,,x\n")


def test_a_table_of_features_has_no_text():
    layout = "id:I,label:G," + ",".join(f"text_{name}:K" for name in "abcdefgh") + ",remark:S"
    (batch,) = read_cells(table(layout)[0], Reading())
    assert not has_text(batch, Reading())


def test_profiles_beside_posts_are_not_posts(misinfo, save, tmp_path):
    save(table("name:U,description:S")[0], "a.csv")
    assert len(misinfo("posts", "convert", tmp_path).table) == 40
    save(table("text:S")[0][:3], "b.csv")
    result = misinfo("posts", "convert", tmp_path)
    assert len(result.table) == 3
    assert "Skipped 1 files" in result.err


def test_a_label_is_offered_but_not_guessed():
    (posts,) = read_posts(table("id:C,text:S,likes:K,category:G")[0])
    assert set(posts["label"]) == {""}
    assert no_labels_hint(posts) == "They may be in 'category' (news, sport, health)."


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["<p>a &amp;lt; b<br/>c</p>", "<p></p>"], ["a &lt; b\nc", ""]),
        (["use <b>bold</b> or <br>", "x < y", "z"], None),
        (["b'It\\xe2\\x80\\x99s\\nshut'", 'b"it\'s"'], ["It’s\nshut", "it's"]),
        (["Мост закрыт".encode().decode("latin-1"), "NÃO É"], ["Мост закрыт", "NÃO É"]),
        (["hi <U+0001F600>", "[removed]", "NA"], ["hi 😀", "", "NA"]),
    ],
)
def test_texts_come_as_they_were_written(written, meant):
    (posts,) = read_posts(pd.DataFrame({"text": written, "lang": "en"}))
    assert posts["text"].tolist() == (meant or written)


def test_posts_and_comments_in_one_file_with_whole_profiles():
    one, two = cell("S", 1), cell("S", 2)
    users = ["{'username': 'a', 'id': 7, 'followers': 1}", "{'id': 7, 'followers': 2}"]
    (posts,) = read_posts(pd.DataFrame({"selftext": [one, ""], "body": ["", two], "user": users}))
    assert posts[["user", "text"]].to_numpy().tolist() == [["7", one], ["7", two]]


def test_missing_and_rounded_authors():
    users = {"user_id": ["NA", "[deleted]", "9.00E+17", "9.00E+17"], "handle": ["NA", "", "a", "b"]}
    (posts,) = read_posts(pd.DataFrame(users).assign(text="hi", lang="en"))
    assert posts["user"].tolist() == ["", "", "a", "b"]


def test_small_files_share_a_batch_and_keep_their_names(misinfo, tmp_path):
    for row in range(30):
        (tmp_path / f"{row:02}.json").write_text(json.dumps({"id": row, "text": cell("S", row)}))
        (tmp_path / f"{row:02}_tree.json").write_text(json.dumps({str(row): []}))
    (tmp_path / "x.csv").write_text(f"id,text\n30,{cell('S', 30)}\n")
    (posts,) = read_posts(tmp_path)
    assert posts["id"].tolist() == list(map(str, range(31)))
    (tmp_path / "y.json").write_text(json.dumps({"id": 1, "text": "a", "date": "3/4/2019"}))
    assert "y.json" in misinfo("posts", "convert", tmp_path).err
