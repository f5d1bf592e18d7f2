"""What the other lists of a document say about a candidate. References play no part."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from rescorer.errors import RescorerError
from rescorer.ngram.backoff_scorer import BackoffScorer
from rescorer.ngram.words.fields import split_lines
from rescorer.ngram.words.string_index import StringIndex
from rescorer.plugins.contracts import Feature, Tokenizer
from rescorer.plugins.contracts.batch import Batch
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR, UNKNOWN_WORD
from rescorer.plugins.registry import registry
from rescorer.runtime.arrays import Array
from rescorer.text.spacing import joined, words_or_characters

_CACHE_ODDS = 0.3  # The weight of the document's words, against 1 for the background's.
_FLAT_BACKGROUND = np.log(1e-4)  # The log probability of every word, if no model has unigrams.
_CONTEXT_WORDS = 60


class DocumentCache(Feature):
    """A cache model (Kuhn and De Mori 1990) of the words and pairs in a document's other lists.

    A word gains by how much more often the document has it than the background, which is a model's
    unigrams. So a name that comes back gains much, and `the` nearly nothing.
    """

    def __init__(self, background: BackoffScorer | None) -> None:
        self._model = background
        self._tokenizer: Tokenizer = (
            background.tokenizer if background else registry().create("tokenizer", "words")
        )

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        batch = Batch.of(lists)
        fields = split_lines(self._tokenizer.spaced(batch.texts))
        words = StringIndex.empty().add(fields.data, fields.spans).astype(np.int64)
        candidates = np.repeat(np.arange(len(batch.texts)), np.diff(fields.lines))
        previous = np.where(np.diff(candidates, prepend=-1), -1, np.roll(words, 1))
        pairs = np.unique((previous + 1) * len(words) + words, return_inverse=True)[1]

        # Each list counts as one text, which the decoder's own candidates share equally.
        is_own = ~batch.is_recombined
        shares = (is_own / np.bincount(batch.owners, is_own)[batch.owners])[candidates]
        owners = batch.owners[candidates]
        documents = _numbered(batch.documents)[owners]

        def elsewhere(ids: Array) -> Array:
            """Count each token's id in the other lists of its document."""
            count = _totals(documents, ids, shares) - _totals(owners, ids, shares)
            return count.round(9)

        background = np.full(len(words), _FLAT_BACKGROUND)
        if model := self._model:
            known = model.vocabulary.find(fields.data, fields.spans)
            unigrams = np.maximum(model.unigrams()[known], LOG_PROBABILITY_FLOOR)
            background = np.where(known < 0, UNKNOWN_WORD, unigrams)
        frequency = elsewhere(words) / np.maximum(elsewhere(np.zeros_like(words)), 1)
        by_token = {
            "document:words": np.log1p(_CACHE_ODDS * frequency / np.exp(background)),
            "document:pairs": np.minimum(elsewhere(pairs), 1),
            "document:background": background,
        }
        return {name: np.bincount(candidates, v, len(is_own)) for name, v in by_token.items()}


def _totals(groups: Array, ids: Array, weights: Array) -> Array:
    """Return for each token the total weight of those with its group and its id."""
    which = np.unique(groups * len(ids) + ids, return_inverse=True)[1]
    return np.bincount(which, weights)[which]


def _numbered(documents: Sequence[str | None]) -> Array:
    """Number the runs of lists with one document. A list that has none stands alone."""
    before = [None, *documents]
    return np.cumsum([each is None or each != before[n] for n, each in enumerate(documents)])


def contexts(lists: Batch, winners: Array) -> list[str]:
    """Return the last words before each list: its `context`, or else its document's winners.

    Each winner is a line of its own.
    """
    found, latest, earlier = [], 0, deque[str](maxlen=_CONTEXT_WORDS)
    for document, item, winner in zip(
        _numbered(lists.documents), lists, winners.tolist(), strict=True
    ):
        if document != latest:
            earlier.clear()
        given = _given_context(item)
        found.append(_last_words(earlier if given is None else given))
        earlier.append(lists.texts[winner])
        latest = document
    return found


def _given_context(item: CandidateList) -> list[str] | None:
    if (given := item.fields.get("context")) is None:
        return None
    texts = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise RescorerError(
            f'{item.where}: "context" is not text. Give a string or a list of strings, or rename '
            "the key."
        )
    return [line for text in texts for line in text.splitlines()]


def _last_words(lines: Sequence[str]) -> str:
    kept, room = list[str](), _CONTEXT_WORDS
    for line in reversed(lines):
        if room and (words := words_or_characters(line)[-room:]):
            kept.append(joined(words))
            room -= len(words)
    return "\n".join(reversed(kept))
