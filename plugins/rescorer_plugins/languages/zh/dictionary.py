"""A model's Chinese words, by their characters and by their readings."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from rescorer import RescorerError
from rescorer.io.cache import cached_arrays
from rescorer.ngram.caching import vocabulary_facts
from rescorer.plugin_api import LOG_PROBABILITY_FLOOR, UNK, Array, NgramModel, log
from rescorer.runtime.arrays import concatenated_ranges, starts_of
from rescorer.text import scripts
from rescorer_plugins.languages.zh import readings
from rescorer_plugins.languages.zh.confusions import similar_characters
from rescorer_plugins.languages.zh.jieba_words import word_tags
from rescorer_plugins.languages.zh.trie import MAX_LENGTH, Trie

_WORD = re.compile(f"{scripts.HAN}{{1,{MAX_LENGTH}}}")
_NAME_TAGS = {"nr", "nrfg", "nrt", "ns", "nt", "nz"}
TONES = 5
# A character that the model lacks has this log probability, however likely the model's `<unk>` is.
UNKNOWN_CHARACTER = math.log(1e-9)
ERHUA = "r"
"""The syllable of the suffix 儿, as in wanr. No other character is typed so."""


class Dictionary:
    """The Chinese words of a model and all of GB 2312, numbered from the likeliest down."""

    def __init__(self, model: NgramModel) -> None:
        facts = *vocabulary_facts(model), model.unigrams().tobytes(), *readings.source_files()
        arrays = cached_arrays("dictionary", lambda: _build(model), *facts)
        self._model, self._text = model, arrays["codes"].tobytes().decode("utf-32-le")
        self._starts, self.ids, self.unigrams = arrays["starts"], arrays["ids"], arrays["unigrams"]
        self.shares = self.unigrams - np.maximum(model.unigrams(), LOG_PROBABILITY_FLOOR)[self.ids]
        """The log of the share of `<unk>` that each word takes, or 0 if the model has the word."""
        self.by_character, self.by_sound = (
            Trie(*(arrays[f"{name}_{field}"] for field in Trie._fields))
            for name in ("character", "sound")
        )
        """Tries of the words by their code points, and by their toned syllables.

        The symbol of a toned syllable is `TONES * syllables[syllable] + tone - 1`.
        """
        self.syllables = {s: n for n, s in enumerate(str(arrays["syllables"]).split())}
        self.sound_words, self.sound_scores = arrays["sound_words"], arrays["sound_scores"]
        """The word of each key of `by_sound`, and the log weight of that reading."""
        self.frequencies, self.similar = arrays["frequencies"], arrays["similar"]
        """Each character's log frequency by its code point, and the pairs that get mixed up."""
        self.is_name = arrays["is_name"]
        """Whether each of the model's words, by its id, is a proper noun."""

    def word(self, number: int) -> str:
        return self._text[self._starts[number] : self._starts[number + 1]]

    def ids_of(self, tokens: Sequence[str]) -> Array:
        """Return the model's id of each token. The tokens must contain no white space."""
        return self._model.word_ids([token.lower() for token in tokens])


def codes_of(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int32)


def trie_of(words: Sequence[str]) -> Trie:
    return Trie.of(codes_of("".join(words)), starts_of([*map(len, words)]))


def _build(model: NgramModel) -> Mapping[str, Array]:
    log.warning("Building the Chinese dictionary for %s, on first use only.", model.name)
    ids = {word: n for n, word in enumerate(model.words()) if _WORD.fullmatch(word)}
    if not ids:
        raise RescorerError(f"{model.name} has no Chinese words. Give a Chinese model: -m zh.")
    ids = dict.fromkeys(readings.simplified(), UNK) | ids
    numbers = np.array([*ids.values()], np.int32)
    unigrams = np.maximum(model.unigrams()[numbers], LOG_PROBABILITY_FLOOR)
    unigrams[numbers == UNK] = UNKNOWN_CHARACTER
    order = np.argsort(-unigrams, kind="stable")
    words, unigrams = np.array([*ids], object)[order].tolist(), unigrams[order]
    codes, starts = codes_of("".join(words)), starts_of([*map(len, words)])
    shares = np.bincount(codes, np.repeat(np.exp(unigrams), np.diff(starts)))
    frequencies = np.log(np.maximum(shares, 1e-9), dtype=np.float32)
    known = readings.Readings(dict(zip(words, np.exp(unigrams).tolist(), strict=True)))
    return {
        "codes": codes,
        "starts": starts,
        "ids": numbers[order],
        "unigrams": unigrams.astype(np.float32),
        "frequencies": frequencies,
        "is_name": np.array([word_tags().get(word) in _NAME_TAGS for word in model.words()]),
        "similar": similar_characters(known, frequencies),
        **_named("character", Trie.of(codes, starts)),
        **_sounds(words, unigrams, known),
    }


