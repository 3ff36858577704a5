"""Translate on this machine, with a Hugging Face sequence-to-sequence model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from misinfo_cli.core.workers import isolated_map
from misinfo_cli.networks import hub

DEFAULT_MODEL = "Helsinki-NLP/opus-mt-zh-en"

_BATCH = 16


@dataclass
class LocalTranslator:
    """`model` is a name or a folder. `prefix` goes before each text, for models such as T5."""

    model: str = DEFAULT_MODEL
    prefix: str = ""
    jobs: int = 1

    # Opus-MT learned from single sentences, and skips some when it is given several.
    longest = 200
    by_sentence = True

    @cached_property
    def folder(self) -> Path:
        return hub.fetch(self.model)

    @property
    def identity(self) -> str:
        return repr((hub.fingerprint(self.folder), self.prefix))

    def translate(self, texts: Sequence[str]) -> Iterator[dict[str, str]]:
        tasks = [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        return isolated_map(
            partial(_translate, self.folder, self.prefix),
            tasks,
            jobs=self._workers if len(tasks) > 1 else 1,
            description="Translating",
        )

    @cached_property
    def _workers(self) -> int:
        """One worker feeds a GPU; more would only fill its memory with copies of the model."""
        from misinfo_cli.networks import torch_models

        return torch_models.useful_jobs(self.jobs)


def _translate(folder: Path, prefix: str, texts: Sequence[str]) -> dict[str, str]:
    tokenizer, network = _load(folder)
    # Given text that its vocabulary lacks, a model still writes something.
    readable = [text for text in texts if _can_read(tokenizer, text)]
    english = dict.fromkeys(texts, "")
    if readable:
        batch = tokenizer([prefix + text for text in readable], padding=True, return_tensors="pt")
        # A model can fall into repeating itself.
        limit = min(3 * batch["input_ids"].shape[1] + 16, 500)
        tokens = network.generate(
            **batch.to(network.device), do_sample=False, num_return_sequences=1, max_length=limit
        )
        written = tokenizer.batch_decode(tokens, skip_special_tokens=True)
        english.update(zip(readable, written, strict=True))
    return english


def _can_read(tokenizer: Any, text: str) -> bool:
    """Whether at least half of the text's letters survive tokenizing."""
    numbers = tokenizer(text, add_special_tokens=False)["input_ids"]
    known = [number for number in numbers if number != tokenizer.unk_token_id]
    kept = "".join(tokenizer.convert_ids_to_tokens(known))
    return 2 * sum(map(str.isalpha, kept)) >= sum(map(str.isalpha, text))


@lru_cache(maxsize=1)
def _load(folder: Path) -> tuple[Any, Any]:
    from misinfo_cli.networks import torch_models

    tokenizer, network = torch_models.load_pretrained("AutoModelForSeq2SeqLM", folder)
    return tokenizer, torch_models.for_inference(network)
