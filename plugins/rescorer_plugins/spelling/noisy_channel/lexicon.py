"""Every known word in lower case, with what is known of it and indexes to find it by."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescorer.decoding.lattice import CUT
from rescorer.errors import RescorerError
from rescorer.io.cache import cache_folder, cached_arrays
from rescorer.ngram.caching import vocabulary_facts
from rescorer.ngram.model import NgramModel
from rescorer.ngram.words.vocabulary import UNK
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR, UNKNOWN_WORD
from rescorer.runtime.arrays import Array
from rescorer.runtime.keys import cache_key
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.noisy_channel.deletion_index import DeletionIndex, Spelled
from rescorer_plugins.spelling.noisy_channel.error_model import MAX_LENGTH
from rescorer_plugins.spelling.noisy_channel.letters import letter_costs
from rescorer_plugins.spelling.noisy_channel.orthography import Orthography
from rescorer_plugins.spelling.noisy_channel.pairs import pairs_within
from rescorer_plugins.spelling.noisy_channel.tokens import CUTTING_MARKS, folded, is_word

RAREST = math.log(1e-8)
_FLATTENING = 0.7
ENTRY = np.dtype(
    [
        ("id", "<i4"),  # The word's id in the model, which may know it by its usual spelling.
        ("variant", "<i4"),  # The entry of that usual spelling, which may be the word itself.
        ("frequency", "<f4"),  # The log frequency. On disk it is the dictionary's, or NaN.
        ("listed", "?"),  # A dictionary or the user has it. A model knows misspellings too.
        ("name", "?"),  # The dictionary has it only with a capital.
        ("spoken", "?"),  # The pronouncing dictionary has it.
    ],
    align=True,
)
# The name of each deletion index, and how many letters that index deletes from a word.
_DEPTHS = {"one_edit": 1, "two_edits": 2, "sound": 1}


class Lexicon:
    """The words of a model, of its language's dictionaries and of the user, in lower case.

    Each word has a number, called its entry, which indexes `words`, `sounds`, `spelled` and
    `entries`. An entry is not the word's id in the model, which is `entries["id"][entry]`. The
    user's new words come last and have deletion indexes of their own, so that the rest can be
    cached.
    """

    def __init__(
        self, model: NgramModel, orthography: Orthography, own: Sequence[str] = ()
    ) -> None:
        self.orthography = orthography
        stored, words, sounds, numbers, spelled = _stored(model, orthography)
        self.numbers = numbers.copy() if own else numbers
        """The entry of each word."""
        self.entries = _with_model_frequencies(stored["entries"].copy(), model)
        """An `ENTRY` record for each word, and one more at the index -1 for any unknown word."""
        self.own = {folded(word): word for word in own if len(word) <= MAX_LENGTH}
        """The user's words as the user writes them, by their form in lower case."""
        self._first_new = len(words)
        new = self._add_own_words()
        new_sounds = [*map(orthography.sound_of, new)]
        modelled = np.maximum(model.unigrams(), LOG_PROBABILITY_FLOOR)[self.entries["id"]]
        self.unigrams = np.where(self.entries["id"] == UNK, RAREST, modelled)
        """The log probability of each entry without context, also where the model lacks it."""
        self.unigrams[-1] = UNKNOWN_WORD
        self.shares = self.unigrams - modelled
        """The log of the share of `<unk>` that each entry takes, or 0 if the model has the word.

        `<unk>` is a class of words, to which one model gives 1e-7 and another 1e-2. With its share,
        a word is as likely under either, and the model still says where unknown words belong.
        """
        powers = _FLATTENING * self.entries["frequency"]
        self.flattened = powers - np.log(np.exp(powers).sum())
        """The log probability of each entry in a distribution that favours common words less."""
        marks = zip(CUTTING_MARKS, model.word_ids([*CUTTING_MARKS]).tolist(), strict=True)
        self.mark_ids = {mark: CUT if id == UNK else id for mark, id in marks}
        """The id of each mark that interrupts a sentence, or `CUT` if the model lacks it."""
        self.words = np.append(words, np.array(new, object))
        """The word of each entry."""
        self.sounds = np.append(sounds, np.array(new_sounds, object))
        """The phonetic key of each entry, from `Orthography.sound_of`."""
        self.spelled = Spelled.of(self.words.tolist()) if new else spelled
        """The words as flat arrays of code points."""
        self.letters = frozenset(map(chr, np.flatnonzero(np.bincount(spelled.codes)).tolist()))
        """The characters of the words. The user's are left out, so that café stays foreign."""
        self.letter_costs = stored["letter_costs"]
        """Minus the log probabilities of a trigram model of the words' letters."""
        self.homophones: Array = stored["homophones"]
        """The pairs of entries that are pronounced alike, as sorted keys `first << 32 | second`."""
        self._indexes = {n: DeletionIndex(stored[f"{n}_0"], stored[f"{n}_1"]) for n in _DEPTHS}
        self._own_indexes = _indexes(new, new_sounds) if new else {}

    def _add_own_words(self) -> list[str]:
        """Mark the user's words as listed, and return those that needed a new entry."""
        is_common = self.entries["listed"] & ~self.entries["name"]
        new = [word for word in self.own if word not in self.numbers]
        self.numbers |= {word: n for n, word in enumerate(new, self._first_new)}
        added = [(UNK, self.numbers[word], RAREST, True, False, False) for word in new]
        unknown = (UNK, -1, RAREST, False, False, False)
        self.entries = np.append(self.entries, np.array([*added, unknown], ENTRY))
        numbers = [self.numbers[word] for word in self.own]
        self.entries["listed"][numbers], self.entries["name"][numbers] = True, False
        # A name of the user's that is also a common word, such as Will, keeps the text's case.
        for (key, word), number in zip([*self.own.items()], numbers, strict=True):
            if number < self._first_new and is_common[number] and word.istitle():
                del self.own[key]
        return new

    def look_up(self, word: str) -> int:
        """Return the entry of a word in lower case, or failing that of its base form, or -1."""
        number = self.numbers.get(word)
        if number is None and len(word) <= MAX_LENGTH:
            forms = self.orthography.base_forms(word)
            number = next((self.numbers[form] for form in forms if form in self.numbers), None)
        return -1 if number is None else number

    def near(self, index: str, queries: Sequence[str], depth: int) -> tuple[Array, Array]:
        """Find the entries that may be near each query, as `DeletionIndex.near` does.

        `index` is `one_edit` or `two_edits` to search the spellings, or `sound` to search the
        phonetic keys. Up to `depth` letters are deleted from each query. Return two parallel
        arrays: the number of a query, and an entry whose distance from it has yet to be checked.
        """
        asked, found = self._indexes[index].near(spelled := Spelled.of(queries), depth)
        if self._own_indexes:
            more, own = self._own_indexes[index].near(spelled, depth)
            return np.append(asked, more), np.append(found, own + self._first_new)
        return asked, found


