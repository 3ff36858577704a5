"""Ids for posts that have none."""

import hashlib

import numpy as np
import pandas as pd


class DerivedIds:
    """A hash of author, time and text. The second of two equal rows ends in `-2`, and so on."""

    def __init__(self) -> None:
        self._seen = SeenHashes()

    def fill(self, ids: pd.Series, user: pd.Series, time: pd.Series, text: pd.Series) -> pd.Series:
        """`ids` with none missing."""
        missing = (ids == "").to_numpy()
        if not missing.any():
            return ids
        seconds = time.dt.tz_localize(None).to_numpy().astype("int64")
        parts = (user[missing].tolist(), seconds[missing].tolist(), text[missing].tolist())
        keys = (f"{who}\0{when}\0{what}".encode() for who, when, what in zip(*parts, strict=True))
        digests = [hashlib.blake2b(key, digest_size=8).digest() for key in keys]
        # The letter keeps a spreadsheet from taking the id for a number.
        derived = ["p" + digest.hex() for digest in digests]
        earlier = self._seen.count_earlier(np.frombuffer(b"".join(digests), np.uint64))
        for row in np.flatnonzero(earlier):
            derived[row] += f"-{earlier[row] + 1}"
        ids = ids.copy()
        ids[missing] = derived
        return ids


class SeenHashes:
    """The hashes so far, in sorted runs of falling length: 8 bytes a post."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray] = []

    def count_earlier(self, hashes: np.ndarray) -> np.ndarray:
        """Add the hashes, and say how often each had come before."""
        order = np.argsort(hashes, kind="stable")
        run = hashes[order]
        counts = np.arange(len(run)) - np.searchsorted(run, run)
        for older in self._runs:
            counts += np.searchsorted(older, run, "right") - np.searchsorted(older, run)
        while self._runs and len(self._runs[-1]) <= len(run):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")
        self._runs.append(run)
        return counts[np.argsort(order)]


def without_repeat_number(ids: pd.Series) -> pd.Series:
    """The derived ids of equal rows, made the same again."""
    return ids.str.replace(r"^(p[0-9a-f]{16})-\d+$", r"\1", regex=True)
