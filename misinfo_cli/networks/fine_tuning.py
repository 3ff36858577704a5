"""The training loop behind `learn.transformer`. `Training.run` loads torch, so isolate it.

torch's own threads round sums differently by their number. So on a CPU each batch is cut into the
same shards whatever the number of threads, and the shards' gradients are added in order.
"""

import json
import math
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks import torch_models
from misinfo_cli.networks.checkpoint import Checkpoint
from misinfo_cli.networks.torch_encoder import TorchEncoder

_MAX_TOKENS = 256
_SHARD = 8
_WARM_UP = 0.1
_HEAD_RATE = 1e-3


def learning_rate(width: int) -> float:
    """BERT's usual 3e-5 at a width of 768. Narrow encoders need more, and wide ones less."""
    return min(5e-4, 3e-5 * (768 / width) ** 2)


@dataclass(frozen=True)
class Training:
    """AdamW with a linear warm-up and decay, on every weight but the word embeddings."""

    encoder: Checkpoint
    texts: list[str]
    targets: np.ndarray
    seed: int
    epochs: int

    @property
    def batch_size(self) -> int:
        """32, or less where a small set would give too few steps."""
        return int(np.clip(len(self.texts) // 800, 1, 4)) * _SHARD

    @property
    def steps(self) -> int:
        """How many times the weights are updated."""
        return self.epochs * math.ceil(len(self.texts) / self.batch_size)

    def run(self, folder: Path, *, threads: int, steps: Path) -> None:
        """Train, adding a byte to `steps` at each step, and save the result in `folder`."""
        import torch

        torch.manual_seed(self.seed)  # for the weights that the checkpoint lacks
        classifier = _Classifier(self.encoder, float(self.targets.mean()))
        tokens = [
            next(classifier.encoder.splitter.windows(text, classifier.encoder.limit, truncate=True))
            for text in self.texts
        ]
        optimizer = classifier.optimizer()
        warm_up = max(1, round(_WARM_UP * self.steps))
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer,
            lambda step: min(
                (step + 1) / warm_up, (self.steps - step) / (self.steps - warm_up + 1)
            ),
        )

        def gradients(size: int, shard: list[int], seed: int) -> Any:
            texts = [tokens[row] for row in shard]
            return classifier.gradients(texts, self.targets[shard], 1 / size, seed)

        random = np.random.default_rng(self.seed)
        shard_size = _SHARD if classifier.device == "cpu" else self.batch_size
        with ThreadPoolExecutor(threads) as pool, steps.open("ab", buffering=0) as progress:
            for batch in self._batches(random):
                batch.sort(key=lambda row: len(tokens[row]))
                shards = [batch[at : at + shard_size] for at in range(0, len(batch), shard_size)]
                seeds = random.integers(2**62, size=len(shards)).tolist()
                for found in pool.map(partial(gradients, len(batch)), shards, seeds):
                    classifier.accumulate(found)
                torch.nn.utils.clip_grad_norm_(classifier.weights, 1.0)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
                progress.write(b".")
        classifier.save(folder)

    def _batches(self, random: np.random.Generator) -> Iterator[list[int]]:
        for _ in range(self.epochs):
            order = random.permutation(len(self.texts)).tolist()
            for start in range(0, len(order), self.batch_size):
                yield order[start : start + self.batch_size]


class _Classifier:
    """An encoder with a linear head on the mean of its last states."""

    def __init__(self, folder: Checkpoint, prevalence: float) -> None:
        import torch

        self.encoder = TorchEncoder(folder)
        self.encoder.limit = min(self.encoder.limit, _MAX_TOKENS)
        self.network = self.encoder.network
        if not self.encoder.is_whole or not hasattr(self.encoder.tokenizer, "backend_tokenizer"):
            raise InputError(
                f"{folder} can't be fine-tuned here. Choose an encoder, such as a BERT or a "
                "RoBERTa, that has a tokenizer.json."
            )
        self.device = torch_models.device_name()
        self.bfloat16 = torch_models.has_fast_bfloat16()
        # Most of a small encoder's weights are here, and a labelled set sees few of the words.
        self.network.get_input_embeddings().requires_grad_(False)
        self.head = torch.nn.Linear(self.network.config.hidden_size, 1, device=self.device)
        torch.nn.init.normal_(self.head.weight, std=0.02)
        torch.nn.init.constant_(self.head.bias, math.log(prevalence / (1 - prevalence)))
        self.body = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.weights = [*self.body, *self.head.parameters()]
        # The network stays in evaluation mode, as its dropout would draw from one generator in
        # whatever order the threads came. The hooks draw from the shard's.
        self.shard = threading.local()
        for module in self.network.modules():
            if isinstance(module, torch.nn.Dropout) and module.p:
                module.register_forward_hook(self._drop)

    def optimizer(self) -> Any:
        import torch

        groups = [
            {"params": [weight for weight in self.body if weight.ndim > 1], "weight_decay": 0.01},
            {"params": [weight for weight in self.body if weight.ndim <= 1]},
            {"params": self.head.parameters(), "lr": _HEAD_RATE},
        ]
        rate = learning_rate(self.head.in_features)
        return torch.optim.AdamW(groups, lr=rate, weight_decay=0, fused=True)

    def gradients(
        self, tokens: list[list[int]], targets: np.ndarray, share: float, seed: int
    ) -> Any:
        """The gradient of some texts' loss, each of which counts for `share`."""
        import torch

        self.shard.generator = torch.Generator(self.device).manual_seed(seed)
        lengths = np.array([len(text) for text in tokens])
        present = np.arange(max(1, lengths.max())) < lengths[:, None]
        ids = np.full(present.shape, self.encoder.tokenizer.pad_token_id or 0, np.int64)
        ids[present] = [token for text in tokens for token in text]
        mask = torch.tensor(present, dtype=torch.long, device=self.device)
        with torch.autocast(self.device, torch.bfloat16, enabled=self.bfloat16):
            inputs = torch.tensor(ids, device=self.device)
            states = self.network(input_ids=inputs, attention_mask=mask)[0]
        means = (states.float() * mask[..., None]).sum(dim=1) / mask.sum(1, True).clamp(min=1)
        wanted = torch.tensor(targets, dtype=torch.float32, device=self.device)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            self.head(means)[:, 0], wanted, reduction="sum"
        )
        return torch.autograd.grad(share * loss, self.weights, allow_unused=True)

    def accumulate(self, gradients: Any) -> None:
        for weight, gradient in zip(self.weights, gradients, strict=True):
            if gradient is not None:
                total = weight.grad
                weight.grad = gradient.contiguous() if total is None else total.add_(gradient)

    def save(self, folder: Path) -> None:
        config = self.network.config
        self.network.half().save_pretrained(folder, max_shard_size="1000GB")
        self.encoder.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        settings = {
            # DistilBERT and others have their own word for the width.
            "config.json": config.to_diff_dict() | {"hidden_size": config.hidden_size},
            "head.json": {"slopes": self.head.weight[0].tolist(), "bias": self.head.bias.item()},
            "sentence_bert_config.json": {"max_seq_length": self.encoder.limit},
        }
        for name, values in settings.items():
            (folder / name).write_text(json.dumps(values, sort_keys=True))

    def _drop(self, module: Any, _inputs: Any, states: Any) -> Any:
        import torch

        draws = torch.rand(states.shape, generator=self.shard.generator, device=self.device)
        return states * draws.ge_(module.p).div_(1 - module.p).to(states.dtype)
