from pathlib import Path

from rescorer.ngram.caching import cached_model
from rescorer.plugin_api import ModelSource, NgramModel, log
from rescorer_plugins.languages.en import technical
from rescorer_plugins.languages.en.technical import TechnicalProse
from rescorer_plugins.models.arpa import Arpa

# The repository has only the archive, which hatch_build.py unpacks when the package is built.
MODEL = Path(__file__).with_name("data") / "en.rlm"
ARCHIVE = MODEL.with_suffix(".rlm.gz")


class EnglishModel(ModelSource):
    """The US English trigram of CMU Sphinx, which is the default model."""

    usage = "en"

    def matches_name(self, name: str) -> bool:
        return name == "en"

    def load(self, source: str) -> NgramModel:
        if ARCHIVE.exists() and not MODEL.exists():  # This is a clone that was never installed.
            return cached_model("en", lambda: NgramModel.read(ARCHIVE), ARCHIVE)
        return NgramModel.read(MODEL)


class TechnicalModel(ModelSource):
    """A trigram of technical prose, from the manuals in Debian."""

    usage = TechnicalProse.model

    def matches_name(self, name: str) -> bool:
        return name == self.usage

    def load(self, source: str) -> NgramModel:
        def build() -> NgramModel:
            log.warning("Building the model %s, on first use only.", self.usage)
            manuals = Arpa().load(str(technical.MODEL))
            return manuals.configured(tokenizer="words:punctuation=true", language="en")

        return cached_model(self.usage, build, technical.MODEL)
