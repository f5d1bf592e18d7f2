"""Describes what a program can rely on in the installed rescorer, as one fact a line.

A release records the facts that it adds, and every later version must still have them all:

    cd tests/released
    python surface.py | grep -vxFf <(cat */surface.txt) > new.txt
    mkdir NUMBER && mv new.txt NUMBER/surface.txt
"""

import contextlib
import importlib
import inspect
import io
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import typer

from rescorer.cli.main import _application, run
from rescorer.plugins.registry import registry

STORED = Path(__file__).parents[1] / "stored/1"
MODULES = "rescorer rescorer.api rescorer.errors rescorer.plugin_api rescorer.testing".split()
# This is an index into one layout of the tables, which no page of the manual describes.
INTERNAL_MEMBERS = {"bigram_keys"}
JSON_COMMANDS = [
    "check pairs.tsv --json --doubtful",
    "check pairs.tsv --format sarif",
    "correct pairs.tsv --json",
    "correct text.txt --reference text.txt --json",
    "evaluate config.yaml -o OUT --json",
    "info model.rlm --verify --json",
    "info ../neural-1/mixture.safetensors --json",
    "measure text.txt --reference text.txt --json",
    "ngrams * -m model.rlm --json",
    "perplexity text.txt -m model.rlm --json",
    "plugins --json",
    "predict the -m model.rlm --json",
    "rank one two -m model.rlm --json",
    "rescore lists.jsonl -m model.rlm",
    "rescore lists.jsonl -m model.rlm --folds 2 -o OUT --json",
    "rescore lists.jsonl -m model.rlm --metric bleu --tune lists.jsonl -o OUT --json",
    "tune lists.jsonl -m model.rlm -o OUT --json",
    "tune pairs.tsv --app spelling -o OUT --json",
]
REQUESTS = [
    ("GET", "/health", {}),
    ("POST", "/score", {"json": {"sentences": ["a b"], "tokens": True, "language": "en"}}),
    ("POST", "/rank", {"json": {"sentences": ["a b", "b a"], "tokens": True}}),
    ("POST", "/correct", {"json": {"text": "Take teh zqxv bus.", "markdown": True}}),
    ("GET", "/v2/languages", {}),
    ("POST", "/v2/check", {"data": {"text": "Take teh bus.", "language": "en-US"}}),
    ("GET", "/v2/check", {"params": {"text": "Take teh bus.", "language": "auto"}}),
]


def python_facts():
    for name in MODULES:
        module = importlib.import_module(name)
        exported = getattr(module, "__all__", None) or [
            key for key, value in vars(module).items() if _is_defined_in(module, key, value)
        ]
        for key in exported:
            yield from _object_facts(f"{name}.{key}", getattr(module, key))


def _is_defined_in(module, key, value):
    return not key.startswith("_") and getattr(value, "__module__", None) == module.__name__


def _object_facts(name, value):
    yield f"{name} exists"
    if isinstance(value, int | float | str | bytes):
        yield f"{name} is {value!a}"
    elif inspect.isfunction(value) or inspect.ismethod(value):
        yield from _signature_facts(name, value)
    elif inspect.isclass(value) and value.__module__.startswith("rescorer"):
        yield from _class_facts(name, value)


def _class_facts(name, cls):
    own = [base for base in cls.__mro__ if base.__module__.startswith("rescorer")]
    members = {key for base in own for key in (*vars(base), *inspect.get_annotations(base))}
    for key in members - INTERNAL_MEMBERS:
        if not key.startswith("_"):
            yield from _object_facts(f"{name}.{key}", getattr(cls, key, None))
    yield f"{name} must be given the methods {sorted(getattr(cls, '__abstractmethods__', ()))}"
    if issubclass(cls, tuple):
        yield f"{name} unpacks into {cls._fields}"
    if not issubclass(cls, Exception):
        yield from _signature_facts(name, cls)


