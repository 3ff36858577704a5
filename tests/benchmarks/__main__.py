"""`make bench`: time the commands on a quiet machine, and write docs/performance.md's table."""

import re
import sys

from tests.benchmarks.commands import rows
from tests.benchmarks.timing import DATA, ROOT, row

PAGE = ROOT / "docs" / "performance.md"

if __name__ == "__main__":
    if not DATA.is_dir():
        sys.exit(f"The benchmarks need the real data in {DATA}.")
    table = "".join(row(*cells) for cells in rows())
    PAGE.write_text(re.sub(r"(?m)^\| command \|.*\n(\|.*\n)*", lambda _: table, PAGE.read_text()))
