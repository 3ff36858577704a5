"""What a timeline counts. Those of one term are averaged only if they count the same thing."""

import re
from collections.abc import Sequence

import numpy as np

#: Google's index of web searches in all categories, which is what `fetch` asks for.
WEB = ""
#: Anything that is not Google's index, such as page views or posts.
OWN_UNITS = "own units"
#: The bytes of a file that `measure_of_file` looks at.
HEAD = 2000

_TITLE = re.compile(r'\W*[^\W\d][^,;:：\n]{1,20}[:：]\s*([^\n]*?)[\s,;"]*\n')
_HEADING = re.compile(r"[:：]\s*[(（]")
_GOOGLE_COLUMNS = re.compile(r'^\W*Time"?[,;\t]|isPartial')
#: "All categories" has one of these words in the website's languages.
_ALL = re.compile(
    r"\b(?:all[ae]?|tod[ao]s|tot[ae]s|toutes|tutte|toate|t.m|wszystkie|všechny|všetky|kaikki|kõik"
    r"|semua|lahat|tất|minden|összes|sve|vse|vis[ao]s|все|всички|усі|всі|све|όλες|جميع|كل|همه|כל)\b"
    r"|所有|全部|すべて|모든|전체|ทั้งหมด|ทุก|सभी|সব|সমস্ত",
    re.IGNORECASE,
)


def measure_of_file(head: bytes, values: Sequence[np.ndarray]) -> str:
    """From a file's first bytes and its terms' values.

    A download names its category in its title. A plain table is Google's if it peaks at 100.
    """
    text = head[:HEAD].replace(b"\0", b"").decode(errors="replace")
    if _HEADING.search(text):
        title = _TITLE.match(text)
        is_category = title and not _HEADING.search(title[0]) and not _ALL.search(title[1])
        return title[1] if title and is_category else WEB
    every = np.concatenate([[0], *values])
    in_range = every.min() >= 0 and every.max() <= 100
    return WEB if in_range and (every.max() == 100 or _GOOGLE_COLUMNS.search(text)) else OWN_UNITS
