"""PAN's formats: an XML file an author, `id:::label` truth files, and the task's answers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from xml.etree.ElementTree import Element, ParseError, tostring

import pandas as pd
from defusedxml import DefusedXmlException, ElementTree

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.destinations import atomic_path
from misinfo_cli.io.files.sources import Source

MAX_XML = 64 << 20


def is_author(source: Source) -> bool:
    """Whether the file is XML."""
    return bool(re.match(r"\s*<[?!a-zA-Z]", source.ascii_start()))


def is_truth(source: Source) -> bool:
    """Whether the file is a truth file."""
    return bool(re.match(r"\s*[^\s,;\"]+:::", source.ascii_start()))


def read_truth(source: Source) -> dict[str, list[str]]:
    """Each author's fields. PAN 2020 has one, the label."""
    with source.text() as text:
        rows = [line.strip().split(":::") for line in text if line.strip()]
    return {author: fields for author, *fields in rows}


def read_author(source: Source) -> tuple[dict[str, str], list[str]]:
    """An author's attributes, `id` and `lang` among them, and posts."""
    document = source.head(MAX_XML + 1)
    if len(document) > MAX_XML:
        raise InputError(f"{source.name} is over {MAX_XML >> 20} MiB, too large for one author.")
    try:
        root = ElementTree.fromstring(document)
    except DefusedXmlException as error:
        raise InputError(f"{source.name} declares XML entities, which are not read.") from error
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"{source.name} is broken XML ({error}).") from error
    if root.tag != "author":
        raise InputError(f"{source.name} is XML, but not a PAN author: its root is <{root.tag}>.")
    path = PurePath(source.name)
    folder = path.parent.name if re.fullmatch("[a-z]{2}", path.parent.name) else ""
    posts = ["".join(post.itertext()) for post in root.iter("document")]
    return {"id": path.stem, "lang": folder} | root.attrib, posts


@dataclass
class Corpus:
    """Gathers authors and truth files, which may come in any order."""

    authors: list[tuple[dict[str, str], list[str]]] = field(default_factory=list)
    truth: dict[str, list[str]] = field(default_factory=dict)

    def take(self, source: Source) -> bool:
        """Read the file if it is one of PAN's, and say whether it was."""
        if is_author(source):
            self.authors.append(read_author(source))
        elif is_truth(source):
            self.truth |= read_truth(source)
        else:
            return False
        return True

    def label(self, attributes: dict[str, str]) -> str:
        """An author's label: from a truth file, or else from the XML, as in an answer."""
        fields = self.truth.get(attributes["id"], [])
        return (
            fields[0] if len(fields) == 1 else attributes.get("class", attributes.get("type", ""))
        )

    def posts(self, authors_a_batch: int = 200) -> Iterator[pd.DataFrame]:
        """The posts in batches, as text cells."""
        for start in range(0, len(self.authors), authors_a_batch):
            rows = [
                (f"{author['id']}-{number}", author["id"], author["lang"], text, self.label(author))
                for author, posts in self.authors[start : start + authors_a_batch]
                # An author without posts still gets a row from `predict`.
                for number, text in enumerate(posts or [""], 1)
            ]
            yield pd.DataFrame(rows, columns=["id", "user", "lang", "text", "label"], dtype="str")

    def labels(self) -> pd.DataFrame:
        """One row an author: `id`, `label`, and `lang` where it is known."""
        listed = {name: {"id": name, "lang": ""} for name in self.truth}
        listed |= {author["id"]: author for author, _ in self.authors}
        rows = [(name, self.label(author), author["lang"]) for name, author in listed.items()]
        return pd.DataFrame(rows, columns=["id", "label", "lang"], dtype="str")


def write_answers(answers: pd.DataFrame, folder: Path) -> None:
    """Write `LANG/ID.xml` for each row of `id`, `lang` and `type`."""
    for name in (*answers["id"], *answers["lang"]):
        if not re.fullmatch(r"[\w@+=-][\w@+=. -]{0,200}", name):
            raise InputError(f"{name!r} can't be a file's name, as PAN's format needs it to be.")
    for answer in answers[["id", "lang", "type"]].astype(str).to_dict("records"):
        (folder / answer["lang"]).mkdir(parents=True, exist_ok=True)
        with atomic_path(folder / answer["lang"] / f"{answer['id']}.xml") as partial:
            element = tostring(Element("author", answer), "unicode").replace(" />", "/>")
            partial.write_text(element + "\n", encoding="utf-8")
