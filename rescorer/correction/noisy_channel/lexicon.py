"""Every known word in lower case, with what is known of it and indexes to find it by."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations

import numpy as np
from jellyfish import metaphone

from rescorer.correction.noisy_channel.deletion_index import DeletionIndex, Spelled
from rescorer.correction.noisy_channel.error_model import MAX_LENGTH
from rescorer.correction.noisy_channel.letters import letter_costs
from rescorer.correction.noisy_channel.tokens import folded, is_word
from rescorer.errors import RescorerError
from rescorer.io.cache import cached_arrays, fingerprint
from rescorer.ngram.cache_keys import vocabulary_key
from rescorer.ngram.model import NgramModel
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer_plugins.languages.en import dictionaries

# Raise this when the same sources should give a different lexicon.
_RECIPE = 2
RAREST = math.log(1e-8)
ENTRY = np.dtype(
    [
        ("id", "<i4"),  # In the model, which may know the word by its American spelling.
        ("variant", "<i4"),  # The entry of that spelling, or else its own.
        ("frequency", "<f4"),  # A log, from RAREST up. As stored, without the model's say, or NaN.
        ("listed", "?"),  # In a dictionary. A model has also learned slang and misspellings.
        ("name", "?"),  # Listed only with a capital.
        ("spoken", "?"),  # In CMUdict.
    ],
    align=True,
)
_DEPTHS = {"one_edit": 1, "two_edits": 2, "sound": 1}


def sound_of(word: str) -> str:
    return metaphone(word.replace("'", "")) or word


class Lexicon:
    """The user's own words come last, and have indexes of their own."""

    def __init__(self, model: NgramModel, own: Sequence[str]) -> None:
        self.is_english = _is_english(model)
        arrays = _stored(model, self.is_english)
        entries, counted = arrays["entries"], arrays["entries"]["frequency"]
        modelled = np.where(entries["id"] == UNK, RAREST, model.unigrams()[entries["id"]])
        mean = np.where(np.isnan(counted), modelled, (modelled + counted) / 2)
        entries["frequency"] = np.maximum(mean, RAREST)
        words, sounds = (
            str(arrays[name].data, "utf-8").split("\n") for name in ("words", "sounds")
        )
        self.numbers = dict(zip(words, range(len(words)), strict=True))
        self.own = {folded(word): word for word in own if len(word) <= MAX_LENGTH}
        new, self._first_new = [word for word in self.own if word not in self.numbers], len(words)
        self.numbers |= {word: n for n, word in enumerate(new, len(words))}
        added = [(UNK, self.numbers[word], RAREST, True, False, False) for word in new]
        # The last entry, at -1, is for any word that is not known.
        self.entries = np.append(entries, np.array([*added, (UNK, -1, RAREST, 0, 0, 0)], ENTRY))
        own_numbers = [self.numbers[word] for word in self.own]
        common = (self.entries["listed"] & ~self.entries["name"])[: len(words)]
        # A name of the user's that is also a common word, such as Will, keeps the text's case.
        self.own = {
            key: word
            for (key, word), n in zip(self.own.items(), own_numbers, strict=True)
            if n >= len(words) or not (common[n] and word.istitle())
        }
        self.entries["listed"][own_numbers], self.entries["name"][own_numbers] = True, False
        self.words = np.array(words + new, object)
        self.sounds = np.array([*sounds, *map(sound_of, new)], object)
        self.spelled = Spelled.of(words + new)
        self.letters = frozenset(map(chr, np.flatnonzero(np.bincount(self.spelled.codes)).tolist()))
        self.letter_costs = arrays["letter_costs"]
        self.homophones: Array = arrays["homophones"]
        """Sorted pairs of entries, as `pair_keys` makes them."""
        self._indexes = {n: DeletionIndex(arrays[f"{n}_0"], arrays[f"{n}_1"]) for n in _DEPTHS}
        self._own_indexes = _indexes(new, self.sounds[len(words) :].tolist()) if new else {}

    def near(self, index: str, queries: Sequence[str], depth: int) -> tuple[Array, Array]:
        """Pairs of a query's number and an entry that may be near it."""
        asked, found = self._indexes[index].near(spelled := Spelled.of(queries), depth)
        if self._own_indexes:
            more, own = self._own_indexes[index].near(spelled, depth)
            return np.append(asked, more), np.append(found, own + self._first_new)
        return asked, found


