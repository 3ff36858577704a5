"""Run the tutorial's commands. `python -m tests.tutorial` writes what they print into the page."""

import os
import pty
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from misinfo_cli.demo import write_collection

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
_COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.M)


def printed(command, folder):
    """What a terminal shows, without progress bars."""
    reader, writer = pty.openpty()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"PATH": path, "COLUMNS": "100", "NO_COLOR": "1", "TERM": "dumb"}
    with tempfile.TemporaryFile("w+") as messages:
        shell = ["bash", "-o", "pipefail", "-c", command]
        with subprocess.Popen(
            shell, cwd=folder, env=os.environ | settings, stdout=writer, stderr=messages
        ) as run:
            os.close(writer)
            table = b""
            with suppress(OSError):  # how Linux says that the terminal has closed
                while block := os.read(reader, 4096):
                    table += block
        os.close(reader)
        messages.seek(0)
        lines = (messages.read() + table.decode()).splitlines()
    assert run.returncode == 0, f"{command}\n{lines}"
    return "".join(f"{line.rstrip()}\n" for line in lines if not line.startswith("Downloading"))


def rerun(page, folder):
    """The page with each command's output as it is today."""
    write_collection(folder)
    return _COMMAND.sub(lambda found: f"$ {found[1]}\n{printed(found[1], folder)}", page)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PAGE.write_text(rerun(PAGE.read_text(), Path(scratch)))
