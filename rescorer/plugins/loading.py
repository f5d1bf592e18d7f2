"""Chooses the plugin that loads or writes a model."""

import os
import re

from rescorer.defaults import DEFAULT_MODEL
from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, hidden_compression, is_standard, reading, uncompressed
from rescorer.plugins.contracts import ModelSource, Scorer
from rescorer.plugins.registry import registry
from rescorer.runtime.notes import log

_HEAD_BYTES = 1 << 16


def primary_language(code: str) -> str:
    """`zh` for `zh-CN`."""
    return re.split("[-_]", code.lower())[0]


def default_model(language: str | None) -> str:
    """A language's default model has its code as its name."""
    name = primary_language(language or DEFAULT_MODEL)
    if not any(plugin.matches_name(name) for plugin in registry().create_all("model")):
        raise RescorerError(f"The language {language} has no default model. Give one with -m.")
    return name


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
            f"{name}: {problem}. Give the path of a model file, en, zh, or hf:NAME."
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
    if problem := hidden_compression(head):
        return problem
    return (
        "not a model in a known format. Give an .rlm, ARPA (in UTF-8), Sphinx or KenLM file. "
        "To make a model from text, use `rescorer train`."
    )


def writer_for(path: FilePath) -> ModelSource:
    """The plugin that writes files with this extension: ARPA for `-`, and by default .rlm."""
    writers = {plugin.suffix: plugin for plugin in registry().create_all("model")}
    suffix = ".arpa" if is_standard(path) else uncompressed(path).suffix.lower()
    if suffix not in writers and os.path.isfile(path):  # noqa: PTH113
        with reading(path) as stream:
            if (head := stream.read(_HEAD_BYTES)) and not writers[".rlm"].matches_file(head):
                raise RescorerError(
                    f"{path}: the file exists and is not an .rlm model, so it is left alone. "
                    "Name an output that ends in .rlm or .arpa."
                )
    if suffix not in writers:
        log.warning("%s is written in the .rlm format. For ARPA, end its name in .arpa.", path)
    return writers.get(suffix, writers[".rlm"])
