"""Label posts with the teacher, en_core_web_trf: tags, a parse and entities.

    python label.py posts.jsonl labelled.jsonl [--teacher NAME] [--bfloat16]

The teacher has never seen a tweet's furniture, so it reads the sentence alone: the repost
marker and whatever links, mentions, hashtags and emoji stand before or after the text are
labelled by rule, and a mention or hashtag inside it is shown as an ordinary word.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc

from misinfo_cli.text import entities as patterns
from misinfo_cli.text.canonical import EMOJI, HASHTAG, LINK, MENTION, canonical_text, tagger_input

BLOCK = 2000
BATCH = 64
MAX_TOKENS = 90
NAMES = ("Alex", "Maria", "Jordan", "Kevin", "Sarah")
OUTSIDE = ("XX", "X")
# Beside these words, a mention or hashtag at the text's edge belongs to the sentence.
OPEN_AT_START = "is are was were has have had 's will would can says said and & :"
OPEN_AT_END = "the a an my your our their of in on at to for from with by via about and & is are"


@dataclass
class Post:
    """A post's tokens, and what the teacher is shown for those from `start` on."""

    words: list[str]
    norms: list[tuple[int, str]]  # where the tokenizer spells a contraction out
    start: int
    shown: Doc


def is_furniture(word: str) -> bool:
    return word in (LINK, MENTION, HASHTAG) or bool(EMOJI.fullmatch(word))


def sentence_bounds(words: list[str]) -> tuple[int, int]:
    """Where the text proper starts and ends."""
    start, end = (3 if words[:3] == ["RT", MENTION, ":"] else 0), len(words)
    while start < end and is_furniture(words[start]):
        start += 1
    while end > start and is_furniture(words[end - 1]):
        end -= 1
    if start == end:
        return start, end
    if start and words[start - 1] in (MENTION, HASHTAG) and words[start] in OPEN_AT_START.split():
        start -= 1
    if (
        end < len(words)
        and words[end] in (MENTION, HASHTAG)
        and words[end - 1] in OPEN_AT_END.split()
    ):
        end += 1
    return start, end


def split_post(text: str, teacher: Language) -> Post | None:
    tokens = teacher.make_doc(tagger_input(canonical_text(text)))
    words = [token.text for token in tokens]
    start, end = sentence_bounds(words)
    if start == end or len(words) > MAX_TOKENS:
        return None
    found = patterns.HASHTAG.findall(patterns.LINK.sub(" ", text))
    hashtags = ["Hashtag" if tag == patterns.HASHTAG_MASK else tag[1:] for tag in found]
    spelled = {MENTION: cycle(NAMES), HASHTAG: cycle(hashtags or ["Hashtag"])}
    shown = [next(spelled[word]) if word in spelled else word for word in words]
    spaces = [bool(token.whitespace_) for token in tokens]
    norms = [(token.i, token.norm_) for token in tokens if token.norm != token.lex.norm]
    return Post(words, norms, start, Doc(teacher.vocab, shown[start:end], spaces[start:end]))


def tag_by_rule(words: list[str], index: int) -> tuple[str, str] | None:
    word = words[index]
    if word == LINK:
        return "ADD", "X"
    if word == MENTION:
        return OUTSIDE if words[:index] == ["RT"] else ("NNP", "PROPN")
    if word == "RT" and index == 0:
        return OUTSIDE
    return ("NFP", "SYM") if EMOJI.fullmatch(word) else None


def merge_labels(post: Post, doc: Doc) -> dict[str, list]:
    """The teacher's labels, with the furniture hung on the nearest sentence's root."""
    roots = [token.i + post.start for token in doc if token.head == token]
    rows = []
    for index, word in enumerate(post.words):
        if 0 <= index - post.start < len(doc):
            token = doc[index - post.start]
            tags, head, dep = (token.tag_, token.pos_), token.head.i + post.start, token.dep_
        else:
            tags = (":", "PUNCT") if word == ":" else OUTSIDE
            head, dep = roots[0 if index < post.start else -1], "dep"
        rows.append((*(tag_by_rule(post.words, index) or tags), head, dep))
    spans = [(ent.start + post.start, ent.end + post.start, ent.label_) for ent in doc.ents]
    entities = [span for span in spans if not all(map(is_furniture, post.words[span[0] : span[1]]))]
    columns = dict(
        zip(("tags", "pos", "heads", "deps"), map(list, zip(*rows, strict=True)), strict=True)
    )
    return {"words": post.words, "norms": post.norms, **columns, "entities": entities}


def use_bfloat16(teacher: Language) -> None:
    """Run the transformer in bfloat16, and hand float32 on to the layers that read it."""

    def widen(_module: torch.nn.Module, _inputs: object, output: object) -> None:
        output.all_outputs = [layer.float() for layer in output.all_outputs]

    for node in teacher.get_pipe("transformer").model.walk():
        for shim in node.shims:
            shim._model.to(torch.bfloat16).register_forward_hook(widen)


def label_posts(texts: Iterator[str], teacher: Language) -> Iterator[dict[str, list]]:
    while block := list(islice(texts, BLOCK)):
        posts = [post for text in block if (post := split_post(text, teacher))]
        posts.sort(key=lambda post: len(post.shown) + len(post.shown.text) / 8)
        docs = teacher.pipe((post.shown for post in posts), batch_size=BATCH)
        yield from map(merge_labels, posts, docs, strict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path, help="one JSON object a line, with a text")
    parser.add_argument("output", type=Path)
    parser.add_argument("--teacher", default="en_core_web_trf")
    parser.add_argument("--bfloat16", action="store_true", help="for CPUs that have it")
    args = parser.parse_args()
    teacher = spacy.load(args.teacher, exclude=["lemmatizer"])
    teacher.tokenizer.add_special_case(HASHTAG, [{"ORTH": HASHTAG}])
    if args.bfloat16:
        use_bfloat16(teacher)
    with args.posts.open(encoding="utf-8") as lines, args.output.open("w") as output:
        for row in label_posts((json.loads(line)["text"] for line in lines), teacher):
            print(json.dumps(row), file=output)


if __name__ == "__main__":
    main()
