"""From a text to a lattice: each word, and what it might have been meant as."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from rescorer.correction.contracts import Proposals, Proposer
from rescorer.correction.noisy_channel.candidates import CandidateGenerator, Candidates
from rescorer.correction.noisy_channel.layout import Layout
from rescorer.correction.noisy_channel.lexicon import Lexicon
from rescorer.correction.noisy_channel.orthography import Orthography
from rescorer.correction.noisy_channel.pairs import pairs_within
from rescorer.correction.noisy_channel.tokens import folded, words_in
from rescorer.decoding.lattice import CUT, NO_WORD, Lattice
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.ngram.words.vocabulary import EOS, UNK
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.runtime.arrays import Array, starts_of

# The share of the model's <unk> that a word of the lexicon takes if the model lacks it.
UNKNOWN_SHARE = 0.1
# The candidates that reach the search, and how far below a word they may be without context.
_MOST_FOR_WORD, _MOST_FOR_NON_WORD = 12, 20
_LEAST_ODDS = -14.0


class Speller(Proposer):
    def __init__(
        self,
        model: NgramModel,
        orthography: Orthography,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
        only_homophones: bool,
    ) -> None:
        if [token.text for token in model.tokenizer.tokenize("some words")] != ["some", "words"]:
            raise RescorerError(
                f"The tokens of {model.name} are not words. Give a model of words first."
            )
        self.only_homophones = only_homophones
        self._unigrams = np.maximum(model.unigrams(), LOG_PROBABILITY_FLOOR)
        words = [part for word in words for part in words_in(word)]
        confusions = [[*map(folded, members)] for members in confusions]
        self.lexicon = Lexicon(model, orthography, [*chain.from_iterable(confusions), *words])
        self._own_words = {*map(folded, words)}
        self._own = np.array([self.lexicon.numbers.get(word, -1) for word in self._own_words], int)
        keys = pairs_within([*orthography.confusions, *confusions], self.lexicon.numbers)
        self._generator = CandidateGenerator(self.lexicon, weights, keys, only_homophones)

    def propose(self, text: str, weights: Mapping[str, float]) -> Proposals:
        layout = Layout(text, self.lexicon, self._own_words, merging=not self.only_homophones)
        found = self._generator.candidates(layout.words, layout.numbers, layout.merges)
        is_own = np.isin(found.first, self._own) & (found.second == NO_WORD)
        found.columns["to_own_word"] = is_own & found.columns["non_word"]
        typed, ids = layout.numbers[found.owners], self.lexicon.entries["id"]
        typed_ids, meant_ids = ids[typed], ids[found.first]
        scores = sum(weights.get(name, 0.0) * column for name, column in found.columns.items())
        shares_gained = (meant_ids == UNK).astype(int) - ((typed_ids == UNK) & (typed >= 0))
        scores = scores + weights["lm"] * math.log(UNKNOWN_SHARE) * shares_gained
        # The second part of a split is left out of this estimate, since the first may foretell it.
        odds = scores + weights["lm"] * (self._unigrams[meant_ids] - self._unigrams[typed_ids])
        # A name is left alone, unless it is nearly one of the user's own words.
        allowed = np.where(layout.names[found.owners], is_own, odds > _LEAST_ODDS)
        chosen = self._best_few(np.flatnonzero(allowed), odds, found.owners, layout.numbers)
        return _Proposals(self, layout, found.select(chosen), scores[chosen], weights)

    def _best_few(self, rows: Array, odds: Array, owners: Array, numbers: Array) -> Array:
        """Sort these candidates by word and then by their odds, and keep each word's first few."""
        rows = rows[np.lexsort((-odds[rows], owners[rows]))]
        owners = owners[rows]
        ranks = np.arange(len(rows)) - np.searchsorted(owners, owners)
        most = np.where(self.lexicon.entries["listed"][numbers], _MOST_FOR_WORD, _MOST_FOR_NON_WORD)
        return rows[ranks < most[owners]]


class _Proposals(Proposals):
    """A node's arcs are its token, the candidates for that, and any merge with the next."""

    def __init__(
        self,
        speller: Speller,
        layout: Layout,
        found: Candidates,
        scores: Array,
        weights: Mapping[str, float],
    ) -> None:
        self._lexicon, self._layout, self._found = speller.lexicon, layout, found
        self.spans, self.unknown = layout.spans, layout.unknown & (not speller.only_homophones)
        self._kinds = np.select(
            [found.columns[n] for n in _KINDS], [*_KINDS.values()], "real-word"
        ).tolist()
        # The last of these, at -1, is for a token that has no word to replace.
        firsts = np.searchsorted(found.owners, np.arange(len(layout.words) + 1))
        counts = np.append(np.diff(firsts), 0)
        own, merged = counts[layout.word_of], counts[layout.merge_of]
        arcs = starts_of(1 + own + merged)
        nodes = np.repeat(np.arange(len(own)), 1 + own + merged)
        places = np.arange(len(nodes)) - arcs[nodes] - 1
        merging, changing = places >= own[nodes], np.flatnonzero(places >= 0)
        rows = np.where(
            merging, firsts[layout.merge_of][nodes], firsts[layout.word_of][nodes] + places
        )
        rows, ids = rows[changing], self._lexicon.entries["id"]
        words = np.full((len(nodes), 4), NO_WORD, np.int32)
        words[:, 0] = np.where(layout.cuts, CUT, NO_WORD)[nodes]
        words[arcs[:-1], 1] = layout.ids
        words[changing, 1] = ids[found.first][rows]
        words[changing, 2] = np.where(found.second == NO_WORD, NO_WORD, ids[found.second])[rows]
        words[:, 3] = np.where(layout.ends, EOS, NO_WORD)[nodes + merging]
        context = sum(weights.get(name, 0.0) * column for name, column in layout.columns.items())
        totals = np.zeros(len(nodes), np.float32)
        totals[changing] = scores[rows] + np.asarray(context)[nodes[changing]]
        self.lattice = Lattice(layout.sentences, arcs, nodes + 1 + merging, words, totals)
        self.edits, self._rows = np.full(len(nodes), -1), rows
        self.edits[changing] = np.arange(len(changing))
        self.nodes, self.targets = nodes[changing], self.lattice.targets[changing]

    def features(self, edits: Array) -> dict[str, Array]:
        rows, nodes = self._rows[edits], self.nodes[edits]
        columns = {name: column[rows] for name, column in self._found.columns.items()}
        return columns | {name: column[nodes] for name, column in self._layout.columns.items()}

    def describe(self, edit: int) -> tuple[str, str]:
        found, row, lexicon = self._found, self._rows[edit], self._lexicon
        text = lexicon.words[found.first[row]]
        text = lexicon.own.get(text, text)
        if (second := found.second[row]) != NO_WORD:
            text += f" {lexicon.words[second]}"
        return self._layout.styled(self.nodes[edit], text), self._kinds[row]


_KINDS = {
    "merge": "merge",
    "word_split": "split",
    "non_word_split": "split",
    "confusion": "homophone",
    "apostrophe_added": "apostrophe",
    "apostrophe_dropped": "apostrophe",
    "non_word": "non-word",
    "homophone": "homophone",
}
