"""From a Chinese text to a lattice of words: every way to cut it, with or without a change."""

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
from rescorer_plugins.languages.zh.dictionary import UNKNOWN_SHARE, Dictionary, trie_of
from rescorer_plugins.languages.zh.layout import ChineseLayout
from rescorer_plugins.languages.zh.segmentation import Segmentation
from rescorer_plugins.languages.zh.trie import MATCH, Offers, Trie

# How far a change may be below the text without context, and still reach the search.
_LEAST_ODDS = -10.5


class Words(NamedTuple):
    """The words that might stand in a layout."""

    matches: Array
    ids: Array
    unigrams: Array
    shares: Array
    """The log share of its id's probability that a word takes, if that is `<unk>`."""
    own: Array

    def select(self, chosen: Array) -> "Words":
        return Words(*(column.take(chosen) for column in self))

    @classmethod
    def joined(cls, parts: Iterable["Words"]) -> "Words":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class WordList(NamedTuple):
    trie: Trie
    ids: Array
    unigrams: Array
    own: bool


class ChineseSpeller(Proposer):
    block_length = 1 << 14

    def __init__(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
        only_homophones: bool,
    ) -> None:
        self._dictionary = dictionary = Dictionary(model)
        self._channel = Channel(dictionary, weights, confusions, only_homophones)
        self._unigrams = np.maximum(model.unigrams(), LOG_PROBABILITY_FLOOR)
        self._lists = [
            WordList(dictionary.by_character, dictionary.ids, dictionary.unigrams, False)
        ]
        if own := [part for word in words for part in word.split()]:
            ids = dictionary.ids_of(own)
            self._lists.append(WordList(trie_of(own), ids, self._unigrams[ids], True))

    def propose(self, text: str, weights: Mapping[str, float]) -> Proposals:
        layout = ChineseLayout(text)
        rows, starts, pairs = self._channel.offers(layout.symbols, weights)
        firsts, lasts = starts[layout.types], starts[layout.types + 1]
        typed = self._typed(layout, Offers(rows, firsts, firsts + 1))
        spans = typed.matches["start"], typed.matches["end"]
        cut = Segmentation.of(*spans, typed.unigrams, len(firsts))
        opened, closed = (np.bincount(s[typed.own], minlength=len(firsts) + 1) for s in spans)
        editable = layout.editable & ((opened - closed).cumsum()[:-1] == 0)
        offers = Offers(rows, firsts, np.where(editable, lasts, firsts + 1))
        changed = []
        for each in self._lists:
            found = each.trie.matches(offers)
            gains = cut.gains(found["start"], found["end"], each.unigrams[found["key"]])
            odds = found["score"] + weights["lm"] * gains + weights["to_own_word"] * each.own
            likely = found.compress((found["place"] >= 0) & (odds > _LEAST_ODDS))
            changed.append(self._words(layout, each, likely))
        return _Proposals(layout, typed, cut, Words.joined(changed), self._channel, pairs, weights)

    def _typed(self, layout: ChineseLayout, offers: Offers) -> Words:
        """Each token alone, and the longer words that they make."""
        tokens = np.zeros(len(layout.types), MATCH)
        tokens["start"], tokens["end"] = np.arange(len(tokens)), np.arange(len(tokens)) + 1
        ids = self._dictionary.ids_of(["".join(t.split()) for t in layout.texts])[layout.types]
        shares = UNKNOWN_SHARE * ((ids == UNK) & layout.han)
        parts = [Words(tokens, ids, self._unigrams[ids] + shares, shares, np.zeros(len(ids), bool))]
        for each in self._lists:
            found = each.trie.matches(offers)
            longer = found[each.own | (found["end"] - found["start"] > 1)]
            parts.append(self._words(layout, each, longer))
        return Words.joined(parts)

    def _words(self, layout: ChineseLayout, source: WordList, found: Array) -> Words:
        """No word crosses a sentence's end, and no edit takes white space away."""
        whole = layout.sentence[found["start"]] == layout.sentence[found["end"] - 1]
        apart = np.append(layout.spans[:-1, 1] < layout.spans[1:, 0], False)
        found = found.compress(whole & ~((found["second"] >= 0) & apart[found["place"]]))
        ids, unigrams = source.ids[found["key"]], source.unigrams[found["key"]]
        shares = unigrams - self._unigrams[ids]
        return Words(found, ids, unigrams, shares, np.full(len(ids), source.own))