def _signature_facts(name, function):
    parameters = [*inspect.signature(function).parameters.values()]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"{name}() requires {[p.name for p in named if p.default is p.empty]}"
    for position, parameter in enumerate(parameters):
        place = "by name" if parameter.kind == parameter.KEYWORD_ONLY else f"at {position}"
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        default = re.sub(r" at 0x\w+", "", default)
        yield f"{name}() takes {parameter.name}{default} {place}"


def command_facts():
    program = typer.main.get_command(_application())
    for name, command in {"": program, **program.commands}.items():
        name = f"rescorer {name}".strip()
        yield f"{name} requires {[p.opts[0] for p in command.params if p.required]}"
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        for position, argument in enumerate(arguments):
            yield f"{name} takes {argument.nargs} at {position}, by default {argument.default!r}"
        for option in (p for p in command.params if p not in arguments):
            kind = "a flag" if option.is_flag else "repeated" if option.multiple else "a value"
            for flag in (*option.opts, *option.secondary_opts):
                yield f"{name} {flag} is {kind}, by default {option.default!r}"


def plugin_facts():
    for plugin in _printed("plugins --json")["plugins"]:
        name = f"the {plugin['kind']} {plugin['name']}"
        yield f"{name} exists"
        yield from (f"{name} takes {key}={value!r}" for key, value in plugin["options"].items())


def json_facts():
    for command in JSON_COMMANDS:
        yield from _key_facts(f"`{command}`", _printed(command))
    trends = _printed("trends war --corpus IN --json", "war\t1990\t3\t1\n")
    yield from _key_facts("`trends --json`", trends)


def chinese_json_facts():
    yield from _key_facts("`pinyin --json`", _printed("pinyin IN --json", "ni hao"))


def _printed(command, text=""):
    """The first JSON value that a command prints. IN is a file of `text`, and OUT a new path."""
    output = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(STORED):
        Path(folder, "IN").write_text(text)
        arguments = [f"{folder}/{w}" if w in ("IN", "OUT") else w for w in command.split()]
        with contextlib.redirect_stdout(output):
            run(arguments)
    return json.JSONDecoder().raw_decode(output.buffer.getvalue().decode())[0]


def _key_facts(name, value):
    """Every path of keys. The names of features and weights depend on the data, and are skipped."""
    if isinstance(value, list):
        for item in value:
            yield from _key_facts(f"{name}[]", item)
    elif isinstance(value, dict) and not re.search(r"(features|weights|parts|options)\W*$", name):
        for key, item in value.items():
            yield f"{name}.{key}"
            yield from _key_facts(f"{name}.{key}", item)


def route_facts():
    command = [sys.executable, "-m", "rescorer", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stderr if "http://" in line).split()[-1]
            with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
                yield from _answer_facts(client)
        finally:
            server.terminate()


def _answer_facts(client):
    for path in ("/", "/page.css", "/page.js"):
        yield f"GET {path} answers {client.get(path).status_code}"
    for method, path, content in REQUESTS:
        yield from _key_facts(f"{method} {path} ", client.request(method, path, **content).json())
    for name, schema in client.get("/openapi.json").json()["components"]["schemas"].items():
        if name.endswith("Request"):
            yield f"{name} requires {schema.get('required')}"
            yield from (f"{name} takes {key}" for key in schema["properties"])


def hook_facts():
    hooks = vars(registry()._manager.hook)
    yield from (f"the hook {name} takes {hooks[name].spec.argnames}" for name in hooks)


PARTS = {
    "python": python_facts,
    "commands": command_facts,
    "hooks": hook_facts,
    "plugins": plugin_facts,
    "json": json_facts,
    "chinese": chinese_json_facts,
    "routes": route_facts,
}

if __name__ == "__main__":
    for part, facts in PARTS.items():
        print("".join(f"{part}: {fact}\n" for fact in sorted({*facts()})), end="")
