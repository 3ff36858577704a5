"""Fine-tune a small encoder on a teacher's scores. This loads torch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.distill.score_loss import Scale
from misinfo_cli.networks.distill.student_export import student_encoder
from misinfo_cli.networks.encoders import torch_models
from misinfo_cli.networks.zero_shot.student import MAX_TOKENS

_FEWEST_EMOJI_USES = 5
_STATES_WEIGHT = 3.0


@dataclass(frozen=True)
class Schedule:
    """How long and how hard to train."""

    epochs: int = 4
    learning_rate: float = 3e-4
    batch_tokens: int = 1024
    #: How many guessed scores one of the teacher's own counts for.
    label_weight: float = 4.0
    #: Keep only the encoder's first so many layers.
    layers: int | None = None
    seed: int = 0


def load_encoder(start: Path, texts: Sequence[str], layers: int | None = None) -> tuple[Any, Any]:
    """A student's or a BERT's tokenizer and network, with tokens for the emoji in `texts`."""
    import emoji

    tokens, encoder = _from_student(start) if start.is_file() else _from_pretrained(start)
    encoder.encoder.layer = encoder.encoder.layer[:layers]
    encoder.config.num_hidden_layers = len(encoder.encoder.layer)
    tokens.no_padding()
    tokens.enable_truncation(MAX_TOKENS)

    uses = Counter(sign for text in texts for sign in set(text) if emoji.is_emoji(sign))
    signs = sorted(sign for sign, count in uses.items() if count >= _FEWEST_EMOJI_USES)
    signs = [sign for sign in signs if tokens.normalizer.normalize_str(sign).strip()]
    known = tokens.get_vocab()
    tokens.add_tokens(signs)
    encoder.resize_token_embeddings(tokens.get_vocab_size(), mean_resizing=False)
    table = encoder.get_input_embeddings().weight.detach()
    for sign in signs:
        if sign not in known:
            name = emoji.demojize(sign, delimiters=("", "")).replace("_", " ")
            words = tokens.encode(name, add_special_tokens=False).ids
            table[tokens.token_to_id(sign)] = table[words].mean(dim=0)
    return tokens, encoder


def _from_pretrained(folder: Path) -> tuple[Any, Any]:
    import torch

    tokenizer, encoder = torch_models.load_pretrained("AutoModel", folder, dtype=torch.float32)
    config = encoder.config
    if (config.model_type, getattr(config, "hidden_act", "")) != ("bert", "gelu"):
        raise InputError(f"{folder} is not a BERT model. Choose one such as all-MiniLM-L6-v2.")
    if config.max_position_embeddings < MAX_TOKENS:
        raise InputError(f"{folder} reads fewer than {MAX_TOKENS} tokens. Choose another model.")
    return tokenizer.backend_tokenizer, encoder


def _from_student(path: Path) -> tuple[Any, Any]:
    import torch
    from tokenizers import Tokenizer
    from transformers import BertConfig, BertModel

    weights, config, tokenizer = student_encoder(path.read_bytes())
    encoder = BertModel(BertConfig(**config, attn_implementation="eager"), add_pooling_layer=False)
    encoder.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    return Tokenizer.from_str(tokenizer), encoder


def fine_tune(
    encoder: Any,
    tokens: Sequence[list[int]],
    guesses: np.ndarray,
    labels: np.ndarray,
    teacher_states: np.ndarray,
    scale: Scale,
    schedule: Schedule,
) -> Any:
    """Train `encoder` in place and return its head. `labels` are NaN where only guessed.

    A second head learns `teacher_states`, which say more about each post than its scores do.
    """
    import torch

    torch.manual_seed(schedule.seed)
    device = "cuda" if torch_models.device_name() == "cuda" else "cpu"  # MPS lacks sparse gradients
    head = torch.nn.Linear(encoder.config.hidden_size, labels.shape[1])
    side = torch.nn.Linear(encoder.config.hidden_size, teacher_states.shape[1])
    heads, hints = torch.nn.ModuleList([head, side]), torch.tensor(teacher_states, device=device)
    # Left in evaluation mode: dropout is slow on a CPU, and the guesses regularise.
    network = torch.nn.ModuleList([encoder, heads]).to(device).eval()
    known = ~np.isnan(labels)
    targets = torch.tensor(np.where(known, labels, guesses), dtype=torch.float32, device=device)
    weights = torch.tensor(np.where(known, schedule.label_weight, 1), dtype=torch.float32).to(
        device
    )

    random = np.random.default_rng(schedule.seed)
    lengths = np.array([len(row) for row in tokens])
    batches = [rows for _ in range(schedule.epochs) for rows in _batches(lengths, schedule, random)]
    optimizers = _optimizers(encoder, heads, schedule.learning_rate)
    warm = len(batches) / 20
    paces = [
        torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / warm, 1) * (1 - step / len(batches))
        )
        for optimizer in optimizers
    ]
    bfloat16 = torch_models.has_fast_bfloat16()
    for rows in batches:
        mask = torch.tensor(np.arange(lengths[rows].max()) < lengths[rows, None])
        padded = torch.zeros(mask.shape, dtype=torch.long)
        padded[mask] = torch.tensor([token for row in rows for token in tokens[row]])
        padded, mask = padded.to(device), mask.to(device)
        with torch.autocast(device, torch.bfloat16, enabled=bfloat16):
            states = encoder(padded, attention_mask=mask).last_hidden_state
        pooled = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        errors = weights[rows] * scale.errors(head(pooled), targets[rows])
        loss = errors.mean(dim=1) + _STATES_WEIGHT * ((side(pooled) - hints[rows]) ** 2).mean(dim=1)
        # Batches of short posts hold more of them, and each post should count the same.
        (loss.sum() * lengths.mean() / schedule.batch_tokens).backward()
        for optimizer, pace in zip(optimizers, paces, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            pace.step()
    network.cpu()
    return head


def _optimizers(encoder: Any, heads: Any, rate: float) -> list[Any]:
    import torch

    # The word table is half of the weights, and a batch touches few of its rows.
    words = encoder.get_input_embeddings()
    words.sparse = True
    layers = [weight for weight in encoder.parameters() if weight is not words.weight]
    groups = [{"params": layers}, {"params": heads.parameters(), "lr": 5 * rate}]
    return [
        torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.98), fused=True),
        torch.optim.SparseAdam([words.weight], lr=2 * rate),
    ]


def _batches(
    lengths: np.ndarray, schedule: Schedule, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """One epoch in batches of like length, shuffled."""
    order = np.argsort(lengths + random.random(len(lengths)))
    count = -(-int(lengths.sum()) // schedule.batch_tokens)
    numbers = (np.cumsum(lengths[order]) - 1) * count // lengths.sum()
    return (order[numbers == number] for number in random.permutation(np.unique(numbers)))
