import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rescorer import RescorerError
from rescorer.plugin_api import Token, reading
from rescorer.runtime.extras import require
from rescorer_plugins.tokenizers.markers import KeepingMarkers

_WHITE_SPACE = re.compile(r"\s", re.ASCII)
_ESCAPE = re.compile(r"<(09|0a|0b|0c|0d|20)>")


class HuggingFace(KeepingMarkers):
    """A Hugging Face tokenizer, by its name on the hub or its folder. The model stores a copy."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._class = require("tokenizers", "subword").Tokenizer
        self._tokenizer: Any = None

    def learn(self, lines: Iterable[str]) -> str:
        saved = None
        if (path := Path(self._source)).exists():
            with reading(path / "tokenizer.json" if path.is_dir() else path) as stream:
                saved = stream.read()
        try:
            if saved is not None:
                tokenizer = self._class.from_str(saved.decode("utf-8-sig"))
            else:
                tokenizer = self._class.from_pretrained(self._source)
        except Exception as error:  # The library raises no narrower class.
            raise RescorerError(
                f"{self._source}: the tokenizer cannot be loaded ({str(error).splitlines()[0]}). "
                "Give the name of a model on the hub, or a folder, that has a tokenizer.json."
            ) from error
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer.to_str()

    def restore(self, state: str) -> None:
        self._tokenizer = self._class.from_str(state)

    def cut(self, text: str) -> list[Token]:
        # Some tokenizers make tokens of the white space around a line, such as its line feed.
        shift = len(text) - len(text.lstrip())
        found = self._tokenizer.encode(
            text.strip().encode(errors="replace").decode(), add_special_tokens=False
        )
        texts = (_WHITE_SPACE.sub(lambda m: f"<{ord(m[0]):02x}>", token) for token in found.tokens)
        pairs = zip(texts, found.offsets, strict=True)
        return [Token(token, start + shift, end + shift) for token, (start, end) in pairs]

    def join(self, tokens: Sequence[str]) -> str:
        tokens = [_ESCAPE.sub(lambda m: chr(int(m[1], 16)), token) for token in tokens]
        decoder = self._tokenizer.decoder
        return decoder.decode(tokens) if decoder and tokens else " ".join(tokens)
