"""Turns a text into a lattice of its words and of what each might have been meant as."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np

from rescorer.decoding.builder import LatticeBuilder
from rescorer.decoding.lattice import CUT, NO_WORD
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.ngram.words.vocabulary import EOS, UNK
from rescorer.runtime.arrays import Array, concatenated_ranges, ranks_in_groups
from rescorer_plugins.spelling.correction.contracts import Proposals, Proposer, UnknownWord
from rescorer_plugins.spelling.correction.weights import AMBIGUOUS, CONTEXT
from rescorer_plugins.spelling.noisy_channel.accents import ENDING
from rescorer_plugins.spelling.noisy_channel.candidates import CandidateGenerator, Candidates
from rescorer_plugins.spelling.noisy_channel.context.fits import fits_of
from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork
from rescorer_plugins.spelling.noisy_channel.error_model import ErrorModel
from rescorer_plugins.spelling.noisy_channel.features import weighted
from rescorer_plugins.spelling.noisy_channel.layout import Layout
from rescorer_plugins.spelling.noisy_channel.lexicon import Lexicon
from rescorer_plugins.spelling.noisy_channel.orthography import Orthography
from rescorer_plugins.spelling.noisy_channel.pairs import packed, pairs_within, unpacked
from rescorer_plugins.spelling.noisy_channel.possessives import (
    number_features,
    with_plural_possessives,
)
from rescorer_plugins.spelling.noisy_channel.run_ons import missing_spaces
from rescorer_plugins.spelling.noisy_channel.tokens import folded, words_in
from rescorer_plugins.spelling.noisy_channel.unknown_words import unknown_words
from rescorer_plugins.spelling.noisy_channel.word_pairs import pair_edits

# At most this many candidates of a real word, and of a non-word, reach the search.
_MOST_FOR_WORD, _MOST_FOR_NON_WORD = 12, 20
# A candidate is dropped unless its unigram log odds against the typed word are above this.
_LEAST_ODDS = -14.0


class Speller(Proposer):
    """The proposer of the noisy channel. It scores candidates, and keeps each word's best few."""

    block_length = 1 << 17  # A lattice takes some 1,000 bytes for each character.

    def __init__(
        self,
        model: NgramModel,
        orthography: Orthography,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
        only_homophones: bool,
        network: ContextNetwork | None = None,
    ) -> None:
        if [token.text for token in model.tokenizer.tokenize("some words")] != ["some", "words"]:
            raise RescorerError(
                f"The tokens of {model.name} are not words. Give a model of words first."
            )
        self.model, self.only_homophones, self.network = model, only_homophones, network
        words = [part for word in words for part in words_in(word)]
        confusions = [[*map(folded, members)] for members in confusions]
        self.lexicon = Lexicon(model, orthography, [*chain.from_iterable(confusions), *words])
        self._own_words = {*map(folded, words)}
        entries = {word: self.lexicon.numbers.get(folded(word), -1) for word in words}
        self._own = np.array([*entries.values()], int)
        self._own_names = np.array([n for word, n in entries.items() if not word.islower()], int)
        keys = pairs_within([*orthography.confusions, *confusions], self.lexicon.numbers)
        self._error_model = ErrorModel(weights)
        self._generator = CandidateGenerator(self.lexicon, weights, keys, only_homophones)

    def unknown_words(self, words: Sequence[str]) -> Mapping[str, UnknownWord]:
        if self.only_homophones:
            return {}
        return unknown_words(words, self.lexicon, self._error_model, self._own_words)

    def propose(self, text: str, weights: Mapping[str, float]) -> Proposals:
        respelled = partial(self._respelled, weights=weights)
        spaces = missing_spaces(text, self.model, self.lexicon, respelled)
        layout = Layout(text, self.lexicon, self._own_words, spaces)
        found = self._generator.candidates(layout.words, layout.numbers)
        found.columns["to_own_word"] = self._to_own_words(found, layout)
        # A name is often one letter away from a word, but seldom by a swap.
        is_name = layout.names[found.owners]
        found.columns["name_swap"] = is_name & found.columns["non_word_swap"]
        odds = self._odds(found, layout.numbers, weights)
        allowed = (odds > _LEAST_ODDS) & ~(is_name & (found.second != NO_WORD))
        is_apostrophe = found.columns["apostrophe_added"] | found.columns["apostrophe_dropped"]
        allowed &= ~layout.restricted[found.owners] | is_apostrophe | found.columns["confusion"]
        allowed &= ~self._may_be_cognates(found, layout)
        chosen = self._best_few(np.flatnonzero(allowed), odds, found.owners, layout.numbers)
        singles = with_plural_possessives(found.select(chosen), layout, self.lexicon)
        pairs = pair_edits(layout, self.lexicon)
        pairs = pairs.select(np.full(len(pairs.owners), not self.only_homophones))
        return _Proposals(self, layout, singles, pairs, weights)

    def _odds(self, found: Candidates, numbers: Array, weights: Mapping[str, float]) -> Array:
        """Estimate the log odds of each candidate against the typed word, by unigrams."""
        # The second part of a split is left out, since the first may predict it.
        unigrams = self.lexicon.unigrams
        gain = unigrams[found.first] - unigrams[numbers[found.owners]]
        return weighted(found.columns, weights) + weights["lm"] * gain

    def _respelled(self, words: Sequence[str], weights: Mapping[str, float]) -> list[str]:
        """Replace each non-word with its likeliest candidate, if it has any."""
        lexicon = self.lexicon
        asked = [word for word in {*words} if not lexicon.entries["listed"][lexicon.look_up(word)]]
        numbers = np.array([*map(lexicon.look_up, asked)], np.int64)
        found = self._generator.candidates(asked, numbers)
        rows = np.argsort(self._odds(found, numbers, weights), kind="stable").tolist()
        best = {asked[found.owners[row]]: _text_of(found, row, lexicon) for row in rows}
        return [best.get(word, word) for word in words]

    def _may_be_cognates(self, found: Candidates, layout: Layout) -> Array:
        """Mark the candidates for an accented word that are splits, or have another ending."""
        marked = layout.accented[found.owners]
        for row in np.flatnonzero(marked & (found.second == NO_WORD)).tolist():
            typed = layout.words[found.owners[row]]
            marked[row] = not self.lexicon.words[found.first[row]].endswith(typed[-ENDING:])
        return marked

    def _to_own_words(self, found: Candidates, layout: Layout) -> Array:
        """Mark the candidates that turn a likely misspelling of a user's word into that word.

        A name is not taken for a misspelling of a word in lower case, such as a login.
        """
        columns = found.columns
        is_near = columns["non_word"] & ~columns["first_letter"] & (found.second == NO_WORD)
        is_name = layout.names[found.owners]
        is_own = np.isin(found.first, self._own) & ~is_name
        return is_near & (is_own | np.isin(found.first, self._own_names))

    def _best_few(self, rows: Array, odds: Array, owners: Array, numbers: Array) -> Array:
        """Sort these candidates by word and then by their odds, and keep each word's first few."""
        rows = rows[np.lexsort((-odds[rows], owners[rows]))]
        owners = owners[rows]
        most = np.where(self.lexicon.entries["listed"][numbers], _MOST_FOR_WORD, _MOST_FOR_NON_WORD)
        return rows[ranks_in_groups(owners) < most[owners]]


