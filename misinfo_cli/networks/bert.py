"""Run a sentence encoder. This loads torch: call it through `isolated_map`.

Importing transformers takes longer than embedding an author's feed, so BERT and RoBERTa run on
torch alone, with their texts packed end to end instead of padded. Other models use transformers.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks import nli

Encoder = Callable[[Sequence[str]], np.ndarray]

_MAX_TOKENS = 512
_BLOCK_TOKENS = {"cpu": 768, "mps": 4096, "cuda": 16384}


@lru_cache(maxsize=2)
def load_encoder(folder: Path, _fingerprint: str = "") -> Encoder:
    """Texts to mean-pooled states. A new fingerprint makes a worker read the folder again."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
        if _is_plain_bert(folder, config):
            return PackedBert(folder, config)
    except (MemoryError, OSError):
        raise
    except Exception as error:  # tokenizers and safetensors raise bare exceptions
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{folder}: can't load this encoder ({cause}).") from error
    return AnyEncoder(folder)


class PackedBert:
    """BERT on blocks of one size, so that a text's vector never depends on its neighbours."""

    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        import torch
        from safetensors.torch import load_file
        from tokenizers import Tokenizer

        self.config = config
        self.device = nli.device_name()
        self.dtype = torch.bfloat16 if nli.has_fast_bfloat16() else torch.float32
        is_bert = config["model_type"] == "bert"
        self.first_position = 0 if is_bert else config.get("pad_token_id", 1) + 1
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(
            _token_limit(folder, config["max_position_embeddings"] - self.first_position)
        )
        self.weights = {}
        for name, tensor in load_file(folder / "model.safetensors").items():
            name = name.removeprefix("bert." if is_bert else "roberta.")
            name = name.replace(".gamma", ".weight").replace(".beta", ".bias")
            if "LayerNorm" in name:
                tensor = tensor.to(self.device, torch.float32)
            elif name.startswith("encoder."):
                tensor = tensor.to(self.device, self.dtype)
            # The embedding tables stay mapped: only the rows in use are read from the disk.
            self.weights[name] = tensor
        self.layers = [f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
        for layer in self.layers:
            for part in ("weight", "bias"):
                names = (f"{layer}.attention.self.{of}.{part}" for of in ("query", "key", "value"))
                self.weights[f"{layer}.qkv.{part}"] = torch.cat(list(map(self.weights.pop, names)))
        if self.tokenizer.get_vocab_size() > len(self.weights["embeddings.word_embeddings.weight"]):
            raise ValueError("its tokenizer has more words than its weights")

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        import torch

        tokens = [self.tokenizer.encode(_well_formed(text)).ids for text in texts]
        vectors = np.zeros((len(texts), self.config["hidden_size"]), np.float32)
        with torch.inference_mode():
            for rows in _blocks(tokens, _BLOCK_TOKENS[self.device]):
                vectors[rows] = self._run([tokens[row] for row in rows])
        return vectors

    def _run(self, tokens: list[list[int]]) -> np.ndarray:
        import torch

        lengths = [len(text) for text in tokens]
        # The residual stream stays in float32; only the products use the short type.
        states = self._norm("embeddings", self._look_up(tokens))
        for layer in self.layers:
            mixed = self._attend(self._linear(f"{layer}.qkv", states), lengths)
            states += self._linear(f"{layer}.attention.output.dense", mixed)
            states = self._norm(f"{layer}.attention.output", states)
            wide = torch.nn.functional.gelu(self._linear(f"{layer}.intermediate.dense", states))
            states += self._linear(f"{layer}.output.dense", wide)
            states = self._norm(f"{layer}.output", states)
        texts = np.split(states.cpu().numpy(), np.cumsum(lengths))[:-1]
        return np.stack([text.mean(axis=0) for text in texts])

    def _look_up(self, tokens: list[list[int]]) -> Any:
        import torch

        words = [token for text in tokens for token in text]
        places = [self.first_position + place for text in tokens for place in range(len(text))]
        states = torch.zeros(_BLOCK_TOKENS[self.device], self.config["hidden_size"])
        for table, rows in (("word", words), ("token_type", [0]), ("position", places)):
            states[: len(words)] += self.weights[f"embeddings.{table}_embeddings.weight"][rows]
        return states.to(self.device)

    def _attend(self, qkv: Any, lengths: list[int]) -> Any:
        """Attention within each text. Texts of one length go together, so none needs a mask."""
        import torch

        heads = self.config["num_attention_heads"]
        mixed = qkv.new_zeros(len(qkv), self.config["hidden_size"])
        start = 0
        for length, alike in groupby(lengths):
            count = len(list(alike))
            span = slice(start, start := start + count * length)
            parts = qkv[span].view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            # On a CPU, these small products are faster in float32.
            result = torch.nn.functional.scaled_dot_product_attention(*parts.float())
            mixed[span].view(count, length, heads, -1).copy_(result.transpose(1, 2))
        return mixed

    def _linear(self, name: str, inputs: Any) -> Any:
        import torch

        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return torch.nn.functional.linear(inputs.to(self.dtype), weight, bias)

    def _norm(self, name: str, inputs: Any) -> Any:
        import torch

        weight, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self.config.get("layer_norm_eps", 1e-12)
        return torch.nn.functional.layer_norm(inputs, weight.shape, weight, bias, epsilon)


class AnyEncoder:
    """Any other architecture, through transformers, in float32."""

    def __init__(self, folder: Path, max_tokens: int = _MAX_TOKENS) -> None:
        import torch

        # Left to itself, a configuration may name an attention kernel to fetch from the hub.
        options = {"attn_implementation": "eager", "use_safetensors": True}
        self.tokenizer, network = nli.load_pretrained(
            "AutoModel", folder, dtype=torch.float32, **options
        )
        positions = getattr(network.config, "max_position_embeddings", 0)
        # RoBERTa and its kin number their positions from after the padding token's.
        padding = getattr(getattr(network, "embeddings", None), "padding_idx", None)
        positions -= 0 if padding is None else padding + 1
        self.limit = min(
            _token_limit(folder, positions), self.tokenizer.model_max_length, max_tokens
        )
        self.is_whole = not network.config.is_encoder_decoder
        self.network = (network if self.is_whole else network.get_encoder()).to(nli.device_name())

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's token numbers, up to the limit."""
        return [
            self.tokenizer.encode(_well_formed(text), truncation=True, max_length=self.limit)
            for text in texts
        ]

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        import torch

        tokens = self.tokenize(texts)
        vectors = np.zeros((len(texts), self.network.config.hidden_size), np.float32)
        device = self.network.device
        for block in _blocks(tokens, _BLOCK_TOKENS[device.type]):
            for _, alike in groupby(block, lambda row: len(tokens[row])):
                rows = list(alike)
                ids = torch.tensor([tokens[row] for row in rows], device=device)
                with torch.inference_mode():
                    states = self.network(input_ids=ids, attention_mask=torch.ones_like(ids))[0]
                vectors[rows] = states.mean(dim=1).cpu().numpy()
        return vectors


def _is_plain_bert(folder: Path, config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and "auto_map" not in config
        and all((folder / name).is_file() for name in ("tokenizer.json", "model.safetensors"))
    )


def _token_limit(folder: Path, positions: int) -> int:
    """Where texts are cut: where sentence-transformers would, if the model is one of theirs."""
    settings = folder / "sentence_bert_config.json"
    trained = json.loads(settings.read_bytes()).get("max_seq_length") if settings.exists() else None
    return min(limit for limit in (trained, positions, _MAX_TOKENS) if limit and limit > 0)


def _well_formed(text: str) -> str:
    """Text without the lone surrogates of cut-off emoji, which tokenizers refuse."""
    return text.encode(errors="ignore").decode()


def _blocks(tokens: Sequence[Sequence[int]], size: int) -> Iterator[list[int]]:
    """The texts' numbers, by length, in groups of at most `size` tokens."""
    block: list[int] = []
    used = 0
    for row in sorted(range(len(tokens)), key=lambda row: len(tokens[row])):
        if used + len(tokens[row]) > size:
            yield block
            block, used = [], 0
        if tokens[row]:
            block.append(row)
            used += len(tokens[row])
    if block:
        yield block
