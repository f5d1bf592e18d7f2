"""Turns Chinese text into a lattice of every way to cut it into words, changed or not."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.plugin_api import (
    EOS,
    LOG_PROBABILITY_FLOOR,
    NO_WORD,
    UNK,
    Array,
    LatticeBuilder,
    NgramModel,
    Proposals,
    Proposer,
)
from rescorer_plugins.languages.zh.channel import Channel
from rescorer_plugins.languages.zh.dictionary import UNKNOWN_CHARACTER, Dictionary, trie_of
from rescorer_plugins.languages.zh.features import character_features, grammar_features
from rescorer_plugins.languages.zh.layout import ChineseLayout
from rescorer_plugins.languages.zh.misspellings import fixes_misspelling
from rescorer_plugins.languages.zh.segmentation import Segmentation
from rescorer_plugins.languages.zh.traditional import SimplifiedView, as_simplified
from rescorer_plugins.languages.zh.trie import MATCH, Offers, Trie
from rescorer_plugins.spelling.noisy_channel.context.fits import fits_of
from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork
from rescorer_plugins.spelling.noisy_channel.features import weighted
from rescorer_plugins.spelling.noisy_channel.pairs import packed
from rescorer_plugins.spelling.noisy_channel.token_table import after, before

# A change reaches the search only if its unigram log odds against the text are above this.
_LEAST_ODDS = -10.5
# A word of the user's that the model lacks has this log probability.
_OWN_WORD = math.log(1e-6)
_COMMON_WORD = math.log(1e-5)
_SUFFIXES, _POSITIONS = "式型性化版级", "前后上下左右里外往"


class Words(NamedTuple):
    """Parallel arrays of the words that might stand at some place of a layout."""

    matches: Array
    """A `MATCH` record for each word, with the tokens that it spans and the changes it makes."""
    ids: Array
    unigrams: Array
    shares: Array
    """The log of the share of `<unk>` that the word takes if the model lacks it, or else 0."""
    own: Array
    """Whether the word is one of the user's own."""

    def select(self, chosen: Array) -> "Words":
        return Words(*(column.take(chosen) for column in self))

    @classmethod
    def joined(cls, parts: Iterable["Words"]) -> "Words":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class WordList(NamedTuple):
    """The dictionary's words or the user's `own`, with the id and unigram of each trie key."""

    trie: Trie
    ids: Array
    unigrams: Array
    own: bool