def _indexes(words: Sequence[str], sounds: Sequence[str]) -> dict[str, DeletionIndex]:
    return {
        name: DeletionIndex.of(Spelled.of(sounds if name == "sound" else words), depth)
        for name, depth in _DEPTHS.items()
    }


def _with_model_frequencies(entries: Array, model: NgramModel) -> Array:
    """Set each log frequency to the mean of the dictionary's and the model's, in place."""
    counted = entries["frequency"]
    modelled = np.where(entries["id"] == UNK, RAREST, model.unigrams()[entries["id"]])
    mean = np.where(np.isnan(counted), modelled, (modelled + counted) / 2)
    entries["frequency"] = np.maximum(mean, RAREST)
    return entries


class _Stored(NamedTuple):
    """The arrays of the cache, and what is unpacked from them. Lexicons do not change these."""

    arrays: Mapping[str, Array]
    words: Array
    sounds: Array
    numbers: dict[str, int]
    spelled: Spelled


# An experiment makes many correctors with one vocabulary, so the latest is kept in memory.
_latest: dict[Path, _Stored] = {}


def _stored(model: NgramModel, orthography: Orthography) -> _Stored:
    """Fetch the lexicon's arrays from the cache, where models with one vocabulary share them."""
    kind = type(orthography)
    facts = kind.__module__, kind.__qualname__, orthography.identity(), *vocabulary_facts(model)
    if stored := _latest.get(key := cache_folder() / cache_key(*facts)):
        return stored
    _latest.clear()
    arrays = cached_arrays("lexicon", lambda: _build(model, orthography), *facts)
    words, sounds = (str(arrays[part].data, "utf-8").split("\n") for part in ("words", "sounds"))
    numbers = dict(zip(words, range(len(words)), strict=True))
    texts = np.array(words, object), np.array(sounds, object)
    _latest[key] = stored = _Stored(arrays, *texts, numbers, Spelled.of(words))
    return stored


def _build(model: NgramModel, orthography: Orthography) -> Mapping[str, Array]:
    log.warning("Building the lexicon for %s, on first use only.", model.name)
    ids = _word_ids(model)
    counts = orthography.frequencies()
    homophones = [*orthography.homophones()]
    written = {*(orthography.dictionary() or ids)}
    # Acronyms are left out, since the same letters in lower case are more often a typo.
    listed = {word.lower() for word in written if is_word(word) and word[1:] == word[1:].lower()}
    names = listed - written
    listed |= counts.keys() | {
        word for word, usual in orthography.variants.items() if usual in written
    }
    words = sorted(word for word in listed | ids.keys() if len(word) <= MAX_LENGTH)
    numbers = {word: n for n, word in enumerate(words)}
    spoken, total = set().union(*homophones), sum(counts.values())

    def usual_spelling(word: str) -> str:
        may_be_regional = word in listed and (word in orthography.variants or word not in written)
        usual = orthography.usual_spelling(word) if may_be_regional else word
        return usual if usual in written and usual in numbers else word

    def entry(word: str) -> tuple[int, int, float, bool, bool, bool]:
        usual = usual_spelling(word)
        id = ids.get(word if word in written else usual, UNK)
        frequency = math.log(counts[usual] / total) if usual in counts else math.nan
        return id, numbers[usual], frequency, word in listed, word in names, word in spoken

    sounds = [*map(orthography.sound_of, words)]
    indexes = _indexes(words, sounds).items()
    return {
        "words": np.frombuffer("\n".join(words).encode(), np.uint8),
        "sounds": np.frombuffer("\n".join(sounds).encode(), np.uint8),
        "entries": np.array([*map(entry, words)], ENTRY),
        "letter_costs": letter_costs(Spelled.of(words)),
        "homophones": pairs_within(homophones, numbers),
        **{f"{name}_{k}": array for name, index in indexes for k, array in enumerate(index)},
    }


def _word_ids(model: NgramModel) -> dict[str, int]:
    """Map the model's words, in lower case, to their ids.

    Where the model has a word in several cases, the id of the lower-case form is used.
    """
    tokens = sorted(enumerate(model.words()), key=lambda token: token[1].islower())
    ids = {folded(token): id for id, token in tokens if is_word(token)}
    if not ids:
        raise RescorerError(f"{model.name} has no words. Give a model of a text in words.")
    return ids
