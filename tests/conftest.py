import io
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import pandas as pd
import pytest

from misinfo_cli.cli import console
from misinfo_cli.cli.main import run

# What `filterwarnings` in pyproject.toml does here, this does in workers and subprocesses.
os.environ["PYTHONWARNINGS"] = (
    "error::DeprecationWarning,error::PendingDeprecationWarning,error::FutureWarning"
)

hypothesis.settings.register_profile(
    "quick", max_examples=40, deadline=None, derandomize=True, database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)  # fmt: skip
hypothesis.settings.load_profile("quick")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def table(self):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype={"id": str, "user": str})


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    os.environ["MISINFO_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def misinfo(capsys, monkeypatch):
    """Run the real command line in this process: `misinfo("posts", "convert", path).table`."""

    def call(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        console.log.handlers, console.log.propagate = [], True
        console.log.setLevel("NOTSET")
        return Result(code, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture
def save(tmp_path):
    """Write a table as CSV and return its path."""

    def write(table, name="posts.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write
