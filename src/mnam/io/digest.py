"""The SHA-256 that a model file carries of itself. Nothing here imports torch."""

import hashlib
import json
import re
from pathlib import Path

from safetensors import SafetensorError, safe_open

BLANK = "0" * 64
"""Stands in the digest's place while it is taken."""
_FIELD = re.compile(rb'\{\\"format\\": \d+, \\"digest\\": \\"([0-9a-f]{64})')


def sealed(content: bytes) -> bytes:
    """A file whose document begins with its format and a `BLANK` digest, with the digest filled in."""
    return _with_digest(content, hashlib.sha256(_with_digest(content, BLANK)).hexdigest())


def is_intact(path: Path) -> bool:
    """Format 1 has no digest, so of such a file only the layout can be checked."""
    if _FIELD.search(content := path.read_bytes()):
        return sealed(content) == content
    try:
        with safe_open(path, "numpy") as stored:
            document = json.loads(stored.metadata()["mnam"])
        return document["format"] == 1 and "digest" not in document
    except (SafetensorError, LookupError, TypeError, ValueError):
        return False


def _with_digest(content: bytes, digest: str) -> bytes:
    found = _FIELD.search(content)
    assert found is not None
    return content[: found.start(1)] + digest.encode() + content[found.end(1) :]
