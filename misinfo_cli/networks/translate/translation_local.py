"""Translate on this machine, with a Hugging Face sequence-to-sequence model."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any

from misinfo_cli.core.workers import isolated_map
from misinfo_cli.networks import hub, torch_models
from misinfo_cli.networks.translate.language_tags import TAGGED_MODELS, language_tag, tag_number

_BATCH = 16


@dataclass
class LocalTranslator:
    """`model` is a name or a folder. `prefix` goes before each text, for models such as T5."""

    model: str = hub.TRANSLATION_MODEL
    prefix: str = ""
    jobs: int = 1

    # Opus-MT learned from single sentences, and skips some when it is given several.
    longest = 200
    by_sentence = True

    @cached_property
    def folder(self) -> Path:
        return hub.fetch(self.model)

    def identity(self, lang: str) -> str:
        about = hub.first_fingerprint(self.folder), self.prefix
        return repr((*about, lang) if self._takes_languages else about)

    def translate(self, texts: Sequence[str], lang: str) -> Iterator[dict[str, str]]:
        tasks = list(batched(texts, _BATCH, strict=False))
        return isolated_map(
            partial(_translate, self.folder, self.prefix, lang if self._takes_languages else None),
            tasks,
            jobs=self._workers if len(tasks) > 1 else 1,
            description="Translating",
        )

    @cached_property
    def _takes_languages(self) -> bool:
        config = json.loads((self.folder / "config.json").read_bytes())
        return config.get("model_type") in TAGGED_MODELS

    @cached_property
    def _workers(self) -> int:
        """One worker feeds a GPU; more would only fill its memory with copies of the model."""
        return torch_models.useful_jobs(self.jobs)


def _translate(folder: Path, prefix: str, lang: str | None, texts: Sequence[str]) -> dict[str, str]:
    tokenizer, network = _load(folder)
    # Given text that its vocabulary lacks, a model still writes something.
    readable = [text for text in texts if _can_read(tokenizer, text)]
    english = dict.fromkeys(texts, "")
    if readable:
        rows, options = [], {}
        for text in readable:
            if lang:
                tokenizer.src_lang = language_tag(tokenizer, lang, text)
            rows.append(tokenizer(prefix + text))
        if lang:
            options["forced_bos_token_id"] = tag_number(tokenizer, language_tag(tokenizer, "en"))
        batch = tokenizer.pad(rows, return_tensors="pt")
        # A model can fall into repeating itself.
        limit = min(3 * batch["input_ids"].shape[1] + 16, 500)
        tokens = network.generate(
            **batch.to(network.device),
            do_sample=False,
            num_return_sequences=1,
            max_length=limit,
            **options,
        )
        # After the start mark comes English's tag, which not every tokenizer counts as special.
        written = tokenizer.batch_decode(
            tokens[:, 2:] if lang else tokens, skip_special_tokens=True
        )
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
    tokenizer, network = torch_models.load_pretrained("AutoModelForSeq2SeqLM", folder)
    return tokenizer, torch_models.for_inference(network)