class _Proposals(Proposals):
    """An edit is of one character, or of two in a row. Its features are from its best word."""

    def __init__(
        self,
        layout: ChineseLayout,
        typed: Words,
        cut: Segmentation,
        changed: Words,
        channel: Channel,
        pairs: Array,
        weights: Mapping[str, float],
    ) -> None:
        self.spans, self.unknown = layout.spans, np.zeros(len(layout.types), bool)
        self._channel, self._han = channel, np.append(layout.han, False)
        self._typed = typed.select(cut.words)
        found = changed.matches
        gains = cut.gains(found["start"], found["end"], changed.unigrams)
        keys = found["place"].astype(int) << 44 | found["first"].astype(int) << 22
        keys |= found["second"] + 1
        order = np.lexsort((-gains, ~changed.own, keys))
        is_best, edits = np.diff(keys[order], prepend=-1) > 0, np.empty(len(found), int)
        edits[order], best = is_best.cumsum() - 1, order[is_best]
        self._best, self._gains, found = changed.select(best), gains[best], found.take(best)
        self._double = found["second"] >= 0
        self._pairs = (
            pairs[found["first"]],
            pairs[np.maximum(found["first"] * ~self._double, found["second"])],
        )
        self.nodes, self.targets = found["place"], found["place"] + 1 + self._double

        columns = self._in_context(np.arange(len(best))).items()
        context = np.append(sum(weights[name] * column for name, column in columns), 0)
        arcs = Words.joined([typed, changed])
        edits = np.append(np.full(len(typed.ids), -1), edits)
        starts, ends, scores = (arcs.matches[name] for name in ("start", "end", "score"))
        words = np.stack([arcs.ids, np.where(layout.ends[ends - 1], EOS, NO_WORD)], 1)
        builder = LatticeBuilder()
        builder.add_all(starts, ends, words, scores + context[edits] + weights["lm"] * arcs.shares)
        self.lattice, added = builder.build(layout.sentences)
        self.edits = edits[added]

    def _in_context(self, edits: Array) -> dict[str, Array]:
        best, nodes = self._best.select(edits), self.nodes[edits]
        typed, unigrams = self._typed.matches, self._typed.unigrams
        length, gains = best.matches["end"] - best.matches["start"], self._gains[edits]
        lengths = typed["end"] - typed["start"]
        alone = np.append((lengths == 1) & self._han[:-1], False)
        rare = alone & (np.append(unigrams, 0) < -10)
        return {
            "two_characters": self._double[edits],
            "unigram_gain": gains,
            "in_word": lengths[nodes] > 1,
            "in_word_frequency": (lengths[nodes] > 1) * (unigrams[nodes] + 12),
            "alone_frequency": alone[nodes] * (unigrams[nodes] + 9),
            "to_word": length > 1,
            "to_long_word": length > 2,
            "to_idiom": length > 3,
            "to_word_frequency": (length > 1) * (best.unigrams + 12),
            "word_to_word": (length > 1)
            & (typed["start"][nodes] == best.matches["start"])
            & (lengths[nodes] == length),
            "to_own_word": best.own,
            # Names and new words fall into single characters, which no one change explains.
            "after_single": alone[best.matches["start"] - 1],
            "before_single": alone[best.matches["end"]],
            "beside_rare": rare[best.matches["start"] - 1] | rare[best.matches["end"]],
            "at_edge": ~(self._han[nodes - 1] & self._han[self.targets[edits]]),
        }

    def features(self, edits: Array) -> dict[str, Array]:
        first, second = (self._channel.features(pairs[edits]) for pairs in self._pairs)
        double = self._double[edits].astype(np.float32)
        return {n: first[n] + double * second[n] for n in first} | self._in_context(edits)

    def describe(self, edit: int) -> tuple[str, str]:
        pairs = self._channel.pairs[[p[edit] for p in self._pairs[: 1 + self._double[edit]]]]
        kind = next((kind for name, kind in _KINDS.items() if pairs[name].all()), "real-word")
        return "".join(map(chr, pairs["meant"].tolist())), kind


_KINDS = {
    "same_pinyin": "homophone",
    "fuzzy_pinyin": "near-pinyin",
    "near_pinyin": "near-pinyin",
    "same_shape": "shape",
}
