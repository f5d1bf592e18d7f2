import re

from rescorer.plugin_api import Token, Tokenizer

PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


class Identifiers(Tokenizer):
    """The parts of names in code: parseHTTPHeader is parse, http and header."""

    def tokenize(self, text: str) -> list[Token]:
        return [Token(match[0].lower(), *match.span()) for match in PART.finditer(text)]