class ChineseSpeller(Proposer):
    """Proposes to replace characters, where the replacement makes a likely word."""

    block_length = 1 << 14

    def __init__(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
        only_homophones: bool,
        network: ContextNetwork | None = None,
    ) -> None:
        self.network = network
        self.dictionary = dictionary = Dictionary(model)
        confusions = [[*map(as_simplified, each)] for each in confusions]
        self.channel = Channel(dictionary, weights, confusions, only_homophones)
        self._unigrams = np.maximum(model.unigrams(), LOG_PROBABILITY_FLOOR)
        self._lists = [
            WordList(dictionary.by_character, dictionary.ids, dictionary.unigrams, False)
        ]
        if own := [as_simplified(part) for word in words for part in word.split()]:
            ids = dictionary.ids_of(own)
            unigrams = np.where(ids == UNK, _OWN_WORD, self._unigrams[ids])
            self._lists.append(WordList(trie_of(own), ids, unigrams, True))

    def propose(self, text: str, weights: Mapping[str, float]) -> Proposals:
        view = SimplifiedView(text)
        layout = ChineseLayout(view.text)
        rows, starts, pairs = self.channel.offers(layout.symbols, weights)
        firsts, lasts = starts[layout.types], starts[layout.types + 1]
        typed = self._typed(layout, Offers(rows, firsts, firsts + 1))
        spans = typed.matches["start"], typed.matches["end"]
        cut = Segmentation.of(*spans, typed.unigrams, len(firsts))
        # The characters of the user's own words never change.
        opened, closed = (np.bincount(s[typed.own], minlength=len(firsts) + 1) for s in spans)
        editable = layout.editable & ((opened - closed).cumsum()[:-1] == 0)
        lengths = (spans[1] - spans[0])[cut.words]  # This is the length of each token's word.
        editable &= ~(_is_taiwanese_usage(view, layout, lengths) | _may_stand(layout, lengths))
        offers = Offers(rows, firsts, np.where(editable, lasts, firsts + 1))
        changed = []
        for each in self._lists:
            found = each.trie.matches(offers)
            gains = cut.gains(found["start"], found["end"], each.unigrams[found["key"]])
            odds = found["score"] + weights["lm"] * gains + weights["to_own_word"] * each.own
            likely = found.compress((found["place"] >= 0) & (odds > _LEAST_ODDS))
            changed.append(self._words(layout, each, likely))
        return _Proposals(self, view, layout, typed, cut, Words.joined(changed), pairs, weights)

    def _typed(self, layout: ChineseLayout, offers: Offers) -> Words:
        """Return the words of the unchanged text: each token alone, and the longer words."""
        tokens = np.zeros(len(layout.types), MATCH)
        tokens["start"], tokens["end"] = np.arange(len(tokens)), np.arange(len(tokens)) + 1
        ids = self.dictionary.ids_of(["".join(t.split()) for t in layout.texts])[layout.types]
        shares = (UNKNOWN_CHARACTER - self._unigrams[UNK]) * ((ids == UNK) & layout.han)
        parts = [Words(tokens, ids, self._unigrams[ids] + shares, shares, np.zeros(len(ids), bool))]
        for each in self._lists:
            found = each.trie.matches(offers)
            longer = found[each.own | (found["end"] - found["start"] > 1)]
            parts.append(self._words(layout, each, longer))
        return Words.joined(parts)

    def _words(self, layout: ChineseLayout, source: WordList, found: Array) -> Words:
        """Make words of a trie's matches.

        A match is dropped if it crosses the end of a sentence, or if it changes two characters that
        have white space between them, which the edit would remove.
        """
        whole = layout.sentence[found["start"]] == layout.sentence[found["end"] - 1]
        apart = np.append(layout.spans[:-1, 1] < layout.spans[1:, 0], False)
        found = found.compress(whole & ~((found["second"] >= 0) & apart[found["place"]]))
        ids, unigrams = source.ids[found["key"]], source.unigrams[found["key"]]
        shares = unigrams - self._unigrams[ids]
        return Words(found, ids, unigrams, shares, np.full(len(ids), source.own))


