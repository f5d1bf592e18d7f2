"""Chooses the plugin that loads or writes a model."""

import os

from rescorer.contracts import ModelSource, Scorer
from rescorer.errors import RescorerError
from rescorer.files import FilePath, is_standard, reading, uncompressed
from rescorer.registry import registry

DEFAULT_MODEL = "en"
_HEAD_BYTES = 1 << 16


def open_model(source: FilePath) -> Scorer:
    """Load a model by its name, or from a file that is recognised by its content."""
    name = os.fspath(source)
    plugins: list[ModelSource] = registry().create_all("model")
    for plugin in plugins:
        if isinstance(source, str) and plugin.matches_name(name):
            model = plugin.load(name)
            model.name = name
            return model
    if not os.path.isfile(name):  # noqa: PTH113
        problem = "not a regular file" if name == "-" or os.path.exists(name) else "no such model"  # noqa: PTH110
        raise RescorerError(
            f"{name}: {problem}. Give the path of a model file, or a name such as {DEFAULT_MODEL}."
        )
    with reading(name) as stream:
        head = stream.read(_HEAD_BYTES)
    for plugin in plugins:
        if plugin.matches_file(head):
            model = plugin.load(name)
            model.name = uncompressed(name).stem
            return model
    raise RescorerError(f"{name}: {_diagnose(head)}")


def _diagnose(head: bytes) -> str:
    if not head:
        return "the file is empty. Copy or train the model again."
    if head.startswith(b"mmap lm "):
        return "a KenLM binary model cannot be read. Give the ARPA file that it was built from."
    if head.startswith(b"\x1f\x8b"):
        return "the file is compressed with gzip. Add .gz to its name."
    return (
        "not a model in a known format. Give an .rlm, ARPA (in UTF-8) or Sphinx binary file. "
        "To make a model from text, use `rescorer train`."
    )


def writer_for(path: FilePath) -> ModelSource:
    """The plugin that writes files with this extension: ARPA for `-`, and by default .rlm."""
    writers = {plugin.suffix: plugin for plugin in registry().create_all("model")}
    suffix = ".arpa" if is_standard(path) else uncompressed(path).suffix.lower()
    writer: ModelSource = writers.get(suffix, writers[".rlm"])
    return writer
