"""The trainable part of an encoder. This loads torch: call it through `isolated_map`.

There is no dropout: on a CPU it is slow, and an epoch or two are too few to need it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.encoders import torch_models
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.encoders.runtime import OnnxEncoder
from misinfo_cli.networks.encoders.torch_encoder import TorchEncoder
from misinfo_cli.networks.finetune.frozen import Frozen

#: A text as its windows of tokens, or as the states that the frozen layers gave it.
Example = list[list[int]] | Frozen

# oneDNN compiles its products anew for each shape, so few shapes are used.
_ROWS_MULTIPLE = 64
_PROJECTIONS = ("query", "key", "value")


def window_lengths(example: Example) -> list[int]:
    """The number of tokens in each window."""
    return example.lengths.tolist() if isinstance(example, Frozen) else list(map(len, example))


class BertLayers:
    """A plain BERT's layers from `first` on, with the windows end to end instead of padded."""

    def __init__(self, checkpoint: Checkpoint, first: int) -> None:
        import torch

        self.checkpoint, self.first, self.config = checkpoint, first, checkpoint.settings()
        self.encoder = OnnxEncoder(checkpoint)  # for its tables
        self.device = torch_models.device_name()
        self.dtype = torch.bfloat16 if torch_models.has_fast_bfloat16() else torch.float32
        self.layers = [f"encoder.layer.{number}." for number in range(first, self.encoder.depth)]
        parts = (*self.layers, "embeddings.LayerNorm.") if first == 0 else tuple(self.layers)
        self.weights = {
            name: torch.tensor(values.astype(np.float32), device=self.device, requires_grad=True)
            for name, values in checkpoint.tensors().items()
            if name.startswith(parts)
        }

    def working_weights(self) -> dict[str, Any]:
        """The network's own weights."""
        return {
            name: weight if "LayerNorm" in name else weight.detach().to(self.dtype).requires_grad_()
            for name, weight in self.weights.items()
        }

    def means(self, examples: Sequence[Example], weights: dict[str, Any]) -> Any:
        """Each example's mean last state."""
        import torch
        from torch.nn import functional

        width, heads = self.encoder.width, self.config["num_attention_heads"]
        lengths = [window_lengths(example) for example in examples]
        windows = [length for each in lengths for length in each]
        padding = np.zeros((-sum(windows) % _ROWS_MULTIPLE, width), np.float32)
        inputs = np.concatenate([*map(self._inputs, examples), padding])
        states = torch.from_numpy(inputs).to(self.device)

        def linear(name: str, rows: Any) -> Any:
            pair = weights[f"{name}.weight"], weights[f"{name}.bias"]
            return functional.linear(rows.to(self.dtype), *pair)

        def normalize(name: str, rows: Any) -> Any:
            pair = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
            epsilon = self.config.get("layer_norm_eps", 1e-12)
            return functional.layer_norm(rows, (width,), *pair, epsilon)

        def attend(*projections: Any) -> Any:
            by_head = [rows.view(1, len(rows), heads, -1).transpose(1, 2) for rows in projections]
            mixed = functional.scaled_dot_product_attention(*by_head)
            return mixed.transpose(1, 2).reshape(-1, width)

        if self.first == 0:
            states = normalize("embeddings", states)
        for layer in self.layers:
            short = states.to(self.dtype)
            # On a CPU, attention's small products are faster in float32.
            *texts, rest = zip(
                *(
                    linear(f"{layer}attention.self.{part}", short)
                    .float()
                    .split([*windows, len(padding)])
                    for part in _PROJECTIONS
                ),
                strict=True,
            )
            mixed = torch.cat([*(attend(*window) for window in texts), rest[0]])
            states = states + linear(f"{layer}attention.output.dense", mixed)
            states = normalize(f"{layer}attention.output", states)
            wide = functional.gelu(linear(f"{layer}intermediate.dense", states))
            states = normalize(f"{layer}output", states + linear(f"{layer}output.dense", wide))
        return _means(states[: sum(windows)], [sum(each) for each in lengths])

    def save(self, folder: Path, whole: bool) -> None:
        """Write the trained weights, and with `whole` everything else that the encoder needs."""
        from safetensors.numpy import save_file

        tensors = {name: weight.detach().cpu().numpy() for name, weight in self.weights.items()}
        if whole:
            tensors = self.checkpoint.tensors() | tensors
            for name in ("config.json", "tokenizer.json"):
                (folder / name).write_bytes((self.checkpoint.folder / name).read_bytes())
        halved = {
            name: values.astype(np.float16)
            for name, values in tensors.items()
            if name.startswith(("embeddings.", "encoder."))
        }
        save_file(halved, folder / "model.safetensors", {"format": "pt"})

    def _inputs(self, example: Example) -> np.ndarray:
        if isinstance(example, Frozen):
            return example.states()
        return np.concatenate([self.encoder.look_up(window) for window in example])


class AnyNetwork:
    """Any other encoder, through transformers: every weight but the word table."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.encoder = TorchEncoder(checkpoint)
        if not self.encoder.is_whole:
            raise InputError(
                f"{checkpoint.name} can't be fine-tuned here. Choose an encoder, such as a BERT."
            )
        self.device, self.bfloat16 = torch_models.device_name(), torch_models.has_fast_bfloat16()
        self.encoder.network.get_input_embeddings().requires_grad_(False)
        weights = self.encoder.network.named_parameters()
        self.weights = {name: weight for name, weight in weights if weight.requires_grad}

    def working_weights(self) -> dict[str, Any]:
        """The network's own."""
        return self.weights

    def means(self, examples: Sequence[Any], _weights: dict[str, Any]) -> Any:
        """Each example's mean last state."""
        import torch

        with torch.autocast(self.device, torch.bfloat16, enabled=self.bfloat16):
            states, mask = self.encoder.run([window for each in examples for window in each])
        return _means(states.float()[mask.bool()], [sum(map(len, each)) for each in examples])

    def save(self, folder: Path, whole: bool) -> None:
        """Write the whole encoder."""
        network = self.encoder.network
        network.half().save_pretrained(folder, max_shard_size="1000GB")
        self.encoder.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def _means(states: Any, sizes: list[int]) -> Any:
    import torch

    return torch.stack([rows.sum(dim=0) / max(1, len(rows)) for rows in states.split(sizes)])