class _Proposals(Proposals):
    """The lattice of the typed words and the changed ones.

    An edit replaces one character, or two in a row. Several words may make the same edit, and the
    edit takes its features from the best of them.
    """

    def __init__(
        self,
        speller: ChineseSpeller,
        view: SimplifiedView,
        layout: ChineseLayout,
        typed: Words,
        cut: Segmentation,
        changed: Words,
        pairs: Array,
        weights: Mapping[str, float],
    ) -> None:
        self.spans, self.foreign = layout.spans, layout.foreign
        self.unknown = np.zeros(len(layout.types), bool)
        self._channel, self._view, self._layout = speller.channel, view, layout

        gains = cut.gains(changed.matches["start"], changed.matches["end"], changed.unigrams)
        edit_of_word, best_words = _group_by_edit(changed, gains)
        self._best = changed.select(best_words)
        matches = self._best.matches
        self._double = matches["second"] >= 0
        self.nodes, self.targets = matches["place"], matches["place"] + 1 + self._double
        # An edit of one character has the same pair as its first and its last.
        last_offers = np.where(self._double, matches["second"], matches["first"])
        self._pairs = pairs[matches["first"]], pairs[last_offers]

        columns = self._character_features(cut, weights)
        self._columns = columns | self._word_features(
            speller, typed.select(cut.words), gains[best_words], columns["characters"]
        )

        arcs = Words.joined([typed, changed])
        edit_of_arc = np.append(np.full(len(typed.ids), -1), edit_of_word)
        # An arc that makes no edit has the index -1, which picks the 0 that is appended here.
        edit_scores = np.append(weighted(self._columns, weights), 0)[edit_of_arc]
        scores = arcs.matches["score"] + edit_scores + weights["lm"] * arcs.shares
        starts, ends = arcs.matches["start"], arcs.matches["end"]
        words = np.stack([arcs.ids, np.where(layout.ends[ends - 1], EOS, NO_WORD)], 1)
        builder = LatticeBuilder()
        builder.add_all(starts, ends, words, scores)
        self.lattice, added = builder.build(layout.sentences)
        self.edits = edit_of_arc[added]

    def _fit_gains(self, network: ContextNetwork) -> Array:
        """Return how much better each edit's characters fit than the typed ones, taken singly."""
        doubles = np.flatnonzero(self._double)
        edits = np.append(np.arange(len(self.nodes)), doubles)
        places = np.append(self.nodes, self.nodes[doubles] + 1).astype(np.int64)
        meant = self._channel.pairs["meant"][np.append(self._pairs[0], self._pairs[1][doubles])]
        codes, which = np.unique(meant, return_inverse=True)
        spans = np.column_stack([places, places + 1])
        fits = fits_of(network, self._layout, spans, [*map(chr, codes.tolist())], which)
        return np.bincount(edits, fits.gain, len(self.nodes))

    def _character_features(
        self, cut: Segmentation, weights: Mapping[str, float]
    ) -> dict[str, Array]:
        """Return the features that come from each edit's characters, and from grammar."""
        layout, nodes, best, single = self._layout, self.nodes, self._best.matches, ~self._double
        first, last = (self._channel.pairs["meant"][each] for each in self._pairs)
        # The 得 of a common word such as 觉得 is no particle.
        ends_word = (best["start"] == nodes - 1) & (best["end"] == nodes + 1)
        is_free = single & ~(ends_word & (self._best.unigrams > _COMMON_WORD))
        is_free &= weights["particle_odds"] != 0  # This saves loading a classifier that is off.
        columns = character_features(layout, nodes, first, last * self._double, weights)
        columns |= grammar_features(layout, cut, nodes, first, is_free)
        # The character model has learned its text's slips of function words, so those ignore it.
        columns["characters"] *= columns["particle_odds"] + columns["zai_odds"] == 0
        columns["misspelling"] = fixes_misspelling(layout, cut, nodes, first) & single
        columns["traditional"] = self._view.is_traditional[layout.spans[nodes, 0]]
        return columns

    def _word_features(
        self, speller: ChineseSpeller, typed: Words, gains: Array, character_gains: Array
    ) -> dict[str, Array]:
        """Compare each edit's best word with the typed words there. `typed` has each token's word.

        The constants that are added are typical values, which keep the features near 0.
        """
        layout, best, nodes = self._layout, self._best, self.nodes
        starts, ends = best.matches["start"], best.matches["end"]
        length, lengths = ends - starts, typed.matches["end"] - typed.matches["start"]
        in_word, to_word, frequency = lengths[nodes] > 1, length > 1, typed.unigrams[nodes]
        same_span = (typed.matches["start"][nodes] == starts) & (lengths[nodes] == length)
        # The extra False is read for the places before the first token and after the last.
        han = np.append(layout.han, False)
        alone = np.append((lengths == 1) & layout.han, False)
        rare = alone & (np.append(typed.unigrams, 0) < -10)
        size = np.log(np.maximum(np.diff(layout.sentences)[layout.sentence[nodes]], 10) / 40)
        # A key stands for one word within one sentence.
        keys = packed(layout.sentence, typed.ids)
        _, which, tokens_with_key = np.unique(keys, return_inverse=True, return_counts=True)
        is_in_sentence = np.isin(packed(layout.sentence[starts], best.ids), keys)
        fits = self._fit_gains(speller.network) if speller.network else np.zeros(len(nodes))
        is_name = speller.dictionary.is_name
        return {
            "two_characters": self._double,
            "unigram_gain": gains,
            "in_word": in_word,
            "in_word_frequency": in_word * (frequency + 12),
            "alone_frequency": alone[nodes] * (frequency + 9),
            "to_word": to_word,
            "to_long_word": length > 2,
            "to_idiom": length > 3,
            "to_word_frequency": to_word * (best.unigrams + 12),
            "word_to_word": to_word & same_span,
            "to_own_word": best.own,
            # Names and new words fall into single characters, which no one change explains.
            "after_single": alone[starts - 1],
            "before_single": alone[ends],
            "beside_rare": rare[starts - 1] | rare[ends],
            "context": fits,
            "context_single": fits * ~to_word,
            "sentence_length": size,
            "in_word_of_short_text": in_word * np.maximum(-size, 0),
            "in_name": in_word & is_name[typed.ids[nodes]],
            "to_name": to_word & is_name[best.ids],
            "characters_single": character_gains * alone[nodes] * ~to_word,
            "in_title": layout.in_title()[nodes],
            "numeral": layout.among("二三四五六七八九")[nodes],
            "single_to_single": alone[nodes] & ~to_word,
            "to_word_in_text": to_word & is_in_sentence & (best.ids != UNK),
            "typed_repeated": in_word & (tokens_with_key[which] > lengths)[nodes],
            "at_edge": ~(han[nodes - 1] & han[self.targets]),
        }

    def features(self, edits: Array) -> dict[str, Array]:
        first, second = (self._channel.features(pairs[edits]) for pairs in self._pairs)
        double = self._double[edits].astype(np.float32)
        of_pairs = {name: first[name] + double * second[name] for name in first}
        return of_pairs | {name: column[edits] for name, column in self._columns.items()}

    def describe(self, edit: int) -> tuple[str, str]:
        pairs = self._channel.pairs[[p[edit] for p in self._pairs[: 1 + self._double[edit]]]]
        kind = next((kind for name, kind in _KINDS.items() if pairs[name].all()), "real-word")
        meant = "".join(map(chr, pairs["meant"].tolist()))
        return self._view.written(int(self.spans[self.nodes[edit], 0]), meant), kind


