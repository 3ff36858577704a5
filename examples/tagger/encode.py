"""Turn labelled posts into arrays: what spaCy's layers see, and what they should answer.

The parser and the entity recogniser are classifiers over states. spaCy's oracle is asked once for
the moves that build the teacher's annotation, so that training needs no spaCy in its loop.
"""

import random
from collections import Counter
from dataclasses import dataclass

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch

from misinfo_cli.networks.tagger.tagger_file import EMBEDDING_ROWS, Labels, parameters
from misinfo_cli.text.canonical import STAND_INS

MIN_DEPENDENCY_COUNT = 30
# The entity recogniser's time grows with its number of kinds, so OntoNotes' 18 become five.
ENTITY_KINDS = {
    "PERSON": "PERSON",
    "ORG": "ORG",
    **dict.fromkeys(("GPE", "LOC", "FAC"), "LOC"),
    **dict.fromkeys(("NORP", "EVENT", "PRODUCT", "WORK_OF_ART", "LAW", "LANGUAGE"), "MISC"),
    **dict.fromkeys(
        ("DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL"), "QUANTITY"
    ),
}
# Shares of the posts that the student reads in one case, though the teacher read them as written.
RECASED = {str.lower: 0.06, str.upper: 0.015, str: 0.925}


@dataclass
class Encoded:
    """One post. A row of moves is the move, then the state's tokens (-1 where there is none)."""

    rows: np.ndarray  # token, attribute, hash
    norms: np.ndarray
    tags: np.ndarray
    pos: np.ndarray
    parser: np.ndarray
    ner: np.ndarray


def collect_labels(posts: list[dict]) -> Labels:
    arcs = Counter(
        (head > index, dep)
        for post in posts
        for index, (head, dep) in enumerate(zip(post["heads"], post["deps"], strict=True))
        if head != index
    )
    left, right = (
        {dep: n for (side, dep), n in arcs.items() if side == wanted and n >= MIN_DEPENDENCY_COUNT}
        for wanted in (True, False)
    )
    kinds = Counter(ENTITY_KINDS[kind] for post in posts for _start, _end, kind in post["entities"])
    return {
        "tags": sorted({tag for post in posts for tag in post["tags"]}),
        "pos": sorted({pos for post in posts for pos in post["pos"]}),
        # Shift, reduce, left arc, right arc, break.
        "parser": dict(enumerate([{"": 1}, {"": 1}, left, right, {"ROOT": 1}])),
        # Missing, begin, inside, last, unit, outside.
        "ner": dict(enumerate([{}, *[dict(kinds)] * 4, {"": 1}])),
    }


def reference_doc(nlp: Language, post: dict, words: list[str]) -> Doc:
    columns = {name: post[name] for name in ("tags", "pos", "heads", "deps")}
    doc = Doc(nlp.vocab, words, **columns)
    doc.ents = [Span(doc, start, end, ENTITY_KINDS[kind]) for start, end, kind in post["entities"]]
    return doc


def make_example(nlp: Language, post: dict, recase=str) -> Example:
    """The post as the tokenizer would give it, beside the teacher's annotation."""
    words = [word if word in STAND_INS.values() else recase(word) for word in post["words"]]
    doc = Doc(nlp.vocab, words)
    for index, norm in post["norms"]:
        doc[index].norm_ = norm
    return Example(doc, reference_doc(nlp, post, words))


def encode_posts(nlp: Language, posts: list[dict], seed: int) -> list[Encoded]:
    """Posts whose parse the parser's moves cannot build are left out."""
    cases = random.Random(seed).choices(list(RECASED), list(RECASED.values()), k=len(posts))
    encoded = []
    for batch in minibatch(zip(posts, cases, strict=True), 1000):
        encoded += _encode_batch(nlp, batch)
    return encoded


def _encode_batch(nlp: Language, batch: list[tuple]) -> list[Encoded]:
    parser, ner = nlp.get_pipe("parser"), nlp.get_pipe("ner")
    kept = []
    for post, recase in batch:
        example = make_example(nlp, post, recase)
        try:
            moves = [pipe.moves.get_oracle_sequence(example) for pipe in (parser, ner)]
        except ValueError:
            continue
        kept.append((post, example.x, *moves))
    posts, docs, parses, entities = zip(*kept, strict=True)
    tags = {tag: number for number, tag in enumerate(nlp.get_pipe("tagger").labels)}
    pos = {name[4:]: number for number, name in enumerate(nlp.get_pipe("morphologizer").labels)}
    tables = [layer for _key, layer, name in parameters(nlp) if name == "E"]
    encoded = []
    for post, doc, parse, ents in zip(
        posts, docs, _replay(parser, docs, parses), _replay(ner, docs, entities), strict=True
    ):
        keys = doc.to_array(list(EMBEDDING_ROWS))
        rows = [
            table.ops.hash(keys[:, column].copy(), table.attrs["seed"]) % table.get_dim("nV")
            for column, table in enumerate(tables)
        ]
        answers = [tags[tag] for tag in post["tags"]], [pos[name] for name in post["pos"]]
        encoded.append(Encoded(np.stack(rows, 1), keys[:, 0], *map(np.array, answers), parse, ents))
    return encoded


def _replay(pipe: TrainablePipe, docs: list[Doc], sequences: list[list[int]]) -> list[np.ndarray]:
    """Make the moves, and note the state before each."""
    blank = Doc(pipe.vocab, ["."])
    reader = pipe.model.predict([blank])
    states = [pipe.moves.init_batch([doc])[0] for doc in docs]
    lengths = np.array([len(sequence) for sequence in sequences])
    table = np.zeros((len(docs), lengths.max(), 1 + reader.state2vec.nF), np.int16)
    for number, sequence in enumerate(sequences):
        table[number, : len(sequence), 0] = sequence
    one_hot = np.eye(pipe.moves.n_moves, dtype=np.float32)
    for step in range(lengths.max()):
        active = np.flatnonzero(lengths > step)
        unfinished = [states[number] for number in active]
        table[active, step, 1:] = reader.get_token_ids(unfinished)
        pipe.transition_states(unfinished, one_hot[table[active, step, 0]])
    return [moves[:length].copy() for moves, length in zip(table, lengths, strict=True)]