class _Proposals(Proposals):
    """The lattice of a layout and its candidates.

    The arcs of a node are, in order: one that keeps the token, one for each of the token's
    candidates, and one for each edit of the token together with the next.
    """

    def __init__(
        self,
        speller: Speller,
        layout: Layout,
        singles: Candidates,
        pairs: Candidates,
        weights: Mapping[str, float],
    ) -> None:
        self._lexicon, self._layout = speller.lexicon, layout
        self._found = found = singles.followed_by(pairs)
        self.spans, self.foreign = layout.spans, layout.foreign
        self.unknown = layout.unknown & (not speller.only_homophones)
        has_kind = [found.columns[name] for name in _KINDS]
        self._kinds = np.select(has_kind, [*_KINDS.values()], "real-word").tolist()

        # Each edit is a row of the candidates, at one node.
        nodes, rows = _occurrences(singles, layout)
        nodes = np.append(nodes, pairs.owners)
        rows = np.append(rows, len(singles.owners) + np.arange(len(pairs.owners)))
        order = np.argsort(nodes, kind="stable")
        self.nodes, self._rows = nodes[order], rows[order]
        self.targets = self.nodes + 1 + (self._rows >= len(singles.owners))

        # These features depend on both the candidate and its place.
        self._edit_columns = number_features(
            found, self._rows, self.nodes, layout, self._lexicon, speller.model
        )
        self._edit_columns |= self._context_features(speller.network) if speller.network else {}

        # Each token has an arc that keeps it, and each edit has an arc of its own.
        tokens, shares = np.arange(len(layout.spans)), weights["lm"] * self._lexicon.shares
        builder = LatticeBuilder()
        kept_words = self._arc_words(tokens, tokens + 1, layout.ids, NO_WORD)
        kept_scores = shares[layout.entries] * (layout.ids == UNK)
        builder.add_all(tokens, tokens + 1, kept_words, kept_scores)
        scores = (weighted(found.columns, weights) + shares[found.first]).astype("f4")[self._rows]
        scores += weighted(layout.columns, weights)[self.nodes]
        scores += weighted(self._edit_columns, weights)
        ids = self._lexicon.entries["id"]
        second_ids = np.where(found.second == NO_WORD, NO_WORD, ids[found.second])[self._rows]
        words = self._arc_words(self.nodes, self.targets, ids[found.first][self._rows], second_ids)
        builder.add_all(self.nodes, self.targets, words, scores)
        self.lattice, added = builder.build(layout.sentences)
        self.edits = np.maximum(added - len(tokens), -1)

    def _context_features(self, network: ContextNetwork) -> dict[str, Array]:
        """Return the features that the network gives each edit."""
        found, rows, words = self._found, self._rows, self._lexicon.words
        keys, meant = np.unique(packed(found.first, found.second + 1), return_inverse=True)
        firsts, seconds = unpacked(keys)
        texts, is_split = words[firsts], seconds > 0
        texts[is_split] += " " + words[seconds[is_split] - 1]
        spans = np.column_stack([self.nodes, self.targets])
        gain, is_known = fits_of(network, self._layout.tokens, spans, texts.tolist(), meant[rows])

        def any_of(*names: str) -> Array:
            return np.logical_or.reduce([found.columns[name] for name in names])[rows]

        is_phrase = is_known & any_of("merge", "word_split", "non_word_split")
        is_word, is_non_word = any_of("word"), any_of("non_word") & ~any_of("non_word_split")
        return {
            CONTEXT: gain * is_word,
            "context_confusion": gain * (is_word & any_of("confusion")),
            "context_ending": gain * (is_word & any_of("word_form", "apostrophe_possessive")),
            "context_rare": gain * (is_word & ~is_known),
            "context_non_word": gain * is_non_word,
            "context_phrase": gain * is_phrase,
            "context_known_split": is_phrase & ~any_of("merge"),
        }

    def _arc_words(self, nodes: Array, targets: Array, first: Array, second: Array | int) -> Array:
        """Return four ids for each arc: any cut, a word, any second word, and any `</s>`."""
        words = np.empty((len(nodes), 4), np.int32)
        words[:, 0] = np.where(self._layout.cuts, CUT, NO_WORD)[nodes]
        words[:, 1], words[:, 2] = first, second
        words[:, 3] = np.where(self._layout.ends, EOS, NO_WORD)[targets - 1]
        return words

    def features(self, edits: Array) -> dict[str, Array]:
        rows, nodes = self._rows[edits], self.nodes[edits]
        columns = {name: column[rows] for name, column in self._found.columns.items()}
        columns |= {name: column[edits] for name, column in self._edit_columns.items()}
        return columns | {name: column[nodes] for name, column in self._layout.columns.items()}

    def describe(self, edit: int) -> tuple[str, str]:
        found, row, node = self._found, self._rows[edit], self.nodes[edit]
        is_plural = found.columns["plural_possessive"][row]
        text = self._layout.keys[node] + "'" if is_plural else _text_of(found, row, self._lexicon)
        return self._layout.styled(node, text), self._kind(edit, text)

    def _kind(self, edit: int, text: str) -> str:
        row, node = self._rows[edit], self.nodes[edit]
        own, place = self._found.columns, self._layout.columns
        is_undecided = self._edit_columns["possessive_undecided"][edit]
        if is_undecided or own["doubled_repeatable"][row] or place["defensible"][node]:
            return AMBIGUOUS
        is_agreeing = text in self._lexicon.orthography.agreeing_words and not own["doubled"][row]
        if place["misfit"][node] and is_agreeing:
            return "agreement"
        if place["accent"][node]:
            return "accent"
        is_expected = own["to_own_word"][row] or own["confusion"][row]
        if self._layout.may_be_name[node] and not is_expected:
            return "capitals" if place["acronym"][node] else "name"
        return self._kinds[row]


