"""What folds and checks need of a unit's text, in a form that a `features` table can carry."""

import hashlib
from base64 import b64decode, b64encode
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.engine.data.units import Units
from misinfo_cli.text import copies

#: Posts, characters, digest and signature. The letter keeps a spreadsheet from computing it.
_SPELLED = rf"f(\d+):(\d+):([0-9a-f]{{16}}):([A-Za-z0-9+/]{{{copies.HASHES * 8 // 3}}})"


@dataclass(frozen=True)
class Signatures:
    """The view that shows near-copies."""

    def transform(self, units: Units) -> np.ndarray:
        if units.has_text:
            return copies.signatures(units.texts, units.owners)
        return np.array([_signature(*row) for row in units.table[["signature", "digest"]].values])


def digests(units: Units) -> np.ndarray:
    """A hash of each unit's texts, whatever their order."""
    if not units.has_text:
        return units.table["digest"].to_numpy(np.uint64)
    spaced = (" ".join(text.split()).encode(errors="replace") for text in units.texts)
    hashes = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in spaced)
    sums = np.zeros(len(units), np.uint64)
    np.add.at(sums, units.owners, np.frombuffer(hashes, "<u8"))
    return sums


def write_fingerprints(units: Units) -> list[str]:
    """Each unit's `fingerprint` cell."""
    signatures = units.view(Signatures()).astype("<u2")
    rows = zip(units.table["posts"], units.characters, digests(units), signatures, strict=True)
    return [
        f"f{posts}:{characters}:{digest:016x}:{b64encode(signature.tobytes()).decode()}"
        for posts, characters, digest, signature in rows
    ]


def read_fingerprints(cells: pd.Series, features: pd.DataFrame) -> pd.DataFrame:
    """`posts`, `characters`, `digest` and `signature`. Without a cell, equal rows are copies."""
    parts = cells.str.extract(_SPELLED)
    rows = pd.util.hash_pandas_object(features, index=False)
    known = [
        int(text, 16) if text else row for text, row in zip(parts[2].fillna(""), rows, strict=True)
    ]
    columns = {"posts": parts[0].astype(float), "characters": parts[1].astype(float)}
    return pd.DataFrame(columns).assign(
        digest=np.array(known, np.uint64), signature=parts[3].fillna("")
    )


def _signature(spelled: str, digest: int) -> np.ndarray:
    if spelled:
        return np.frombuffer(b64decode(spelled), "<u2")
    return np.random.default_rng(digest).integers(1 << 16, size=copies.HASHES, dtype=np.uint16)
