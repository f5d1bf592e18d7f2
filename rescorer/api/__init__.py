"""The functions of the public API, which the commands are built on too. See docs/python.md."""

from rescorer.api.models import load, load_ngrams, mix, prune
from rescorer.api.ranking import fit, rank, rescore, tune

__all__ = ["fit", "load", "load_ngrams", "mix", "prune", "rank", "rescore", "tune"]
