"""`check`, and the options that it shares with the servers."""

import os
import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from rescorer.cli import console, options
from rescorer.errors import RescorerError

if TYPE_CHECKING:
    from rescorer_plugins.spelling.checking.file_job import Job
    from rescorer_plugins.spelling.checking.reports import Report
    from rescorer_plugins.spelling.checking.settings import CheckSettings

Config = Annotated[
    str | None,
    Option(
        metavar="FILE", help="Settings.  [default: the nearest rescorer.toml or pyproject.toml]"
    ),
]
Language = Annotated[
    str | None,
    Option("--lang", metavar="CODE", help="Check only this language, such as en or en-GB."),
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
    interactive: Annotated[
        bool, Option("--interactive", "-i", help="Ask what to do about each finding.")
    ] = False,
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="Hide the findings that this file records.")
    ] = None,
    save_baseline: Annotated[
        str | None, Option("--write-baseline", metavar="FILE", help="Record the findings there.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="REV", help="Check only the lines changed since this revision.")
    ] = None,
    fail_on: Annotated[
        str, Option(metavar="LEVEL", help="confident, non-word, likely, doubtful or never.")
    ] = "likely",
    exclude: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Skip these, as in .gitignore.")
    ] = None,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Say which files are skipped, and why.")
    ] = False,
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
        bool, Option("--only-included", help="Skip named files as a walk would, for a hook.")
    ] = False,
    model: options.Models = None,
    lang: Language = None,
    words: Words = None,
    threshold: Threshold = None,
    config: Config = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="That of the files.")] = None,
) -> None:
    """Report misspellings in files and folders. The exit status is 1 if there are any."""
    from rescorer_plugins.spelling.checking.file_job import Job, check_files
    from rescorer_plugins.spelling.checking.walking import Walker
    from rescorer_plugins.spelling.commands.tally import Tally, failing_levels
    from rescorer_plugins.spelling.markup.plain_text import choose_markup

    report, failing = _report(format, json, diff, list_unknown), failing_levels(fail_on)
    _only_one(fix=fix, diff=diff, interactive=interactive, write_baseline=save_baseline)
    _only_one(write_baseline=save_baseline, baseline=baseline)
    _only_one(write_baseline=save_baseline, since=since)
    if not paths and _has_no_input():
        raise RescorerError("There is nothing to check. Name a path, as in `rescorer check .`")
    paths = paths or ["-"]
    if (fix or interactive) and "-" in paths:
        option = "--fix" if fix else "--interactive"
        raise RescorerError(
            f"{option} changes files. Name them, or use `rescorer correct` in a pipe."
        )
    settings_of = settings_finder(
        *(config, model, lang, words, threshold),
        encoding=encoding,
        also_excluded=exclude,
        doubtful=doubtful or "doubtful" in failing or None,
        strict=strict or list_unknown or None,
    )
    walker = Walker(settings_of)
    job = Job([*walker.files(paths, only_included)], choose_markup(markup))
    has_files, job = bool(job.files), _narrowed(job, baseline, since)
    if fix or diff:
        from rescorer_plugins.spelling.checking.fix_job import fix_files

        results = fix_files(job, saving=fix)
    elif interactive:
        from rescorer_plugins.spelling.commands.reviewing import review_files

        results = review_files(job)
    else:
        results = check_files(job)
    tally = Tally(verbose)
    checked = tally.observe(chain(walker.passed_over, results))
    if save_baseline:
        from rescorer_plugins.spelling.checking.baseline import write_baseline

        write_baseline(save_baseline, checked)
    else:
        for text in report([*checked] if interactive else checked):
            console.results_are_streaming()
            console.write(text)
    console.tell(
        tally.summary() + (f" They are recorded in {save_baseline}." if save_baseline else "")
    )
    # A check that reads nothing must not pass, unless a hook or a branch has no file to check.
    # With --strict, a file in a language that cannot be checked does not count as read.
    is_lenient = list_unknown or not settings_of(Path()).strict
    has_read = tally.files or (tally.foreign and is_lenient) or (since and has_files)
    if tally.errors or not (has_read or only_included):
        raise Exit(2)
    has_failed = any(tally.levels[level] for level in failing)
    raise Exit(1 if has_failed and not (list_unknown or save_baseline) else 0)


def _only_one(**options: object) -> None:
    given = [f"--{name.replace('_', '-')}" for name, value in options.items() if value]
    if len(given) > 1:
        raise RescorerError(f"Give only one of {' and '.join(given)}.")


def _report(format: str, json: bool, diff: bool, list_unknown: bool) -> "Report":
    from rescorer_plugins.spelling.checking.reports import REPORTS, diffs, unknown_words

    if format.lower() not in REPORTS:
        raise RescorerError(f"There is no format {format}. Choose from {', '.join(REPORTS)}.")
    is_other_format = format.lower() != "text" and not (json and format.lower() == "json")
    _only_one(diff=diff, list_unknown=list_unknown, json=json, format=is_other_format)
    if diff or list_unknown:
        return diffs if diff else unknown_words
    return REPORTS["json" if json else format.lower()]


def _narrowed(job: "Job", baseline: str | None, since: str | None) -> "Job":
    if baseline:
        from rescorer_plugins.spelling.checking.baseline import Baseline

        job = job._replace(narrowings=[Baseline(baseline).new_findings])
    if since:
        from rescorer_plugins.spelling.checking.changes import Changes

        changes = Changes(since)
        files = [file for file in job.files if changes.has_changed(file.real_path)]
        job = job._replace(files=files, narrowings=[*job.narrowings, changes.new_findings])
    return job


def _has_no_input() -> bool:
    """Say whether standard input is the null device, as it is in many a CI job."""
    if os.name != "posix":  # On Windows, a pipe or a console has that device's identity too.
        return False
    try:
        return os.path.samestat(os.fstat(sys.stdin.fileno()), Path(os.devnull).stat())
    except (AttributeError, OSError):
        return False
