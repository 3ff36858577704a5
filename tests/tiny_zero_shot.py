"""A random NLI model and a random student, small enough to build in a test."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from misinfo_cli.core.workers import isolated_map
from misinfo_cli.networks.distill.student_export import student_file
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS, IDIOMS
from tests.tiny_models import tiny_encoder

CLASSES = ("contradiction", "neutral", "entailment")


def tiny_student(folder, idioms=IDIOMS) -> Path:
    """Save a student in `folder`, beside the BERT that it is made of. This loads no torch."""
    folder = tiny_encoder(folder)
    config = SimpleNamespace(**json.loads((folder / "config.json").read_text()))
    config.layer_norm_eps = 1e-12
    phrases = [*EMOTIONS, *idioms]
    weights = load_file(folder / "model.safetensors") | head(len(phrases), config.hidden_size)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).to_str()
    path = folder / "student.onnx"
    path.write_bytes(
        student_file(weights, config, tokenizer, phrases=phrases, teacher="chance", posts=0)
    )
    return path


def head(phrases, width):
    random = np.random.default_rng(0)
    return {
        "head.weight": random.normal(0, 0.3, (phrases, width)).astype(np.float32),
        "head.bias": random.normal(0, 1, phrases).astype(np.float32),
    }


def tiny_nli_model(folder, family="bart", classes=CLASSES) -> Path:
    """Save a sequence classifier in `folder`, built by transformers in a worker."""
    [built] = isolated_map(_build_judge, [(tiny_encoder(folder), family, classes)])
    return built


def _build_judge(task):
    import torch
    from transformers import AutoModelForSequenceClassification, BartConfig, BertConfig

    folder, family, classes = task
    config = BertConfig.from_pretrained(folder, initializer_range=0.2)
    if family == "bart":
        sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 32}
        config = BartConfig(
            vocab_size=config.vocab_size,
            d_model=32,
            max_position_embeddings=128,
            init_std=0.2,
            pad_token_id=0,
            bos_token_id=2,
            eos_token_id=3,
            decoder_start_token_id=3,
            **{f"{side}_{name}": sizes[name] for side in ("encoder", "decoder") for name in sizes},
        )
    config.id2label = dict(enumerate(classes))
    config.label2id = {name: number for number, name in enumerate(classes)}
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    settings = {"tokenizer_class": "BertTokenizer", "eos_token": "[SEP]", "model_max_length": 128}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


def by_pipeline(folder, texts, phrases):
    """What the transformers pipeline gives: a row a text and a column a phrase."""
    [scores] = isolated_map(_run_pipeline, [(str(folder), list(texts), list(phrases))])
    return np.array(scores)


def _run_pipeline(task):
    from transformers import pipeline

    folder, texts, phrases = task
    classify = pipeline("zero-shot-classification", model=folder)
    answers = (classify(text, phrases, multi_label=True) for text in texts)
    return [[one["scores"][one["labels"].index(name)] for name in phrases] for one in answers]


def synthetic_posts(count, seed=0):
    random = np.random.default_rng(seed)
    words = ["fake", "real", "news", "hoax", "cure", "virus", "secret", "lie", "they", "not", "😱"]
    return [" ".join(random.choice(words, random.integers(2, 7))) for _ in range(count)]
