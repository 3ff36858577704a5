import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest
import tenacity

from misinfo_cli.networks.translate import google as translation_google

KEY = "a-key-for-tests"
ENGLISH = {"香港加油！": "Go Hong Kong!", "警察來了。": "The police are here."}
POSTS = """id,lang,text,label,likes
1,zh-TW,RT @a: 香港加油！ #HK https://t.co/x,fake,3
2,en,Private English words,real,4
3,,警察來了。,fake,5
4,zh,香港加油！,fake,6
5,zh,#香港 https://t.co/y,fake,7
"""


class Google(BaseHTTPRequestHandler):
    """Cloud Translation v2's `translate` method, as its reference and quota pages describe it."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append(body["q"])
        key = self.headers["X-Goog-Api-Key"]
        if self.server.faults and (fault := self.server.faults.pop(0)):
            self.answer(*fault)
        elif key != KEY:
            self.answer(400, f"API key not valid: {key}")
        elif len(body["q"]) > 128:
            self.answer(400, "Too many text segments")
        elif (self.path, body["target"], body["format"]) != ("/v2", "en", "text"):
            self.answer(400, "Invalid Value")
        else:
            rows = [{"translatedText": ENGLISH.get(text, f"n{len(text)}")} for text in body["q"]]
            self.answer(200, data={"translations": rows})

    def answer(self, status, message="", **body):
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        error = {"error": {"code": status, "message": message}}
        self.wfile.write(json.dumps(body or error).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def google(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Google) as server:
        server.asked, server.faults = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MISINFO_TRANSLATE_URL", f"http://127.0.0.1:{server.server_port}/v2")
        monkeypatch.setenv("GOOGLE_TRANSLATE_API_KEY", KEY)
        monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(translation_google, "_WAIT", tenacity.wait_none())
        yield server
        server.shutdown()


@pytest.fixture
def translate(misinfo):
    def call(posts=POSTS, *options):
        return misinfo("hkfake", "translate", "-", "--backend", "google", *options, stdin=posts)

    return call


def many(count, length=2):
    return "lang,text\n" + "".join(f"zh,{chr(0x4E00 + n) * length}\n" for n in range(count))


def test_only_chinese_prose_is_sent_and_each_text_once(translate, google):
    result = translate()
    table = result.table.astype(object).fillna("")
    assert table["text"].tolist() == [
        "RT @a: Go Hong Kong! #HK https://t.co/x",
        "Private English words",
        "The police are here.",
        "Go Hong Kong!",
        "#香港 https://t.co/y",
    ]
    assert table["original_text"].tolist()[1:] == ["", "警察來了。", "香港加油！", ""]
    assert table["translated_from"].tolist() == ["zh", "", "zh", "zh", ""]
    assert table["lang"].tolist() == ["zh", "en", "zh", "zh", "zh"]
    assert table["likes"].tolist() == [3, 4, 5, 6, 7]
    assert [sorted(texts) for texts in google.asked] == [sorted(ENGLISH)]
    assert "Translated 3 posts. Left alone: 1 not in zh, 1 with no words" in result.err


def test_a_second_run_changes_nothing_and_asks_nothing(translate, google, tmp_path):
    first = translate().out
    assert translate(first).out == translate().out == first
    assert len(google.asked) == 1
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "cache").iterdir())


def test_another_tools_original_text_is_no_sign_of_translation(translate):
    posts = "lang,text,original_text\nen,Hi,Hi\nzh,香港加油！ https://a.org/page,香港加油！ a.org/p"
    table = translate(posts).table
    assert table["text"].tolist() == ["Hi", "Go Hong Kong! https://a.org/page"]
    assert table["original_text"].tolist() == ["Hi", "香港加油！ https://a.org/page"]
    assert table["source_original_text"].tolist() == ["Hi", "香港加油！ a.org/p"]


def test_the_first_releases_output_counts_as_translated(translate, google):
    result = translate(
        "lang,text,original_text\nzh,The police are in 旺角 with their vans.,警察在旺角。\n"
    )
    assert (result.table["translated_from"].tolist(), google.asked) == (["zh"], [])


def test_files_with_different_columns_line_up(misinfo, tmp_path):
    (tmp_path / "a.csv").write_text("lang,text,likes\nen,Hello there,3\n")
    (tmp_path / "b.csv").write_text("lang,text,place,views\nzh,香港加油！,here,9\n")
    files = tmp_path / "a.csv", tmp_path / "b.csv"
    table = (
        misinfo("hkfake", "translate", *files, "--backend", "google")
        .table.astype(object)
        .fillna("")
    )
    assert table["original_text"].tolist() == ["", "香港加油！"]
    assert table["likes"].tolist() == [3, ""]


@pytest.mark.parametrize(
    ("count", "length", "sizes"), [(300, 2, [128, 128, 44]), (3, 2000, [2, 1])]
)
def test_requests_keep_to_googles_limits(translate, google, count, length, sizes):
    assert translate(many(count, length)).table["text"].tolist() == [f"n{length}"] * count
    assert [len(texts) for texts in google.asked] == sizes


def test_passing_faults_are_retried(translate, google):
    google.faults = [(403, "User Rate Limit Exceeded"), (503, "Backend Error"), (429, "Slow down")]
    assert translate().table["text"][3] == "Go Hong Kong!"


def test_a_spent_quota_keeps_what_was_paid_for(translate, google, tmp_path):
    google.faults = [None, (403, "Daily Limit Exceeded")]
    output = tmp_path / "english.csv"
    result = translate(many(200), "-o", output)
    assert (result.code, output.exists()) == (75, False)
    assert "Daily Limit Exceeded" in result.err
    assert translate(many(200), "-o", output).code == 0
    assert [len(texts) for texts in google.asked] == [128, 72, 72]
    assert pd.read_csv(output)["original_text"].notna().sum() == 200


@pytest.mark.parametrize(
    ("faults", "code", "requests"),
    [([(500, "Down")] * 9, 75, 7), ([(200, "Not a translation")], 75, 1), ([(307, "Moved")], 2, 1)],
)
def test_other_answers_stop_the_run(translate, google, faults, code, requests):
    google.faults = list(faults)
    assert (translate().code, len(google.asked)) == (code, requests)


@pytest.mark.parametrize("key", ["wrong-secret", "wrong-secret\nline", "wrong-secret密", ""])
def test_a_bad_key_is_never_shown(translate, monkeypatch, key):
    monkeypatch.setenv("GOOGLE_TRANSLATE_API_KEY", key)
    result = translate(POSTS, "--debug")
    assert result.code == 2
    assert "GOOGLE_TRANSLATE_API_KEY" in result.err.splitlines()[-1]
    assert "wrong-secret" not in result.out + result.err


def test_google_is_not_used_unless_chosen(misinfo, google, tmp_path):
    result = misinfo("hkfake", "translate", "-", "--model", tmp_path, stdin=POSTS)
    assert (result.code, google.asked) == (2, [])
    assert "not a saved model" in result.err


def test_english_needs_no_model(misinfo, tmp_path):
    posts = "lang,text\nen,Hello\n"
    table = misinfo("hkfake", "translate", "-", "--model", tmp_path, stdin=posts).table
    assert table["original_text"].isna().all()


def test_the_default_model_is_for_chinese(misinfo):
    result = misinfo("hkfake", "translate", "-", "--lang", "ru", stdin=POSTS)
    assert (result.code, "--model" in result.err) == (2, True)


@pytest.mark.slow
def test_a_model_saved_as_opus_mt_is(misinfo, tmp_path):
    maker = Path(__file__).with_name("tiny_marian.py")
    subprocess.run([sys.executable, maker, tmp_path, json.dumps(ENGLISH)], check=True)
    posts = "lang,text\nzh,警察來了。香港加油！ https://t.co/x\nzh,完全陌生\n"
    result = misinfo("hkfake", "translate", "-", "--model", tmp_path, "--jobs", 1, stdin=posts)
    english = "The police are here. Go Hong Kong! https://t.co/x"
    assert result.table["text"].tolist() == [english, "完全陌生"]
    assert "1 posts are left as they were" in result.err


@pytest.mark.slow
def test_a_model_from_the_hub(misinfo):
    """T5 knows no Chinese, so this runs the same code from English into German."""
    options = ["--model", "google-t5/t5-small", "--prefix", "translate English to German: "]
    posts = "lang,text\nen,The house is wonderful. #home\nzh,香港加油！\n"
    result = misinfo("hkfake", "translate", "-", *options, "--lang", "en,zh", stdin=posts)
    assert result.table["text"].tolist() == ["Das Haus ist wunderbar. #home", "香港加油！"]
    assert result.table["original_text"].notna().tolist() == [True, False]
