"""A figure of a paper, as data. A study computes it, and the report draws it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Exhibit:
    """`chart` names one of the report's `CHARTS`, and `data` is that function's arguments."""

    title: str
    text: str
    chart: str
    data: Mapping[str, Any]
