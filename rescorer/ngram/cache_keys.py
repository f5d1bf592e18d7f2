import hashlib

from rescorer.ngram.model import NgramModel


def vocabulary_key(model: NgramModel, sources: bytes) -> str:
    """A key for the cache of what is made from a model's words and these other sources."""
    digest = hashlib.sha256(model.vocabulary.data.data)
    digest.update(model.vocabulary.starts.tobytes() + sources)
    return digest.hexdigest()[:16]
