"""A Chinese text as tokens: each character, and each thing that is not to be read as one."""

import re
from collections.abc import Iterator

import numpy as np

from rescorer.plugin_api import scripts, sentence_spans
from rescorer_plugins.languages.zh.dictionary import codes_of
from rescorer_plugins.languages.zh.readings import simplified

_TOKEN = re.compile(
    r"`[^`\n]{1,200}`|(?:https?://|www\.|(?<=\]\()|(?<!\S)[~.]{0,2}/)"
    + scripts.none_of(scripts.WIDE_MARKS, r"\s)")
    + r"+|[A-Za-z0-9]+(?:\.\d+)?%?|\S"
)
_HAN = re.compile(scripts.HAN)
_PARAGRAPH = re.compile(r"(?:^.*\S.*\n?)+", re.MULTILINE)
_SIMPLIFIED = np.sort(codes_of(simplified()))
_END_MARKS = codes_of("。！？!?")
_WIDEST_WRAPPED = 130
# A sentence with more characters than this outside GB 2312 is taken to be traditional.
_MOST_FOREIGN = 0.08


class ChineseLayout:
    def __init__(self, text: str) -> None:
        spans = [match.span() for match in _TOKEN.finditer(text)]
        self.spans = np.array(spans, np.int64).reshape(-1, 2)
        distinct: dict[str, int] = {}
        self.types = np.array(
            [distinct.setdefault(text[start:end], len(distinct)) for start, end in spans], np.int64
        )
        self.texts = [*distinct]
        """The distinct tokens, which `types` numbers."""
        self.symbols = np.array([ord(t) if len(t) == 1 else 0 for t in distinct], np.int32)
        self.han = np.array([bool(_HAN.fullmatch(t)) for t in distinct], bool)[self.types]
        ends = [0, *(end for _, end in sentence_spans(text)), *_line_ends(text), len(text)]
        self.sentences = np.unique(self.spans[:, 0].searchsorted(ends))
        self.sentence = np.repeat(np.arange(len(self.sentences) - 1), np.diff(self.sentences))
        marks = np.bincount(self.sentence, np.isin(self.symbols, _END_MARKS)[self.types])
        self.ends = (np.diff(self.sentence, append=-1) != 0) & (marks[self.sentence] > 0)
        """Whether a token is the last of a sentence that has its mark."""
        foreign = self.han & ~np.isin(self.symbols, _SIMPLIFIED)[self.types]
        traditional = np.bincount(self.sentence, foreign - _MOST_FOREIGN * self.han) > 0
        padded = np.pad(foreign, 1)
        near = padded[:-2] | foreign | padded[2:]
        self.editable = self.han & ~near & ~traditional[self.sentence]


def _line_ends(text: str) -> Iterator[int]:
    """Those that end a sentence. A wrapped line is nearly as wide as any in its paragraph."""
    for paragraph in _PARAGRAPH.finditer(text):
        lines, end = paragraph[0].split("\n"), paragraph.start()
        widths = [len(line.encode("gbk", "replace")) for line in lines]
        least = 0.85 * max(widths) if 40 <= max(widths) <= _WIDEST_WRAPPED else np.inf
        for line, width in zip(lines, widths, strict=True):
            end += len(line) + 1
            if width < least:
                yield end
