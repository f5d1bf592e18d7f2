"""The language server. It answers `initialize` before it imports the checker."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from rescorer.errors import RescorerError
from rescorer.io.word_lists import add_words, is_one_word
from rescorer.runtime.notes import log
from rescorer.version import __version__

if TYPE_CHECKING:
    from rescorer_plugins.spelling.checking.findings import Finding
    from rescorer_plugins.spelling.checking.positions import Positions
    from rescorer_plugins.spelling.checking.project import Project
    from rescorer_plugins.spelling.checking.settings import CheckSettings

Action = lsp.CodeAction | lsp.Command

ADD_WORD, REJECT_EDIT = "rescorer.addToDictionary", "rescorer.rejectEdit"
_QUICK_FIX = lsp.CodeActionKind.QuickFix
_SEVERITIES = {
    "confident": lsp.DiagnosticSeverity.Warning,
    "non-word": lsp.DiagnosticSeverity.Information,
    "likely": lsp.DiagnosticSeverity.Information,
    "doubtful": lsp.DiagnosticSeverity.Hint,
}


class _Buffer(NamedTuple):
    text: str
    version: int
    language_id: str


class _Protocol(LanguageServerProtocol):
    @lsp_method(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> Iterator[Any]:
        """Pass a change straight to our handler, without applying it to pygls's copy of the text.

        pygls ends a line at a form feed or U+2028, so it would misplace any change after one.
        """
        yield self.fm.features[lsp.TEXT_DOCUMENT_DID_CHANGE], (params,), None


class _EditorNotes(logging.Handler):
    """Shows the library's notes, such as that a first use takes a while, in the editor."""

    def __init__(self, server: "Server") -> None:
        super().__init__()
        self._server, self._loop = server, asyncio.get_running_loop()

    def emit(self, record: logging.LogRecord) -> None:
        self._loop.call_soon_threadsafe(self._server.show, record.getMessage())


class Server(LanguageServer):
    """The open documents, which are checked one at a time on a worker thread."""

    def __init__(self, settings_of: Callable[[Path], "CheckSettings"]) -> None:
        super().__init__("rescorer", __version__, protocol_cls=_Protocol)
        self._settings_of = settings_of
        self._buffers: dict[str, _Buffer] = {}
        self._stale: set[str] = set()
        self._publishing: asyncio.Task[None] | None = None
        self._worker = ThreadPoolExecutor(1)
        self._errors: dict[str, str] = {}
        self._projects: dict[Path, Project] = {}
        self._fresh_projects: set[Path] = set()

    def open(self, document: lsp.TextDocumentItem) -> None:
        self._buffers[document.uri] = _Buffer(document.text, document.version, document.language_id)
        self._fresh_projects.clear()
        self.recheck(document.uri)

    def save(self) -> None:
        """Check every document again, since the saved file may be a word list or evidence."""
        self._fresh_projects.clear()
        self.recheck()

    def change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        if not (buffer := self._buffers.get(uri := params.text_document.uri)):
            return
        text = buffer.text
        for change in params.content_changes:
            start, end = 0, len(text)
            if isinstance(change, lsp.TextDocumentContentChangePartial):
                start, end = _span(self._positions(text), change.range)
            text = text[:start] + change.text + text[end:]
        self._buffers[uri] = buffer._replace(text=text, version=params.text_document.version)
        self.recheck(uri)

    def close(self, uri: str) -> None:
        self._buffers.pop(uri, None)
        self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))

    def recheck(self, *uris: str) -> None:
        """Schedule a check of these documents, or by default of every open document.

        However many changes arrive during a check, they cause only one more.
        """
        self._stale.update(uris or self._buffers)
        if not self._publishing or self._publishing.done():
            self._publishing = asyncio.create_task(self._publish())

    async def actions(self, params: lsp.CodeActionParams) -> list[Action]:
        if not (buffer := self._buffers.get(uri := params.text_document.uri)):
            return []
        findings, positions = await self._check(uri, buffer), self._positions(buffer.text)
        start, end = _span(positions, params.range)
        return [
            action
            for finding in findings
            if finding.start <= end and start <= finding.end
            for action in self._quick_fixes(uri, finding, _diagnostic(finding, positions))
        ]

    def add_word(self, word: str, uri: str) -> None:
        """Add a word to the dictionary of a document's project, or else to the personal one."""
        from rescorer_plugins.spelling.checking.settings import personal_dictionary

        try:
            files = self._settings(uri).dictionaries if uri else ()
            add_words(Path(files[0]) if files else personal_dictionary(), [word])
        except RescorerError as error:
            self.show(str(error), lsp.MessageType.Error)
        self.recheck()

    def reject_edit(self, original: str, replacement: str, uri: str) -> None:
        from rescorer_plugins.spelling.checking.remembering import reject_edit

        try:
            reject_edit(self._settings(uri), original, replacement)
        except RescorerError as error:
            self.show(str(error), lsp.MessageType.Error)
        self.recheck()

    def show(self, message: str, kind: lsp.MessageType = lsp.MessageType.Info) -> None:
        self.window_show_message(lsp.ShowMessageParams(kind, f"rescorer: {message}"))

    async def _publish(self) -> None:
        """Check the stale documents, and publish the findings of those that have not changed."""
        while self._stale:
            if not (buffer := self._buffers.get(uri := self._stale.pop())):
                continue
            findings = await self._check(uri, buffer)
            if self._buffers.get(uri) is buffer:
                positions = self._positions(buffer.text)
                diagnostics = [_diagnostic(finding, positions) for finding in findings]
                self.text_document_publish_diagnostics(
                    lsp.PublishDiagnosticsParams(uri, diagnostics, buffer.version)
                )

    async def _check(self, uri: str, buffer: _Buffer) -> list["Finding"]:
        """Check a document on the worker thread. Show an error once, not at every keystroke."""
        try:
            findings = await asyncio.wrap_future(self._worker.submit(self._findings, uri, buffer))
        except RescorerError as error:
            if str(error) not in self._errors.values():
                self.show(str(error), lsp.MessageType.Error)
            self._errors[uri] = str(error)
            return []
        self._errors.pop(uri, None)
        return findings

    def _findings(self, uri: str, buffer: _Buffer) -> list["Finding"]:
        from rescorer.plugins.markups import markup_named
        from rescorer_plugins.spelling.checking.checker import checker_for
        from rescorer_plugins.spelling.checking.documents import Document, markup_of
        from rescorer_plugins.spelling.checking.walking import is_excluded
        from rescorer_plugins.spelling.markup.lexers import lexed_as

        settings, path = self._settings(uri), _path(uri)
        if path and is_excluded(str(path.parent.resolve() / path.name), settings):
            return []
        names = [str(path), str(path.resolve())] if path else []
        markup = markup_named(buffer.language_id.lower()) or markup_of(names, buffer.text)
        document = Document(buffer.text, markup or lexed_as(buffer.language_id.lower()), *names)
        project = self._project(settings.project) if path and settings.project else None
        return checker_for(settings).review([document], project, doubtful=True)[0].findings

    def _project(self, root: Path) -> "Project":
        """Return a project, and read its changed files if any has been opened or saved since."""
        from rescorer_plugins.spelling.checking.project import Project

        is_fresh = root in self._fresh_projects
        self._fresh_projects.add(root)
        if root not in self._projects:
            self._projects[root] = Project(root)
        elif not is_fresh:
            self._projects[root].refresh()
        return self._projects[root]

    def _settings(self, uri: str) -> "CheckSettings":
        path = _path(uri)
        return self._settings_of(path.parent if path else Path(self.workspace.root_path or ""))

    def _positions(self, text: str) -> "Positions":
        from rescorer_plugins.spelling.checking.positions import Positions

        return Positions(text, lsp.PositionEncodingKind(self.workspace.position_encoding).value)

    def _quick_fixes(
        self, uri: str, finding: "Finding", diagnostic: lsp.Diagnostic
    ) -> Iterator[Action]:
        for n, text in enumerate(finding.replacements):
            yield lsp.CodeAction(
                f'Replace with "{text}"',
                _QUICK_FIX,
                [diagnostic],
                is_preferred=n == 0 and finding.level == "confident",
                edit=lsp.WorkspaceEdit({uri: [lsp.TextEdit(diagnostic.range, text)]}),
            )
        if is_one_word(word := finding.original):
            targets = {"the project's": uri} if self._settings(uri).dictionaries else {}
            for whose, target in (targets | {"your": ""}).items():
                # Clients on lsprotocol misread a command inside an action.
                title = f'Add "{word}" to {whose} dictionary'
                yield lsp.Command(title, ADD_WORD, arguments=[word, target])
        # The edit is rejected in the project's settings, so a file with no project cannot be.
        if any(best := finding.replacements[:1]) and self._settings(uri).project:
            title = f'Reject this edit: "{" ".join(word.split())}" to "{best[0]}"'
            yield lsp.Command(title, REJECT_EDIT, arguments=[word, best[0], uri])


