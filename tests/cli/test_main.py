"""The shell habits that every command shares, in real processes where that matters."""

import os
import pty
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from misinfo_cli import __version__
from misinfo_cli.studies.synthetic import event_posts

MISINFO = str(Path(sys.executable).with_name("misinfo"))


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    path = tmp_path_factory.mktemp("posts") / "posts.csv"
    event_posts(authors=500, posts=100).to_csv(path, index=False)
    return path


def test_version_and_usage(misinfo):
    assert misinfo("--version").out == f"misinfo {__version__}\n"
    wrong = misinfo("hkfake", "train", "--methd", "x")
    assert (wrong.code, wrong.out) == (2, "")
    assert "--method" in wrong.err


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from misinfo_cli.cli.main import run; run(['--help']);"
        "print({'numpy', 'pandas', 'pyarrow', 'joblib', 'requests'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_the_shell_can_complete():
    asking = {
        "_MISINFO_COMPLETE": "complete_bash",
        "COMP_WORDS": "misinfo hkfake ev",
        "COMP_CWORD": "2",
    }
    assert subprocess.check_output([MISINFO], env=os.environ | asking, text=True).split() == [
        "evaluate"
    ]


@pytest.mark.parametrize("option", ["-o", "--report", "--predictions"])
def test_an_input_is_never_overwritten(misinfo, tmp_path, option):
    (tmp_path / "posts.csv").write_text("text\nhello\n")
    (tmp_path / "link.csv").symlink_to(tmp_path / "posts.csv")
    result = misinfo("hkfake", "evaluate", tmp_path / "posts.csv", option, tmp_path / "link.csv")
    assert (result.code, (tmp_path / "posts.csv").read_text()) == (2, "text\nhello\n")
    assert "also an input" in result.err


def test_our_own_fault_is_one_line_unless_debugging(misinfo, monkeypatch):
    monkeypatch.setattr("misinfo_cli.io.cache.clear", lambda: 1 / 0)
    result = misinfo("cache", "clear")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "Traceback" in misinfo("cache", "clear", "--debug").err


def test_a_closed_pipe_is_no_error(posts):
    line = f"set -o pipefail; {MISINFO} posts convert -q {posts} | head -n 1"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout[:7]) == (0, "", "id,user")


@pytest.mark.parametrize(
    ("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_stopped_run_leaves_the_old_output(posts, tmp_path, sent, code):
    out, spools = tmp_path / "out" / "features.csv", tmp_path / "tmp"
    for folder in (out.parent, spools):
        folder.mkdir()
    out.write_text("before")
    environment = os.environ | {"TMPDIR": str(spools)}
    process = subprocess.Popen(
        [MISINFO, "hkfake", "features", posts, "-o", out],
        stderr=subprocess.PIPE,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while process.poll() is None and not any(out.parent.glob(".*/*/*")):
        time.sleep(0.02)
    process.send_signal(sent)
    assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, out.read_text()) == (code, "before")
    if sent == signal.SIGKILL:
        for left in (*out.parent.iterdir(), *spools.iterdir()):
            os.utime(left, (0, 0))
        again = [MISINFO, "posts", "convert", "-", "-o", out]
        subprocess.run(again, input=b"text\nHi\n", env=environment, check=True)
    assert [*out.parent.iterdir(), *spools.iterdir()] == [out]


@pytest.mark.parametrize(
    ("command", "name"),
    [("posts convert", "out.csv"), ("posts convert", "out.xlsx"), ("hkfake features", "out.csv")],
)
def test_a_full_disk_is_one_line_and_leaves_the_old_output(posts, tmp_path, command, name):
    (tmp_path / name).write_text("before")
    done = subprocess.run(
        [MISINFO, *command.split(), "-q", posts, "-o", tmp_path / name],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1), done.stderr
    assert str(tmp_path).encode() in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_a_terminal_gets_a_table_in_which_posts_stay_text(tmp_path):
    (tmp_path / "posts.csv").write_text("id,lang,text\n1,en,[red]a[/red]\x1b[2J\n")
    screen, terminal = pty.openpty()
    plain = os.environ | {"NO_COLOR": "1", "COLUMNS": "200", "TERM": "xterm"}
    subprocess.run(
        [MISINFO, "posts", "convert", tmp_path / "posts.csv"], stdout=terminal, env=plain
    )
    shown = os.read(screen, 10_000).decode()
    assert "───" in shown
    assert r"[red]a[/red]\x1b[2J" in shown
