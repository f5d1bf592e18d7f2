import base64
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta

from rescorer import RescorerError
from rescorer.plugin_api import Token, log, reading
from rescorer.runtime.extras import require
from rescorer_plugins.tokenizers.markers import MARKER, KeepingMarkers
from rescorer_plugins.tokenizers.writing import Casing, Lowercasing

_SAMPLE_LINES = 200_000
_SAMPLE_LINE_LENGTH = 1_000
_THREADS = 4  # This is fixed, because the pieces depend on the order of the threads' sums.
_WHITE_SPACE = re.compile(r"\s", re.ASCII)


class Subword(KeepingMarkers, Lowercasing):
    """SentencePiece: trained with the model, or read from its own file, and stored in the model."""

    def __init__(
        self,
        size: Annotated[int, Meta(ge=4, le=1_000_000)] = 8_000,
        algorithm: Literal["unigram", "bpe"] = "unigram",
        lowercase: bool = False,
        file: str | None = None,
        casing: Casing = None,
    ) -> None:
        self._size, self._algorithm, self._lowercase, self._file = size, algorithm, lowercase, file
        self._casing = casing if lowercase else None
        self._library = require("sentencepiece", "subword")
        self._processor: Any = None

    def learn(self, lines: Iterable[str]) -> str:
        if self._file is None:
            sample = _sample_lines(MARKER.sub("", line) for line in lines if line.strip())
            content = self._train([*map(self._with_casing, sample)])
        else:
            with reading(self._file) as stream:
                content = stream.read()
        return base64.b64encode(content).decode()

    def _train(self, lines: list[str]) -> bytes:
        if not lines:
            raise RescorerError(
                "The subword tokenizer has no text to learn from. Train it with a model on text, "
                "or give --tokenizer MODEL.rlm or subword:file=PIECES.model."
            )
        if len(lines) > _SAMPLE_LINES // 10:
            log.warning("Learning the subword pieces first, which can take a minute or two.")
        model, step = io.BytesIO(), math.ceil(len(lines) / _SAMPLE_LINES)
        try:
            self._library.SentencePieceTrainer.train(
                sentence_iterator=iter(lines[::step]),
                model_writer=model,
                model_type=self._algorithm,
                vocab_size=self._size,
                hard_vocab_limit=False,
                normalization_rule_name="nmt_nfkc_cf" if self._lowercase else "nmt_nfkc",
                num_threads=_THREADS,
                minloglevel=2,
            )
        except RuntimeError as error:
            reason = str(error).rpartition("] ")[2].partition(" Increase")[0]
            raise RescorerError(
                f"SentencePiece cannot learn {self._size} pieces from this text. {reason} "
                "Choose a larger subword:size=N, or give more text."
            ) from error
        return model.getvalue()

    def restore(self, state: str) -> None:
        self._processor = self._library.SentencePieceProcessor()
        try:
            self._processor.load_from_serialized_proto(base64.b64decode(state))
        except RuntimeError as error:
            raise RescorerError(
                f"{self._file}: not a SentencePiece model. Give the .model file that it wrote."
            ) from error

    def cut(self, text: str) -> list[Token]:
        found = self._processor.encode_as_offset_mapping(_encodable(self._with_casing(text)))
        pairs = zip(found["pieces"], found["offsets"], strict=True)
        return [Token(piece, *span) for piece, span in pairs]

    def cut_spaced(self, texts: Sequence[str]) -> Sequence[str]:
        prepared = [_encodable(self._with_casing(text)) for text in texts]
        encoded = self._processor.encode_as_pieces(prepared, num_threads=1)
        return [" ".join(pieces) for pieces in encoded]

    def _with_casing(self, text: str) -> str:
        """Lower the Turkic capitals of i, which SentencePiece would fold as English does.

        To keep the offsets, a separate dot becomes a control character, which SentencePiece drops.
        """
        if not self._casing:
            return text
        return text.replace("I\u0307", "i\x7f").replace("İ", "i").replace("I", "ı")

    def join(self, tokens: Sequence[str]) -> str:
        return self._processor.decode_pieces(list(tokens)) if tokens else ""


def _encodable(text: str) -> str:
    """Replace ASCII white space with spaces, and lone surrogates with question marks.

    No piece may contain white space, and SentencePiece needs valid UTF-8. Offsets do not change.
    """
    if text.isprintable():
        return text
    return _WHITE_SPACE.sub(" ", text).encode(errors="replace").decode()


def _sample_lines(lines: Iterable[str]) -> list[str]:
    """Sample evenly spaced lines, so that the sample stays bounded however long the corpus is."""
    kept, step = [], 1
    for number, line in enumerate(lines):
        if number % step == 0:
            kept.append(line[:_SAMPLE_LINE_LENGTH])
            if len(kept) > 4 * _SAMPLE_LINES:
                kept, step = kept[::2], step * 2
    return kept
