"""Turns a text into a lattice of its words and of what each might have been meant as."""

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
from rescorer.runtime.arrays import Array, starts_of

# At most this many candidates of a real word, and of a non-word, reach the search.
_MOST_FOR_WORD, _MOST_FOR_NON_WORD = 12, 20
# A candidate is dropped unless its log odds against the typed word, by unigrams, are above this.
_LEAST_ODDS = -14.0


class Speller(Proposer):
    """The proposer of the noisy channel. It scores candidates, and keeps each word's best few."""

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
        scores = _weighted(found.columns, weights)
        # The second part of a split is left out of this estimate, since the first may foretell it.
        unigrams, typed = self.lexicon.unigrams, layout.numbers[found.owners]
        odds = scores + weights["lm"] * (unigrams[found.first] - unigrams[typed])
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
    """The lattice of a layout and its candidates.

    The arcs of a node are, in order: one that keeps the token, one for each of the token's
    candidates, and one that merges the token with the next if they make a word.
    """

    def __init__(
        self,
        speller: Speller,
        layout: Layout,
        found: Candidates,
        scores: Array,
        weights: Mapping[str, float],
    ) -> None:
        self._lexicon, self._layout, self._found = speller.lexicon, layout, found
        self.spans, self.foreign = layout.spans, layout.foreign
        self.unknown = layout.unknown & (not speller.only_homophones)
        has_kind = [found.columns[name] for name in _KINDS]
        self._kinds = np.select(has_kind, [*_KINDS.values()], "real-word").tolist()

        # The candidates are sorted by word, so those of word w are the rows from `firsts[w]` on.
        firsts = np.searchsorted(found.owners, np.arange(len(layout.words) + 1))
        # A token with no word has the index -1, which picks the count of 0 that is appended here.
        counts = np.append(np.diff(firsts), 0)
        candidate_counts = counts[layout.word_of]
        arc_counts = 1 + candidate_counts + counts[layout.merge_of]
        first_arcs = starts_of(arc_counts)

        # These arrays have an element for each arc. The arc that keeps its token has the rank -1.
        sources = np.repeat(np.arange(len(arc_counts)), arc_counts)
        ranks = np.arange(len(sources)) - first_arcs[sources] - 1
        is_merge = ranks >= candidate_counts[sources]
        targets = sources + 1 + is_merge
        merge_rows = firsts[layout.merge_of][sources]
        rows = np.where(is_merge, merge_rows, firsts[layout.word_of][sources] + ranks)

        # Every arc that does not keep its token is an edit of its own.
        changing = np.flatnonzero(ranks >= 0)
        self._rows = rows[changing]
        self.nodes, self.targets = sources[changing], targets[changing]
        self.edits = np.full(len(sources), -1)
        self.edits[changing] = np.arange(len(changing))

        words = self._arc_words(sources, targets, first_arcs[:-1], changing)
        shares = weights["lm"] * self._lexicon.shares
        arc_scores = np.zeros(len(sources), np.float32)
        arc_scores[first_arcs[:-1]] = shares[layout.entries] * (layout.ids == UNK)
        arc_scores[changing] = (scores + shares[found.first])[self._rows]
        arc_scores[changing] += _weighted(layout.columns, weights)[self.nodes]
        self.lattice = Lattice(layout.sentences, first_arcs, targets, words, arc_scores)

    def _arc_words(self, sources: Array, targets: Array, keeping: Array, changing: Array) -> Array:
        """Return four ids for each arc: any cut, a word, any second word, and any `</s>`."""
        layout, found, ids = self._layout, self._found, self._lexicon.entries["id"]
        second_ids = np.where(found.second == NO_WORD, NO_WORD, ids[found.second])
        words = np.full((len(sources), 4), NO_WORD, np.int32)
        words[:, 0] = np.where(layout.cuts, CUT, NO_WORD)[sources]
        words[keeping, 1] = layout.ids
        words[changing, 1] = ids[found.first][self._rows]
        words[changing, 2] = second_ids[self._rows]
        words[:, 3] = np.where(layout.ends, EOS, NO_WORD)[targets - 1]
        return words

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


def _weighted(columns: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    return np.asarray(sum(weights.get(name, 0.0) * column for name, column in columns.items()))


# The first of these features that a candidate has gives the kind of its edit.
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
