"""Reads and checks the data of each task in a config."""

from pathlib import Path
from random import Random

import msgspec

from rescorer.errors import RescorerError
from rescorer.experiment.config_file import ConfigFile
from rescorer.experiment.held_out import HeldOutText
from rescorer.experiment.list_task import ListTask
from rescorer.experiment.pair_tasks import ConversionTask, CorrectionTask
from rescorer.experiment.recipes import Text
from rescorer.experiment.steps import content_hash, digest
from rescorer.experiment.task import Task
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.plugins.languages import primary_language
from rescorer.plugins.registry import registry
from rescorer.ranking.inputs.lists import read_lists
from rescorer_plugins.pinyin.contracts import ConversionApplication
from rescorer_plugins.spelling.correction.contracts import CorrectionApplication
from rescorer_plugins.spelling.correction.tuning import Pair
from rescorer_plugins.spelling.correction.user_files import read_pairs

_FILES = "test references source tune tune_references tune_source".split()
_TUNING = "tune", "split", "folds"
_FOR_LISTS = "consensus format references source tune_references tune_source".split()


def read_task(file: ConfigFile, name: str) -> Task:
    config, entry, keys = file.config, file.config.tasks[name], ("tasks", name)
    language, encoding, seed = config.language, config.encoding, config.seed
    given = {k: v for k, v in msgspec.structs.asdict(entry).items() if v not in (None, [])}
    if len(given.keys() & _TUNING) > 1:
        raise file.error("give only one of tune, split and folds.", *keys)
    with file.located(*keys, "app"):
        application = registry().create("application", entry.app or name)
    unused = ["synthetic"]
    if isinstance(application, CorrectionApplication):
        unused = [*_FOR_LISTS, "metrics"]
    elif isinstance(application, ConversionApplication):
        unused = [*_FOR_LISTS, *_TUNING, "synthetic"]
    for key in filter(given.__contains__, unused):
        raise file.error("this application does not take it. Take it out.", *keys, key)
    if not entry.tune and (entry.tune_references or entry.tune_source):
        raise file.error("tune_references and tune_source need tune. Add it.", *keys)
    with file.located(*keys, "metrics"):
        for metric in entry.metrics:
            registry().create("metric", metric)
    paths = {key: file.paths(given.get(key), *keys, key) for key in _FILES}
    facts = {"app": entry.app or name} | given | {k: content_hash(p) for k, p in paths.items()}
    facts |= {"metrics": ",".join(entry.metrics), "language": language, "seed": seed}
    facts |= {"encoding": encoding != DEFAULT_ENCODING and encoding}

    def lists(key: str, prefix: str) -> list[CandidateList]:
        references, sources = paths[f"{prefix}references"], paths[f"{prefix}source"]
        with file.located(*keys, key):
            source = next(iter(sources), None)
            return [*read_lists(paths[key], entry.format, references, source, encoding).lists()]

    def pairs(key: str) -> list[Pair]:
        with file.located(*keys, key):
            if entry.synthetic and paths[key]:
                mistyping = application.for_language(primary_language(language))
                return _synthetic(mistyping, paths[key], encoding, entry.synthetic, f"{seed} {key}")
            return [pair for path in paths[key] for pair in read_pairs(path, encoding)]

    with file.located(*keys):
        if isinstance(application, CorrectionApplication):
            return CorrectionTask(
                entry, facts, application, pairs("tune"), pairs("test"), language, seed
            )
        if isinstance(application, ConversionApplication):
            return ConversionTask(entry, facts, application, [], pairs("test"), language, seed)
        tuning, testing = lists("tune", "tune_") if entry.tune else [], lists("test", "")
        # Some formats read the files beside the one that is named.
        facts["lists"] = digest([(x.candidates, x.references, x.source) for x in tuning + testing])
        return ListTask(entry, facts, application, tuning, testing, language, seed)


def _synthetic(
    application: CorrectionApplication,
    paths: tuple[Path, ...],
    encoding: str,
    share: float,
    seed: str,
) -> list[Pair]:
    """Make pairs of typed and meant text by mistyping a share of the lines of clean text."""
    lines = HeldOutText.of(Text(paths, encoding)).lines
    if all("\t" in line.strip() for line in lines):
        raise RescorerError(f"{paths[0]}: these look like pairs. Take out synthetic.")
    meant = [" ".join(line.split()) for line in lines]
    random = Random(seed)
    pairs = zip(application.mistyped(meant, random), meant, strict=True)
    return [(typed if random.random() < share else clean, clean) for typed, clean in pairs]
