import re
from typing import BinaryIO

from rescorer.plugin_api import ModelSource, NgramModel
from rescorer_plugins.models.arpa.reader import read_arpa
from rescorer_plugins.models.arpa.writer import write_arpa

_HEADER = re.compile(rb"(?:\A|[\r\n]|\xef\xbb\xbf)[ \t]*\\data\\\s+ngram\s", re.IGNORECASE)


class Arpa(ModelSource):
    """ARPA back-off files, as KenLM, SRILM and IRSTLM use them."""

    suffix = ".arpa"

    def matches_file(self, head: bytes) -> bool:
        return bool(_HEADER.search(head))

    def load(self, source: str) -> NgramModel:
        return read_arpa(source)

    def write(self, model: NgramModel, stream: BinaryIO) -> None:
        write_arpa(model, stream)