def _is_taiwanese_usage(view: SimplifiedView, layout: ChineseLayout, lengths: Array) -> Array:
    """Mark the tokens of traditional text that are in a word, given each word's length.

    The models know only the mainland's usage, to which Taiwan's choice of word looks like a slip.
    """
    offsets = layout.spans[:, 0]
    return view.is_regional[offsets] | (view.is_traditional[offsets] & (lengths > 1))


def _may_stand(layout: ChineseLayout, lengths: Array) -> Array:
    """Mark the characters that are grammatical where the models expect a commoner homophone.

    A suffix such as 式 makes new words that no dictionary has. And 再 means "further" where it
    starts a clause and a word of position follows, as in 再后面.
    """
    is_suffix = layout.among(_SUFFIXES) & (lengths == 1) & before(lengths > 1)
    is_further = layout.among("再") & ~before(layout.han) & after(layout.among(_POSITIONS))
    return is_suffix | is_further


def _group_by_edit(changed: Words, gains: Array) -> tuple[Array, Array]:
    """Number the distinct edits by place. Return each word's edit, and each edit's best word.

    Words make the same edit if they take the same offers at the same place. The best word is one of
    the user's own if there is any, and then the one with the highest gain.
    """
    matches = changed.matches
    keys = matches["place"].astype(int) << 44 | matches["first"].astype(int) << 22
    keys |= matches["second"] + 1
    order = np.lexsort((-gains, ~changed.own, keys))
    is_best = np.diff(keys[order], prepend=-1) > 0
    edit_of_word = np.empty(len(matches), int)
    edit_of_word[order] = is_best.cumsum() - 1
    return edit_of_word, order[is_best]


# The first of these traits that all of an edit's pairs have gives the kind of the edit.
_KINDS = {
    "same_pinyin": "homophone",
    "fuzzy_pinyin": "near-pinyin",
    "near_pinyin": "near-pinyin",
    "same_shape": "shape",
}
