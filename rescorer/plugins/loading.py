"""The one loader of models: it asks the plugins which of them knows a name or a file."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError, check_type, near_match, printable
from rescorer.io.streams import (
    FilePath,
    hidden_compression,
    is_compressed,
    is_standard,
    paths_among,
    reading,
    uncompressed,
    version_of,
)
from rescorer.plugins.contracts import ModelSource, Scorer
from rescorer.plugins.languages import find_language
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, default_options
from rescorer.runtime.keys import remembered
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import announce_input, unguarded

Model = Scorer | FilePath
Models = Model | Iterable[Model] | None
Versioned = tuple[tuple[Scorer | str, Hashable], ...]

_ONE_MODEL = "one name, path or loaded model"
_HEAD_BYTES = 1 << 16


def load_model(model: Model, tokenizer: Spec | None = None) -> Scorer:
    """Load a model by its name, or from a file that is recognised by its content.

    `tokenizer` replaces the model's own. A model that is loaded already is returned as it is.
    """
    if isinstance(model, Scorer):
        return model
    check_type("A model", model, str | os.PathLike, _ONE_MODEL)
    name = os.fspath(model)
    if isinstance(model, str) and (source := _source_of_name(name)):
        source.with_paths(name, _announced)
        scorer = source.load(name)
        scorer.name = name
    else:
        scorer = _source_of_file(name).load(name)
        scorer.name = printable(uncompressed(name).stem)
    return scorer.with_tokenizer(tokenizer) if tokenizer else scorer


def _announced(name: str) -> Path:
    """Announce the file or folder in a model's name as input, since a library may read it."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    for file in path.glob("*") if os.path.isdir(path) else [path]:  # noqa: PTH112
        announce_input(file)
    return Path(name)


def load_models(
    models: Models, tokenizer: Spec | None = None, language: str | None = None
) -> list[Scorer]:
    """Load some models, or the language's default model if `models` is None.

    Files that would give their models the same name are named by their paths instead.
    """
    if not (models := or_default(models, language)):
        raise RescorerError("No model is given. Give one, or None for the default.")
    scorers = [load_model(model, tokenizer) for model in models]
    names = Counter(scorer.name for scorer in scorers)
    for scorer, source in zip(scorers, models, strict=True):
        if names[scorer.name] > 1 and not isinstance(source, Scorer):
            scorer.name = Path(source).as_posix()
    return scorers


def listed(models: Models) -> Sequence[Model]:
    """Turn one model, several models or None into a sequence."""
    if models is None:
        return []
    return [*models] if isinstance(models, Iterable) and not isinstance(models, str) else [models]


def or_default(models: Models, language: str | None) -> Sequence[Model]:
    """Return the models as a sequence, with the language's default model in place of None."""
    return [default_model(language)] if models is None else listed(models)


def has_default_model(code: str) -> bool:
    language = find_language(code)
    return bool(language.model or _source_of_name(language.code))


def default_model(code: str | None) -> str:
    """Return the name of a language's default model."""
    language = find_language(code := code or DEFAULT_LANGUAGE)
    if not has_default_model(code):
        raise RescorerError(f"The language {code} has no default model. Give one with -m.")
    return language.model or language.code


def default_search_model(code: str | None) -> str:
    return find_language(code or DEFAULT_LANGUAGE).search_model or default_model(code)


def versioned(models: Sequence[Model]) -> Versioned:
    """Make a key for a cache of what is made from these models. It changes when their files do."""
    for model in models:
        check_type("A model", model, Scorer | str | os.PathLike, _ONE_MODEL)
    for path in paths_among(models):  # A cached model is not read again, but is still an input.
        announce_input(path)
    # A path is made absolute, so that it stays a path even if some model has the same name.
    named = (m if isinstance(m, Scorer | str) else str(Path(m).absolute()) for m in models)
    return tuple((m, None if isinstance(m, Scorer) else version_of(m)) for m in named)


def shared_models(models: Versioned) -> list[Scorer]:
    """Load models through the cache in memory. The caller must not change them."""
    return [_shared_model(model, version) for model, version in models]


@remembered
def _shared_model(model: Model, version: Hashable) -> Scorer:
    return load_model(model)


def named_model(name: str, resolve: Callable[[str], Path]) -> str | None:
    """Resolve any path inside a model's name. Return None if no plugin knows the name."""
    source = _source_of_name(name)
    return source.with_paths(name, resolve) if source else None