def _path(uri: str) -> Path | None:
    return Path(path) if uri.startswith("file:") and (path := to_fs_path(uri)) else None


def _span(positions: "Positions", span: lsp.Range) -> list[int]:
    return [positions.offset(end.line, end.character) for end in (span.start, span.end)]


def _diagnostic(finding: "Finding", positions: "Positions") -> lsp.Diagnostic:
    ends = (lsp.Position(*positions.position(end)) for end in (finding.start, finding.end))
    severity = _SEVERITIES[finding.level]
    return lsp.Diagnostic(
        lsp.Range(*ends), finding.message, severity, code=finding.kind, source="rescorer"
    )


def serve(settings_of: Callable[[Path], "CheckSettings"]) -> bool:
    """Serve on the standard streams, and say whether the client shut the server down first."""
    server, shut_down = Server(settings_of), threading.Event()
    notifications: dict[str, Callable[[Any], None]] = {
        lsp.INITIALIZED: lambda _: log.addHandler(_EditorNotes(server)),
        lsp.TEXT_DOCUMENT_DID_OPEN: lambda params: server.open(params.text_document),
        lsp.TEXT_DOCUMENT_DID_CHANGE: lambda params: server.change(params),
        lsp.TEXT_DOCUMENT_DID_SAVE: lambda _: server.save(),
        lsp.TEXT_DOCUMENT_DID_CLOSE: lambda params: server.close(params.text_document.uri),
        # Clients send this unasked, and without a handler pygls logs a warning.
        lsp.WORKSPACE_DID_CHANGE_CONFIGURATION: lambda _: None,
        lsp.SHUTDOWN: lambda _: shut_down.set(),
    }
    for method, handler in notifications.items():
        server.feature(method)(handler)

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([_QUICK_FIX]))
    async def code_action(params: lsp.CodeActionParams) -> list[Action]:
        is_wanted = _QUICK_FIX in (params.context.only or [_QUICK_FIX])
        return await server.actions(params) if is_wanted else []

    @server.command(ADD_WORD)
    def add_word(word: str, uri: str) -> None:
        server.add_word(word, uri)

    @server.command(REJECT_EDIT)
    def reject_edit(original: str, replacement: str, uri: str) -> None:
        server.reject_edit(original, replacement, uri)

    server.start_io()
    return shut_down.is_set()
