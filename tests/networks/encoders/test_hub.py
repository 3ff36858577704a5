import os
from types import SimpleNamespace

import huggingface_hub.constants
import pytest

from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.networks.encoders import hub
from tests.tiny_models import tiny_encoder, tiny_snapshot

COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    """An empty, offline cache, and the place in it of a model called `some/model`."""
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    folder = tmp_path / "models--some--model"
    (folder / "refs").mkdir(parents=True)
    (folder / "refs" / "main").write_text(COMMIT)
    return folder / "snapshots" / COMMIT


@pytest.mark.parametrize("listed", [True, False])
def test_offline_a_snapshot_without_its_settings_is_not_used(repository, listed):
    if listed:
        tiny_snapshot(repository, {"sentence_bert_config.json": 50})
    else:
        tiny_encoder(repository)
    with pytest.raises(TryLaterError, match="models download some/model"):
        hub.fetch("some/model")


def test_a_cut_file_is_noticed(repository):
    (tiny_snapshot(repository) / "tokenizer.json").write_text("{")
    assert hub.cached("some/model") is None


def test_a_cached_model_is_found_offline(repository):
    tiny_snapshot(repository)
    assert hub.revision("some/model") == COMMIT
    assert hub.fetch("some/model") == hub.fetch("some/model", COMMIT) == repository


def test_another_revision_is_not_taken_for_the_cached_one(repository):
    tiny_snapshot(repository)
    with pytest.raises(TryLaterError, match=f"misinfo models download some/model@{'b' * 40}"):
        hub.fetch("some/model", "b" * 40)


def test_half_a_download_is_not_a_model(repository):
    weights = tiny_snapshot(repository) / "model.safetensors"
    weights.rename(repository / "model-00001-of-00002.safetensors")
    assert hub.cached("some/model") is None


def test_a_folder_has_no_revision_but_a_fingerprint(tmp_path):
    folder = tiny_encoder(tmp_path / "mine")
    assert (hub.revision(str(folder)), hub.fetch(str(folder))) == (None, folder)
    before = hub.fingerprint(folder)
    (folder / "model.safetensors").write_bytes(b"changed")
    assert hub.fingerprint(folder) != before


def test_what_is_no_model_is_wrong_input(tmp_path):
    with pytest.raises(InputError, match="not a saved model"):
        hub.fetch(str(tmp_path))
    with pytest.raises(InputError, match="neither a folder nor"):
        hub.fetch("no/such/folder")


@pytest.mark.parametrize(("status", "kind"), [(404, InputError), (429, TryLaterError)])
def test_a_refusal_is_told_from_a_passing_fault(monkeypatch, status, kind):
    def refuse(*_, **__):
        error = OSError("refused")
        error.response = SimpleNamespace(status_code=status)
        raise error

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)
    with pytest.raises(kind, match="other/model"):
        hub.fetch("other/model")


def test_a_new_download_keeps_the_keys_of_cached_results(repository):
    released = hub.fingerprint(tiny_snapshot(repository))
    assert hub.first_fingerprint(repository) == released
    os.utime(repository / "model.safetensors", (1, 1))
    assert hub.first_fingerprint(repository) == released != hub.fingerprint(repository)
    assert hub.identity(repository) == f"some/model@{COMMIT}"
    other = tiny_snapshot(repository.with_name("b" * 40))
    assert hub.first_fingerprint(other) != released


def test_offline_an_encoder_is_told_apart_from_a_method_that_needs_none():
    with pytest.raises(TryLaterError, match='method="ngrams"'):
        hub.revision("other/model")


def test_a_timeout_of_years_is_cut_to_what_a_socket_can_wait(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    with pytest.raises(TryLaterError):
        hub.fetch("some/model")
    assert huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT * 1000 < 2**31
