from importlib.util import find_spec
from pathlib import Path

from rescorer import RescorerError
from rescorer.ngram.caching import cached_model
from rescorer.plugin_api import ModelSource, NgramModel, log
from rescorer_plugins.languages.en import technical
from rescorer_plugins.languages.en.technical import TechnicalProse
from rescorer_plugins.models.arpa import Arpa
from rescorer_plugins.models.sphinx import read_sphinx


class EnglishModel(ModelSource):
    """The US English trigram of the pocketsphinx package: the default model."""

    usage = "en"

    def matches_name(self, name: str) -> bool:
        return name == "en"

    def load(self, source: str) -> NgramModel:
        path = _source_file()

        def build() -> NgramModel:
            log.warning("Building the model en from the pocketsphinx package, on first use only.")
            return read_sphinx(str(path)).configured(tokenizer="words", language="en")

        return cached_model("en", build, path)


def _source_file() -> Path:
    spec = find_spec("pocketsphinx")  # Importing it would also load its audio libraries.
    if spec and spec.origin:
        path = Path(spec.origin).parent / "model" / "en-us" / "en-us.lm.bin"
        if path.is_file():
            return path
    raise RescorerError(
        "The model en comes from the pocketsphinx package, which is missing or incomplete. "
        "Run: pip install --force-reinstall --prefer-binary pocketsphinx"
    )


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
