import hashlib

from rescorer.plugin_api import NgramModel


def vocabulary_key(model: NgramModel, sources: str) -> str:
    """A key for the cache of what is made from a model's words and these other sources."""
    digest = hashlib.sha256(model.vocabulary.data.data)
    digest.update(model.unigrams().tobytes() + model.language.encode() + sources.encode())
    return digest.hexdigest()[:16]
