"""The contracts of plugins, and the types and tools that those use. See docs/plugins.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rescorer.decoding.builder import LatticeBuilder
from rescorer.decoding.lattice import CUT, NO_WORD, Lattice
from rescorer.decoding.search import arc_posteriors, best_paths
from rescorer.decoding.state_graph import Beam
from rescorer.errors import at, quote
from rescorer.io.cache import cached, fingerprint
from rescorer.io.source import Source
from rescorer.io.streams import FilePath, reading, writing
from rescorer.ngram.model import NgramModel
from rescorer.ngram.tables.normalising import katz_backoffs
from rescorer.ngram.words.vocabulary import EOS, UNK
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
from rescorer.plugins.contracts.batch import Batch, RankedBatch
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.plugins.contracts.fitted import Fitted
from rescorer.plugins.contracts.language import Domain
from rescorer.plugins.contracts.markup import FROZEN, OPAQUE, Passage, Piece
from rescorer.plugins.contracts.prediction import Prediction
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR, ScoredToken, TokenScores
from rescorer.plugins.contracts.smoothing import Block, HeldOut, OrderStatistics
from rescorer.plugins.contracts.tokenizer import Token
from rescorer.plugins.markups import markup_named
from rescorer.plugins.specs import Spec
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

if TYPE_CHECKING:
    from rescorer.experiment.pair_tasks import PairTask
    from rescorer.experiment.task import Task
    from rescorer.experiment.task_data import TaskData
    from rescorer_plugins.pinyin.contracts import ConversionApplication, Converter, Options
    from rescorer_plugins.spelling.correction.contracts import (
        TEXT_BREAK,
        CorrectionApplication,
        Proposals,
        Proposer,
    )
    from rescorer_plugins.spelling.markup.code_lines import is_command
    from rescorer_plugins.spelling.noisy_channel.application import NoisyChannel
    from rescorer_plugins.spelling.noisy_channel.orthography import Orthography

__all__ = [
    "CUT",
    "EOS",
    "FROZEN",
    "LOG_PROBABILITY_FLOOR",
    "NO_WORD",
    "OPAQUE",
    "TEXT_BREAK",
    "UNK",
    "Application",
    "Array",
    "Batch",
    "Beam",
    "Block",
    "Candidate",
    "CandidateList",
    "ConversionApplication",
    "Converter",
    "CorrectionApplication",
    "Domain",
    "Feature",
    "FilePath",
    "Fitted",
    "Format",
    "HeldOut",
    "Language",
    "Lattice",
    "LatticeBuilder",
    "Markup",
    "Metric",
    "ModelSource",
    "NgramModel",
    "NoisyChannel",
    "Options",
    "OrderStatistics",
    "Orthography",
    "PairTask",
    "Passage",
    "Piece",
    "Prediction",
    "Proposals",
    "Proposer",
    "RankedBatch",
    "ScoredToken",
    "Scorer",
    "Smoothing",
    "Source",
    "Spec",
    "Task",
    "TaskData",
    "Token",
    "TokenScores",
    "Tokenizer",
    "Trainer",
    "arc_posteriors",
    "at",
    "best_paths",
    "cached",
    "fingerprint",
    "is_command",
    "katz_backoffs",
    "log",
    "markup_named",
    "progress",
    "quote",
    "reading",
    "writing",
]

# Few plugins need these, so each module is imported when one of its names is first used.
_LAZY = {
    "rescorer.experiment.pair_tasks": ["PairTask"],
    "rescorer.experiment.task": ["Task"],
    "rescorer.experiment.task_data": ["TaskData"],
    "rescorer_plugins.pinyin.contracts": ["ConversionApplication", "Converter", "Options"],
    "rescorer_plugins.spelling.correction.contracts": [
        "CorrectionApplication",
        "Proposer",
        "Proposals",
        "TEXT_BREAK",
    ],
    "rescorer_plugins.spelling.markup.code_lines": ["is_command"],
    "rescorer_plugins.spelling.noisy_channel.application": ["NoisyChannel"],
    "rescorer_plugins.spelling.noisy_channel.orthography": ["Orthography"],
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
