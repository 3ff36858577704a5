import huggingface_hub.constants
import pandas as pd
import pytest

from misinfo_cli.features.zero_shot import score_posts
from misinfo_cli.networks.encoders import hub
from tests.tiny_models import tiny_snapshot
from tests.tiny_zero_shot import synthetic_posts, tiny_nli_model, tiny_student


@pytest.fixture(autouse=True)
def _offline(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def distill(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distill")
    pd.DataFrame({"text": synthetic_posts(150)}).to_csv(folder / "posts.csv", index=False)
    (folder / "idioms.txt").write_text("They lie\nIt is a hoax\n")
    return [
        *("models", "distill", folder / "posts.csv", "--idioms", folder / "idioms.txt"),
        *("--zero-shot-model", tiny_nli_model(folder / "judge")),
        *("--start", tiny_student(folder / "start")),
        *("--pairs", 400, "--epochs", 1, "--jobs", 1),
    ]


def test_list_tells_bundled_cached_and_missing_apart(misinfo, tmp_path):
    repository = tmp_path / f"models--{hub.ENCODER_MODEL.replace('/', '--')}"
    tiny_snapshot(repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    table = misinfo("models", "list").table.set_index("name")
    names = ["tagger", hub.ENCODER_MODEL, hub.ZERO_SHOT_MODEL]
    assert table["status"][names].tolist() == ["bundled", "cached", "not downloaded"]
    assert table["megabytes"][table["status"] == "bundled"].sum() < 39.3
    assert misinfo("models", "download", hub.ENCODER_MODEL).table["revision"][0] == "a" * 40


def test_download_without_a_network_says_to_try_later(misinfo):
    result = misinfo("models", "download")
    assert (result.code, result.out) == (75, "")
    assert "could not be downloaded" in result.err


def test_distill_writes_a_student_and_the_same_one_from_its_cache(misinfo, distill, tmp_path):
    first, second = (misinfo(*distill, "-o", name) for name in ("first.onnx", "second.onnx"))
    assert first.table["phrase"].tolist()[-3:] == ["trust", "They lie", "It is a hoax"]
    assert "will take about" in first.err
    assert "will take about" not in second.err
    assert (tmp_path / "first.onnx").read_bytes() == (tmp_path / "second.onnx").read_bytes()
    scores = score_posts(["fake news"], groups=["idioms"], student=tmp_path / "first.onnx")
    assert scores.notna().all().to_dict() == {"idiom_they_lie": True, "idiom_it_is_a_hoax": True}


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--pairs", 10], "at least 200 --pairs"),
        (["--start", "notes.txt"], "not a student"),
        (["--idioms", "absent.txt"], "no such file"),
    ],
)
def test_distill_refuses_before_the_work(misinfo, distill, tmp_path, extra, message):
    (tmp_path / "notes.txt").write_text("notes")
    result = misinfo(*distill, "-o", "mine.onnx", *extra)
    assert result.code == 2
    assert message in result.err
    assert not (tmp_path / "mine.onnx").exists()


def test_distill_needs_enough_posts(misinfo):
    result = misinfo("models", "distill", "-", "-o", "mine.onnx", stdin="text\nWake up\nThey lie\n")
    assert result.code == 2
    assert "Only 2 distinct posts" in result.err
