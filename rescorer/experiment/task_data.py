"""What a config says of one task, with the means to read its files."""

import msgspec

from rescorer.experiment.config_file import ConfigFile
from rescorer.experiment.held_out import HeldOutText
from rescorer.experiment.recipes import Text
from rescorer.experiment.steps import Facts, content_hash
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.pairs import COLUMNS, Columns, Pair, read_pairs
from rescorer.plugins.contracts import Feature
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.plugins.normaliser import check_normaliser
from rescorer.plugins.registry import registry
from rescorer.ranking.inputs.lists import read_lists

TUNING_KEYS = frozenset({"tune", "split", "folds"})
_FILE_KEYS = "test", "references", "source", "tune", "tune_references", "tune_source", "words"


class TaskData:
    """One entry under `tasks`. The readers take the `part` to read, which is `tune` or `test`."""

    def __init__(self, file: ConfigFile, name: str) -> None:
        config, self._file, self._keys = file.config, file, ("tasks", name)
        self.entry = entry = config.tasks[name]
        self.language, self.encoding, self.seed = config.language, config.encoding, config.seed
        given = {k: v for k, v in msgspec.structs.asdict(entry).items() if v not in (None, [])}
        with file.located(*self._keys, "app"):
            self.application = registry().create("application", entry.app or name)
            self.task = registry().load("task", self.application.task)
        self._check({*given} - {"app", "test"})
        self.paths = {key: file.paths(given.get(key), *self._keys, key) for key in _FILE_KEYS}
        self.facts: Facts = {
            "app": entry.app or name,
            **given,
            **{key: content_hash(paths) for key, paths in self.paths.items()},
            "metrics": ",".join(entry.metrics),
            "language": self.language,
            "seed": self.seed,
            "encoding": self.encoding != DEFAULT_ENCODING and self.encoding,
        }
        """All that the task's results depend on, for its signature and for the cache."""

    def _check(self, given: set[str]) -> None:
        file, keys, entry = self._file, self._keys, self.entry
        if len(given & TUNING_KEYS) > 1:
            raise file.error("give only one of tune, split and folds.", *keys)
        if unused := given - self.task.keys:
            raise file.error("this application does not take it. Take it out.", *keys, min(unused))
        if not entry.tune and (entry.tune_references or entry.tune_source):
            raise file.error("tune_references and tune_source need tune. Add it.", *keys)
        with file.located(*keys, "metrics"):
            for metric in entry.metrics:
                registry().create("metric", metric)
        with file.located(*keys, "normalise"):
            check_normaliser(entry.normalise)

    def lines(self, part: str) -> list[str]:
        """Read the part's files as text with a sentence a line."""
        if not self.paths[part]:
            return []
        with self._file.located(*self._keys, part):
            return HeldOutText.of(Text(self.paths[part], self.encoding)).lines

    def pairs(self, part: str, columns: Columns = COLUMNS) -> list[Pair]:
        """Read the part's files as lines of an input, a tab, and the right output."""
        with self._file.located(*self._keys, part):
            files = (read_pairs(path, self.encoding, columns) for path in self.paths[part])
            return [pair for pairs in files for pair in pairs]

    def lists(self, part: str) -> list[CandidateList]:
        """Read the part's files as candidate lists, with their references and sources."""
        if not self.paths[part]:
            return []
        prefix = "tune_" if part == "tune" else ""
        references = self.paths[f"{prefix}references"]
        source = next(iter(self.paths[f"{prefix}source"]), None)
        with self._file.located(*self._keys, part):
            given = read_lists(
                self.paths[part],
                self.entry.format,
                references,
                source,
                self.encoding,
                documents_from_ids=bool(self.entry.documents_from_ids),
            )
            return [*given.lists()]

    def listed_words(self) -> Feature | None:
        """Return the feature that favours the names in the file `words`, if there is one."""
        if not (paths := self.paths["words"]):
            return None
        with self._file.located(*self._keys, "words"):
            feature: Feature = self.application.listed_words(paths[0], self.language, self.encoding)
        return feature
