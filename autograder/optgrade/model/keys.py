"""The keys of everything that is cached. Whatever a cached thing depends on goes into its key."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from msgspec import msgpack


def digest(*parts: object) -> str:
    """A key for any records, which changes when one of them does."""
    return hashlib.sha256(msgpack.encode(parts)).hexdigest()[:24]


def content_digest(content: bytes) -> str:
    """The key of a stored file, and of a submission's list of files."""
    return hashlib.sha256(content).hexdigest()[:32]


def code_digest(files: Iterable[Path]) -> str:
    """A key for what our own code or templates make."""
    return digest([path.read_bytes() for path in sorted(files)])
