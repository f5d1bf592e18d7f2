"""Commands that serve the checker to other programs."""

import io
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.io.lines import DEFAULT_ENCODING, check_encoding
from rescorer.io.streams import writing
from rescorer.runtime.extras import require
from rescorer.runtime.notes import log
from rescorer.runtime.progress import show_progress
from rescorer_plugins.spelling.commands.checking import (
    Config,
    Language,
    Threshold,
    Words,
    settings_finder,
)

# Clients take the first number for the version of the protocol.
_BANNER = "@(#) International Ispell Version 3.1.20 (but really rescorer)\n"
_IGNORED_FLAGS = "-m", "-B", "-C", "-P", "-S", "-t", "-n", "-H", "-x", "-b"
_IGNORED_VALUES = "-T", "-w", "-W", "--sug-mode", "--mode"


def lsp(
    model: options.Models = None,
    lang: Language = None,
    words: Words = None,
    threshold: Threshold = None,
    config: Config = None,
    stdio: Annotated[bool, Option("--stdio", hidden=True)] = True,
) -> None:
    """Run the language server, on standard input and output."""
    require("pygls", "server")
    from rescorer_plugins.spelling.servers.lsp import serve

    show_progress(None)
    was_shut_down = serve(settings_finder(config, model, lang, words, threshold))
    # A normal exit would wait for any thread that is still reading input or building a model.
    os._exit(0 if was_shut_down else 1)


def ispell(
    mode: Annotated[
        str | None, Argument(metavar="[pipe|list]", help="aspell's names for -a and -l.")
    ] = None,
    pipe: Annotated[bool, Option("-a", help="Speak the pipe protocol.")] = False,
    listing: Annotated[bool, Option("-l", help="List the misspellings of the input.")] = False,
    version: Annotated[int, Option("-v", count=True, metavar="", help="Show the version.")] = 0,
    dictionary: Annotated[
        str | None,
        Option("-d", "--lang", metavar="DICT", help="A language's code or name, or a model."),
    ] = None,
    personal: Annotated[
        Path | None, Option("-p", "--personal", metavar="FILE", help="The personal dictionary.")
    ] = None,
    encoding: Annotated[
        str, Option("-i", "--encoding", metavar="NAME", help="That of the input and output.")
    ] = "utf-8",
    model: Annotated[
        list[str] | None, Option("--model", metavar="MODEL", help="As -m of other commands.")
    ] = None,
    config: Config = None,
    flags: Annotated[int, Option(*_IGNORED_FLAGS, count=True, hidden=True)] = 0,
    values: Annotated[list[str] | None, Option(*_IGNORED_VALUES, hidden=True)] = None,
) -> None:
    """Stand in for ispell or aspell. Also installed as rescorer-ispell."""
    if version:
        console.write(_BANNER)
        return
    pipe, listing = pipe or mode == "pipe", listing or mode == "list"
    if pipe == listing or mode not in (None, "pipe", "list"):
        raise RescorerError("Give -a or -l, and the text as standard input.")
    check_encoding(encoding)
    if pipe:
        console.write(_BANNER)

    from rescorer.plugins.languages import language_named
    from rescorer_plugins.spelling.servers.ispell import Pipe

    # Emacs reads standard error as part of the replies.
    show_progress(None)
    for handler in log.handlers:
        handler.setLevel(logging.ERROR)
    language = None
    if dictionary and Path(dictionary).is_file():
        model = [dictionary, *(model or [])]
    elif dictionary and dictionary != "default":
        language = language_named(dictionary)
    settings = settings_finder(config, model, language)
    session = Pipe(settings(Path()), personal and personal.expanduser())
    reading = DEFAULT_ENCODING if encoding.lower() == "utf-8" else encoding
    lines = io.TextIOWrapper(sys.stdin.buffer, reading, "surrogateescape", newline="\n")
    if pipe:
        replies = (session.reply(line) for line in lines)
    else:
        replies = (f"{found.original}\n" for _, found in session.misspellings(lines.read()))
    for reply in replies:
        with writing("-") as stream:
            stream.write(reply.encode(encoding, "replace"))


def serve(
    model: options.Models = None,
    lang: Language = None,
    words: Words = None,
    threshold: Threshold = None,
    config: Config = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any.")] = 8081,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="Let pages of this origin call it, or *.")
    ] = None,
) -> None:
    """Serve scoring, ranking, correction and LanguageTool's API over HTTP, with a page to try."""
    for module in ("fastapi", "uvicorn", "python_multipart"):
        require(module, "server")
    from rescorer_plugins.spelling.checking.checker import checker_for
    from rescorer_plugins.spelling.servers.http.server import listen, run

    with listen(host, port) as listener:
        checker = checker_for(settings_finder(config, model, lang, words, threshold)(Path()))
        run(checker, listener, allow_origin or [], console.tell)
