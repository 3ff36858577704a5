"""A record of what was read."""

import hashlib
from pathlib import Path


def describe_hash(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's files in order."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    digest, files = hashlib.sha256(), [file for file in files if file.is_file()]
    for file in files:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return f"SHA-256 {digest.hexdigest()}" if files else "a stream, not hashed"
