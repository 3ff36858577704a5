"""Tags, a parse and entities for English posts, from the bundled spaCy pipeline or any other.

spaCy may import torch, so call `tag_posts` and `load_tagger` only in a function that
`core.workers.isolated_map` runs; `map_tagged` does that. Importing this module is safe anywhere.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.text.canonical import HASHTAG, canonical_text, tagger_input
from misinfo_cli.text.tagged import Strings, TaggedPosts

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# None is the bundled file, a Path is such a file, a str is a spaCy model's name or folder.
Tagger = Path | str | None

BUNDLED_TAGGER = Path(__file__).parents[1] / "data" / "tagger.zip"
POSTS_PER_TASK = 500

_TOKENS_PER_BATCH = 2000
_MAX_VOCABULARY = 300_000
_NEEDED = {
    "TAG": "fine-grained tags (a tagger)",
    "POS": "parts of speech (an attribute_ruler or a morphologizer)",
    "DEP": "parse (a parser)",
    "ENT_IOB": "entities (an ner)",
}
_STRING_ATTRIBUTES = {
    "text": "ORTH",
    "lower": "LOWER",
    "norm": "NORM",
    "tag": "TAG",
    "pos": "POS",
    "dep": "DEP",
    "entity": "ENT_TYPE",
}
_NUMBER_ATTRIBUTES = ("HEAD", "IS_STOP", "SENT_START", "ENT_IOB")
_BEGINS_ENTITY = 3


def map_tagged[R](
    function: Callable[[TaggedPosts], R],
    texts: Sequence[str],
    *,
    tagger: Tagger = None,
    jobs: int = 1,
) -> Iterator[R]:
    """Tag `texts` in workers, a fixed number at a time, and yield `function` of each batch."""
    return isolated_map(partial(_tag_and_apply, function, tagger), batches(texts), jobs=jobs)


def batches(texts: Sequence[str]) -> list[Sequence[str]]:
    """The same batches however many workers there are, for sums round by the batch's shape."""
    return list(batched(texts, POSTS_PER_TASK, strict=False))


def tag_posts(texts: Sequence[str], tagger: Tagger = None) -> TaggedPosts:
    """Tag posts in this process. Links, mentions and hashtags are masked first."""
    nlp = load_tagger(tagger)
    canonical = [canonical_text(text) for text in texts]
    docs = [nlp.make_doc(tagger_input(text)) for text in canonical]
    filled = [doc for doc in docs if len(doc)]
    # Small batches stay in the processor's cache, and long posts take no more memory than short.
    batch_size = 1 + _TOKENS_PER_BATCH * len(filled) // (1 + sum(map(len, filled)))
    tagged = list(nlp.pipe(filled, batch_size=batch_size))
    if len(nlp.vocab) > _MAX_VOCABULARY:
        # spaCy keeps every word that it has seen.
        _load.cache_clear()
    owners = [number for number, doc in enumerate(docs) if len(doc)]
    return flatten(tagged, owners, canonical)


def load_tagger(tagger: Tagger = None) -> Language:
    """The spaCy pipeline, loaded once in a process."""
    source = BUNDLED_TAGGER if tagger is None else tagger
    is_file = isinstance(source, Path) and source.is_file()
    return _load(source, Path(source).stat().st_mtime_ns if is_file else 0)


def flatten(docs: Sequence[Doc], owners: Sequence[int], texts: Sequence[str]) -> TaggedPosts:
    """Annotated documents as arrays; `owners` gives each one's index in `texts`."""
    from spacy.attrs import IDS

    attributes = [IDS[name] for name in (*_STRING_ATTRIBUTES.values(), *_NUMBER_ATTRIBUTES)]
    empty = np.empty((0, len(attributes)), np.uint64)
    columns = np.concatenate([empty, *(doc.to_array(attributes) for doc in docs)]).T
    strings = {
        name: Strings.from_keys(keys, lambda key: docs[0].vocab.strings[key])
        for name, keys in zip(_STRING_ATTRIBUTES, columns, strict=False)
    }
    head, is_stop, sentence_start, entity_iob = columns[len(strings) :].astype(np.int64)
    lengths = np.array([len(doc) for doc in docs], int)
    offsets = np.cumsum(lengths) - lengths
    starts_sentence = sentence_start == 1
    starts_sentence[offsets] = True
    starts_noun_chunk = np.zeros_like(starts_sentence)
    for doc, offset in zip(docs, offsets.tolist(), strict=True):
        for chunk in doc.noun_chunks:
            starts_noun_chunk[offset + chunk.start] = True
    return TaggedPosts(
        texts=texts,
        post=np.repeat(np.array(owners, int), lengths),
        head=head + np.arange(len(head)),
        is_stop=is_stop == 1,
        starts_sentence=starts_sentence,
        starts_entity=entity_iob == _BEGINS_ENTITY,
        starts_noun_chunk=starts_noun_chunk,
        **strings,
    )


def _tag_and_apply[R](
    function: Callable[[TaggedPosts], R], tagger: Tagger, texts: Sequence[str]
) -> R:
    return function(tag_posts(texts, tagger))


@lru_cache(maxsize=2)
def _load(source: Path | str, _modified: int) -> Language:
    _import_spacy()
    from misinfo_cli.networks.tagger.tagger_file import read_tagger

    nlp = read_tagger(source) if isinstance(source, Path) else _load_spacy_model(source)
    if hasattr(nlp.tokenizer, "add_special_case"):
        nlp.tokenizer.add_special_case(HASHTAG, [{"ORTH": HASHTAG}])
    return nlp


def _import_spacy() -> None:
    """spaCy imports torch if it can, which doubles its start-up. Only plug-ins need that."""
    if "spacy" in sys.modules or "torch" in sys.modules or entry_points(group="spacy_factories"):
        return
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        import_module("spacy")
    finally:
        del sys.modules["torch"]


def _load_spacy_model(name: str) -> Language:
    import spacy

    try:
        nlp = spacy.load(name, exclude=["lemmatizer"])
    except (OSError, ValueError, ImportError, AttributeError) as error:
        cause = " ".join(str(error).split()).split(". ")[0]
        raise InputError(
            f"Cannot load the spaCy model {name!r}: {cause}. "
            "Give --spacy-model an installed model's name or folder, or leave it out."
        ) from error
    if nlp.lang != "en":
        raise InputError(f"The spaCy model {name!r} is for {nlp.lang!r}; an English one is needed.")
    probe = nlp("They met in Paris.")
    if missing := [what for key, what in _NEEDED.items() if not probe.has_annotation(key)]:
        raise InputError(
            f"The spaCy model {name!r} gives no {', no '.join(missing)}. "
            "Use a full pipeline such as en_core_web_sm, or leave --spacy-model out."
        )
    return nlp
