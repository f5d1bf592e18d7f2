"""Finds the utterances in files and folders, whatever kind of recogniser output they hold."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain, islice, tee
from pathlib import Path

from rescorer.errors import RescorerError, printable, quote
from rescorer.io.source import Source
from rescorer.io.streams import FilePath, is_compressed, is_standard, name_of, reading, uncompressed
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.ranking.inputs.lists import with_texts
from rescorer.runtime.overwriting import announce_input
from rescorer_plugins.speech.contracts import Options, Utterance
from rescorer_plugins.speech.ctc import frame_files, label_files
from rescorer_plugins.speech.lattices import kaldi_files, slf
from rescorer_plugins.speech.lattices.kaldi import kaldi_utterances
from rescorer_plugins.speech.lattices.word_lattice import WordLattice

_HEAD_BYTES = 1 << 16
_MAX_SILENT = 100
# In a folder, only files with such names are read.
_OUTPUT_NAME = re.compile(r"(?i)[^.].*\.(npy|npz|safetensors|json|slf|lat|htk|lattice)|lat\.\d+")
_SETTINGS_NAME = re.compile(r"(?i).*(config|tokens|tokens_map|alphabet)\.json")
_FRAME_READERS = {
    rb"\x93NUMPY|PK(\x03\x04.{26}[^\0]*\.npy|\x05\x06)": frame_files.read_numpy,
    rb'....\0{4}\s*\{\s*"': frame_files.read_safetensors,
    rb'(\xef\xbb\xbf)?\s*(\{\s*"[^"]*"\s*:\s*)?\[\s*[-\d[\]]': frame_files.read_json,
}
_OTHER_FILES = {
    rb"\x80[\x02-\x05]|PK\x03\x04.{26}[^\0]*\.pkl": (
        "this is a pickle, which could run any code, so it is never loaded. Save the tensor with "
        "np.save(path, tensor.numpy())."
    ),
    rb"RIFF|fLaC|ID3|OggS": (
        "this is sound. Run a CTC network on it first, as docs/transcribing.md shows."
    ),
    rb'[^\n]*"candidates"': "these are candidate lists. Give them to `rescorer rescore`.",
    rb"\s*\Z": "the file is empty. Write or copy it again.",
    rb"": "this is no CTC output (.npy, .npz, safetensors, JSON), and no HTK or Kaldi lattice.",
}


def files_of(paths: Iterable[FilePath]) -> list[str]:
    """Replace each folder with the files of recogniser output in it."""
    files = []
    for path in map(str, paths):
        if is_standard(path) or not Path(path).is_dir():
            files.append(path)
        elif inside := sorted(filter(_is_output, Path(path).iterdir()), key=_natural_order):
            files += map(str, inside)
        else:
            raise RescorerError(
                f"{path}: the folder has no .npy, .npz, .safetensors, .json, .slf or .lat file, "
                "and no lat.1.gz. Name the files."
            )
    for file in files:  # The last of them may be opened only after hours.
        announce_input(file)
    return files


def _is_output(path: Path) -> bool:
    name = uncompressed(path).name
    is_other = name in label_files.NAMES or _SETTINGS_NAME.fullmatch(name)
    return bool(_OUTPUT_NAME.fullmatch(name)) and not is_other and path.is_file()


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)


def read_utterances(files: Sequence[str], options: Options) -> Iterator[Utterance]:
    places: dict[str, str] = {}
    for path in files:
        for utterance in _read(path, options):
            if utterance.id in places:
                raise RescorerError(
                    f"{utterance.where}: the id {quote(utterance.id)} is also that of "
                    f"{places[utterance.id]}. Rename one, or decode them apart."
                )
            places[utterance.id] = utterance.where
            yield utterance
    if not places:
        raise RescorerError(f"{', '.join(map(name_of, files))}: no utterances. Check the file.")


def with_example(utterances: Iterable[Utterance]) -> tuple[Iterator[Utterance], Utterance | None]:
    """Return the utterances, and the first that is not silent, from which the search is set up."""
    utterances, ahead = tee(utterances)
    first = next(ahead, None)
    early = chain([first] if first else [], islice(ahead, _MAX_SILENT))
    return utterances, next(filter(_is_not_silent, early), first)


def _is_not_silent(utterance: Utterance) -> bool:
    return not isinstance(utterance.content, WordLattice) or any(utterance.content.vocabulary)


def _read(path: str, options: Options) -> Iterator[Utterance]:
    is_pipe = is_standard(path) or (Path(path).exists() and not Path(path).is_file())
    with reading(path) as stream:
        head = stream.read(-1 if is_pipe else _HEAD_BYTES)
    content = head if is_pipe else None  # A pipe cannot be opened again.
    head = head[:_HEAD_BYTES]
    stem = "stdin" if is_standard(path) else printable(uncompressed(path).stem)
    for signature, read in _FRAME_READERS.items():
        if re.match(signature, head, re.DOTALL):
            can_map = read is frame_files.read_numpy and not is_compressed(path)
            if content is None and not can_map:
                with reading(path) as stream:
                    content = stream.read()
            yield from read(frame_files.FrameFile(name_of(path), stem, content))
            return
    source = Source(path, encoding=options.encoding, content=content)
    if kaldi_files.BINARY_SIGNATURE.match(head):
        with reading(path) if content is None else BytesIO(content) as stream:
            graphs = kaldi_files.read_binary(stream, name_of(path))
            yield from kaldi_utterances(graphs, Path(path), options)
    elif slf.SIGNATURE.search(head):
        yield from slf.read_slf(source, stem)
    elif kaldi_files.TEXT_SIGNATURE.search(head):
        yield from kaldi_utterances(kaldi_files.read_text(source), Path(path), options)
    else:
        problem = next(p for sign, p in _OTHER_FILES.items() if re.match(sign, head, re.DOTALL))
        raise RescorerError(f"{name_of(path)}: {problem}")


def with_references(
    utterances: Iterable[Utterance], files: Sequence[FilePath], encoding: str
) -> Iterator[Utterance]:
    """Give each utterance its text from each of these files, as `rescore` does for lists."""
    utterances, others = tee(utterances)
    stubs = (CandidateList([], fields={"id": each.id}, where=each.where) for each in others)
    items = with_texts(stubs, [Source(path, encoding=encoding) for path in files], None, False)
    for item, utterance in zip(items, utterances, strict=True):
        yield utterance._replace(references=tuple(item.references))
