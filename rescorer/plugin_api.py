"""The contracts and building blocks for plugins. See docs/plugins.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rescorer.decoding.builder import LatticeBuilder
from rescorer.decoding.lattice import CUT, NO_WORD, Lattice
from rescorer.decoding.search import arc_posteriors, best_paths
from rescorer.decoding.state_graph import Beam
from rescorer.decoding.tries import build_trie_of
from rescorer.errors import at, quote
from rescorer.io.cache import KeyValueCache, cached, cached_arrays, fingerprint
from rescorer.io.lines import read_chunks
from rescorer.io.source import Source
from rescorer.io.streams import FilePath, name_of, reading, writing
from rescorer.ngram.cache_keys import vocabulary_key
from rescorer.ngram.model import NgramModel
from rescorer.ngram.model_file import MAGIC as RLM_MAGIC
from rescorer.ngram.scorer import NgramScorer
from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.ngram.tables.listing import Listing
from rescorer.ngram.tables.normalising import katz_backoffs
from rescorer.ngram.tokenization import choose_tokenizer
from rescorer.ngram.words.fields import Fields, split_lines, split_text
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import EOS, UNK, new_vocabulary
from rescorer.plugins.contracts import (
    Application,
    Feature,
    Format,
    Language,
    Markup,
    Metric,
    ModelSource,
    Scorer,
    Smoothing,
    Tokenizer,
    Trainer,
)
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.plugins.contracts.language import Domain
from rescorer.plugins.contracts.markup import FROZEN, OPAQUE, Passage, Piece
from rescorer.plugins.contracts.prediction import Prediction
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR, ScoredToken, TokenScores
from rescorer.plugins.contracts.smoothing import Block, HeldOut, OrderStatistics
from rescorer.plugins.contracts.tokenizer import Token
from rescorer.plugins.languages import find_language, primary_language, spoken_forms
from rescorer.plugins.markups import markup_named
from rescorer.plugins.specs import Spec
from rescorer.ranking.inputs.records import MAX_CANDIDATES, RecordParser
from rescorer.ranking.inputs.transcripts import Transcript, Transcripts
from rescorer.runtime.arrays import Array, starts_of, top_indices
from rescorer.runtime.devices import torch_device
from rescorer.runtime.extras import package_folder, require
from rescorer.runtime.kernels import helper, kernel
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress
from rescorer.runtime.threads import slices, thread_count, thread_map
from rescorer.text import scripts
from rescorer.text.normalising import without_punctuation
from rescorer.text.numbers import in_words
from rescorer.text.pieces import find_word_mark, spelled
from rescorer.text.sentences import sentence_spans
from rescorer.text.spacing import words_or_characters
from rescorer.text.writing import as_prose, written_form
from rescorer_plugins.pinyin.contracts import ConversionApplication, Converter, Options
from rescorer_plugins.spelling.correction.contracts import (
    TEXT_BREAK,
    CorrectionApplication,
    Proposals,
    Proposer,
)
from rescorer_plugins.spelling.markup.code_lines import is_command

if TYPE_CHECKING:
    from rescorer_plugins.spelling.noisy_channel.application import NoisyChannel
    from rescorer_plugins.spelling.noisy_channel.context.fits import fits_of
    from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork
    from rescorer_plugins.spelling.noisy_channel.deletion_index import DeletionIndex, Spelled
    from rescorer_plugins.spelling.noisy_channel.error_model import ErrorModel
    from rescorer_plugins.spelling.noisy_channel.layout import Layout
    from rescorer_plugins.spelling.noisy_channel.lexicon import Lexicon
    from rescorer_plugins.spelling.noisy_channel.orthography import Orthography

__all__ = [
    "CUT",
    "EOS",
    "FROZEN",
    "LOG_PROBABILITY_FLOOR",
    "MAX_CANDIDATES",
    "MAX_ORDER",
    "NO_WORD",
    "OPAQUE",
    "RLM_MAGIC",
    "TEXT_BREAK",
    "UNK",
    "Application",
    "Array",
    "Beam",
    "Block",
    "Candidate",
    "CandidateList",
    "ContextNetwork",
    "ConversionApplication",
    "Converter",
    "CorrectionApplication",
    "DeletionIndex",
    "Domain",
    "ErrorModel",
    "Feature",
    "Fields",
    "FilePath",
    "Format",
    "HeldOut",
    "KeyValueCache",
    "Language",
    "Lattice",
    "LatticeBuilder",
    "Layout",
    "Lexicon",
    "Listing",
    "Markup",
    "Metric",
    "ModelSource",
    "NgramModel",
    "NgramScorer",
    "NoisyChannel",
    "Options",
    "OrderStatistics",
    "Orthography",
    "Passage",
    "Piece",
    "Prediction",
    "Proposals",
    "Proposer",
    "RecordParser",
    "ScoredToken",
    "Scorer",
    "Smoothing",
    "Source",
    "Spec",
    "Spelled",
    "StringIndex",
    "Token",
    "TokenScores",
    "Tokenizer",
    "Trainer",
    "Transcript",
    "Transcripts",
    "arc_posteriors",
    "as_prose",
    "at",
    "best_paths",
    "build_trie_of",
    "cached",
    "cached_arrays",
    "choose_tokenizer",
    "find_language",
    "find_word_mark",
    "fingerprint",
    "fits_of",
    "helper",
    "in_words",
    "is_command",
    "katz_backoffs",
    "kernel",
    "log",
    "markup_named",
    "name_of",
    "new_vocabulary",
    "package_folder",
    "primary_language",
    "progress",
    "quote",
    "read_chunks",
    "reading",
    "require",
    "scripts",
    "sentence_spans",
    "slices",
    "spelled",
    "split_lines",
    "split_text",
    "spoken_forms",
    "starts_of",
    "thread_count",
    "thread_map",
    "top_indices",
    "torch_device",
    "vocabulary_key",
    "without_punctuation",
    "words_or_characters",
    "writing",
    "written_form",
]

# These are slow to import, and only correction needs them, so each is imported on first use.
_NOISY_CHANNEL = {
    "ContextNetwork": "context.network",
    "DeletionIndex": "deletion_index",
    "ErrorModel": "error_model",
    "Layout": "layout",
    "Lexicon": "lexicon",
    "NoisyChannel": "application",
    "Orthography": "orthography",
    "Spelled": "deletion_index",
    "fits_of": "context.fits",
}


def __getattr__(name: str) -> Any:
    if name not in _NOISY_CHANNEL:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module(f"rescorer_plugins.spelling.noisy_channel.{_NOISY_CHANNEL[name]}"), name
    )
