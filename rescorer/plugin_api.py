"""The contracts and building blocks for plugins. See docs/plugins.md."""

from rescorer.arrays import Array
from rescorer.cache import cached, fingerprint
from rescorer.contracts import (
    Application,
    Feature,
    Format,
    Metric,
    ModelSource,
    Scorer,
    Smoothing,
    Tokenizer,
)
from rescorer.contracts.candidates import Candidate, CandidateList
from rescorer.contracts.scores import ScoredToken, TokenScores
from rescorer.contracts.smoothing import Block, OrderStatistics
from rescorer.contracts.tokenizer import Token
from rescorer.errors import at, quote
from rescorer.files import FilePath, name_of, reading
from rescorer.jit import kernel
from rescorer.ngram.fields import Fields, split_text
from rescorer.ngram.listing import Listing
from rescorer.ngram.model import NgramModel
from rescorer.ngram.model_file import MAGIC as RLM_MAGIC
from rescorer.ngram.strings import StringIndex
from rescorer.ngram.tables import MAX_ORDER
from rescorer.ngram.vocabulary import new_vocabulary
from rescorer.parallel import slices, thread_map
from rescorer.ranking.records import RecordParser
from rescorer.reporting import log, progress
from rescorer.text import read_chunks

__all__ = [
    "MAX_ORDER",
    "RLM_MAGIC",
    "Application",
    "Array",
    "Block",
    "Candidate",
    "CandidateList",
    "Feature",
    "Fields",
    "FilePath",
    "Format",
    "Listing",
    "Metric",
    "ModelSource",
    "NgramModel",
    "OrderStatistics",
    "RecordParser",
    "ScoredToken",
    "Scorer",
    "Smoothing",
    "StringIndex",
    "Token",
    "TokenScores",
    "Tokenizer",
    "at",
    "cached",
    "fingerprint",
    "kernel",
    "log",
    "name_of",
    "new_vocabulary",
    "progress",
    "quote",
    "read_chunks",
    "reading",
    "slices",
    "split_text",
    "thread_map",
]
