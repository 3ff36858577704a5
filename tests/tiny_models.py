"""Random models of a few kilobytes, built offline, that stand in for Hugging Face's."""

import json
import string
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import BertWordPieceTokenizer

from misinfo_cli.core.workers import isolated_map

_WORDS = "the a is are they we it not fake real news hoax cure virus cases report secret lie"
_WIDTH, _WIDE, _LAYERS, _POSITIONS = 32, 64, 2, 128


def tiny_encoder(folder, seed=0) -> Path:
    """Save a random BERT and its tokenizer in `folder`, without loading torch."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    characters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *characters]
    pieces = dict.fromkeys([*pieces, *(f"##{letter}" for letter in characters), *_WORDS.split()])
    BertWordPieceTokenizer({piece: at for at, piece in enumerate(pieces)}).save(
        str(folder / "tokenizer.json")
    )
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": _WIDTH,
        "intermediate_size": _WIDE,
        "max_position_embeddings": _POSITIONS,
        "num_attention_heads": 2,
        "num_hidden_layers": _LAYERS,
        "vocab_size": len(pieces),
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    save_file(_weights(len(pieces), seed), folder / "model.safetensors", {"format": "pt"})
    return folder


def tiny_snapshot(folder, absent=()) -> Path:
    """The same in the hub's cache, with its list of files. `absent` are listed but not there."""
    sizes = {path.name: path.stat().st_size for path in tiny_encoder(folder).iterdir()}
    files = {name: {"size": size, "blob_id": "0"} for name, size in (sizes | dict(absent)).items()}
    (folder.parents[1] / "trees").mkdir(exist_ok=True)
    listing = json.dumps({"format_version": 1, "files": files})
    (folder.parents[1] / "trees" / f"{folder.name}.json").write_text(listing)
    return folder


def tiny_relative(folder, family) -> Path:
    """The same tokenizer with another architecture, built by transformers in a worker."""
    [rebuilt] = isolated_map(partial(_rebuild, family), [tiny_encoder(folder)])
    return rebuilt


def _rebuild(family, folder):
    import torch
    from transformers import AutoConfig, AutoModel

    sizes = json.loads((folder / "config.json").read_text())
    del sizes["model_type"]
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **sizes, pad_token_id=0)
    AutoModel.from_config(config).save_pretrained(folder)
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    return folder


def _weights(vocabulary, seed):
    random = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": random.normal(0, 0.1, (vocabulary, _WIDTH)),
        "embeddings.position_embeddings.weight": random.normal(0, 0.02, (_POSITIONS, _WIDTH)),
        "embeddings.token_type_embeddings.weight": random.normal(0, 0.02, (2, _WIDTH)),
    }
    square = (_WIDTH, _WIDTH)
    linears, norms = {"pooler.dense": square}, ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
        linears |= {f"{layer}.attention.self.{part}": square for part in ("query", "key", "value")}
        linears[f"{layer}.attention.output.dense"] = square
        linears[f"{layer}.intermediate.dense"] = (_WIDE, _WIDTH)
        linears[f"{layer}.output.dense"] = (_WIDTH, _WIDE)
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name, shape in linears.items():
        weights[f"{name}.weight"] = random.normal(0, 0.1, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.02, shape[0])
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = random.normal(1, 0.05, _WIDTH)
        weights[f"{name}.LayerNorm.bias"] = random.normal(0, 0.02, _WIDTH)
    return {name: array.astype(np.float32) for name, array in weights.items()}
