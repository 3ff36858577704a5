import tempfile

import pandas as pd
import pytest

from misinfo_cli.engine.data import chunks


@pytest.mark.parametrize("name", ["pbs.1234[7].server", "job=7", "a*b?"])
def test_authors_are_sorted_on_disk_whatever_tmpdir_is_called(name, tmp_path, monkeypatch):
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", 100)
    posts = pd.DataFrame({"user": list("bac") * 20, "text": "some words"})
    found = pd.concat(chunks.chunks([posts[:30], posts[30:]], "author"))
    assert found.to_dict("list") == {
        "user": sorted("bac" * 20, key="bac".index),
        "text": ["some words"] * 60,
    }
