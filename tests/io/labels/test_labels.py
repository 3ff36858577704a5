import zipfile

import pandas as pd
import pytest

from misinfo_cli.io.exports import pan
from misinfo_cli.io.labels.agreement import krippendorff_alpha
from misinfo_cli.io.labels.reader import read_labelled
from misinfo_cli.io.labels.spelling import tidy
from misinfo_cli.io.posts.batches import Batch
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.table import read_posts, read_truth, to_posts

POSTS = (
    "id,user_id,screen_name,lang,text\n1,71,Ann,en,a\n2,71,Ann,en,b\n3,72,Bob,en,c\n4,73,Cy,en,d\n"
)
AUTHOR = '<author lang="{}"><documents><document><![CDATA[{}]]></document></documents></author>'


@pytest.fixture
def labelled(misinfo, tmp_path):
    def run(labels, *options):
        (path := tmp_path / "labels.csv").write_text(labels)
        return misinfo("posts", "convert", "-", "--labels", path, *options, stdin=POSTS)

    return run


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("id,label\n1,x\n3,y\n", "x-y-"),
        ("id,label\n71,x\n72,y\n", "xxy-"),
        ("User ID;Label\n71.0;x \n72.0;Y\n73.0;X\n", "xxYx"),
        ("handle,verdict\n@ANN,x\nbob,y\n", "xxy-"),
        ("@ann,x\n@bob,y\n", "xxy-"),
        ("71:::x\n72:::y\n", "xxy-"),
        ("id,screen_name,label\n71,Ann,x\n72,Bob,y\n", "xxy-"),
        ("id,user,label\n1,cy,x\n2,bob,y\n", "--yx"),
        ("id,label,text\n1.3E+18,x,a\n1.3E+18,y,c\n", "x-y-"),
        ("tweet_id,user,label\n1,71,x\n3,72,y\n", "x-y-"),
    ],
)
def test_labels_join_on_whatever_key_fits(labelled, labels, expected):
    result = labelled(labels)
    assert "".join(result.table["label"].fillna("-")) == expected
    assert "labels matched" in result.err


def test_a_chance_match_in_the_first_batch_does_not_choose_the_key(tmp_path):
    (tmp_path / "labels.csv").write_text("id,label\n5,x\n6,y\n")
    rows = [{"id": ["5"], "user": ["9"]}, {"id": ["1", "2"], "user": ["5", "6"]}]
    batches = [Batch("in", pd.DataFrame(row).assign(text="a", lang="en")) for row in rows]
    posts = pd.concat(to_posts(batches, Reading(labels=tmp_path / "labels.csv")))
    assert posts["label"].tolist() == ["", "x", "y"]


def test_a_spreadsheets_spellings_of_one_are_one_label():
    assert set(tidy(pd.Series(["1", " 1.0", "1,00", "1E+00", "1.00E+00", "１"]))) == {"1"}


def test_labels_are_tidied_and_folded(labelled):
    result = labelled(
        "id,label\n1,1.0\n2,False\n3,satire\n4,2\n", "--label-map", "1=a,false=a,satire="
    )
    assert result.table["label"].astype(object).fillna("").tolist() == ["a", "a", "", "2"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("id,label\n9,x\n", "no row matches"),
        ("id,label\n1.3e+18,x\n1.3e+18,y\n", "spreadsheets round"),
        ("id,label\n1,x\n1,y\n", "two labels"),
        ("id,a,b\n1,x,y\n", "--label-column"),
    ],
)
def test_labels_that_cannot_be_joined(labelled, labels, message):
    result = labelled(labels)
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize("truth", [True, False])
def test_a_pan_corpus(misinfo, tmp_path, truth):
    with zipfile.ZipFile(tmp_path / "pan.zip", "w") as archive:
        archive.writestr("data/en/a1.xml", AUTHOR.format("en", "RT #USER#: R&amp;D #HASHTAG#"))
        archive.writestr("data/es/b2.xml", AUTHOR.format("es", "hola"))
        archive.writestr("__MACOSX/data/en/._a1.xml", b"\0\5")
        if truth:
            archive.writestr("data/en/truth.txt", "a1:::1\n")
            archive.writestr("data/es/truth.txt", "b2:::0\r\n")
    assert misinfo("posts", "convert", tmp_path / "pan.zip").out.splitlines()[1:] == [
        "a1-1,a1,,en,RT #USER#: R&D #HASHTAG#,true,," + "1" * truth,
        "b2-1,b2,,es,hola,false,," + "0" * truth,
    ]


def test_pan_answers_read_back_as_labels(tmp_path):
    pan.write_answers(pd.DataFrame({"id": ["a", "b"], "lang": "en", "type": [1, 0]}), tmp_path)
    assert read_labelled([tmp_path]).to_numpy().tolist() == [["a", "1", "en"], ["b", "0", "en"]]


def test_a_mistyped_key_of_the_label_map_is_named(labelled):
    result = labelled("id,label\n1,false\n2,true\n", "--label-map", "flase=fake,TRUE=real")
    assert "--label-map names 'flase', but the labels are false, true." in result.err


def test_coders_sheets_are_pooled_by_majority(misinfo, tmp_path):
    sheets = [
        "id,label,text,chosen\n1,x,a,unsure\n2,x,b,unsure\n3,,c,unsure\n4,y,d,unsure\n",
        "id,label,text,chosen\n1,y,a,random\n2,y,b,unsure\n4,Y,d,unsure\n",
        "tweet_id,label\n1,why\n",
    ]
    options = ["--label-map", "why=y"]
    for number, sheet in enumerate(sheets):
        (tmp_path / f"{number}.csv").write_text(sheet)
        options += ["--labels", tmp_path / f"{number}.csv"]
    result = misinfo("posts", "convert", "-", *options, stdin=POSTS)
    table = result.table.astype(object).fillna("")
    assert table["label"].tolist() == ["y", "", "", "y"]
    assert table["chosen"].tolist() == ["random", "unsure", "", "unsure"]
    assert "alpha is -0.20" in result.err
    assert "They differ on 2, with 1 tie left unlabelled." in result.err


def test_alpha_of_krippendorffs_own_example():
    """Example C of "Computing Krippendorff's Alpha-Reliability" (2011)."""
    units = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    counts = pd.DataFrame([[unit.count(label) for label in "12345"] for unit in units])
    assert krippendorff_alpha(counts) == pytest.approx(0.743, abs=5e-4)


def test_posts_and_labels_may_be_frames():
    posts = pd.DataFrame({"id": [1.0, 2.0], "text": ["a", None], "time": [1.6145928e12, None]})
    labels = pd.DataFrame({"label": [1, 0]}, index=pd.Index([2, 1], name="id"))
    (table,) = read_posts(posts, Reading(labels=labels, label_map={0: "real"}))
    assert table[["id", "text", "label"]].to_numpy().tolist() == [
        ["1", "a", "real"],
        ["2", "", "1"],
    ]
    assert table["time"][0] == pd.Timestamp("2021-03-01 10:00Z")


def test_equal_rows_get_ids_of_their_own_in_any_order_and_batch(save):
    rows = pd.DataFrame({"text": list("abaca"), "lang": "en", "label": list("01010")})
    ids = pd.concat(read_posts(save(rows)))["id"].tolist()
    assert len(set(ids)) == 5
    assert read_truth(save(rows))["id"].tolist() == ids
    assert pd.concat(read_posts([rows[:1], rows[1:3], rows[3:]]))["id"].tolist() == ids
    assert set(pd.concat(read_posts(rows[::-1]))["id"]) == set(ids)
