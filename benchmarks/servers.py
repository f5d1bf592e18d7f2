"""The latency of the language server and of the HTTP server."""

import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from itertools import cycle
from random import Random

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

from harness import Setup, setup, table

PROGRAM = sys.executable, "-m", "rescorer"
CLIENTS, SECONDS, EDITS = 32, 30, 200


def sentences(given: Setup) -> list[str]:
    """Web text, of which some has errors."""
    files = (given.data / f"spelling/{name}.tsv" for name in ("ewt", "ewt-clean", "clean"))
    found = [line.split("\t")[0] for file in files for line in file.read_text().splitlines()]
    Random(0).shuffle(found)
    return found


def percentiles(seconds: list[float]) -> list[str]:
    cuts = statistics.quantiles(seconds, n=100)
    return [f"{1000 * cuts[n - 1]:.0f}" for n in (50, 99)]


async def editor(given: Setup) -> None:
    paragraphs, pool = list[str](), iter(sentences(given))
    while sum(len(paragraph.split()) for paragraph in paragraphs) < 10_000:
        paragraphs.append(" ".join(next(pool) for _ in range(5)))
    client = LanguageClient("benchmark", "1")
    published = asyncio.Queue[lsp.PublishDiagnosticsParams]()

    @client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def receive(params: lsp.PublishDiagnosticsParams) -> None:
        published.put_nowait(params)

    await client.start_io(*PROGRAM, "lsp")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    uri, random, seconds = (given.scratch / "document.md").as_uri(), Random(0), []
    document = lsp.TextDocumentItem(uri, "markdown", 0, "\n\n".join(paragraphs))
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(document))
    count = len((await published.get()).diagnostics)
    for version in range(1, EDITS + 1):
        place = lsp.Position(2 * random.randrange(len(paragraphs)), 0)
        change = lsp.TextDocumentContentChangePartial(lsp.Range(place, place), "So ")
        start = time.perf_counter()
        client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(
                lsp.VersionedTextDocumentIdentifier(version, uri), [change]
            )
        )
        await published.get()
        seconds.append(time.perf_counter() - start)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call]
    table(
        ["Edits", "Diagnostics", "Median, ms", "99%, ms"], [[EDITS, count, *percentiles(seconds)]]
    )


async def load(port: int, route: str, pool: list[str]) -> list[object]:
    """Each client asks again as soon as it is answered. A number makes every sentence new."""
    texts = (f"{text} {n}" for n, text in enumerate(cycle(pool)))
    seconds, errors, end = [], 0, time.perf_counter() + SECONDS

    async def client() -> None:
        nonlocal errors
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (start := time.perf_counter()) < end:
            text = next(texts)
            body = json.dumps({"text": text} if route == "correct" else {"sentences": [text]})
            writer.write(
                f"POST /{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
            errors += not head.startswith(b"HTTP/1.1 200")
            seconds.append(time.perf_counter() - start)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return [f"/{route}", f"{len(seconds):,}", errors, *percentiles(seconds)]


def server(given: Setup) -> None:
    command = [*PROGRAM, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=given.scratch) as process:
        try:
            address = next(line for line in process.stderr or () if line.startswith("Serving"))
            port, pool = int(re.findall(r"\d+", address)[-1]), sentences(given)
            rows = [asyncio.run(load(port, route, pool)) for route in ("correct", "score", "rank")]
        finally:
            process.terminate()
    table(["Route", "Requests", "Errors", "Median, ms", "99%, ms"], rows)


if __name__ == "__main__":
    with setup(__doc__) as options:
        asyncio.run(editor(options))
        server(options)
