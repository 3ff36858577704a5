"""Cut a text of any length into windows of tokens that an encoder can take."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

# A tokenizer needs some hundred bytes a character, so a book goes through it in pieces.
_CHARACTERS = 20_000


@dataclass(frozen=True)
class Windower:
    """A tokenizer, and the special tokens that go before and after each window."""

    encode: Callable[[str], list[int]]
    opening: list[int]
    closing: list[int]

    @classmethod
    def of(cls, tokenizer: Any) -> Windower:
        """Make it from a `tokenizers.Tokenizer`."""
        tokenizer.no_padding()
        tokenizer.no_truncation()
        sample = tokenizer.encode("a")
        own = [at for at, sequence in enumerate(sample.sequence_ids) if sequence is not None]

        def encode(text: str) -> list[int]:
            return tokenizer.encode(text, add_special_tokens=False).ids

        return cls(encode, sample.ids[: own[0]], sample.ids[own[-1] + 1 :])

    @classmethod
    def of_xlm_roberta(cls, path: Path) -> Windower:
        """From the SentencePiece file, which loads in half the time of its `tokenizer.json`."""
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_proto=path.read_bytes())
        start, end, unknown = 0, 2, 3

        def encode(text: str) -> list[int]:
            # XLM-RoBERTa puts its own marks first, which moves every piece up by one.
            return [piece + 1 if piece else unknown for piece in pieces.encode(text)]

        return cls(encode, [start], [end])

    def windows(
        self, text: str, size: int, *, prefix: str = "", truncate: bool = False
    ) -> Iterator[list[int]]:
        """Windows of at most `size` tokens and of even length, or with `truncate` the first."""
        opening = self.opening + (self.encode(prefix.rstrip()) if prefix else [])
        room = max(1, size - len(opening) - len(self.closing))
        # Tokenizers refuse the lone surrogates of cut-off emoji.
        pieces = map(self.encode, _pieces(text.encode(errors="ignore").decode()))
        if truncate:
            yield [*opening, *islice(chain.from_iterable(pieces), room), *self.closing]
            return
        for tokens in pieces:
            count = max(1, -(-len(tokens) // room))
            for at in range(count):
                part = tokens[len(tokens) * at // count : len(tokens) * (at + 1) // count]
                yield [*opening, *part, *self.closing]


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _CHARACTERS:
        space = text.rfind(" ", start + _CHARACTERS // 2, start + _CHARACTERS)
        end = space if space > 0 else start + _CHARACTERS
        yield text[start:end]
        start = end
    yield text[start:]
