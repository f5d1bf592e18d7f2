import re
from codecs import BOM_UTF8
from typing import BinaryIO

from rescorer import RescorerError
from rescorer.plugin_api import ModelSource, NgramModel, reading
from rescorer_plugins.models.arpa.reader import read_arpa
from rescorer_plugins.models.arpa.writer import SETTINGS_MARK, write_arpa

_HEADER = re.compile(rb"(?:\A|[\r\n]|\xef\xbb\xbf)[ \t]*\\data\\\s+ngram\s", re.IGNORECASE)
_IRSTLM_BINARY = re.compile(rb"Q?blmtI? +\d+ +\d")
_HEAD_BYTES = 1024


class Arpa(ModelSource):
    """ARPA back-off files, as KenLM, SRILM and IRSTLM use them."""

    suffix = ".arpa"

    def matches_file(self, head: bytes) -> bool:
        has_settings = head.removeprefix(BOM_UTF8).startswith(SETTINGS_MARK)
        return bool(has_settings or _HEADER.search(head) or _IRSTLM_BINARY.match(head))

    def load(self, source: str) -> NgramModel:
        with reading(source) as stream:
            head = stream.read(_HEAD_BYTES).removeprefix(BOM_UTF8).lstrip()
            settings = b""
            if head.startswith(SETTINGS_MARK):
                settings = (head + stream.readline()).splitlines()[0].removeprefix(SETTINGS_MARK)
        if head.startswith((b"qARPA", b"Qblmt")):
            raise RescorerError(
                f"{source}: IRSTLM has quantised this model. Give the file that quantize-lm read."
            )
        if _IRSTLM_BINARY.match(head):
            raise RescorerError(
                f"{source}: this is IRSTLM's binary format. "
                "Convert it to ARPA with `compile-lm --text=yes`."
            )
        return read_arpa(source, head.startswith(b"iARPA"), settings)

    def write(self, model: NgramModel, stream: BinaryIO) -> None:
        write_arpa(model, stream)
