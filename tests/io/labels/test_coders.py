"""Coders' work, as their tools save it."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli import api
from misinfo_cli.core.errors import InputError
from misinfo_cli.io.labels.agreement import alpha_interval
from misinfo_cli.io.labels.spelling import tidy
from misinfo_cli.io.posts.table import read_truth
from misinfo_cli.io.tables.output import write_table
from misinfo_cli.io.tables.reader import read_table
from misinfo_cli.studies.synthetic import event_posts
from tests.io.workbooks import workbook

TEXTS = [
    "Lizards run the harbour board, my uncle says",
    "The ferry timetable changes on Monday",
    "Nobody will print what fell out of that lorry",
    "Choir practice has moved to the old school",
]
POSTS = pd.DataFrame({"id": [*"1234"], "user": ["gull", "tern"] * 2, "text": TEXTS, "lang": "en"})


def labels(*files, posts=POSTS, **options):
    table = api.convert_posts(posts, api.Reading(labels=list(files), **options))
    return " ".join(table["label"].replace("", "-"))


def sheet(marks, ids="1234", **columns):
    return pd.DataFrame({"id": list(ids), "label": marks.split(), **columns}).replace("-", "")


@pytest.fixture
def lines(tmp_path):
    def write(records, name="export.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return tmp_path / name

    return write


@given(st.permutations(range(4)), st.integers(0, 3), st.sampled_from(["text", "tweet", "data"]))
def test_a_label_follows_its_text_however_the_rows_are_renumbered(order, first, column):
    rows = pd.DataFrame({column: TEXTS, "label": [*"abcd"]}).iloc[list(order)]
    assert labels(rows.assign(id=np.arange(4) + first)) == "a b c d"


def test_texts_that_are_nearly_the_same_still_tell_the_ids_wrong():
    posts = POSTS.assign(text=[f"They are hiding the figures for ward {n}" for n in range(4)])
    assert labels(sheet("a b c d", "2345", text=posts["text"]), posts=posts) == "a b c d"


@pytest.mark.parametrize("key", ["source_id", "meta.id", "tweet_url"])
def test_another_shared_key_is_used_where_the_id_is_the_tools(key):
    posts = POSTS.assign(tweet_url=[f"https://example.org/{n}" for n in "wxyz"])
    posts["id"] = ["k-9w", "k-9x", "k-9y", "k-9z"]
    own = posts["tweet_url" if key == "tweet_url" else "id"]
    assert labels(sheet("a b c d").assign(**{key: own[::-1].array}), posts=posts) == "d c b a"


def test_ids_that_match_posts_with_other_texts_stop_the_command():
    others = [f"Quite another remark, number {word}, about cheese" for word in "abcd"]
    with pytest.raises(InputError, match="4 of the 4 rows that match by post have another text"):
        labels(sheet("a b c d", text=others))


@pytest.mark.parametrize(
    "columns",
    [
        {"text": [text.upper()[:25] + "…" for text in TEXTS]},
        {
            "comment": [
                "I am really not sure about this one",
                "",
                "",
                "Ask Bo what she thinks of it",
            ]
        },
    ],
)
def test_cut_texts_and_coders_remarks_do_not_refute_the_ids(columns):
    assert labels(sheet("a b c d", **columns)) == "a b c d"


def test_long_ids_hold_though_the_texts_were_translated():
    ids = [f"125140580231886028{n}" for n in range(4)]
    english = [f"Quite another wording, number {word}, by a machine" for word in "abcd"]
    assert labels(sheet("a b c d", ids, text=english), posts=POSTS.assign(id=ids)) == "a b c d"


def test_the_text_tells_posts_with_one_id_apart():
    assert labels(sheet("b", "1", text=TEXTS[2:3]), posts=POSTS.assign(id="1")) == "- - b -"


def test_an_id_with_a_spreadsheets_apostrophe_matches():
    assert labels(sheet("a b", ["'2", "'4"])) == "- a - b"


def task(number, *answers, question="verdict"):
    def annotation(coder, answer):
        result = {"type": "choices", "from_name": question, "value": {"choices": answer.split()}}
        return {"completed_by": coder, "was_cancelled": not answer, "result": [result]}

    return {
        "id": 900 + number,
        "data": {"text": TEXTS[number], "label": "a guess"},
        "annotations": [annotation(*each) for each in enumerate(answers, 1)],
        "predictions": [{"result": [annotation(0, "wrong")]}],
    }


def test_label_studios_tasks(lines, caplog):
    caplog.set_level("INFO")
    path = lines([task(0, "a", "b", "a"), task(1, "b a", ""), task(2), task(3, "a", "b")])
    assert labels(path) == "a a#b - -"
    assert "3 coders (1, 2, 3) overlap on 2 posts" in caplog.text
    assert api.features("hkfake", path, groups="feed")["label"].tolist() == ["a", "a#b", "", ""]


def test_label_studios_table_with_its_own_name_for_the_labels():
    table = pd.DataFrame({"annotation_id": range(4), "annotator": 1, "id": range(670, 674)})
    table = table.assign(created_at="2024-05-01", lead_time=2.5, stance=[*"abab"], text=TEXTS)
    assert labels(table) == "a b a b"
    assert api.convert_posts(table)["time"].isna().all()


def test_user_1_of_two_installations_is_two_coders(lines):
    first, second = lines([task(0, "a")], "ann.json"), lines([task(0, "b")], "bo.json")
    assert labels(first, second) == "- - - -"


def test_prodigys_answers(lines):
    answers = ["accept", "reject", "ignore", "accept"]
    asked = [
        {"text": text, "_input_hash": -len(text), "answer": answer}
        for text, answer in zip(TEXTS, answers, strict=True)
    ]
    assert labels(lines(each | {"label": "HOAX"} for each in asked)) == "HOAX not HOAX - HOAX"
    assert labels(lines(each | {"accept": ["b", "a"]} for each in asked)) == "a#b - - a#b"


def test_doccanos_archive_has_a_file_for_each_coder(tmp_path):
    marks = {"ann": [["a"], ["a"], [], ["b", "a"]], "bo": [["a"], ["b"], ["b"], ["a", "b"]]}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for coder, own in marks.items():
            rows = pd.DataFrame({"id": range(2, 6), "text": TEXTS, "label": own})
            archive.writestr(f"{coder}.jsonl", rows.to_json(orient="records", lines=True))
    assert labels(tmp_path / "export.zip") == "a - b a#b"


def test_a_set_of_labels_is_one_label_however_it_is_written():
    written = ["b#a", '["a", "b"]', "['b', 'a']", '{"choices": ["b", "a"]}']
    assert set(tidy(pd.Series(written))) == {"a#b"}
    kept = ["C#", "#hoax", "[unclear]", '[[0, 4, "PLACE"]]']
    assert tidy(pd.Series([*kept, "[]", '[{"rating": 4}]'])).tolist() == [*kept, "", "4"]


def test_a_row_a_column_and_a_sheet_for_each_coder_give_the_same(tmp_path, caplog):
    caplog.set_level("INFO")
    coded = {"ann": sheet("a a b -"), "bo": sheet("a b a b"), "cy": sheet("b - a b")}
    long = pd.concat(table.assign(Coder=name) for name, table in coded.items())
    wide = POSTS[["id"]].assign(**{name: table["label"] for name, table in coded.items()})
    assert labels(long) == "a - a b"
    assert labels(wide.add_prefix("label_").rename(columns={"label_id": "id"})) == "a - a b"
    assert labels(wide, label_column="ann,bo,cy") == "a - a b"
    assert labels(workbook(tmp_path / "coders.xlsx", coded)) == "a - a b"
    said = [line for line in caplog.messages if "alpha" in line]
    assert len(said) == 4 and len(set(said)) == 1
    assert said[0].startswith("3 coders (ann, bo, cy) overlap on 4 posts: Krippendorff's alpha is")


def test_flags_for_several_questions_are_not_coders():
    with pytest.raises(InputError, match="label_column"):
        labels(POSTS[["id"]].assign(label_fake=[1, 0, 1, 0], label_health=[1, 1, 0, 0]))


@pytest.mark.parametrize(
    "pattern", ["{coder}_round{n}.csv", "{coder}{n}.csv", "batch {n}-{coder}.csv"]
)
def test_two_rounds_by_two_coders_are_two_coders(save, caplog, pattern):
    caplog.set_level("INFO")
    rounds = {("ann", 1): "a a", ("bo", 1): "a b", ("ann", 2): "b b", ("bo", 2): "b b"}
    files = [
        save(sheet(marks, "12" if n == 1 else "34"), pattern.format(coder=coder, n=n))
        for (coder, n), marks in rounds.items()
    ]
    assert labels(*files) == "a - b b"
    assert "2 coders (ann, bo) overlap on 4 posts" in caplog.text


def test_a_coder_has_one_vote_and_it_is_the_later(save):
    marks = {"ann_round1.csv": "a", "ann_round2.csv": "a", "bo_round1.csv": "b"}
    files = [save(sheet(mark, "1"), name) for name, mark in marks.items()]
    assert labels(*files) == "- - - -"
    assert labels(*files, save(sheet("a", "1"), "bo_round2.csv")) == "a - - -"


def test_numbered_files_that_overlap_a_little_are_several_coders(save):
    first, second = save(sheet("a a a", "123"), "s1.csv"), save(sheet("b b", "34"), "s2.csv")
    assert labels(first, second) == "a a - b"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_sheet_of_disagreements_overrules(misinfo, save, tmp_path, suffix):
    marks = {"ann": "a a b a", "bo": "a b a b", "cy": "a - a -"}
    files = [save(sheet(given), f"{coder}.csv") for coder, given in marks.items()]
    options = [word for file in files for word in ("--labels", file)]
    path = tmp_path / f"settle.{suffix}"
    misinfo("posts", "convert", save(POSTS), *options, "--disagreements", path)
    table = read_table(path)
    assert table.to_numpy().tolist() == [
        ["2", "", TEXTS[1], "", "a", "b", ""],
        ["4", "", TEXTS[3], "", "a", "b", ""],
        ["3", "", TEXTS[2], "a", "b", "a", "a"],
    ]
    write_table(table.assign(final_label=["b", "", "b"]), path)
    settled = misinfo("posts", "convert", save(POSTS), *options, "--labels", path)
    assert settled.table["label"].fillna("-").tolist() == ["a", "b", "b", "-"]
    assert "They differ on 3, of which 2 settled, with 1 tie left unlabelled." in settled.err


def test_authors_are_settled_too(tmp_path):
    coded = [pd.DataFrame({"user": ["gull", "tern"], "label": [*marks]}) for marks in ("aa", "ab")]
    assert labels(*coded, disagreements=tmp_path / "settle.csv") == "a - a -"
    assert labels(*coded, read_table(tmp_path / "settle.csv").assign(final_label="b")) == "a b a b"


def test_a_second_round_does_not_reissue_a_tie(misinfo, save):
    posts = save(event_posts(authors=10).drop(columns="label"))
    first = misinfo("hkfake", "sample", posts, "-n", 10, "--random", "--keep", "user").table
    assert list(first) == ["id", "label", "text", "chosen", "user"]
    ann, bo = save(first.assign(label="a"), "ann.csv"), save(first.assign(label="b"), "bo.csv")
    second = misinfo(
        "hkfake", "sample", posts, "-n", 100, "--random", "--labels", ann, "--labels", bo
    )
    assert len(second.table) == 90 and not second.table["id"].isin(first["id"]).any()
    assert "Left out 10 posts: 10 with conflicting labels." in second.err


@pytest.mark.parametrize(
    ("units", "share", "right"), [(20, 0.5, 0.95), (60, 0.15, 0.9), (200, 0.4, 0.75)]
)
def test_alphas_interval_covers(units, share, right):
    """Two coders each give the true class with the probability `right`."""
    random, covered = np.random.default_rng(0), []
    said = share * right + (1 - share) * (1 - right)
    alpha = 1 - right * (1 - right) / (said * (1 - said))
    for _ in range(200):
        truth = random.random((units, 1)) < share
        positives = (truth == (random.random((units, 2)) < right)).sum(axis=1)
        low, high = alpha_interval(pd.DataFrame({"a": positives, "b": 2 - positives}))
        covered.append(low <= alpha <= high)
    assert 0.91 <= np.mean(covered) <= 0.99


def test_early_doccano_names_its_coder_user(lines, save):
    rows = pd.DataFrame({"annotation_approver": None, "id": range(7, 11), "text": TEXTS})
    table = save(rows.assign(label=[15, 17] * 2, user=1))
    records = rows.assign(annotations=[[{"label": n, "user": 1}] for n in [15, 17] * 2])
    assert labels(table) == labels(lines(records.to_dict("records"))) == "15 17 15 17"
    assert set(api.convert_posts(table)["user"]) == {""}


def test_a_final_label_overrules_only_where_it_is_given():
    final = {"Final Label": ["", "b", "", ""]}
    wide = POSTS[["id"]].assign(**{"Coder 1": [*"aaba"], "Coder 2": [*"abbb"]}, **final)
    assert labels(wide) == "a b b -"
    assert labels(sheet("a a b a", **final)) == "a b b a"
    assert read_truth(sheet("a a b a", **final))["label"].tolist() == [*"abba"]
