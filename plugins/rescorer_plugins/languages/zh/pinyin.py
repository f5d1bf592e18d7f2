"""From pinyin to a lattice of words. One search then cuts it and chooses the characters."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
import regex

from rescorer.plugin_api import (
    EOS,
    UNK,
    Array,
    ConversionApplication,
    Converter,
    LatticeBuilder,
    NgramModel,
    Options,
    starts_of,
)
from rescorer_plugins.languages.zh.dictionary import UNKNOWN_SHARE, Dictionary
from rescorer_plugins.languages.zh.syllables import Syllables
from rescorer_plugins.languages.zh.trie import OFFER, Offers
from rescorer_plugins.tokenizers.writing import as_prose

_TOKEN = regex.compile(
    r"(?:https?://|www\.|[\w.+-]{1,64}@)[!-~]+"
    r"|(?P<run>(?:(?i:[ln]u:)|[\p{Latin}\p{M}]|(?<=[\p{Latin}\p{M}:])[0-5](?!\d))++)"
    r"(?:['’](?=\p{Latin}))?"
    r"|\d++(?:[.,:]\d++)*+|\S"
)
_WIDE = dict(zip(",.?!:;()", "，。？！：；（）", strict=True))
_PER_WORD = -0.6
_MOST_WORDS = 16  # Of one reading.
_MARGIN = 6.5  # How far below the likeliest word of its span a word may be, without context.


class Pinyin(ConversionApplication):
    """Converts pinyin to Chinese characters."""

    features = ("scores",)
    weights: ClassVar[Mapping[str, float]] = {"score": 1.0, "lm": 0.6}
    untuned_note = None
    language = "zh"

    def __init__(self, fuzzy: bool = False) -> None:
        self._fuzzy = fuzzy

    def metric(self, language: str) -> str:
        return "cer"

    def converter(self, model: NgramModel) -> Converter:
        return _Converter(Dictionary(model), self._fuzzy)


class _Converter(Converter):
    def __init__(self, dictionary: Dictionary, fuzzy: bool) -> None:
        self._dictionary, self._syllables = dictionary, Syllables(dictionary.syllables, fuzzy)
        self._stop = dictionary.ids_of(["。"])[0] or EOS
        self._scores = dictionary.sound_scores + UNKNOWN_SHARE * (
            dictionary.ids[dictionary.sound_words] == UNK
        )

    def options(self, texts: Sequence[str]) -> Options:
        """What is not pinyin has a node of its own, as has the end of each text."""
        dictionary, rows, counts, sentences = self._dictionary, [b""], [], [0]
        kept: dict[int, str] = {}
        unread = []
        for text in texts:
            for token in _TOKEN.finditer(text):
                if token["run"] and (read := self._syllables.offers(token["run"])):
                    rows.append(read[0])
                    counts += read[1]
                else:
                    kept[len(counts)] = _WIDE.get(token[0], token[0])
                    counts.append(0)
                    unread += [token["run"]] * bool(token["run"])
            counts.append(0)
            sentences.append(len(counts))
        starts = starts_of(counts)
        offers = Offers(np.frombuffer(bytearray().join(rows), OFFER), starts[:-1], starts[1:])
        found = self._likely(dictionary.by_sound.matches(offers, _MOST_WORDS))
        others = np.flatnonzero(starts[:-1] == starts[1:])
        ids = np.array([EOS if n - 1 in kept else self._stop for n in others.tolist()], np.int32)
        if kept:
            ids[others.searchsorted([*kept])] = dictionary.ids_of([*kept.values()])
        words = dictionary.sound_words[found["key"]]
        scores = found["score"] + self._scores[found["key"]] + _PER_WORD
        builder = LatticeBuilder()
        builder.add_all(found["start"], found["end"], dictionary.ids[words], scores)
        builder.add_all(others, others + 1, ids)
        lattice, added = builder.build(sentences)

        def text_of_arc(number: int) -> str:
            is_word = number < len(words)
            return dictionary.word(words[number]) if is_word else kept[others[number - len(words)]]

        def text_of(path: Sequence[int]) -> str:
            return as_prose([*map(text_of_arc, added[path[:-1]].tolist())])

        return Options(lattice, text_of, unread)

    def _likely(self, found: Array) -> Array:
        dictionary, keys = self._dictionary, found["key"]
        odds = found["score"] + dictionary.sound_scores[keys]
        odds += dictionary.unigrams[dictionary.sound_words[keys]]
        _, spans = np.unique(found["start"].astype(int) << 32 | found["end"], return_inverse=True)
        best = np.full(len(found), -np.inf, np.float32)
        np.maximum.at(best, spans, odds)
        return found.compress(odds > best[spans] - _MARGIN)
