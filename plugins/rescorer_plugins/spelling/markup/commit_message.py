"""The message of a git commit, as a hook gets it."""

import re
from collections.abc import Iterator

from rescorer.plugins.contracts.markup import Markup, Passage
from rescorer_plugins.spelling.markup.masking import Masked, Span
from rescorer_plugins.spelling.markup.plain_text import PLAIN_TEXT

# These are the diff of `commit --verbose`, comments, trailers, and the subjects that git writes.
_NOT_TYPED = re.compile(
    r"^\W -+ >8 -+(?s:.*)|^#.*|^[A-Z][\w-]*-(?i:by|to|id): .*|\A(?:Merge|Revert|\w+!) .*",
    re.MULTILINE,
)


class CommitMessage(Markup):
    """A commit's message, without git's comments and trailers."""

    aliases = "gitcommit", "git-commit"

    def passages(self, document: str) -> Iterator[Passage]:
        message = Masked(document)
        message.write((start, end, "") for start, end in self.unread(document))
        return PLAIN_TEXT.passages(message.text)

    def unread(self, document: str) -> list[Span]:
        return [found.span() for found in _NOT_TYPED.finditer(document)]
