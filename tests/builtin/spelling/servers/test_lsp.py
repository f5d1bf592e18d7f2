"""The language server, through pytest-lsp's client."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types as lsp

from samples import AWKWARD, write

pytestmark = pytest.mark.asyncio
COMMAND = [sys.executable, "-m", "rescorer", "lsp"]


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=COMMAND))
async def client(lsp_client: pytest_lsp.LanguageClient, en):
    yield
    await lsp_client.shutdown_session()


class Editor:
    def __init__(self, client, name="a.txt"):
        self.client, self.uri, self.version = client, Path(name).absolute().as_uri(), 0

    async def start(self, text, encoding="utf-16"):
        capabilities = pytest_lsp.client_capabilities("neovim@v0.11.0")
        capabilities.general = lsp.GeneralClientCapabilities(position_encodings=[encoding])
        result = await self.client.initialize_session(lsp.InitializeParams(capabilities))
        assert result.capabilities.position_encoding == encoding
        return await self.open(text)

    async def open(self, text):
        item = lsp.TextDocumentItem(self.uri, "text", 0, text)
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        return await self.published()

    async def published(self):
        wait = self.client.wait_for_notification(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return [*(await asyncio.wait_for(wait, 300)).diagnostics]

    async def replace(self, span, text):
        self.version += 1
        document = lsp.VersionedTextDocumentIdentifier(self.version, self.uri)
        change = lsp.TextDocumentContentChangePartial(span, text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        return await self.published()

    async def actions(self, span):
        document, context = lsp.TextDocumentIdentifier(self.uri), lsp.CodeActionContext([])
        params = lsp.CodeActionParams(document, span, context)
        return await self.client.text_document_code_action_async(params)


def at(line, start, end):
    return lsp.Range(lsp.Position(line, start), lsp.Position(line, end))


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 25), ("utf-16", 18), ("utf-32", 17)])
async def test_a_quick_fix_in_the_negotiated_encoding(client, encoding, column):
    editor = Editor(client)
    [diagnostic] = await editor.start(f"One\ftwo\u2028three. {AWKWARD}", encoding)
    assert diagnostic.range == at(1, column, column + 3)
    assert diagnostic.severity == lsp.DiagnosticSeverity.Warning
    [moved] = await editor.replace(at(0, 999, 999), "\r\nMore.")
    assert moved.range == at(2, column, column + 3)
    best = (await editor.actions(at(2, column + 1, column + 1)))[0]
    [edit] = best.edit.changes[editor.uri]
    assert (edit.new_text, best.is_preferred) == ("the", True)
    assert await editor.replace(edit.range, edit.new_text) == []


async def test_adding_to_dictionaries(client):
    write("rescorer.toml", ['words = "words.txt"', "strict = true"])
    write("words.txt", [])
    editor = Editor(client, "a.md")
    diagnostics = await editor.start("We met a zzqxv and a qqzvw `teh`.\n\nHe bought to apples.")
    assert [diagnostic.severity for diagnostic in diagnostics] == [3, 3, 4]
    for whose in ("the project's", "your"):
        actions = await editor.actions(diagnostics[0].range)
        [command] = [each for each in actions if each.title.endswith(f"{whose} dictionary")]
        params = lsp.ExecuteCommandParams(command.command, command.arguments)
        client.workspace_execute_command(params)
        diagnostics = await editor.published()
    assert [diagnostic.severity for diagnostic in diagnostics] == [lsp.DiagnosticSeverity.Hint]
    assert Path("words.txt").read_text() == "zzqxv\n"
    assert Path(os.environ["RESCORER_DICTIONARY"]).read_text() == "qqzvw\n"
    document = lsp.TextDocumentIdentifier(editor.uri)
    client.text_document_did_close(lsp.DidCloseTextDocumentParams(document))
    assert await editor.published() == []


async def test_a_program_is_checked_with_its_projects_evidence(client):
    write("rescorer.toml", [])
    write("b.py", ["handlr = make_handlr(handlrs)"] * 20)
    text = "# The server passes teh request to the handlr for that route.\nadress = 1\n"
    diagnostics = await Editor(client, "a.py").start(text)
    assert [diagnostic.range for diagnostic in diagnostics] == [at(0, 20, 23), at(1, 0, 6)]


async def test_rejecting_an_edit(client):
    write("rescorer.toml", ["# Ours", "threshold = 0.8"])
    editor = Editor(client, "a.rb")
    [diagnostic] = await editor.start("# Is their a bus to the station?\nputs 1\n")
    command = (await editor.actions(diagnostic.range))[-1]
    assert command.title == 'Reject this edit: "their" to "there"'
    client.workspace_execute_command(lsp.ExecuteCommandParams(command.command, command.arguments))
    assert await editor.published() == []
    assert Path("rescorer.toml").read_text() == (
        '# Ours\nthreshold = 0.8\nreject = ["their -> there"]\n'
    )


async def test_bad_settings_are_shown_once_and_can_be_mended(client):
    write("rescorer.toml", ['models = "absent.rlm"'])
    editor = Editor(client)
    assert await editor.start("Take teh bus.") == await editor.replace(at(0, 0, 0), " ") == []
    [message] = client.messages
    assert message.type == lsp.MessageType.Error and "no such model" in message.message
    write("rescorer.toml", ['exclude = "old.txt"'])
    assert len(await editor.replace(at(0, 0, 1), "")) == 1
    assert await Editor(client, "old.txt").open("Take teh bus.") == []


async def test_initialize_is_answered_before_anything_is_loaded():
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    request = b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
    command = [sys.executable, "-X", "importtime", *COMMAND[1:]]
    result = subprocess.run(command, input=request, capture_output=True)
    assert b"codeActionProvider" in result.stdout and b"numpy" not in result.stderr
    assert result.returncode == 1  # There was no shutdown.