def pair_keys(sets: Iterable[Iterable[str]], numbers: Mapping[str, int]) -> Array:
    """Each ordered pair within each set of known words, as first << 32 | second."""
    known = ({numbers[word] for word in words if word in numbers} for words in sets)
    return np.unique(
        np.array([a << 32 | b for s in known for a, b in permutations(s, 2)], np.int64)
    )


def _indexes(words: Sequence[str], sounds: Sequence[str]) -> dict[str, DeletionIndex]:
    return {
        name: DeletionIndex.of(Spelled.of(sounds if name == "sound" else words), depth)
        for name, depth in _DEPTHS.items()
    }


def _is_english(model: NgramModel) -> bool:
    """A model's language is en unless it was given, so its commonest words have a say too."""
    tokens = model.vocabulary.texts(np.argsort(-model.unigrams(), kind="stable")[:200])
    words = [folded(token) for token in tokens if is_word(token)]
    listed = dictionaries.source_files()["symspellpy"].read_text("utf-8-sig")
    known = sum(f"\n{word} " in listed or word == "the" for word in words)
    return model.language.lower().startswith("en") and known > 0.7 * len(words)


def _stored(model: NgramModel, is_english: bool) -> Mapping[str, Array]:
    """Models with one vocabulary share it."""
    sources = " ".join(map(fingerprint, dictionaries.source_files().values()))
    name = f"lexicon-{_RECIPE}-{vocabulary_key(model, f'{sources} {is_english}'.encode())}"
    return cached_arrays(name, lambda: _build(model, is_english))


def _build(model: NgramModel, is_english: bool) -> Mapping[str, Array]:
    log.warning("Building the lexicon for %s, on first use only.", model.name)
    # Of a word's forms, that in lower case stands for all.
    tokens = sorted(enumerate(model.words()), key=lambda token: token[1].islower())
    ids = {folded(token): id for id, token in tokens if is_word(token)}
    if not ids:
        raise RescorerError(f"{model.name} has no words. Give a model of a text in words.")
    counts = dictionaries.frequencies()
    written = {*dictionaries.dictionary_words()} if is_english else {*ids}
    sounds = dictionaries.pronunciations() if is_english else {}
    total, counts = sum(counts.values()), counts if is_english else {}
    # In lower case, an acronym is more often a slip than itself.
    listed = {word.lower() for word in written if is_word(word) and word[1:] == word[1:].lower()}
    names, listed = listed - written, listed | counts.keys()
    listed |= {
        british for british, word in dictionaries.BRITISH.items() if is_english and word in written
    }
    words = sorted(word for word in listed | ids.keys() if len(word) <= MAX_LENGTH)
    numbers, spoken = {word: n for n, word in enumerate(words)}, set().union(*sounds.values())

    def entry(word: str) -> tuple[int, int, float, bool, bool, bool]:
        is_british = is_english and (word in dictionaries.BRITISH or word not in written)
        variant = dictionaries.american(word) if is_british else word
        variant = variant if variant in written and variant in numbers and word in listed else word
        id = ids.get(word if word in written else variant, UNK)
        frequency = math.log(counts[variant] / total) if variant in counts else math.nan
        return id, numbers[variant], frequency, word in listed, word in names, word in spoken

    keys = [*map(sound_of, words)]
    return {
        "words": np.frombuffer("\n".join(words).encode(), np.uint8),
        "sounds": np.frombuffer("\n".join(keys).encode(), np.uint8),
        "entries": np.array([*map(entry, words)], ENTRY),
        "letter_costs": letter_costs(Spelled.of(words)),
        "homophones": pair_keys(sounds.values(), numbers),
        **{
            f"{n}_{k}": a for n, index in _indexes(words, keys).items() for k, a in enumerate(index)
        },
    }
