"""Turns the pieces of a vocabulary into plain text, with a space wherever a word starts or ends.

A piece may hold only some bytes of a character. Each such byte is kept as a lone surrogate, as
Python's `surrogateescape` does, until `whole_characters` joins it to its neighbours.
"""

import re
from collections.abc import Sequence

_SPACE_LABELS = " ", "<space>", "<sp>", "<spc>", "[space]", "▁", "|"
_SPECIAL = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]|⁇")
_FALLBACK_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
# These match the pieces that show each way to mark words. A mark alone may be a letter.
_MARKED = {
    "▁": re.compile(r"▁."),
    "Ġ": re.compile(r"Ġ."),
    "##": re.compile(r"##\w"),
    "@@": re.compile(r".+@@\Z"),
    "</w>": re.compile(r".+</w>\Z"),
}
_CLOSING_MARKS = {*".?!,"}  # WordPiece's decoder puts no space before these.
# GPT-2 writes each printable byte as its Latin-1 character, and the others from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_UNPRINTABLE = sorted({*range(256)} - {*_PRINTABLE})
_BYTE_OF = {chr(b): b for b in _PRINTABLE} | {chr(256 + n): b for n, b in enumerate(_UNPRINTABLE)}


def is_special(piece: str) -> bool:
    """Say whether a piece stands for no text, as `<pad>` and `[UNK]` do."""
    is_text = piece.lower() in _SPACE_LABELS or _FALLBACK_BYTE.fullmatch(piece)
    return not piece or (not is_text and bool(_SPECIAL.fullmatch(piece)))


def find_word_mark(pieces: Sequence[str]) -> str:
    """Return the mark that most pieces carry. Failing that, return the space's label, or ""."""
    texts = [piece for piece in pieces if not is_special(piece)]
    spaces = [text for label in _SPACE_LABELS for text in texts if text.lower() == label]
    counts = {mark: sum(map(bool, map(form.match, texts))) for mark, form in _MARKED.items()}
    # Ġ is also a letter of Maltese, whose labels have another way to write a space.
    has_own_space = {*spaces} - {"|"} or ("|" in spaces and "Ā" not in texts)
    if _are_bytes(texts) and not has_own_space:
        counts["Ġ"] += "Ġ" in texts
    else:
        counts["Ġ"] = 0
    commonest = max(counts, key=counts.__getitem__)
    return commonest if counts[commonest] else next(iter(spaces), "")


def spelled(pieces: Sequence[str], word_mark: str) -> list[str]:
    """Return each piece's text, given the mark by which the vocabulary separates words.

    WordPiece's `##` and the `@@` of byte-pair encoding join pieces. Any other mark is a space, and
    GPT-2's `Ġ` also means that the pieces are written as bytes.
    """
    are_bytes = word_mark == "Ġ" and _are_bytes([p for p in pieces if not is_special(p)])

    def text_of(piece: str) -> str:
        if is_special(piece) and piece != word_mark:
            return ""
        if are_bytes:
            return _decoded(bytes(map(_BYTE_OF.__getitem__, piece)))
        if byte := _FALLBACK_BYTE.fullmatch(piece):
            return _decoded(bytes.fromhex(byte[1]))
        if word_mark == "##" and piece not in _CLOSING_MARKS:
            piece = piece[2:] if piece.startswith("##") else f" {piece}"
        elif word_mark == "@@":
            piece = piece[:-2] if piece.endswith("@@") else f"{piece} "
        elif word_mark:
            piece = piece.replace(word_mark, " ")
        # pyctcdecode writes an unknown piece as ▁⁇▁, and NeMo keeps a lone ▁ beside its ##.
        return piece.replace("⁇", "").replace("▁", " ")

    return [re.sub(r"\s+", " ", text_of(piece)) for piece in pieces]


def detokenized(sequences: Sequence[Sequence[str]]) -> list[str]:
    """Join each of some sequences of one tokenizer's pieces. Pieces with no marks are words."""
    shared = _mark_shown([piece for pieces in sequences for piece in pieces])
    # A sequence of a single word may show no mark, and then the other sequences tell it.
    marks = [_mark_shown(pieces) or shared for pieces in sequences]
    return [*map(_joined, sequences, marks)]


def _mark_shown(pieces: Sequence[str]) -> str:
    if (mark := find_word_mark(pieces)) in _MARKED:
        return mark
    if any(map(_FALLBACK_BYTE.fullmatch, pieces)):
        return "▁"
    # Letters beyond ASCII hardly ever make valid UTF-8 by chance, when they are read as bytes.
    text = whole_characters("".join(spelled(pieces, "Ġ"))) if _are_bytes(pieces) else ""
    return "" if text.isascii() or "\ufffd" in text else "Ġ"


def _joined(pieces: Sequence[str], word_mark: str) -> str:
    if not word_mark:
        return " ".join(pieces)
    # A special piece such as <unk> must not vanish. Some marks put a space around every word.
    form = " {} " if word_mark in ("##", "@@", "</w>") else "{}"
    pairs = zip(pieces, spelled(pieces, word_mark), strict=True)
    texts = [form.format(piece) if is_special(piece) else text for piece, text in pairs]
    return " ".join(whole_characters("".join(texts)).split())


def whole_characters(text: str) -> str:
    """Join the bytes of some pieces into characters. A stray byte becomes U+FFFD."""
    return text if text.isascii() else as_utf8(text).decode(errors="replace")


def as_utf8(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _are_bytes(texts: Sequence[str]) -> bool:
    return {*"".join(texts)} <= _BYTE_OF.keys()
