"""What takes the real hub, or a mirror of it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from misinfo_cli import api
from misinfo_cli.networks.encoders import hub
from misinfo_cli.studies.synthetic import event_posts

pytestmark = pytest.mark.slow
EMBED = """
from misinfo_cli.networks.encoders import embeddings, hub
print(embeddings.embed(["many words in a long post " * 80], model=hub.ENCODER_MODEL, truncate=True))
"""


def run(*command, home, offline=False):
    names = {"HF_HUB_CACHE": str(home), "MISINFO_CACHE_MB": "0"}
    names["HF_HUB_OFFLINE"] = str(int(offline))
    return subprocess.run(command, env=os.environ | names, capture_output=True, text=True)


def test_another_programs_snapshot_is_completed(tmp_path):
    whole = hub.fetch(hub.ENCODER_MODEL)
    expected = run(sys.executable, "-c", EMBED, home=hub.cache_folder()).stdout
    part = tmp_path / whole.relative_to(hub.cache_folder())
    part.mkdir(parents=True)
    shutil.copytree(whole.parents[1] / "refs", part.parents[1] / "refs")
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        shutil.copy(whole / name, part)
    assert "models download" in run(sys.executable, "-c", EMBED, home=tmp_path, offline=True).stderr
    assert run(sys.executable, "-c", EMBED, home=tmp_path).stdout == expected != ""


def test_download_takes_a_model_file(tmp_path, save):
    posts, model = save(event_posts(authors=8)), tmp_path / "posts.model"
    api.train("hkfake", posts, method="paper", groups="feed").save(model)
    assert api.download_models([model]).empty
    api.train("hkfake", posts, encoder=hub.ENCODER_MODEL).save(model)
    misinfo, home = Path(sys.executable).with_name("misinfo"), tmp_path / "hub"
    predict = misinfo, "hkfake", "predict", model, posts
    refused = run(*predict, home=home, offline=True)
    assert refused.returncode == 75
    assert f"download {hub.ENCODER_MODEL}@{hub.revision(hub.ENCODER_MODEL)}" in refused.stderr
    assert run(misinfo, "models", "download", model, home=home).returncode == 0
    assert run(*predict, home=home, offline=True).returncode == 0
