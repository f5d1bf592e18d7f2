"""`check`, and the options that it shares with the servers."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.io.streams import name_of
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

if TYPE_CHECKING:
    from rescorer.checking.documents import Document
    from rescorer.checking.findings import Finding
    from rescorer.checking.settings import CheckSettings

Config = Annotated[
    str | None,
    Option(
        metavar="FILE", help="Settings.  [default: the nearest rescorer.toml or pyproject.toml]"
    ),
]
Language = Annotated[
    str | None, Option("--lang", metavar="CODE", help="en or zh.  [default: each sentence's]")
]
Words = Annotated[
    list[str] | None, Option(metavar="FILE", help="More words of your own, one a line.")
]
Threshold = Annotated[
    float | None, Option(metavar="P", min=0, max=1, help="The least that counts as confident.")
]


def settings_finder(config: str | None, **given: Any) -> Callable[[Path], "CheckSettings"]:
    """From a folder to its settings, with the options in place of theirs."""

    def settings_of(folder: Path) -> "CheckSettings":
        from rescorer.checking.settings import find_settings

        return find_settings(folder, config).updated(**given)

    return settings_of


def check(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH...", help="Files and folders.", show_default=False),
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Make the confident edits in the files.")] = False,
    doubtful: Annotated[bool, Option("--doubtful", help="Also show doubtful words.")] = False,
    format: Annotated[str, Option(metavar="NAME", help="text, json, sarif or github.")] = "text",
    json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Read every file as Markdown.")] = False,
    only_included: Annotated[
        bool, Option("--only-included", help="Apply `include` to named files too, as for a hook.")
    ] = False,
    model: options.Models = None,
    lang: Language = None,
    words: Words = None,
    threshold: Threshold = None,
    config: Config = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="That of the files.")] = None,
) -> None:
    """Report misspellings in files and folders. The exit status is 1 if there are any."""
    from rescorer.checking.reports import REPORTS
    from rescorer.checking.walking import Walker

    if json and format.lower() not in ("text", "json"):
        raise RescorerError("Give only one of --json and --format.")
    if not (report := REPORTS.get("json" if json else format.lower())):
        raise RescorerError(f"There is no format {format}. Choose from {', '.join(REPORTS)}.")
    paths = paths or ["-"]
    if fix and "-" in paths:
        raise RescorerError("--fix changes files. Name them, or use `rescorer correct` in a pipe.")
    options.check_files([*paths, *(words or []), config])
    walker = Walker(
        settings_finder(
            config,
            models=model,
            language=lang,
            dictionaries=words,
            threshold=threshold,
            doubtful=doubtful or None,
            encoding=encoding,
        )
    )
    files, tally = [*walker.files(paths, only_included)], Counter[str]()
    for text in report(_checked(files, fix, markdown, tally)):
        console.results_are_streaming()
        console.write(text)
    console.tell(_summary(tally, walker.left_out))
    raise Exit(2 if tally["errors"] else 1 if tally["confident"] + tally["non-word"] else 0)


def _checked(
    files: list[tuple[str, "CheckSettings"]], fixing: bool, markdown: bool, tally: Counter[str]
) -> Iterator[tuple["Document", list["Finding"]]]:
    """A file that cannot be read or fixed does not stop the others."""
    from rescorer.checking.checker import checker_for
    from rescorer.checking.documents import fix, read_document
    from rescorer.checking.reports import REPORTS

    with progress("Checking", len(files)) as advance:
        for path, settings in files:
            checker = checker_for(settings)
            checker.prepare()
            try:
                if not (document := read_document(path, settings.encoding, markdown)):
                    log.warning(
                        "%s is skipped as binary. If it is UTF-16 text, give --encoding utf-16.",
                        name_of(path),
                    )
                    continue
                findings = checker.check(document.text, markdown=document.markdown)
                if fixing and (made := [f for f in findings if f.level == "confident"]):
                    before, document = document, fix(document, made)
                    for line in REPORTS["text"]([(before, made)]):
                        console.tell(f"fixed {line.rstrip()}")
                    tally["fixed"] += len(made)
                    findings = checker.check(document.text, markdown=document.markdown)
            except RescorerError as error:
                console.tell(f"error: {error}")
                tally["errors"] += 1
                continue
            finally:
                advance(1)
            tally.update(["files", *(finding.level for finding in findings)])
            yield document, findings


def _summary(tally: Counter[str], left_out: int) -> str:
    def counted(number: int, noun: str) -> str:
        return f"{number:,} {noun}{'s' * (number != 1)}"

    found = counted(tally["confident"] + tally["non-word"], "finding")
    parts = {
        "fixed": f"{tally['fixed']:,} fixed",
        "confident": f"{tally['confident']:,} fixable with --fix",
        "doubtful": f"{tally['doubtful']:,} more in doubt",
    }
    details = "".join(f", {text}" for key, text in parts.items() if tally[key])
    others = f" Skipped {counted(left_out, 'file')} that `include` does not cover." * bool(left_out)
    return f"{found} in {counted(tally['files'], 'file')}{details}.{others}"
