import re
import warnings
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any

from rescorer import RescorerError
from rescorer.io.lines import read_chunks
from rescorer.io.streams import name_of
from rescorer.plugin_api import Token, Tokenizer, at, quote
from rescorer.runtime.extras import require
from rescorer.text import scripts
from rescorer.text.writing import as_prose
from rescorer_plugins.tokenizers.writing import MARKER, normal_form

# jieba's time grows with the square of a run's length, so a long one is taken in parts.
# Chinese has no spaces, so those that a decoder puts between its characters are passed over.
_RUN = re.compile(
    rf"({MARKER})|(?:(?!{MARKER})[^\s\u00ad]|(?<={scripts.HAN}) ++(?={scripts.HAN})){{1,500}}"
)
_ENTRY = re.compile(
    r'"?([^\s,;，"]+(?: [^\s\d,;，"]+)*?)"?(?:[\s,;，]+(\d+)?)?(?:[\s,;，]+([a-z]+)?)?'
)


def _new_segmenter() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Its escapes and its use of pkg_resources are out of date.
        return require("jieba", "zh").Tokenizer()


@cache
def main_dictionary() -> tuple[dict[str, int], int]:
    """Return jieba's word frequencies and their total.

    Parsing its dictionary is as quick as loading its cache, which would log and write a file.
    """
    segmenter = _new_segmenter()
    return segmenter.gen_pfdict(segmenter.get_dict_file())


def _segmenter(frequencies: dict[str, int], total: int) -> Any:
    segmenter = _new_segmenter()
    segmenter.FREQ, segmenter.total, segmenter.initialized = frequencies, total, True
    return segmenter


class Jieba(Tokenizer):
    """Chinese words by jieba, with the words of your own dictionary file if you give one."""

    def __init__(
        self,
        dictionary: str | None = None,
        lowercase: bool = True,
        punctuation: bool = True,
        hmm: bool = True,
    ) -> None:
        self._dictionary, self._lowercase, self._punctuation = dictionary, lowercase, punctuation
        self._hmm = hmm

    @cached_property
    def _segmenter(self) -> Any:
        """The dictionary takes a second to read, and correction and pinyin never need it."""
        return _segmenter(*main_dictionary())

    def learn(self, lines: Iterable[str]) -> str | None:
        """Return the user's dictionary, as lines of a word, a space and perhaps a frequency."""
        if self._dictionary is None:
            return None
        entries = []
        for chunk in read_chunks(self._dictionary, remedy="Save the dictionary as UTF-8"):
            for number, line in enumerate(map(str.strip, chunk.lines()), chunk.first_line):
                if match := _ENTRY.fullmatch(line):
                    entries.append(f"{match[1]} {match[2] or ''}")
                elif line.strip(",;"):
                    raise RescorerError(
                        f"{at(name_of(self._dictionary), number)}: {quote(line)} is not a word "
                        "with perhaps a frequency and a tag. Write it like `云计算 5 n`."
                    )
        if not entries:
            raise RescorerError(f"{name_of(self._dictionary)}: no words. Give one word a line.")
        return "\n".join(entries)

    def restore(self, state: str) -> None:
        frequencies, total = main_dictionary()
        self._segmenter = _segmenter(dict(frequencies), total)
        for word, _, frequency in (line.rpartition(" ") for line in state.splitlines()):
            if frequency and not int(frequency):
                self._segmenter.FREQ[word] = 0  # add_word would also record this globally.
            else:
                self._segmenter.add_word(word, frequency or None)

    def tokenize(self, text: str) -> list[Token]:
        tokens = []
        for run in _RUN.finditer(text):
            places = [place for place, c in enumerate(run[0], run.start()) if c != " "]
            done = 0
            for word in self._cut(run):
                if self._kept(word):
                    span = places[done], places[done + len(word) - 1] + 1
                    tokens.append(Token(normal_form(word, self._lowercase), *span))
                done += len(word)
        return tokens

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        words = ((word for run in _RUN.finditer(text) for word in self._cut(run)) for text in texts)
        return [normal_form(" ".join(filter(self._kept, each)), self._lowercase) for each in words]

    def _cut(self, run: re.Match[str]) -> Iterable[str]:
        """Cut a run into words, unless it is a marker such as `<unk>`."""
        return [run[1]] if run[1] else self._segmenter.cut(run[0].replace(" ", ""), HMM=self._hmm)

    def _kept(self, word: str) -> bool:
        return self._punctuation or any(map(str.isalnum, word))

    def join(self, tokens: Sequence[str]) -> str:
        return as_prose(tokens)
