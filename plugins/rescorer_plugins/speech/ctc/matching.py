"""Brings a network's labels and a model's tokens into one spelling, so that they can be matched."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.ngram.model import NgramModel
from rescorer.ngram.words.vocabulary import MARKERS, UNK
from rescorer.runtime.keys import remembered
from rescorer.runtime.notes import log
from rescorer.text.pieces import find_word_mark, spelled, whole_characters
from rescorer.text.spacing import SPACE_BESIDE_UNSPACED, joined, words_or_characters
from rescorer_plugins.speech.ctc.beam_search.alphabet import Alphabet, Spellings
from rescorer_plugins.speech.ctc.beam_search.lexicon import TokenTrie, build_token_trie
from rescorer_plugins.speech.ctc.beam_search.phrases import Phrases, build_phrases
from rescorer_plugins.speech.ctc.beam_search.spelling_model import SpellingModel, train_spelling
from rescorer_plugins.speech.spoken_names import SPOKEN_MARK

# A tokenizer of words leaves these two whole, and any other cuts them up.
_PROBE = "xylqz zyxqv"


class LabelMatch(NamedTuple):
    """The tables of the search for one set of labels and one model."""

    labels: Spellings
    trie: TokenTrie
    speller: SpellingModel
    phrases: Phrases
    shown: list[str]
    """The text that each label puts in the output."""
    forms: dict[str, str]
    """How words are written where the labels cannot show their capitals."""

    def written(self, text: str) -> str:
        """Turn the shown texts of some labels, end to end, into a transcript."""
        words = whole_characters(text).split()
        return joined([self.forms.get(word, word) for word in words] if self.forms else words)


@remembered
def match(
    labels: tuple[str, ...], model: NgramModel, listed: tuple[tuple[str, ...], ...]
) -> LabelMatch:
    """Match the texts of some labels to a model, and to the spoken variants of listed phrases."""
    tokenize = model.tokenizer.spaced
    probe = tokenize([_PROBE])[0].split()
    of_pieces = len(probe) > len(_PROBE.split())
    tokens = model.words()[len(MARKERS) :]
    if of_pieces:
        texts = spelled([*probe, *tokens], find_word_mark([*probe, *tokens]))
        probe, tokens = texts[: len(probe)], texts[len(probe) :]
    letters, unigrams = "".join(labels), model.unigrams()
    single_case = letters in (letters.lower(), letters.upper())
    fold = _case_of(tokens, single_case) if tokens else _own_case(letters)
    is_faithful = all(_folds_faithfully(letter, fold) for letter in {*letters})
    fold = fold if is_faithful else _caseless
    dropped = {ord(c): " " for c in {*letters} if _is_dropped(c, tokenize)}
    matched = [fold(label).translate(dropped) for label in labels]
    if " " not in "".join(probe):  # Otherwise a mark before each character would cut up words.
        matched = [SPACE_BESIDE_UNSPACED.sub("", label) for label in matched]

    likeliest_last = np.argsort(unigrams[len(MARKERS) :], kind="stable").tolist()
    ids = {fold(tokens[n]): n + len(MARKERS) for n in likeliest_last}
    alphabet = Alphabet.of(matched, [*ids])
    ids = dict(compress(ids.items(), alphabet.can_spell([*ids]).tolist()))
    if tokens and not ids:
        raise RescorerError(
            f"The labels can spell no word of {model.name}. Give a model of their language with "
            "-m, or -m none."
        )
    speller = train_spelling(*alphabet.encode([*ids]), len(alphabet.characters))
    phrases = _spellable_phrases(listed, lambda text: fold(text).translate(dropped), alphabet)
    unknown = [word for phrase in phrases for word in phrase.split() if not of_pieces]
    all_ids = dict.fromkeys(unknown, UNK) | ids
    # Labels keep their case if folding would misspell, or if the model's tokenizer folds it anyway.
    tokenizer_folds = tokenize([_PROBE.upper()]) == tokenize([_PROBE])
    keeps_case = not is_faithful or (tokenizer_folds and not single_case)
    forms = {}
    if not (keeps_case or of_pieces):
        forms = {w: form for w, n in ids.items() if (form := tokens[n - len(MARKERS)]) != w}
    return LabelMatch(
        alphabet.spellings(matched),
        build_token_trie(all_ids, unigrams, alphabet, "".join(probe), of_pieces),
        speller,
        build_phrases([f" {' '.join(words_or_characters(each))} " for each in phrases], alphabet),
        [*labels] if keeps_case else [*map(fold, labels)],
        forms,
    )


def _case_of(tokens: Sequence[str], single_case: bool) -> Callable[[str], str]:
    """Return the function that puts text into the model's case, or `str` if both mix cases."""
    lower, upper = (sum(map(test, tokens)) for test in (str.islower, str.isupper))
    if upper > lower:
        return str.upper
    has_capitals = any(token != token.lower() for token in tokens)
    return str if has_capitals and not single_case else str.lower


def _own_case(letters: str) -> Callable[[str], str]:
    """Return the function that puts text into the case of some letters, if they have only one."""
    return str.lower if letters.islower() else str.upper if letters.isupper() else str


def _folds_faithfully(letter: str, fold: Callable[[str], str]) -> bool:
    """Say whether a letter has one counterpart in the other case, wherever it stands in a word.

    German ß, Greek Σ and the dotted capital and dotless small i of Turkish do not.
    """
    folded, at_end = fold(letter), fold(f"a{letter}")[1:]
    return folded == at_end and letter in (folded, folded.swapcase())


def _caseless(text: str) -> str:
    """Merge all letters that share a capital, dotted or not. This is for matching, not showing."""
    return text.upper().casefold().replace("\N{COMBINING DOT ABOVE}", "")


def _as_spoken(phrase: str, alphabet: Alphabet) -> str:
    """Drop the accents that the labels lack, and make a space of each mark that they lack."""

    def nearest(character: str) -> str:
        for letter in (character, unicodedata.normalize("NFD", character)[0]):
            if alphabet.has(letter):
                return letter
        return " " if unicodedata.category(character)[0] == "P" else character

    return " ".join("".join(map(nearest, phrase)).split())


def _is_dropped(character: str, tokenize: Callable[[Sequence[str]], Sequence[str]]) -> bool:
    """Say whether the model's tokenizer takes a character for a space, as it may a comma."""
    is_mark = not character.isalnum() and unicodedata.category(character) != "Cs"  # Cs is a byte.
    return is_mark and tokenize([f"a{character}b"])[0].split() == (tokenize(["a b"])[0].split())


def _spellable_phrases(
    listed: Sequence[Sequence[str]], normalise: Callable[[str], str], alphabet: Alphabet
) -> list[str]:
    """Return the variants of the phrases that the labels can spell, and name a phrase with none."""

    def spelling(variant: str) -> str:
        text = _as_spoken(normalise(variant), alphabet)
        keeps_marks = SPOKEN_MARK.findall(text) == SPOKEN_MARK.findall(variant)
        return text if keeps_marks and all(map(alphabet.has, text)) else ""

    usable = [[*filter(None, map(spelling, each))] for each in listed]
    if lost := [variants[0] for variants, kept in zip(listed, usable, strict=True) if not kept]:
        name = quote(lost[0]) + (f" (nor {len(lost) - 1:,} more)" if len(lost) > 1 else "")
        log.warning(
            "The labels cannot spell %s, so it is not boosted. Write it as it is spoken.", name
        )
    return [*dict.fromkeys(text for each in usable for text in each)]
