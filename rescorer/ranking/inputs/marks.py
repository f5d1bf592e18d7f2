"""Undoes the subword marks, sentence markers and escapes that decoders leave in text."""

import html
import re
from itertools import chain

from rescorer.plugins.contracts.batch import Batch
from rescorer.plugins.contracts.candidates import CandidateList

_ESCAPE = re.compile(r"&(?:amp|apos|quot|lt|gt|#91|#93|#124);")
_JOINT = re.compile(r"@@(?: +|\Z)| @([-,.])@ ")
_MARKER = re.compile(r"(?<!\S)(?:</?s>|<sil>)(?!\S)\s*", re.IGNORECASE)
_SPACE = "▁"


def plain(text: str) -> str:
    """Join SentencePiece and BPE subwords into words, drop markers, and undo Moses's escapes."""
    if _MARKER.search(text):
        text = _MARKER.sub("", text).strip()
    if _SPACE in text:
        text = text.replace(" ", "").replace(_SPACE, " ").strip()
    text = _JOINT.sub(r"\1", text).replace("<<unk>>", "<unk>")
    return _ESCAPE.sub(lambda match: html.unescape(match[0]), text)


def _has_sign_of_marks(text: str) -> bool:
    return "@" in text or "&" in text or "<" in text or _SPACE in text


def may_have_marks(lists: Batch) -> bool:
    """Say whether `without_marks` could change any of these lists."""
    others = chain(*lists.references, filter(None, lists.field("source")))
    suspects = filter(_has_sign_of_marks, (lists.lines.text, "\n".join(map(str, others))))
    one_line_each = (text.replace("\n", " ") + " " for text in suspects)
    return any(plain(text) != text for text in one_line_each)


def without_marks(item: CandidateList) -> CandidateList:
    """Make a list's texts plain, in place. A changed candidate keeps its old text under `raw`."""
    every = "".join([*[c.text for c in item.candidates], *item.references, item.source or ""])
    if _has_sign_of_marks(every):
        for candidate in item.candidates:
            raw = candidate.fields.get("raw")
            if isinstance(raw, str) and plain(raw) == candidate.text:
                continue  # It is plain already, and a second pass would turn &amp;lt; into <.
            if (text := plain(candidate.text)) != candidate.text:
                candidate.fields = {"raw": candidate.text, **candidate.fields}
                candidate.text = text
        item.references = [plain(text) for text in item.references]
        item.source = item.source and plain(item.source)
    return item
