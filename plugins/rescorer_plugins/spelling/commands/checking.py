"""`check`, and the options that it shares with the servers."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from rescorer.cli import console, options
from rescorer.errors import RescorerError

if TYPE_CHECKING:
    from rescorer_plugins.spelling.checking.documents import Document
    from rescorer_plugins.spelling.checking.file_job import CheckedFile
    from rescorer_plugins.spelling.checking.findings import Finding
    from rescorer_plugins.spelling.checking.settings import CheckSettings

Config = Annotated[
    str | None,
    Option(
        metavar="FILE", help="Settings.  [default: the nearest rescorer.toml or pyproject.toml]"
    ),
]
Language = Annotated[
    str | None,
    Option("--lang", metavar="CODE", help="Check only this language.  [default: each sentence's]"),
]
Words = Annotated[
    list[str] | None, Option(metavar="FILE", help="More words of your own, one a line.")
]
Threshold = Annotated[
    float | None, Option(metavar="P", min=0, max=1, help="The least that counts as confident.")
]


def settings_finder(
    config: str | None,
    models: list[str] | None,
    language: str | None,
    words: list[str] | None = None,
    threshold: float | None = None,
    **more: Any,
) -> Callable[[Path], "CheckSettings"]:
    """Make a function that finds a folder's settings and overrides them with the given options."""

    def settings_of(folder: Path) -> "CheckSettings":
        from rescorer_plugins.spelling.checking.settings import find_settings

        return find_settings(folder, config).updated(
            models=models, language=language, dictionaries=words, threshold=threshold, **more
        )

    return settings_of


def check(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH...", help="Files and folders.", show_default=False),
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Make the confident edits in the files.")] = False,
    diff: Annotated[bool, Option("--diff", help="Print those edits as a unified diff.")] = False,
    strict: Annotated[bool, Option("--strict", help="Report every unknown word.")] = False,
    list_unknown: Annotated[
        bool, Option("--list-unknown", help="Print the unknown words as a word list.")
    ] = False,
    doubtful: Annotated[bool, Option("--doubtful", help="Also show doubtful words.")] = False,
    format: Annotated[str, Option(metavar="NAME", help="text, json, sarif or github.")] = "text",
    json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
    markup: Annotated[
        str | None, Option(metavar="NAME", help="Read every file as this, such as rst or python.")
    ] = None,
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
    from rescorer_plugins.spelling.checking.file_job import check_files
    from rescorer_plugins.spelling.checking.fix_job import fix_files
    from rescorer_plugins.spelling.checking.reports import REPORTS, diffs, unknown_words
    from rescorer_plugins.spelling.checking.walking import Walker
    from rescorer_plugins.spelling.markup.plain_text import choose_markup

    if json and format.lower() not in ("text", "json"):
        raise RescorerError("Give only one of --json and --format.")
    if not (report := REPORTS.get("json" if json else format.lower())):
        raise RescorerError(f"There is no format {format}. Choose from {', '.join(REPORTS)}.")
    if diff + list_unknown + (report is not REPORTS["text"]) > 1:
        raise RescorerError("Give only one of --diff, --list-unknown and --format.")
    if fix and diff:
        raise RescorerError("--diff shows what --fix would do. Give only one of them.")
    report = diffs if diff else unknown_words if list_unknown else report
    paths = paths or ["-"]
    if fix and "-" in paths:
        raise RescorerError("--fix changes files. Name them, or use `rescorer correct` in a pipe.")
    switches = {"doubtful": doubtful or None, "strict": strict or list_unknown or None}
    settings_of = settings_finder(
        config, model, lang, words, threshold, encoding=encoding, **switches
    )
    walker = Walker(settings_of)
    files, tally = [*walker.files(paths, only_included)], Counter[str]()
    chosen = choose_markup(markup)
    results = fix_files(files, chosen, saving=fix) if fix or diff else check_files(files, chosen)
    for text in report(_tallied(results, tally)):
        console.results_are_streaming()
        console.write(text)
    console.tell(_summary(tally, walker.left_out))
    # A check that reads nothing must not pass, unless a hook was given no file of our kinds.
    # With --strict, a file in a language that cannot be checked does not count as read.
    is_lenient = list_unknown or not settings_of(Path()).strict
    has_read = tally["files"] or (tally["foreign"] and is_lenient)
    failed = tally["errors"] or not (has_read or only_included)
    if failed:
        raise Exit(2)
    raise Exit(1 if tally["findings"] and not list_unknown else 0)


def _tallied(
    results: Iterator["CheckedFile | RescorerError"], tally: Counter[str]
) -> Iterator[tuple["Document", list["Finding"]]]:
    """Count the results, tell of errors and fixes, and pass on what is left to report."""
    from rescorer_plugins.spelling.checking.reports import REPORTS
    from rescorer_plugins.spelling.checking.verdicts import MOSTLY

    for result in results:
        if isinstance(result, RescorerError):
            console.tell(f"error: {result}")
            tally["errors"] += 1
            continue
        for line in REPORTS["text"]([result.fixed]) if result.fixed else ():
            console.tell(f"fixed {line.rstrip()}")
            tally["fixed"] += 1
        tally["files" if result.checked_share >= MOSTLY or result.findings else "foreign"] += 1
        for finding in result.findings:
            tally[finding.level] += 1
            tally["findings"] += finding.level != "doubtful"
        yield result.document, result.findings


def _summary(tally: Counter[str], left_out: int) -> str:
    def counted(number: int, noun: str) -> str:
        return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"

    parts = {
        "fixed": f"{tally['fixed']:,} fixed",
        "confident": f"{tally['confident']:,} fixable with --fix",
        "doubtful": f"{tally['doubtful']:,} more in doubt",
    }
    details = "".join(f", {text}" for key, text in parts.items() if tally[key])
    found = f"{counted(tally['findings'], 'finding')} in {counted(tally['files'], 'file')}"
    sentences = [f"{found}{details}." if tally["files"] else "No file was checked."]
    if foreign := tally["foreign"]:
        sentences.append(f"Skipped {counted(foreign, 'file')} whose language cannot be checked.")
    if left_out:
        sentences.append(f"Skipped {counted(left_out, 'file')} that `include` does not cover.")
    return " ".join(sentences)
