"""The training loop. `FineTuning.run` loads torch: call it through `isolated_map`.

torch's own threads round sums differently by their number. So on a CPU each batch is cut into the
same shards whatever the number of threads, and the shards' gradients are added in order.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.finetune.bodies import AnyNetwork, BertLayers, Example, window_lengths
from misinfo_cli.networks.finetune.bundle import Head
from misinfo_cli.networks.finetune.frozen import Frozen, training_windows

_SHARD_TOKENS = 600
_WARM_UP = 0.1
_HEAD_RATE = 1e-4
#: For states scaled to a variance of 1.
_PROBE_ALPHA = 100.0
_ABSENT_LOGIT = -10.0


def learning_rate(width: int, layers: int) -> float:
    """BERT's usual 3e-5 for twelve layers of 768. Fewer or narrower layers need more."""
    return min(5e-4, 3e-5 * (768 / width) ** 2 * math.sqrt(12 / layers))


@dataclass(frozen=True)
class FineTuning:
    """A linear probe on `means`, then AdamW with a linear warm-up and decay.

    The `held_out` rows are scored after the epochs over the others, and then learned last.
    """

    checkpoint: Checkpoint
    frozen_layers: int
    prefix: str
    inputs: Sequence[str] | Sequence[Frozen]
    means: np.ndarray
    targets: np.ndarray
    sample_weight: np.ndarray
    held_out: np.ndarray
    n_classes: int
    epochs: int
    seed: int

    def batches(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The rows of each step, before and after the held-out rows are scored."""
        random = np.random.default_rng(self.seed)
        order = np.concatenate([random.permutation(self._rows) for _ in range(self.epochs)])
        # Up to 32, but a small set needs its steps.
        size = 8 * int(np.clip(len(order) // 3000, 1, 4))

        def cut(rows: np.ndarray) -> list[np.ndarray]:
            return [rows[at : at + size] for at in range(0, len(rows), size)]

        return cut(order), cut(random.permutation(self.held_out))

    def run(
        self, folder: Path, *, whole: bool, threads: int, steps: Path
    ) -> tuple[Head, np.ndarray]:
        """Train, adding a byte to `steps` at each step, and save the weights in `folder`.

        Returns the head and the held-out rows' logits.
        """
        before, after = self.batches()
        with ThreadPoolExecutor(threads) as pool, steps.open("ab", buffering=0) as progress:
            learner = _Learner(self, pool, len(before) + len(after))
            for rows in before:
                learner.step(rows)
                progress.write(b".")
            logits = learner.logits(self.held_out)
            for rows in after:
                learner.step(rows)
                progress.write(b".")
        learner.body.save(folder, whole)
        weight, bias = (values.detach().cpu().numpy() for values in learner.head)
        return Head(weight, bias, self.prefix, learner.body.encoder.limit), logits

    def probe(self) -> tuple[np.ndarray, np.ndarray]:
        """A head for the untuned encoder. A random one would spoil its states at first."""
        from sklearn.linear_model import LogisticRegression

        rows = self._rows
        means = self.means[rows].astype(np.float64)
        centre = means.mean(axis=0)
        scale = max((means - centre).std(), 1e-6)
        fitted = LogisticRegression(alpha=_PROBE_ALPHA, max_iter=1000).fit(
            (means - centre) / scale, self.targets[rows], self.sample_weight[rows]
        )
        slopes, intercepts = fitted.coef_ / scale, fitted.intercept_
        if len(fitted.classes_) == 2:
            slopes, intercepts = np.r_[-slopes, slopes] / 2, np.r_[-intercepts, intercepts] / 2
        weight = np.zeros((self.n_classes, len(centre)), np.float32)
        bias = np.full(self.n_classes, _ABSENT_LOGIT, np.float32)
        weight[fitted.classes_], bias[fitted.classes_] = slopes, intercepts - slopes @ centre
        return weight, bias

    @property
    def _rows(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.targets)), self.held_out)


class _Learner:
    def __init__(self, training: FineTuning, pool: ThreadPoolExecutor, steps: int) -> None:
        import torch

        torch.manual_seed(training.seed)  # for a pooler that the checkpoint lacks
        checkpoint = training.checkpoint
        self.training, self.pool = training, pool
        self.body = (
            BertLayers(checkpoint, training.frozen_layers)
            if checkpoint.is_plain_bert()
            else AnyNetwork(checkpoint)
        )
        encoder, self.device = self.body.encoder, self.body.device
        self.examples: list[Example] = [
            training_windows(encoder, each, training.prefix) if isinstance(each, str) else each
            for each in training.inputs
        ]
        self.tokens = np.array([sum(window_lengths(example)) for example in self.examples])
        self.head = [
            torch.tensor(values, device=self.device, requires_grad=True)
            for values in training.probe()
        ]
        weights = list(self.body.weights.values())
        self.weights = [*weights, *self.head]
        self.optimizer = torch.optim.AdamW(
            [{"params": weights}, {"params": self.head, "lr": _HEAD_RATE}],
            lr=learning_rate(encoder.width, encoder.depth - training.frozen_layers),
            betas=(0.9, 0.98),
            fused=True,
        )
        warm_up = max(1, round(_WARM_UP * steps))
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.optimizer,
            lambda step: min((step + 1) / warm_up, (steps - step) / (steps - warm_up + 1)),
        )

    def step(self, rows: np.ndarray) -> None:
        import torch

        gradients = partial(self._gradients, self.body.working_weights(), len(rows))
        for found in self.pool.map(gradients, self._shards(rows)):
            for weight, gradient in zip(self.weights, found, strict=True):
                if gradient is None:
                    continue
                if weight.grad is None:
                    weight.grad = gradient.float().contiguous()
                else:
                    weight.grad += gradient
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.schedule.step()

    def logits(self, rows: np.ndarray) -> np.ndarray:
        import torch

        weights = self.body.working_weights()

        def score(start: int) -> np.ndarray:
            with torch.no_grad():
                return self._forward(weights, rows[start : start + 4]).cpu().numpy()

        empty = np.empty((0, self.training.n_classes))
        return np.concatenate([empty, *self.pool.map(score, range(0, len(rows), 4))])

    def _forward(self, weights: dict[str, Any], rows: Sequence[int] | np.ndarray) -> Any:
        import torch

        means = self.body.means([self.examples[row] for row in rows], weights)
        return torch.nn.functional.linear(means, *self.head)

    def _gradients(self, weights: dict[str, Any], batch_size: int, rows: list[int]) -> Any:
        import torch

        targets = torch.tensor(self.training.targets[rows], device=self.device)
        shares = self.training.sample_weight[rows] / batch_size
        losses = torch.nn.functional.cross_entropy(
            self._forward(weights, rows), targets, reduction="none"
        )
        loss = losses @ torch.tensor(shares, dtype=torch.float32, device=self.device)
        return torch.autograd.grad(loss, [*weights.values(), *self.head], allow_unused=True)

    def _shards(self, rows: np.ndarray) -> list[list[int]]:
        """An even number of shards of about equal work."""
        if self.device != "cpu":
            return [rows.tolist()]
        count = 2 * max(1, round(self.tokens[rows].sum() / (2 * _SHARD_TOKENS)))
        shards: list[list[int]] = [[] for _ in range(count)]
        for row in sorted(rows.tolist(), key=lambda row: -self.tokens[row]):
            min(shards, key=lambda shard: self.tokens[shard].sum()).append(row)
        return [shard for shard in shards if shard]
