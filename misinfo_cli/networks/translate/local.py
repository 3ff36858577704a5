"""Translate on this machine, with a Hugging Face sequence-to-sequence model."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.networks.encoders import hub, torch_models

_BATCH = 16

#: Their `model_type`s. Given no tags, they take every text for English and answer in any language.
TAGGED_MODELS = ("m2m_100", "nllb-moe", "mbart")

# Where a two-letter code covers several languages, NLLB names the standard one.
_STANDARD = {"ar": "arb", "az": "azj", "fa": "pes", "ku": "kmr", "lv": "lvs", "mg": "plt"}
_STANDARD |= {"mn": "khk", "ms": "zsm", "ne": "npi", "no": "nob", "om": "gaz", "or": "ory"}
_STANDARD |= {"ps": "pbt", "qu": "quy", "sq": "als", "sw": "swh", "uz": "uzn", "yi": "ydd"}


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


def language_tag(tokenizer: Any, lang: str, text: str = "") -> str:
    """`zh` as M2M100's `zh`, mBART's `zh_CN`, or NLLB's `zho_Hans` or `zho_Hant`, by `text`."""
    import pycountry

    tags = getattr(tokenizer, "lang_code_to_id", None) or tokenizer.get_added_vocab()
    language = pycountry.languages.get(alpha_2=lang)
    names = lang, _STANDARD.get(lang), language and language.alpha_3
    found = sorted(tag for tag in tags if tag.partition("_")[0] in names)
    if not found:
        raise InputError(f"{tokenizer.name_or_path} does not know the language {lang!r}.")
    return "zho_Hant" if "zho_Hant" in found and _is_traditional(text) else found[0]


def tag_number(tokenizer: Any, tag: str) -> int:
    """The token that stands for a tag."""
    numbers = getattr(tokenizer, "lang_code_to_id", None) or tokenizer.get_added_vocab()
    return int(numbers[tag])


def _is_traditional(text: str) -> bool:
    """Whether Taiwan's character set holds more of the text than the mainland's."""
    return len(text.encode("big5", "ignore")) > len(text.encode("gb2312", "ignore"))
