"""The pipeline's layers in torch, where they train several times as fast as in thinc."""

import numpy as np
import torch
from spacy.language import Language
from torch import Tensor, nn
from torch.nn import functional

from misinfo_cli.networks.tagger import tagger_file
from misinfo_cli.networks.tagger.tagger_file import (
    DEPTH,
    HIDDEN_PIECES,
    HIDDEN_WIDTH,
    PIECES,
    WIDTH,
)

IGNORED = -100


def maxout(values: Tensor, pieces: int) -> Tensor:
    best, *others = values.chunk(pieces, -1)
    for other in others:
        best = torch.where(other > best, other, best)
    return best


class Maxout(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, PIECES * WIDTH)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-8)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.norm(maxout(self.linear(vectors), PIECES).float())

    def arrays(self) -> list[Tensor]:
        weight = self.linear.weight.view(PIECES, WIDTH, -1).transpose(0, 1)
        return [weight, self.linear.bias.view(PIECES, WIDTH).T, self.norm.weight, self.norm.bias]


class Moves(nn.Module):
    """Scores the moves from a state, which is a few tokens."""

    def __init__(self, tokens: int, moves: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(WIDTH, HIDDEN_WIDTH)
        self.absent = nn.Parameter(torch.zeros(1, HIDDEN_WIDTH))
        self.lower = nn.Linear(tokens * HIDDEN_WIDTH, HIDDEN_PIECES * HIDDEN_WIDTH)
        self.upper = nn.Linear(HIDDEN_WIDTH, moves)

    def gather(self, vectors: Tensor, states: Tensor) -> Tensor:
        narrow = self.narrow(vectors)
        table = torch.cat([self.absent, narrow.float()])
        return table.index_select(0, states.flatten() + 1).view(len(states), -1)

    def loss(self, gathered: Tensor, moves: Tensor) -> Tensor:
        return summed_loss(self.upper(maxout(self.lower(gathered), HIDDEN_PIECES)), moves)

    def arrays(self) -> list[Tensor]:
        weight = self.lower.weight.view(HIDDEN_PIECES, HIDDEN_WIDTH, -1, HIDDEN_WIDTH)
        weight = weight.permute(2, 1, 0, 3)
        bias = self.lower.bias.view(HIDDEN_PIECES, HIDDEN_WIDTH).T
        pad = (weight @ self.absent[0])[None]
        return [*self.narrow.parameters(), weight, bias, pad, *self.upper.parameters()]


class Network(nn.Module):
    def __init__(self, nlp: Language) -> None:
        super().__init__()
        self.sizes = list(tagger_file.EMBEDDING_ROWS.values())
        self.table = nn.Parameter(torch.randn(sum(self.sizes), WIDTH) * 0.03)
        self.mix = Maxout(len(self.sizes) * WIDTH)
        self.windows = nn.ModuleList(Maxout(3 * WIDTH) for _ in range(DEPTH))
        self.tags = nn.Linear(WIDTH, len(nlp.get_pipe("tagger").labels))
        self.pos = nn.Linear(WIDTH, len(nlp.get_pipe("morphologizer").labels))
        self.parser = Moves(8, nlp.get_pipe("parser").moves.n_moves)
        self.ner = Moves(3, nlp.get_pipe("ner").moves.n_moves)

    def embed(self, rows: Tensor) -> Tensor:
        offsets = torch.tensor(np.cumsum([0, *self.sizes[:-1]]))
        bags = (rows + offsets[:, None]).flatten(0, 1)
        return functional.embedding_bag(bags, self.table, mode="sum").view(len(rows), -1)

    def encode(self, embedded: Tensor, is_token: Tensor, dropout: Tensor) -> Tensor:
        """As in spaCy, `DEPTH` rows of zeros lie between posts, so that none sees the next."""
        vectors = self.mix(embedded) * is_token[:, None] * dropout[0]
        for number, layer in enumerate(self.windows, 1):
            padded = functional.pad(vectors, (0, 0, 1, 1))
            window = torch.cat([padded[:-2], vectors, padded[2:]], 1)
            vectors = vectors + layer(window) * dropout[number]
        return vectors

    def losses(self, vectors: Tensor, states: list[Tensor], answers: list[Tensor]) -> Tensor:
        return torch.stack(
            [
                summed_loss(self.tags(vectors), answers[0]),
                summed_loss(self.pos(vectors), answers[1]),
                self.parser.loss(states[0], answers[2]),
                self.ner.loss(states[1], answers[3]),
            ]
        )

    def copy_to(self, nlp: Language) -> None:
        arrays = [
            *self.table.split(self.sizes),
            *(array for layer in (self.mix, *self.windows) for array in layer.arrays()),
            *self.tags.parameters(),
            *self.pos.parameters(),
            *self.parser.arrays(),
            *self.ner.arrays(),
        ]
        for (key, layer, name), array in zip(tagger_file.parameters(nlp), arrays, strict=True):
            if array.shape != layer.get_param(name).shape:
                raise ValueError(f"{key} has another shape in spaCy than {array.shape}")
            layer.set_param(name, array.detach().contiguous().numpy().copy())


def summed_loss(scores: Tensor, answers: Tensor) -> Tensor:
    return functional.cross_entropy(scores.float(), answers, ignore_index=IGNORED, reduction="sum")