def _sources(test: Callable[[ModelSource], bool] = lambda _: True) -> list[ModelSource]:
    return registry().create_all("model", test)


def _source_of_name(name: str) -> ModelSource | None:
    return next(iter(_sources(lambda source: source.matches_name(name))), None)


def _source_of_file(path: str) -> ModelSource:
    if not os.path.isfile(path):  # noqa: PTH113
        problem = "not a regular file" if path == "-" or os.path.exists(path) else "no such model"  # noqa: PTH110
        names = ", ".join(source.usage for source in _sources() if source.usage)
        raise RescorerError(
            f"{path}: {problem}. Give the path of a model file, or a name: {names}."
        )
    with reading(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if matching := _sources(lambda source: source.matches_file(head)):
        return matching[0]
    raise RescorerError(f"{path}: {_diagnose(head)}")


def _diagnose(head: bytes) -> str:
    """Say why no plugin recognises the file that starts with `head`."""
    if not head:
        return "the file is empty. Copy or train the model again."
    if problem := hidden_compression(head):
        return problem
    return (
        "not a model in a known format. Give an .rlm, ARPA (in UTF-8), Sphinx or KenLM file. "
        "To make a model from text, use `rescorer train`."
    )


def writer_for(path: FilePath, to: str | None = None, bits: int | None = None) -> ModelSource:
    """Return the plugin that writes the form `to` or, without that, the path's extension.

    Standard output gets ARPA, and an unknown extension gets .rlm. `bits` alone asks for a
    compact .rlm file.
    """
    by_suffix = {plugin.suffix: plugin for plugin in _sources()}
    suffix = ".arpa" if is_standard(path) else uncompressed(path).suffix.lower()
    if to is None and bits is None:
        if suffix not in by_suffix:
            check_replaceable(path, only_rlm=True)
            log.warning("%s is written in the .rlm format. For another, use --to.", path)
        return by_suffix.get(suffix, by_suffix[".rlm"])
    if to is None and (suffix not in by_suffix or is_standard(path)):
        raise RescorerError("Say what --bits is to write, with --to compact or --to kenlm-trie.")
    writer = _named_writer(form := "compact" if to is None else to, bits)
    own_suffix = ".rlm" if form == "compact" else writer.suffix
    if suffix not in by_suffix:
        check_replaceable(path)
    elif suffix != own_suffix and not is_standard(path):
        cause = f"--to {to}" if to else "--bits"
        raise RescorerError(
            f"{path}: the extension {suffix} names another format than {cause} writes. "
            f"End the name in {own_suffix or '.binary'}."
        )
    if form.startswith("kenlm") and is_compressed(path):
        log.warning("KenLM itself reads no compressed binary file. Decompress %s for it.", path)
    return writer


def _named_writer(form: str, bits: int | None) -> ModelSource:
    check_type("to", form, str, "the name of a form, such as compact")
    writers = {
        entry.name: plugin
        for entry, plugin in registry().load_all("model")
        if plugin.write is not ModelSource.write
    }
    if form not in writers:
        meant = next((name for name in writers if name.endswith(f"-{form}")), form)
        raise RescorerError(
            f"There is no form {form!r}.{near_match(meant, writers)} "
            f"Choose from {', '.join(writers)}."
        )
    quantising = [name for name, plugin in writers.items() if "bits" in default_options(plugin)]
    if bits is not None and form not in quantising:
        raise RescorerError(
            f"The form {form} cannot be quantised. Leave out --bits, or use --to "
            f"{' or '.join(quantising)}."
        )
    options = {} if bits is None else {"bits": bits}
    writer: ModelSource = registry().create("model", {"name": form, **options})
    return writer


def check_replaceable(path: FilePath, only_rlm: bool = False) -> None:
    """Refuse to write a model over a file that is not one, such as the user's text."""
    if not os.path.isfile(path):  # noqa: PTH113
        return
    with unguarded(), reading(path) as stream:
        head = stream.read(_HEAD_BYTES)
    suffixes = [source.suffix for source in _sources(lambda source: source.matches_file(head))]
    if head and not (".rlm" in suffixes if only_rlm else suffixes):
        kind = "an .rlm model" if only_rlm else "a model"
        remedy = " To replace a model in another form, give --to." if only_rlm else ""
        raise RescorerError(
            f"{path}: the file exists and is not {kind}, so it is left alone. "
            f"Name another output.{remedy}"
        )
