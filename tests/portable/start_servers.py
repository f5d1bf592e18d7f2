"""Tries both servers with the standard library alone, for an install that has no test tools."""

import json
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

PROGRAM = [sys.executable, "-m", "rescorer"]


def try_http():
    command = [*PROGRAM, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stderr if line.startswith("Serving"))
            fetch = build_opener(ProxyHandler({})).open
            answer = json.load(fetch(f"{url}v2/check", b"language=en&text=Take+teh+bus."))
            assert answer["matches"][0]["replacements"][0]["value"] == "the"
            assert b"<textarea" in fetch(url).read()
        finally:
            server.terminate()


def try_lsp():
    parameters = {"processId": None, "rootUri": None, "capabilities": {}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": parameters})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "lsp"], **pipes) as server:
        try:
            server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
            server.stdin.flush()
            length, *_ = iter(lambda: server.stdout.readline().strip(), b"")
            answer = json.loads(server.stdout.read(int(length.split()[1])))
            assert answer["result"]["capabilities"]["codeActionProvider"]
        finally:
            server.kill()


if __name__ == "__main__":
    try_http()
    try_lsp()
