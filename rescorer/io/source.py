"""An input whose start can be looked at before it is read, even from a pipe."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property
from itertools import chain
from pathlib import Path

from rescorer.errors import at
from rescorer.io.lines import DEFAULT_ENCODING, Chunk, read_chunks
from rescorer.io.streams import FilePath, is_standard, name_of, reading

_HEAD_LENGTH = 1 << 18


class Source:
    """A text file, a folder, or several files. Its text can be read once."""

    def __init__(
        self,
        *paths: FilePath,
        encoding: str = DEFAULT_ENCODING,
        inspect: Callable[[bytes], None] = lambda _: None,
        content: bytes | None = None,
    ) -> None:
        self.paths, self.encoding = [Path(path) for path in paths], encoding
        self.path, self.name = self.paths[0], ", ".join(map(name_of, paths))
        self.is_text = len(paths) == 1 and (is_standard(paths[0]) or not self.path.is_dir())
        self._chunks = read_chunks(paths[0], encoding, inspect=inspect, content=content)
        self._seen: list[Chunk] = []
        self._given, self.content = paths[0], content

    @cached_property
    def head(self) -> str:
        """The first few thousand lines, or "" for a folder or several files."""
        length = 0
        while self.is_text and length < _HEAD_LENGTH and (chunk := next(self._chunks, None)):
            self._seen.append(chunk)
            length += len(chunk.text)
        return "".join(chunk.text for chunk in self._seen)

    @cached_property
    def sample(self) -> list[str]:
        """Up to 100 of the first lines, stripped and without the blank ones."""
        return [line for line in map(str.strip, self.head.split("\n", 200)[:-1]) if line][:100]

    def chunks(self) -> Iterator[Chunk]:
        """Return the whole text in chunks, including those that `head` has looked at."""
        return chain(self._seen, self._chunks)

    def lines(self, blank: bool = False) -> Iterator[tuple[str, str]]:
        """Yield each line's place, as messages name it, and its text. `blank` keeps blank lines."""
        for chunk in self.chunks():
            for number, line in enumerate(chunk.lines(), chunk.first_line):
                if blank or (line and not line.isspace()):
                    # Files that were joined with cat may each have brought a byte-order mark.
                    yield at(self.name, number), line.removeprefix("\ufeff")

    def preview(self) -> Iterator[Chunk]:
        """Return the whole text without using it up. That of a pipe is then kept in memory."""
        if not is_standard(self.path) and self.path.is_file():
            return self.other(self.path).chunks()
        self._seen += self._chunks
        return iter(self._seen)

    def parts(self) -> Iterator["Source"]:
        """Split the text into sources of about a megabyte, which can go to another process."""
        return map(self._part, self.chunks())

    def first_line(self) -> "Source":
        """Return a source with just the first line of one of the `parts`."""
        text, first_line = self._seen[0]
        return self._part(Chunk(text[: text.index("\n") + 1], first_line))

    def _part(self, chunk: Chunk) -> "Source":
        part = copy(self)
        part._seen, part._chunks = [chunk], iter(())
        vars(part).pop("head", None)
        return part

    def other(self, path: FilePath) -> "Source":
        """Return a source for another file in the same encoding."""
        return Source(path, encoding=self.encoding)

    def in_memory(self) -> "Source":
        """Return a new source, which has all the file's bytes as its `content`."""
        if (content := self.content) is None:
            if self._seen and not self.path.is_file():  # The start of a pipe is only text by now.
                content = "".join(chunk.text for chunk in self.chunks()).encode(self.encoding)
            else:
                with reading(self._given) as stream:
                    content = stream.read()
        return Source(self._given, encoding=self.encoding, content=content)
