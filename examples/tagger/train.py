"""Train the tagger on the teacher's labels, and report its agreement on posts kept aside.

python train.py labelled.jsonl tagger.zip [--epochs 18] [--bfloat16]
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from encode import Encoded, collect_labels, encode_posts, make_example
from network import IGNORED, Network
from spacy.language import Language
from spacy.scorer import Scorer

from misinfo_cli.networks.tagger.tagger_file import (
    DEPTH,
    WIDTH,
    build_pipeline,
    read_tagger,
    write_tagger,
)

SEED = 0
HELD_OUT = 2000
ROWS = 2048
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
DROPOUT = 0.1
# A word seen n times is hidden with probability RARITY / (RARITY + n).
RARITY = 0.7
# Tags, parts of speech, parser moves, entity moves.
LOSS_WEIGHTS = (1.0, 0.5, 0.8, 1.2)


def pack(posts: list[Encoded], order: np.ndarray) -> Iterator[list[Encoded]]:
    batch: list[Encoded] = []
    used = DEPTH
    for post in (posts[number] for number in order):
        if used + len(post.tags) + DEPTH > ROWS:
            yield batch
            batch, used = [], DEPTH
        batch.append(post)
        used += len(post.tags) + DEPTH


class Batcher:
    """Lays posts out in arrays of one shape, which torch compiles for once."""

    def __init__(self, posts: list[Encoded], words_rows: int) -> None:
        self.random = np.random.default_rng(SEED)
        self.words_rows = words_rows
        self.norms, counts = np.unique(np.concatenate([p.norms for p in posts]), return_counts=True)
        self.hide = RARITY / (RARITY + counts)
        # Slices of one long mask cost far less than new random numbers.
        self.masks = (torch.rand(2 * (DEPTH + 1) * ROWS * WIDTH) > DROPOUT) / (1 - DROPOUT)

    def dropout(self) -> torch.Tensor:
        size = len(self.masks) // 2
        start = self.random.integers(size)
        return self.masks[start : start + size].clone().view(-1, ROWS, WIDTH)

    def inputs(self, batch: list[Encoded], places: np.ndarray) -> torch.Tensor:
        """A rare word sometimes gets random rows, as a word that was never seen does."""
        known = np.concatenate([post.rows for post in batch]).astype(np.int64)
        norms = np.searchsorted(self.norms, np.concatenate([post.norms for post in batch]))
        hidden = self.random.random(len(known)) < self.hide[norms]
        known[hidden, 0] = self.random.integers(self.words_rows, size=(hidden.sum(), 4))
        rows = np.zeros((ROWS, *known.shape[1:]), np.int64)
        rows[places] = known
        return torch.from_numpy(rows)

    def arrays(self, batch: list[Encoded]) -> tuple[torch.Tensor, list, list]:
        """The embeddings' rows, the states of each transition system, and the four answers."""
        lengths = np.array([len(post.tags) for post in batch])
        starts = np.cumsum(lengths + DEPTH) - lengths
        places = np.arange(lengths.sum()) + DEPTH * np.repeat(np.arange(len(batch)) + 1, lengths)
        answers = np.full((2, ROWS), IGNORED)
        answers[0, places] = np.concatenate([post.tags for post in batch])
        answers[1, places] = np.concatenate([post.pos for post in batch])
        parser = _stack_moves([post.parser for post in batch], starts, 2 * ROWS)
        ner = _stack_moves([post.ner for post in batch], starts, ROWS)
        moves = [table[:, 0].contiguous() for table in (parser, ner)]
        states = [parser[:, 1:], ner[:, 1:]]
        return self.inputs(batch, places), states, [*map(torch.tensor, answers), *moves]


def _stack_moves(tables: list[np.ndarray], starts: np.ndarray, size: int) -> torch.Tensor:
    moves = np.concatenate(tables).astype(np.int64)
    offsets = np.repeat(starts, [len(table) for table in tables])[:, None]
    moves[:, 1:] += np.where(moves[:, 1:] < 0, 0, offsets)
    stacked = np.full((size, moves.shape[1]), -1)
    stacked[:, 0] = IGNORED
    stacked[: len(moves)] = moves[:size]
    return torch.from_numpy(stacked)


def fit(nlp: Language, posts: list[Encoded], epochs: int, bfloat16: bool) -> None:
    torch.manual_seed(SEED)
    network = Network(nlp)
    batcher = Batcher(posts, network.sizes[0])
    plan = [list(pack(posts, batcher.random.permutation(len(posts)))) for _ in range(epochs)]
    steps = sum(map(len, plan))
    optimizer = torch.optim.AdamW(
        network.parameters(), LEARNING_RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.03 * steps), 1 - step / steps)
    )
    encode, losses_of = (torch.compile(f, dynamic=False) for f in (network.encode, network.losses))
    for epoch, batches in enumerate(plan, 1):
        total = torch.zeros(len(LOSS_WEIGHTS))
        for batch in batches:
            rows, states, answers = batcher.arrays(batch)
            with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                vectors = encode(network.embed(rows), answers[0] != IGNORED, batcher.dropout())
                gathered = [
                    network.parser.gather(vectors, states[0]),
                    network.ner.gather(vectors, states[1]),
                ]
                losses = losses_of(vectors, gathered, answers) / ROWS
            optimizer.zero_grad()
            (losses @ torch.tensor(LOSS_WEIGHTS)).backward()
            optimizer.step()
            schedule.step()
            total += losses.detach() / len(batches)
        print(f"epoch {epoch}: losses {total.numpy().round(3)}, {time.process_time():.0f} s")
    network.copy_to(nlp)


def agreement(nlp: Language, posts: list[dict]) -> dict[str, float]:
    examples = [make_example(nlp, post) for post in posts]
    for example, doc in zip(examples, nlp.pipe([e.x for e in examples]), strict=True):
        example.predicted = doc
    scores = Scorer(nlp).score(examples)
    names = ("tag_acc", "pos_acc", "dep_uas", "dep_las", "sents_f", "ents_f")
    return {name: round(scores[name], 4) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--epochs", type=int, default=18)
    parser.add_argument("--bfloat16", action="store_true", help="for CPUs that have it")
    args = parser.parse_args()
    posts = [json.loads(line) for line in args.labelled.read_text().splitlines()]
    labels = collect_labels(posts[HELD_OUT:])
    nlp = build_pipeline(labels)
    encoded = encode_posts(nlp, posts[HELD_OUT:], SEED)
    print(f"{len(encoded)} posts, {sum(len(post.tags) for post in encoded)} tokens")
    fit(nlp, encoded, args.epochs, args.bfloat16)
    write_tagger(nlp, labels, args.output)
    print(agreement(read_tagger(args.output), posts[:HELD_OUT]))


if __name__ == "__main__":
    main()
