"""The manual matches the product: its commands parse, and those that can run offline do."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from misinfo_cli.hatecrime.synthetic import synthetic_study
from misinfo_cli.studies import STUDIES, find_study, synthetic
from tests import tutorial
from tests.reference import contexts, reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
#: These reach Google or a cluster, take hours, or name something that only the reader has.
NOT_RUN = re.compile(
    r"trends (fetch|remove)|google|--scheduler|models (download|distill)|--scorer exact|--student"
    r"|\.\./shared|--method transformer"
)


def blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh", "console")).replace("\\\n", " ").replace("|\n", "| ")
    return re.findall(r"^(?:\$ )?(misinfo .*)", lines, re.M)


def test_the_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text() == reference() + "\n", "run `make docs`"


@pytest.mark.parametrize("study", [*map(find_study, STUDIES)], ids=lambda study: study.name)
def test_a_studys_help_lists_its_methods_classifiers_and_groups(misinfo, study):
    own = study.methods[study.feature_method].classifiers
    listed = set(re.findall(r"[\w-]+", misinfo(study.name, "--help").out))
    assert {*study.methods, *study.groups, *own} <= listed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    known = {context.command_path: context.command for context in contexts()}
    for line in commands(page):
        for part in re.findall(r"misinfo [^|>]*", line):
            words = shlex.split(part, comments=True)
            depth = max(n for n in range(len(words) + 1) if " ".join(words[:n]) in known)
            command = known[" ".join(words[:depth])]
            assert not hasattr(command, "commands"), line
            command.make_context(words[depth - 1], words[depth:])
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """Synthetic files under the names that the manual uses."""
    folder = tmp_path_factory.mktemp("desk")
    incidents, searches = synthetic_study()
    for name, table in {
        "posts.csv": synthetic.event_posts(authors=20, posts=12),
        "new.csv": synthetic.event_posts(seed=1, authors=4, posts=12),
        "hate_crime.zip": incidents.assign(state_abbr="MI"),
    }.items():
        zipped = {"method": "zip", "archive_name": "table.csv"} if name.endswith("zip") else None
        table.to_csv(folder / name, index=False, compression=zipped)
    posts = synthetic.event_posts(authors=8).assign(time="2019-08-01")
    for name in ("takedown", "timelines"):
        (folder / name).mkdir()
        packing = {"method": "zip", "archive_name": "posts.csv"}
        posts.to_csv(folder / name / "posts.zip", index=False, compression=packing)
    (folder / "journalists.txt").write_text(posts["user"][0])
    shutil.copy(ROOT / "examples" / "claims" / "theories.csv", folder)
    (folder / "seeds.txt").write_text(synthetic.SEED_TAG)
    # A download's last week is partial, so it must go on past the crimes.
    searches = pd.concat(
        [searches, searches.assign(week=searches["week"] + pd.Timedelta(weeks=1))[-1:]]
    )
    download = searches.iloc[:, :2].set_index("week").add_suffix(": (Michigan)").rename_axis("Week")
    (folder / "multiTimeline.csv").write_text("Category: All categories\n\n" + download.to_csv())
    run("misinfo hatecrime trends import multiTimeline.csv --store trends", folder)
    return folder


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = ["bash", "-euo", "pipefail", "-c", command]
    return subprocess.run(
        shell, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if p != tutorial.PAGE], ids=lambda page: page.name
)
def test_commands_run(page, desk, tmp_path):
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    # The recipe for a command is a piece of the source, which test_layout.py runs in its place.
    programs = [] if page.name == "CONTRIBUTING.md" else blocks(page, "python")
    scripts = [f"python -c {shlex.quote(code)}" for code in programs if "(X" not in code]
    for command in [*commands(page), *scripts]:
        if not NOT_RUN.search(command):
            done = run(command, tmp_path)
            assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.slow
def test_the_tutorial_shows_what_its_commands_print(tmp_path):
    """A processor's rounding may change which posts are chosen, and so the last digits."""
    number, written = re.compile(r"\d+(?:[.,]\d+)*(?:e-\d+)?"), tutorial.PAGE.read_text()
    found = tutorial.rerun(written, tmp_path)
    shapes = [re.sub(r"[\s─-]+", " ", number.sub("0", text)) for text in (found, written)]
    assert shapes[0] == shapes[1]
    now, then = (
        [float(n.replace(",", "")) for n in number.findall(text)] for text in (found, written)
    )
    assert now == pytest.approx(then, rel=0.15, abs=0.1)
