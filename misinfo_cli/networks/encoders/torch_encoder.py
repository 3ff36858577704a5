"""Run an encoder through transformers: any architecture, on any device.

This loads torch: call it through `isolated_map`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.encoders import torch_models
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.encoders.windows import Windower

# On a CPU a batch saves little, and would make a text's rounding depend on its neighbours.
_BATCH = {"cpu": 1, "mps": 32, "cuda": 64}


class TorchEncoder:
    """The counterpart of `runtime.OnnxEncoder`, in float32."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        import torch

        self.tokenizer, network = torch_models.load_pretrained(
            "AutoModel", checkpoint.folder, dtype=torch.float32, use_safetensors=True
        )
        if not hasattr(self.tokenizer, "backend_tokenizer"):
            raise InputError(f"{checkpoint.name} has no tokenizer.json. Choose another encoder.")
        self.windower = Windower.of(self.tokenizer.backend_tokenizer)
        positions = getattr(network.config, "max_position_embeddings", 0)
        # RoBERTa and its kin number their positions from after the padding token's.
        padding = getattr(getattr(network, "embeddings", None), "padding_idx", None)
        positions -= 0 if padding is None else padding + 1
        self.limit = min(checkpoint.token_limit(positions), self.tokenizer.model_max_length)
        self.width = network.config.hidden_size
        self.depth = getattr(network.config, "num_hidden_layers", 12)
        self.is_whole = not network.config.is_encoder_decoder
        network = network if self.is_whole else network.get_encoder()
        self.network = network.to(torch_models.device_name())

    def states(self, windows: Iterable[list[int]]) -> Iterator[np.ndarray]:
        """Each window's last states, a row a token."""
        import torch

        for batch in batched(windows, _BATCH[self.network.device.type], strict=False):
            with torch.inference_mode():
                states = self.run(batch)[0].cpu().numpy()
            yield from (rows[: len(tokens)] for rows, tokens in zip(states, batch, strict=True))

    def run(self, windows: Sequence[list[int]]) -> tuple[Any, Any]:
        """The padded windows' last states, and the mask that is 1 for their tokens."""
        import torch

        lengths = np.array([len(tokens) for tokens in windows])
        present = np.arange(max(1, lengths.max())) < lengths[:, None]
        ids = np.full(present.shape, self.tokenizer.pad_token_id or 0, np.int64)
        ids[present] = [token for tokens in windows for token in tokens]
        device = self.network.device
        mask = torch.tensor(present, dtype=torch.long, device=device)
        return self.network(input_ids=torch.tensor(ids, device=device), attention_mask=mask)[
            0
        ], mask