def _sounds(words: Sequence[str], unigrams: Array, known: readings.Readings) -> dict[str, Array]:
    """Build the trie of the words' readings, in which equal readings come likeliest first."""
    plain = {s[:-1] for c in readings.simplified() for s in known.characters[c]}
    syllables = sorted(plain | {ERHUA})
    symbols = {
        f"{syllable}{tone + 1}": TONES * number + tone
        for number, syllable in enumerate(syllables)
        for tone in range(TONES)
    }
    is_plain = np.array([not known.is_listed(word) and "儿" not in word for word in words])
    rows = [(n, *each) for n in np.flatnonzero(~is_plain).tolist() for each in known.of(words[n])]
    rows += [(n, short, score) for n, full, score in rows if (short := _erhua(words[n], full))]
    listed = (
        np.array([owner for owner, _, _ in rows], np.int64),
        np.array([score for _, _, score in rows]),
        np.array([len(reading) for _, reading, _ in rows], np.int64),
        np.array([symbols.get(s, len(symbols)) for _, reading, _ in rows for s in reading]),
    )
    composed = _composed_readings(words, np.flatnonzero(is_plain), known, symbols)
    owners, scores, lengths, codes = map(np.append, listed, composed)
    order = np.lexsort((owners, -(unigrams[owners] + scores)))
    places = concatenated_ranges(starts_of(lengths)[order], lengths[order])
    return {
        "syllables": np.array(" ".join(syllables)),
        "sound_words": owners[order].astype(np.int32),
        "sound_scores": scores[order].astype(np.float32),
        **_named("sound", Trie.of(codes[places], starts_of(lengths[order]))),
    }


def _composed_readings(
    words: Sequence[str], chosen: Array, known: readings.Readings, symbols: Mapping[str, int]
) -> tuple[Array, Array, Array, Array]:
    """Compute `Readings.of` for many unlisted words at once, which is much quicker.

    Return each reading's word, log weight and length, and the symbols of them all.
    """
    texts = [words[n] for n in chosen.tolist()]
    distinct, characters = np.unique(codes_of("".join(texts)), return_inverse=True)
    counts = np.zeros(len(distinct), np.int64)
    sounds, weights = np.zeros((len(distinct), 2), np.int64), np.zeros((len(distinct), 2))
    for n, character in enumerate(map(chr, distinct.tolist())):
        for k, syllable in enumerate(known.likely.get(character, ())):
            sounds[n, k] = symbols.get(syllable, len(symbols))
            weights[n, k], counts[n] = known.characters[character][syllable], k + 1
    starts = starts_of([*map(len, texts)])
    # A word has 2 ** k readings if k of its characters have two, and none if a character has none.
    twos_before, unread_before = (starts_of(counts[characters] == n) for n in (2, 0))
    reading_counts = (np.diff(unread_before[starts]) == 0) << np.diff(twos_before[starts])
    owners = np.repeat(np.arange(len(texts)), reading_counts)
    lengths = np.diff(starts)[owners]
    # A word's readings are numbered, and each bit of the number picks one character's reading.
    numbers = np.repeat(concatenated_ranges(np.zeros_like(reading_counts), reading_counts), lengths)
    places, rows = (
        concatenated_ranges(starts[owners], lengths),
        np.repeat(np.arange(len(owners)), lengths),
    )
    later_twos = twos_before[starts[owners + 1]][rows] - twos_before[places + 1]
    picks = characters[places], (numbers >> later_twos) & (counts[characters[places]] == 2)
    return chosen[owners], np.bincount(rows, weights[picks], len(owners)), lengths, sounds[picks]


def _erhua(word: str, reading: readings.Reading) -> readings.Reading | None:
    """Return the reading in which 儿 is a suffix, or None if the word has no such reading."""
    if "儿" not in word[1:] and word != "儿":
        return None
    return tuple(f"{ERHUA}5" if c == "儿" else s for c, s in zip(word, reading, strict=False))


def _named(name: str, trie: Trie) -> dict[str, Array]:
    return {f"{name}_{field}": array for field, array in trie._asdict().items()}
