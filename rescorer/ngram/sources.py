"""The model plugins for the binary forms that only the engine itself can lay out."""

from typing import BinaryIO

from rescorer.errors import RescorerError
from rescorer.ngram.kenlm.header import MAGIC
from rescorer.ngram.kenlm.reader import read_kenlm
from rescorer.ngram.kenlm.writer import write_probing, write_trie
from rescorer.ngram.model import NgramModel
from rescorer.ngram.model_file import write_model
from rescorer.ngram.tables.leftward import extensions
from rescorer.ngram.tables.trie.building import build_trie
from rescorer.ngram.tables.trie.layout import ANY_HIGH_BITS, Shape
from rescorer.ngram.tables.trie.tables import TrieTables
from rescorer.ngram.words.murmur import hash_words, numbers_by_hash
from rescorer.plugins.contracts import ModelSource


class _TrieSource(ModelSource):
    """A format whose values can be quantised."""

    def __init__(self, bits: int | None = None) -> None:
        if bits is not None and bits not in range(2, 17):
            raise RescorerError(
                f"--bits is {bits}. Give 2 to 16, or leave it out for exact values."
            )
        self._bits = bits


class Compact(_TrieSource):
    """Small .rlm files, which hold a trie. `bits` quantises its values."""

    def load(self, source: str) -> NgramModel:
        return NgramModel.read(source)

    def write(self, model: NgramModel, stream: BinaryIO) -> None:
        write_model(stream, model.settings, model.vocabulary, compact_tables(model, self._bits))


def compact_tables(model: NgramModel, bits: int | None = None) -> TrieTables:
    model.verify()
    native = numbers_by_hash(hash_words(model.vocabulary.strings()))
    shape = Shape([*model.tables.sizes], bits or 0, bits or 0, ANY_HIGH_BITS)
    data = build_trie(shape, extensions(model.tables, native, model.name))
    return TrieTables(data, shape, native)


class KenLm(ModelSource):
    """KenLM's binary files of every kind."""

    def matches_file(self, head: bytes) -> bool:
        return head.startswith(MAGIC)

    def load(self, source: str) -> NgramModel:
        return NgramModel._opened(read_kenlm, source)


class KenLmProbing(KenLm):
    """KenLM's probing files, which are its fastest."""

    def write(self, model: NgramModel, stream: BinaryIO) -> None:
        write_probing(model, stream)
        model.warn_of_lost_settings("A KenLM file")


class KenLmTrie(KenLm, _TrieSource):
    """KenLM's trie files, which are its smallest. `bits` quantises their values."""

    def write(self, model: NgramModel, stream: BinaryIO) -> None:
        write_trie(model, stream, self._bits)
        model.warn_of_lost_settings("A KenLM file")
