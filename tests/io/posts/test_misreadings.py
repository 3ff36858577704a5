"""Ordinary files that invite a wrong guess."""

import json

import pandas as pd
import pytest

from misinfo_cli import api

SENTENCES = [f"The harbour board met for hour number {n} in secret" for n in range(60)]


@pytest.fixture
def convert(misinfo):
    return lambda text, *options: misinfo("posts", "convert", "-", *options, stdin=text)


def test_a_compact_time_is_no_author_and_a_languages_name_is_its_code():
    seen = [f"20260310T{n % 20:02}1500Z" for n in range(60)]
    languages = ["Japanese", "Greek", "Norwegian"] * 20
    posts = api.convert_posts(
        pd.DataFrame({"title": SENTENCES, "seen": seen, "language": languages})
    )
    assert (posts["user"] == "").all() and posts["time"][1] == pd.Timestamp("2026-03-10 01:15Z")
    assert posts["lang"][:3].tolist() == ["ja", "el", "no"]


@pytest.mark.parametrize("header", [["text", "about"], ["column_1", "column_2"]])
def test_topics_that_repeat_are_no_authors(header):
    topics = [f"Harbour{name}" for name in "ABCDEFGHIJKLMNO"] * 4
    posts = api.convert_posts(pd.DataFrame(dict(zip(header, [SENTENCES, topics], strict=True))))
    assert (posts["user"] == "").all()


def test_a_few_long_names_are_not_the_body_of_a_title():
    places = ["United States of America", "Isle of Man and more", "Republic of the Congo"] * 4
    posts = api.convert_posts(pd.DataFrame({"Where": places, "Title": SENTENCES[:12]}))
    assert posts["text"].tolist() == SENTENCES[:12]


def test_empty_columns_of_text_are_not_made_up_for(convert):
    result = convert(pd.DataFrame({"Opening Text": "", "Terms": SENTENCES}).to_csv(index=False))
    assert result.code == 2 and "nothing in 'Opening Text'" in result.err


def test_a_heading_in_the_text_is_not_repeated():
    table = pd.DataFrame(
        {"title": SENTENCES[:3], "text": [f"# {each}\n\nMore" for each in SENTENCES[:3]]}
    )
    assert api.convert_posts(table)["text"].tolist() == table["text"].tolist()


def test_an_emoticon_in_html_is_its_name():
    texts = [
        '渡輪又遲了<span class="icon"><img alt="[哈哈]" src="a.png" /></span>',
        "沒有人知道",
    ] * 2
    assert api.convert_posts(pd.DataFrame({"text": texts}))["text"][0] == "渡輪又遲了[哈哈]"


def test_a_tidy_retweet_is_whole_and_a_quote_is_not_replaced():
    table = pd.DataFrame(
        {"text": ["RT @gull: The har…", "Look at this"], "sourcetweet_text": SENTENCES[0]}
    )
    posts = api.convert_posts(table.assign(sourcetweet_type=["retweeted", "quoted"]))
    assert posts["text"].tolist() == [f"RT @gull: {SENTENCES[0]}", "Look at this"]


@pytest.mark.parametrize(("zone", "hour"), [("CET", 11), ("IST", 10), ("Hora de Verano", 10)])
def test_twints_offset_stands_in_only_for_an_unclear_zone(zone, hour):
    row = {"created_at": f"2021-03-15 12:00:00 {zone}", "date": "2021-03-15", "time": "12:00:00"}
    row |= {"timezone": "+0200", "username": "gull", "tweet": SENTENCES[0]}
    assert api.convert_posts(pd.DataFrame([row]))["time"][0].hour == hour


@pytest.mark.parametrize(
    "start",
    [
        "24/03/2022 à 17:05 - ",
        "[24/3/2022 下午5:05:00] ",
        "24.03.22, 17.05 - ",
        "3/24/22, 5:05\u202fPM - ",
        "2022. 3. 24. 오후 5:05 - ",
        "24/3/22, 5:05 p. m. - ",
    ],
)
def test_whatsapp_in_other_languages(convert, start):
    lines = [
        "Ann: IMG-20220324-WA0001.jpg (fichier joint)\nLook at the ferry",
        "Bo: This message was deleted",
        "Bo: <Médias omis>",
        "Bo: It is late <This message was edited>",
    ]
    table = convert("".join(f"{start}{line}\n" for line in lines)).table
    assert table[["user", "text"]].to_numpy().tolist() == [
        ["Ann", "Look at the ferry"],
        ["Bo", "It is late"],
    ]
    assert set(table["time"]) == {"2022-03-24T17:05:00Z"}


def test_an_encrypted_messenger_chat(convert):
    message = {"senderName": "Zoë", "text": SENTENCES[0], "timestamp": 1710000000000}
    table = convert(json.dumps({"participants": ["Zoë"], "messages": [message]})).table
    assert table[["user", "time", "text"]].to_numpy().tolist() == [
        ["Zoë", "2024-03-09T16:00:00Z", SENTENCES[0]]
    ]


def test_a_stated_encoding_gets_past_a_bad_byte(convert):
    result = convert("text\nWe’re here\n".encode() + b"A cut \xf0 one\n", "--encoding", "utf-8")
    assert result.table["text"].tolist() == ["We’re here", "A cut \ufffd one"]
    assert "1 damaged character" in result.err


def test_bare_quotes_inside_a_cell(convert):
    result = convert('id;text;user\n1;"She said "no", and left";gull\n2;"A ""fine""\nday";tern\n')
    assert result.table["text"].tolist() == ['She said "no", and left', 'A "fine"\nday']
    assert convert('id,text,user\n1,"She said "no", and left",gull\n').code == 2


def test_rows_that_describe_the_columns_are_no_posts(convert):
    rows = "".join(f"2021-03-01,{n},{text}\n" for n, text in enumerate(SENTENCES[:9]))
    result = convert(
        "date,likes,text\nStart Date,How many liked it,What did it say\n,,meta\n" + rows
    )
    assert result.table["text"].tolist() == SENTENCES[:9]
    assert len(convert("date,likes,text\nunknown,,What did it say\n" + rows).table) == 10


def test_a_threads_title_is_not_the_text_of_its_rows(convert):
    table = pd.DataFrame({"Title": SENTENCES[0], "Quote": SENTENCES})
    assert "could be 'Quote' or 'Title'" in convert(table.to_csv(index=False)).err
