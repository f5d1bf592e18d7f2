"""The markup of a document that has none."""

from collections.abc import Iterator

from rescorer.plugins.contracts.markup import Markup, Passage, Piece
from rescorer.text.code_fences import without_code
from rescorer.text.sentences import PARAGRAPH


class PlainText(Markup):
    name = "text"

    def passages(self, document: str) -> Iterator[Passage]:
        """Yield the paragraphs, without fenced code or the indented code that `::` introduces."""
        in_code = False
        for paragraph in PARAGRAPH.finditer(without_code(document)):
            is_indented = document[paragraph.start() - 1 : paragraph.start()] in (" ", "\t")
            if not (in_code and is_indented):
                yield Passage([Piece(paragraph[0], paragraph.start())])
                in_code = paragraph[0].rstrip().endswith("::")


PLAIN_TEXT = PlainText()
