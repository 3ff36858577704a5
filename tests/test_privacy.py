"""The commands contact nothing, and leave no file outside the cache."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from misinfo_cli.hatecrime.synthetic import synthetic_study
from misinfo_cli.studies.synthetic import event_posts
from tests.tiny_models import tiny_encoder

#: Every Python process loads this, workers too. strace also sees what native code does.
GUARD = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("AF_INET", event, arguments, file=open(os.environ["ATTEMPTS"], "a"), flush=True)
        raise OSError("no network")
sys.addaudithook(refuse)
"""
STRACE = "strace -f -qq --seccomp-bpf -e trace=connect -e inject=connect:error=ENETUNREACH -A -o"
MAIN = [
    "posts inspect posts.csv --report page.html",
    "posts match posts.csv --claims claims.txt --encoder encoder",
    "conspiracy features posts.csv --per-post",
    "hkfake train posts.csv --method transformer --encoder encoder -o posts.model",
    "hkfake predict posts.model posts.csv",
    "hatecrime test crimes.csv searches.csv --no-cnn",
]
OTHERS = [
    "hkfake clouds posts.csv -o clouds.png",
    "hkfake evaluate posts.csv --method paper --folds 2 --report page.html",
    "hkfake train posts.csv --method ngrams -o ngrams.model",
    "hkfake estimate ngrams.model posts.csv",
    "hatecrime models crimes.csv",
    *(["hatecrime models crimes.csv --engine keras"] if find_spec("tensorflow") else []),
]


@pytest.mark.parametrize(
    "commands",
    [MAIN, pytest.param(OTHERS, marks=pytest.mark.slow)],
    ids=["main", "others"],
)
def test_with_a_fresh_home_and_no_network(commands, tmp_path):
    work, home, guard = (tmp_path / name for name in ("work", "home", "guard"))
    for folder in (work, home / "tmp", guard):
        folder.mkdir(parents=True)
    (guard / "sitecustomize.py").write_text(GUARD)
    (attempts := guard / "attempts").touch()
    event_posts(authors=8, posts=6).to_csv(work / "posts.csv", index=False)
    incidents, searches = synthetic_study()
    incidents.to_csv(work / "crimes.csv", index=False)
    searches.iloc[:, :2].to_csv(work / "searches.csv", index=False)
    (work / "claims.txt").write_text("The cure is a secret\n")
    tiny_encoder(work / "encoder")
    # None of this process's settings is passed on: they would hide the default.
    names = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home / "tmp"}
    names |= {"PYTHONPATH": guard, "ATTEMPTS": attempts}
    tracer = [*STRACE.split(), attempts] if shutil.which("strace") else []
    for command in commands:
        line = [*tracer, Path(sys.executable).with_name("misinfo"), *command.split(), "--quiet"]
        done = subprocess.run(line, cwd=work, env=names, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), command
    assert [line for line in attempts.read_text().splitlines() if "AF_INET" in line] == []
    files = [path.relative_to(home) for path in home.rglob("*") if path.is_file()]
    assert [path for path in files if "misinfo" not in path.parts] == []
    assert files
