"""Run a natural language inference model. This loads torch: call it through `isolated_map`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.encoders.torch_models import (
    for_inference,
    has_fast_bfloat16,
    load_pretrained,
)

#: The default of the transformers zero-shot pipeline.
TEMPLATE = "This example is {}."

#: A post and a phrase.
Pair = tuple[str, str]

_BATCH_TOKENS = {"cpu": 640, "mps": 4096, "cuda": 16384}


@dataclass(frozen=True)
class NliModel:
    """A model that says whether a post entails a phrase."""

    tokenizer: Any
    network: Any
    entailment: int
    contradiction: int

    def logits(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Entailment minus contradiction, whose sigmoid is the pipeline's multi-label score."""
        logits = np.empty(len(pairs), np.float32)
        for rows, batch in self.batches(pairs):
            logits[rows] = self.run(batch)[0]
        return logits

    def run(self, batch: Any, *, states: bool = False) -> tuple[np.ndarray, Any]:
        """One batch's logits, and everything that the network returned."""
        import torch

        with torch.inference_mode():
            output = self.network(**batch, output_hidden_states=states)
        logits = output.logits.float().cpu().numpy()
        return logits[:, self.entailment] - logits[:, self.contradiction], output

    def batches(self, pairs: Sequence[Pair]) -> Iterator[tuple[list[int], Any]]:
        """The pairs' numbers and tensors, in batches of like length."""
        device = self.network.device
        tokens = self._encode(pairs)["input_ids"]
        # BART refuses a batch whose rows differ in end marks, which a post can spell out.
        ends = [row.count(self.tokenizer.eos_token_id) for row in tokens]
        order = sorted(range(len(pairs)), key=lambda row: (ends[row], -len(tokens[row])))
        for _, alike in groupby(order, ends.__getitem__):
            waiting = list(alike)
            while waiting:
                size = max(1, _BATCH_TOKENS[device.type] // len(tokens[waiting[0]]))
                rows, waiting = waiting[:size], waiting[size:]
                batch = self._encode(
                    [pairs[row] for row in rows], padding=True, return_tensors="pt"
                )
                yield rows, batch.to(device)

    def _encode(self, pairs: Sequence[Pair], **options: Any) -> Any:
        posts, phrases = zip(*pairs, strict=True)
        hypotheses = [TEMPLATE.format(phrase) for phrase in phrases]
        return self.tokenizer(list(posts), hypotheses, truncation="only_first", **options)


@lru_cache(maxsize=1)
def load_nli_model(folder: Path, bfloat16: bool = False) -> NliModel:
    """The model in `folder`, on the best device. `bfloat16` applies only where it is faster."""
    import torch

    dtype = torch.bfloat16 if bfloat16 and has_fast_bfloat16() else torch.float32
    tokenizer, network = load_pretrained("AutoModelForSequenceClassification", folder, dtype=dtype)
    classes = {name.lower(): int(number) for number, name in network.config.id2label.items()}
    entailment = next((classes[name] for name in classes if name.startswith("entail")), None)
    if entailment is None:
        raise InputError(
            f"{folder} is not an NLI model: none of its classes is entailment. "
            "Choose one that was trained on MNLI or the like."
        )
    # The pipeline's rule, kept even where it lands on "neutral", so that the two agree.
    contradiction = -1 if entailment == 0 else 0
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    positions = getattr(network.config, "max_position_embeddings", 0)
    if 0 < positions < tokenizer.model_max_length:
        tokenizer.model_max_length = positions - 2  # RoBERTa and its kin reserve two
    network.config.use_cache = False
    return NliModel(tokenizer, for_inference(network), entailment, contradiction)
