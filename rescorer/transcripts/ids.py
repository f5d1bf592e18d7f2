"""The ids of recordings, which two files may write in different ways."""

import re
from collections.abc import Callable, Collection, Iterable
from unicodedata import normalize

from rescorer.errors import printable
from rescorer.io.streams import FilePath, is_standard, uncompressed

AUDIO = re.compile(r"\.(wav|flac|mp3|m4a|ogg|opus|sph|aac|webm|mp4|mkv|mov)$", re.IGNORECASE)


def stem_of(path: FilePath) -> str:
    """Name the recording of a file. whisper.cpp writes talk.wav.json for talk.wav."""
    return "stdin" if is_standard(path) else printable(AUDIO.sub("", uncompressed(path).stem))


def loose(id: str) -> str:
    """Drop the case of an id and, if it is the path of some audio, its folder and extension."""
    stem, is_audio = AUDIO.subn("", id)
    return normalize("NFC", re.split(r"[/\\]", stem)[-1] if is_audio else id).casefold()


def matcher(known: Collection[str]) -> Callable[[str, str | None], str | None]:
    """Return a function that finds which known id is meant by an id and its channel, if any."""
    index = loose_index(known)

    def find(id: str, channel: str | None) -> str | None:
        names = [f"{id}-{channel}", id] if channel else [id]
        return id if id in known else next(filter(None, map(index.get, map(loose, names))), None)

    return find


def loose_index(ids: Iterable[str]) -> dict[str, str | None]:
    """Map the loose form of each id to the id, or to None if several have that form."""
    index: dict[str, str | None] = {}
    for id in ids:
        key = loose(id)
        index[key] = None if key in index else id
    return index
