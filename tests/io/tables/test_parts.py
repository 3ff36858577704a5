"""Files that hold several tables, and records that hold lists."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli import api, hatecrime
from misinfo_cli.core.errors import InputError
from misinfo_cli.explore.claims.reading import read_claims
from tests.io.workbooks import workbook


def posts(*ids):
    return pd.DataFrame({"id": ids, "text": [f"The ferry number {n} was late again" for n in ids]})


def read(path, **options):
    return api.convert_posts(path, api.Reading(**options))


@pytest.fixture
def saved(tmp_path):
    def write(*values):
        (tmp_path / "in.json").write_text("\n".join(map(json.dumps, values)))
        return tmp_path / "in.json"

    return write


@pytest.fixture
def book(tmp_path):
    sheets = {
        "read me": pd.DataFrame({"column": ["id", "text", "x"], "meaning": ["a", "b", "c"]}),
        "spring": posts(1, 2),
        "Summer": posts(3).rename(columns=str.upper).assign(note="checked"),
        "draft": posts(9),
    }
    return workbook(tmp_path / "posts.xlsx", sheets, hidden=["draft"])


def test_like_sheets_are_read_and_the_others_named(misinfo, book):
    result = misinfo("posts", "convert", book)
    assert result.table[["id", "sheet"]].to_numpy().tolist() == [
        ["1", "spring"], ["2", "spring"], ["3", "Summer"]
    ]  # fmt: skip
    assert "did not read the sheets 'read me'" in result.err and "hidden sheets draft" in result.err


def test_an_option_chooses_sheets(misinfo, book):
    assert misinfo("posts", "convert", book, "--sheet", "summer,draft").table["id"].tolist() == [
        *"39"
    ]
    wrong = misinfo("posts", "convert", book, "--sheet", "autumn")
    assert wrong.code == 2 and "read me, spring, Summer, draft" in wrong.err


def test_posts_labels_and_claims_may_share_a_workbook(tmp_path):
    sheets = {"posts": posts(1, 2), "ann": pd.DataFrame({"id": [2], "label": "x"})}
    sheets |= {
        name: pd.DataFrame({"claim": [f"The {name} is poisoned"]}) for name in ("sea", "air")
    }
    path = workbook(tmp_path / "all.xlsx", sheets)
    assert read(path, labels=path)["label"].tolist() == ["", "x"]
    assert read_claims(path).table["sheet"].tolist() == ["sea", "air"]


def test_sheets_of_incidents_add_up_without_a_sheet_of_totals(tmp_path):
    def year(number):
        return pd.DataFrame(
            {"date": [f"{number}-03-0{day}" for day in (2, 4, 9)], "bias": "Anti-X"}
        )

    totals = pd.DataFrame({"date": ["2018-01-01"], "total": [6]})
    path = workbook(tmp_path / "c.xlsx", {"sums": totals, "2018": year(2018), "2019": year(2019)})
    assert api.count_crimes(path)["count"].sum() == 6
    assert api.count_crimes(path, sheet="2019")["count"].sum() == 3


def test_sheets_of_searches_are_joined_by_time_and_kept_apart_by_state(tmp_path):
    weeks = pd.date_range("2020-01-05", periods=6, freq="7D").astype(str)
    table = pd.DataFrame({"week": weeks, "lizards": [1, 2, 3, 4, 5, 6]})
    path = workbook(tmp_path / "t.xlsx", {"early": table[:3], "late": table[3:]})
    assert hatecrime.read_searches(path).table["lizards"].tolist() == [1, 2, 3, 4, 5, 6]
    path = workbook(tmp_path / "t.xlsx", {"Ohio": table, "Utah": table.assign(lizards=9)})
    regions = hatecrime.read_regional_searches(path)
    assert {geo: each.table["lizards"].sum() for geo, each in regions.items()} == {
        "US-OH": 21,
        "US-UT": 54,
    }
    with pytest.raises(InputError, match="twice, with other values"):
        hatecrime.read_searches(workbook(path, {"one": table, "two": table.assign(lizards=9)}))


@given(st.lists(st.integers(1, 5), min_size=2, max_size=4), st.booleans())
def test_every_like_list_of_an_object_is_read(tmp_path_factory, sizes, nested):
    names = ["data", "train", "dev", "extra"][: len(sizes)]
    lists = {
        name: posts(*range(10 * n, 10 * n + size)).to_dict("records")
        for n, (name, size) in enumerate(zip(names, sizes, strict=True))
    }
    value = {"people": [{"name": "Ann", "age": 30}], **({"splits": lists} if nested else lists)}
    (path := tmp_path_factory.mktemp("lists") / "in.json").write_text(json.dumps(value))
    assert read(path).groupby("sheet", sort=False).size().tolist() == sizes


@pytest.mark.parametrize("own", ["content", "body", "message", "headline"])
@pytest.mark.parametrize("inner", ["replies", "evidence"])
def test_a_record_is_not_replaced_by_its_list(misinfo, saved, own, inner):
    replies = [{"content": f"I heard that as well, {n} times"} for n in range(7)]
    path = saved(
        *({own: text, inner: replies[: 7 * n]} for n, text in enumerate(posts(1, 2)["text"]))
    )
    result = misinfo("posts", "convert", path)
    assert result.table["text"].tolist() == posts(1, 2)["text"].tolist()
    assert f"'{inner}' (7 rows)" in result.err
    assert len(read(path, sheet=inner)) == 7


def test_a_post_with_an_empty_list_of_items_is_kept(saved):
    assert len(read(saved({"content": "The ferry was late again", "items": []}))) == 1


def test_a_lone_video_gives_its_comments(saved):
    video = {"id": "v1", "title": "What they will not show you", "formats": [{"ext": "mp4"}]}
    assert read(saved(video | {"comments": posts(1, 2).to_dict("records")}))["id"].tolist() == [
        *"12"
    ]


def test_an_object_of_ids_and_texts_or_labels(saved, tmp_path):
    (tmp_path / "labels.json").write_text('{"71": "x", "72": "y"}')
    path = saved(posts("71", "72").set_index("id")["text"].to_dict())
    table = read(path, labels=tmp_path / "labels.json")
    assert table[["id", "label"]].to_numpy().tolist() == [["71", "x"], ["72", "y"]]


def test_a_claim_keeps_its_place_beside_its_evidence(saved):
    evidence = [{"evidence": f"The harbour office says so on page {n}"} for n in range(6)]
    path = saved(*({"claim": text, "evidences": evidence} for text in posts(1, 2)["text"]))
    assert read_claims(path).table["claim"].tolist() == posts(1, 2)["text"].tolist()


@pytest.mark.parametrize("as_objects", [False, True])
def test_an_authors_list_of_posts_keeps_the_author(saved, as_objects):
    def author(name, label, *ids):
        texts = posts(*ids)[["text"]].to_dict("records") if as_objects else [*posts(*ids)["text"]]
        return {"user": name, "label": label, "tweets": texts}

    table = read(saved(author("gull", "x", 1, 2), author("tern", "y", 3)))
    assert table[["user", "label"]].to_numpy().tolist() == [["gull", "x"]] * 2 + [["tern", "y"]]
    assert table["text"].tolist() == posts(1, 2, 3)["text"].tolist()