def _text_of(found: Candidates, row: int, lexicon: Lexicon) -> str:
    text = lexicon.words[found.first[row]]
    text = lexicon.own.get(text, text)
    return text if (second := found.second[row]) == NO_WORD else f"{text} {lexicon.words[second]}"


def _occurrences(found: Candidates, layout: Layout) -> tuple[Array, Array]:
    """Pair each token with each candidate of its word. Return the nodes and the rows."""
    # The candidates are sorted by word, so those of word w are the rows from `firsts[w]` on.
    firsts = np.searchsorted(found.owners, np.arange(len(layout.words) + 1))
    # A token with no word has the index -1, which picks the count of 0 that is appended here.
    counts = np.append(np.diff(firsts), 0)[layout.word_of]
    nodes = np.repeat(np.arange(len(counts)), counts)
    return nodes, concatenated_ranges(firsts[layout.word_of], counts)


# The first of these features that a candidate has gives the kind of its edit.
_KINDS = {
    "merge": "merge",
    "elision": "merge",
    "doubled": "doubled",
    "moved_space": "space",
    "moved_apostrophe": "apostrophe",
    "plural_possessive": "apostrophe",
    "word_split": "split",
    "non_word_split": "split",
    "confusion": "homophone",
    "apostrophe_added": "apostrophe",
    "apostrophe_dropped": "apostrophe",
    "non_word": "non-word",
    "homophone": "homophone",
    "word_far_form": "inflection",
}
