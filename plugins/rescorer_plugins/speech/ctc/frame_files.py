"""Reads CTC output from .npy, .npz, safetensors and JSON files. It never loads a pickle."""

import zlib
from collections.abc import Iterator, Mapping
from io import BytesIO
from tokenize import TokenError
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from rescorer.errors import RescorerError
from rescorer.runtime.arrays import Array
from rescorer_plugins.speech.contracts import Utterance
from rescorer_plugins.speech.ctc.frames import as_array, is_batch, matrices
from rescorer_plugins.speech.ctc.network_settings import parsed_json

_LENGTHS = {"lengths", "length", "lens"}
# An array of one of these names is the file's only content, so the file's name is the id.
_PLAIN_NAMES = {"arr_0", "emission", "emissions", "log_probs", "logits", "logprobs", "probs"}
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I16": "<i2"}
_NUMPY_ERRORS = ValueError, EOFError, BadZipFile, zlib.error, TokenError, SyntaxError, RuntimeError


class FrameFile(NamedTuple):
    name: str
    stem: str
    """The id of the file's utterance, if that has no name of its own."""
    content: bytes | None
    """The file's bytes, or None for a file of numpy's that can be read in place."""


def read_numpy(file: FrameFile) -> Iterator[Utterance]:
    try:
        source = file.name if file.content is None else BytesIO(file.content)
        loaded = np.load(source, "r" if file.content is None else None, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            yield from _utterances(file, {"arr_0": loaded})
        else:
            with loaded:
                yield from _utterances(file, loaded)
    except (*_NUMPY_ERRORS, OSError, TypeError) as error:
        has_objects = "object" in str(error).lower()
        problem = "holds Python objects" if has_objects else f"is damaged ({error})"
        raise RescorerError(
            f"{file.name}: the file {problem}. Save it again, with an array of numbers for "
            "each utterance: np.savez(path, **arrays)."
        ) from error


def read_safetensors(file: FrameFile) -> Iterator[Utterance]:
    import safetensors

    try:
        tensors = dict(safetensors.deserialize(file.content or b""))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise RescorerError(f"{file.name}: {error}. Save or copy the file again.") from error
    return _utterances(file, {name: _array(tensors[name]) for name in sorted(tensors)})


def _array(tensor: Mapping[str, Any]) -> Array | None:
    if tensor["dtype"] == "BF16":  # It is the upper half of a 32-bit float.
        halves = np.frombuffer(tensor["data"], "<u2").astype("<u4")
        return (halves << 16).view("<f4").reshape(tensor["shape"])
    dtype = _TYPES.get(tensor["dtype"])
    return np.frombuffer(tensor["data"], dtype).reshape(tensor["shape"]) if dtype else None


def read_json(file: FrameFile) -> Iterator[Utterance]:
    """Read a matrix, a list of matrices, or an object with a matrix for each id."""
    remedy = "Give a list of frames, or an object with such a list for each id"
    value = parsed_json(file.content or b"", file.name, remedy)
    if isinstance(value, list) and is_batch(value):
        value = {f"{file.stem}-{number}": each for number, each in enumerate(value)}
    return _utterances(file, value if isinstance(value, dict) else {"arr_0": value})


def _utterances(file: FrameFile, arrays: Mapping[str, Any]) -> Iterator[Utterance]:
    """Yield the utterances of some named arrays, one of which may hold a batch's lengths."""
    lengths = next((arrays[name] for name in arrays if name in _LENGTHS), None)
    names = [name for name in arrays if name not in _LENGTHS]
    for name in names:
        is_whole = len(names) == 1 and name in _PLAIN_NAMES
        id = file.stem if is_whole else name
        where = file.name if is_whole else f"{file.name}, {name}"
        batch = matrices(as_array(arrays[name], where), lengths, where)
        if len(batch) == 1:
            yield Utterance(id, where, batch[0])
        else:
            for number, matrix in enumerate(batch):
                yield Utterance(f"{id}-{number}", f"{where}, utterance {number}", matrix)
