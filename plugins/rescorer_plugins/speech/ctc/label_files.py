"""Reads a network's labels, from a file, a folder, a Hugging Face model or a Python object."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rescorer.errors import ArgumentError, MissingExtra, RescorerError, near_match, quote
from rescorer.io.lines import read_chunks
from rescorer.io.streams import FilePath, uncompressed
from rescorer.plugins.languages import language_named
from rescorer_plugins.speech.ctc.network_settings import (
    download,
    frame_seconds,
    parsed_json,
    settings_of,
    token_named,
    word_mark_of,
)

LabelSource = FilePath | Iterable[str] | Mapping[str, int] | Any

NAMES = "vocab.json", "tokens.txt", "labels.txt", "labels.json", "vocab.txt", "tokenizer.json"
_ADDED = "added_tokens.json"
_HUB_PREFIX = "hf:"
_REMEDY = "Give the network's vocab.json, or a file with one label a line"
_NUMBER_LAST = re.compile(r"(?P<label>.*?)[ \t,;](?P<number>-?\d+(?:\.\d+)?(?:e-?\d+)?)")
_ID_FIRST = re.compile(r"(?P<number>\d+)[ \t,;](?P<label>.*)")
_HEADER = re.compile(r"\w{2,}[ \t,;]+\w{2,}")
# fairseq puts these before the lines of its dictionary, and takes the first for the blank.
_FAIRSEQ_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]


class LabelList(NamedTuple):
    """The labels, with whatever their source says of them. Anything else is None."""

    pieces: list[str]
    name: str
    """Where the labels came from, for messages."""
    blank: str | None = None
    word_mark: str | None = None
    frame_seconds: float | None = None


def file_in(folder: Path) -> Path | None:
    return next((folder / name for name in NAMES if (folder / name).is_file()), None)


def read_labels(source: LabelSource, encoding: str, language: str | None) -> LabelList:
    """`language` picks the labels from a vocabulary that has those of several languages."""
    if isinstance(source, str | os.PathLike):
        return _from_files(os.fspath(source), encoding, language)
    source = getattr(source, "tokenizer", source)  # This is how a processor holds it.
    if hasattr(source, "get_vocab"):
        return _from_tokenizer(source)
    if not isinstance(source, Iterable):
        raise ArgumentError("labels takes a path, a list, a dict of ids, or a tokenizer.")
    pieces = _by_id(source, "labels", language) if isinstance(source, Mapping) else [*source]
    return _checked(pieces, "labels")


def _from_tokenizer(tokenizer: Any) -> LabelList:
    """Ask a tokenizer of the library transformers, or one of the library tokenizers."""
    labels = _checked(_by_id(tokenizer.get_vocab(), "labels"), "labels")
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    decoder = json.loads(backend.to_str())["decoder"] or {} if hasattr(backend, "to_str") else {}
    model = getattr(tokenizer, "name_or_path", None)
    return labels._replace(
        blank=getattr(tokenizer, "pad_token", None) or decoder.get("pad_token"),
        word_mark=getattr(tokenizer, "word_delimiter_token", None) or word_mark_of(decoder),
        frame_seconds=frame_seconds(model) if model else None,
    )


def _from_files(name: str, encoding: str, language: str | None) -> LabelList:
    path, model = _find(name)
    text = "".join(chunk.text for chunk in read_chunks(path, encoding))
    if uncompressed(path).suffix.lower() != ".json":
        pieces, decoder = _from_lines(text, path), None
    else:
        value = parsed_json(text, str(path), _REMEDY)
        decoder = value.get("decoder") if isinstance(value, dict) else None
        pieces = _from_json(value, path, model, language)
    settings = settings_of(model, "tokenizer_config.json") if path.name in NAMES else {}
    return _checked(pieces, name)._replace(
        blank=token_named(settings, "pad_token"),
        word_mark=token_named(settings, "word_delimiter_token") or word_mark_of(decoder),
        frame_seconds=frame_seconds(model) if path.name in NAMES else None,
    )


def _checked(pieces: list[Any], name: str) -> LabelList:
    if not pieces or not all(isinstance(piece, str) for piece in pieces):
        raise RescorerError(f"{name}: this is not a list of labels. {_REMEDY}.")
    return LabelList(pieces, name)


def _find(name: str) -> tuple[Path, Path | str]:
    """Return the file of labels, and the folder or the model on the hub that it belongs to."""
    path = Path(plain := name.removeprefix(_HUB_PREFIX))
    if path.is_dir():
        if not (found := file_in(path)):
            raise RescorerError(f"{name}: the folder has none of {', '.join(NAMES)}. {_REMEDY}.")
        return found, path
    is_file_name = uncompressed(path).suffix.lower() in (".json", ".txt", ".vocab")
    is_hub_name = re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and not path.parent.exists()
    if name.startswith(_HUB_PREFIX) or (is_hub_name and not is_file_name):
        return _download(plain), plain
    return path, path.parent


def _download(model: str) -> Path:
    failure = None
    for name in ("vocab.json", "tokenizer.json"):
        try:
            return download(model, name)
        except MissingExtra:
            raise
        except Exception as error:
            failure = failure or error
    reason = quote(" ".join(str(failure).split()), 120)
    raise RescorerError(
        f"{model}: no such file, and no labels of such a model on Hugging Face ({reason}). "
        f"{_REMEDY}."
    )


def _from_json(value: Any, path: Path, model: Path | str, language: str | None) -> list[Any]:
    match value:
        case {"model": {"vocab": dict() | list() as vocabulary}}:  # This is a tokenizer.json.
            if isinstance(vocabulary, list):
                vocabulary = {piece: number for number, (piece, _) in enumerate(vocabulary)}
            added = {token["content"]: token["id"] for token in value.get("added_tokens") or []}
            return _by_id(vocabulary | added, str(path))
        case {"labels": [*pieces]} | [*pieces]:  # The first is pyctcdecode's own.
            return pieces
        case dict():
            ids = _of_language(value, str(path), language)
            beside = settings_of(model, _ADDED) if path.name == "vocab.json" else {}
            return _by_id({**beside, **ids}, str(path))
    return []


def _of_language(ids: Mapping[Any, Any], name: str, language: str | None) -> Mapping[Any, Any]:
    """Pick one language from a vocabulary that has several, as that of MMS does."""
    if not (ids and all(isinstance(each, Mapping) for each in ids.values())):
        return ids
    for code, own in ids.items():
        if len(ids) == 1 or (language and language in (code, language_named(code))):
            return own
    raise RescorerError(
        f"{name}: there are labels for several languages. Pick one by its code there, such as "
        f"--lang {next(iter(ids))}.{near_match(language or '', ids)}"
    )


def _by_id(ids: Mapping[Any, Any], name: str, language: str | None = None) -> list[Any]:
    """Sort labels by id, given either the id of each label or the label of each id."""
    ids = _of_language(ids, name, language)
    is_inverse = all(isinstance(v, str) and str(k).isdecimal() for k, v in ids.items())
    pieces = {str(k if is_inverse else v): v if is_inverse else k for k, v in ids.items()}
    if missing := [number for number in range(len(ids)) if str(number) not in pieces]:
        raise RescorerError(f"{name}: no label has the id {missing[0]}. {_REMEDY}.")
    return [pieces[str(number)] for number in range(len(ids))]


def _from_lines(text: str, path: Path) -> list[str]:
    """Read a label on each line. Each may have an id, or be followed by its score or its count."""
    lines = text.rstrip("\n").split("\n")
    filled = [line for line in lines if line.strip()]
    if rows := _table(filled, _NUMBER_LAST):
        numbers = [float(number) for _, number in rows]
        if min(numbers) < 0:  # These are SentencePiece's scores.
            return [piece for piece, _ in rows]
        are_ids = sorted(numbers) == [*range(len(numbers))]
        if not are_ids and numbers == sorted(numbers, reverse=True):  # These are fairseq's counts.
            return [*_FAIRSEQ_SPECIALS, *(piece for piece, _ in rows)]
    elif not (rows := _table(filled, _ID_FIRST)):
        return [line.strip() or line[:1] for line in lines]
    # Symbols such as #0 belong to a decoding graph, and not to the network.
    kept = [(int(float(id)), piece) for piece, id in rows if not re.fullmatch(r"#\d+", piece)]
    if len(ids := dict(kept)) < len(kept):
        raise RescorerError(f"{path}: two labels have the same id. {_REMEDY}.")
    return _by_id(ids, str(path))


def _table(lines: list[str], form: re.Pattern[str]) -> list[tuple[str, str]]:
    """Return the label and the number of each line, if all have this form, a header aside."""
    rows = [form.fullmatch(line) or form.fullmatch(line.strip()) for line in lines]
    if len(rows) > 2 and not rows[0] and _HEADER.fullmatch(lines[0].strip()):
        del rows[0]
    if not all(rows):
        return []
    return [(_unquoted(row["label"].strip()) or " ", row["number"]) for row in rows if row]


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell
