"""The demo, and what needs its page or its data: the browser and the installed package."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

MEASURE = """<iframe src="index.html" width="%d" height="900" onload="
    const page = this.contentDocument;
    document.title = JSON.stringify({
        overflows: page.documentElement.scrollWidth > this.width,
        drawn: [...page.images].every(image => image.naturalWidth > 0) && page.images.length > 0,
        fetched: this.contentWindow.performance.getEntriesByType('resource').length,
    })"></iframe>"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "no-models")}
    subprocess.run(
        [Path(sys.executable).with_name("misinfo"), "demo", folder], env=offline, check=True
    )
    return folder


def test_each_study_finds_what_was_planted_without_a_download(demo):
    assert "4 of 4 studies found" in (page := (demo / "index.html").read_text())
    assert page.count("<td>yes</td>") == 5


@pytest.mark.slow
def test_the_page_fits_a_desktop_and_a_phone_and_fetches_nothing(demo, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --allow-file-access-from-files" + " --no-sandbox" * (os.geteuid() == 0)
    for width in (1200, 375):
        (frame := demo / "frame.html").write_text(MEASURE % width)
        command = [browser, *flags.split(), f"--user-data-dir={tmp_path}", frame.as_uri()]
        shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
        assert '<title>{"overflows":false,"drawn":true,"fetched":0}' in shown


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_the_demo_outside_the_checkout(tmp_path, source):
    """The dependencies are this environment's; the package is the installed one alone."""
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, package], check=True
    )
    run = [sys.executable, "-S", "-c", "from misinfo_cli.cli.main import main; main()", "demo"]
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    subprocess.run(run, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths}, check=True)
    assert "4 of 4 studies found" in (tmp_path / "demo" / "index.html").read_text()
