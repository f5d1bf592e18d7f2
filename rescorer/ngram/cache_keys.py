"""Keys for cached files that are derived from a model."""

import hashlib

from rescorer.ngram.model import NgramModel


def vocabulary_key(model: NgramModel, sources: bytes) -> str:
    """Return a cache key for data that is built from a model's words and from other `sources`."""
    digest = hashlib.sha256(model.vocabulary.data.data)
    digest.update(model.vocabulary.starts.tobytes() + sources)
    return digest.hexdigest()[:16]
