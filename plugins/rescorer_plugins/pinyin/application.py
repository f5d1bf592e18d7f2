"""Turns pinyin into a lattice of words, so that one search both segments and converts it."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
import regex

from rescorer.decoding.builder import LatticeBuilder
from rescorer.ngram.model import NgramModel
from rescorer.ngram.words.vocabulary import EOS
from rescorer.runtime.arrays import Array, ranks_in_groups, starts_of
from rescorer.text.writing import as_prose
from rescorer_plugins.languages.en.dictionaries import frequencies
from rescorer_plugins.languages.en.terms import is_computing_term
from rescorer_plugins.languages.zh.dictionary import Dictionary
from rescorer_plugins.languages.zh.trie import OFFER, Offers
from rescorer_plugins.pinyin.contracts import ConversionApplication, Converter, Options
from rescorer_plugins.pinyin.syllables import Syllables

_TOKEN = regex.compile(
    r"(?:https?://|www\.|[\w.+-]{1,64}@)[!-~]+"
    r"|(?P<run>(?>(?i:[ln]u:)|[\p{Latin}\p{M}]|(?<=[\p{Latin}\p{M}:])[0-5](?!\d))++)"
    r"(?:['’](?=\p{Latin}))?"
    r"|\d++(?>[.,:]\d++)*+|\S"
)
_WIDE = dict(zip(",.?!:;()", "，。？！：；（）", strict=True))
_PER_WORD = -0.6  # This is the word insertion penalty.
_MOST_WORDS = 16  # At most this many words with the same reading are tried.
_MOST_FOR_SPAN = 60  # An initial stands for many readings, so its words need a limit too.
_COMMON_ACRONYM = -13.8  # Letters with a higher unigram log probability are kept as typed.
_LONGEST_ABBREVIATED = 500  # Initials are slow to search, so a longer line is read without them.
_MARGIN = 6.5  # A word is dropped if its unigram score is this far below the best of its span.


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
        return _Converter(model, self._fuzzy)


class _Places(NamedTuple):
    """Some texts as one row of places, each of which is a node of the lattice."""

    offers: Offers
    """The syllables that may start at each place."""
    sentences: list[int]
    """The first place of each text, and then the number of places."""
    kept: dict[int, str]
    """The tokens that are not pinyin, by place. They are copied to the output."""
    unread: list[str]
    """The runs of letters that could not be read as pinyin."""


class _Converter(Converter):
    def __init__(self, model: NgramModel, fuzzy: bool) -> None:
        self._dictionary = dictionary = Dictionary(model)
        self._unigrams = model.unigrams()
        self._syllables = Syllables(dictionary.syllables, fuzzy)
        # A model that lacks the full stop gives it the id of <unk>, which is 0.
        self._stop = dictionary.ids_of(["。"])[0] or EOS
        self._scores = dictionary.sound_scores + dictionary.shares[dictionary.sound_words]

    def options(self, texts: Sequence[str]) -> Options:
        """Return a lattice of the words that the texts may spell, with a sentence for each text."""
        dictionary = self._dictionary
        offers, sentences, kept, unread = self._read(texts)
        found = dictionary.by_sound.matches(offers, _MOST_WORDS, self._likely)
        words = dictionary.sound_words[found["key"]]
        scores = found["score"] + self._scores[found["key"]] + _PER_WORD
        others = np.flatnonzero(offers.firsts == offers.lasts)  # These places have no syllable.

        builder = LatticeBuilder()
        builder.add_all(found["start"], found["end"], dictionary.ids[words], scores)
        builder.add_all(others, others + 1, self._ids_of_others(others, kept))
        lattice, added = builder.build(sentences)

        def text_of_arc(number: int) -> str:
            is_word = number < len(words)
            return dictionary.word(words[number]) if is_word else kept[others[number - len(words)]]

        def text_of(path: Sequence[int]) -> str:
            # The last arc of a path is the end of the text, which is not written.
            return as_prose([*map(text_of_arc, added[path[:-1]].tolist())])

        return Options(lattice, text_of, unread)

    def _read(self, texts: Sequence[str]) -> _Places:
        """Read the syllables of some texts.

        A token that is not pinyin takes one place with no offers, and so does the end of each text.
        """
        rows: list[bytes] = []
        offer_counts: list[int] = []
        kept: dict[int, str] = {}
        sentences, unread = [0], []
        for text in texts:
            for token in _TOKEN.finditer(text):
                run = token["run"]
                is_unit = text[max(token.start() - 2, 0) : token.start()].strip()[-1:].isdigit()
                test = (
                    _never
                    if is_unit or len(text) > _LONGEST_ABBREVIATED
                    else self._may_have_initials
                )
                if run and (read := self._syllables.offers(run, test)):
                    run_rows, run_counts = read
                    rows.append(run_rows)
                    offer_counts += run_counts
                else:
                    kept[len(offer_counts)] = _WIDE.get(token[0], token[0])
                    offer_counts.append(0)
                    if run:
                        unread.append(run)
            offer_counts.append(0)
            sentences.append(len(offer_counts))
        starts = starts_of(offer_counts)
        offers = Offers(np.frombuffer(bytearray().join(rows), OFFER), starts[:-1], starts[1:])
        return _Places(offers, sentences, kept, unread)

    def _may_have_initials(self, run: str) -> bool:
        """Say whether letters may be abbreviated pinyin, and not an English word or a name."""
        if len(run) == 1:
            return run.islower()
        if not run.islower() or run in _english() or is_computing_term(run):
            return False
        [id] = self._dictionary.ids_of([run])
        return not id or self._unigrams[id] < _COMMON_ACRONYM

    def _ids_of_others(self, places: Array, kept: Mapping[int, str]) -> Array:
        """Return the model's id for each place that has no syllable.

        A kept token has its own id. The end of a text is scored as a full stop, or as `</s>` if a
        kept token, such as a mark, comes just before it.
        """
        ids = np.array([EOS if n - 1 in kept else self._stop for n in places.tolist()], np.int32)
        if kept:
            ids[places.searchsorted([*kept])] = self._dictionary.ids_of([*kept.values()])
        return ids

    def _likely(self, found: Array) -> Array:
        """Keep the best few matches of each span, within `_MARGIN` of its best unigram score."""
        dictionary, keys = self._dictionary, found["key"]
        odds = found["score"] + dictionary.sound_scores[keys]
        odds += dictionary.unigrams[dictionary.sound_words[keys]]
        _, spans = np.unique(found["start"].astype(int) << 32 | found["end"], return_inverse=True)
        best = np.full(len(found), -np.inf, np.float32)
        np.maximum.at(best, spans, odds)
        close = np.flatnonzero(odds > best[spans] - _MARGIN)
        close = close[np.lexsort((-odds[close], spans[close]))]
        return found[np.sort(close[ranks_in_groups(spans[close]) < _MOST_FOR_SPAN])]


def _never(run: str) -> bool:
    return False


@cache
def _english() -> set[str]:
    """Return the English words. Those with no vowel are left out, as likelier to be initials."""
    return {word for word in frequencies() if regex.search("[aeiouy]", word)}
