"""The sentences of the manuals in Debian 12 that the model `en-technical` is made from."""

import gzip
import subprocess
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from random import Random

import lxml.html

from rescorer.plugin_api import OPAQUE, markup_named
from rescorer_plugins.spelling.noisy_channel.tokens import folded, is_mark, is_word, tokenize

# Each package, with the pattern of its files that hold prose in English.
PACKAGES = dict.fromkeys(
    """bind9-doc buildbot-doc cargo-doc clang-14-doc cmake-doc cppreference-doc-en-html cython-doc
    debian-policy debian-reference-en developers-reference erlang-doc gap-doc git-doc gradle-doc
    haproxy-doc keystone-doc libboost1.81-doc libglib2.0-doc libgtk-4-doc linux-doc-6.1 llvm-14-doc
    mkdocs-doc mypy-doc nodejs-doc nova-doc openjdk-17-doc postfix-doc postgresql-doc-15
    python-aiohttp-doc python-celery-doc python-cryptography-doc python-dask-doc python-django-doc
    python-djangorestframework-doc python-gevent-doc python-hypothesis-doc python-ipython-doc
    python-notebook-doc python-pandas-doc python-pymongo-doc python-scipy-doc python-scrapy-doc
    python-setuptools-doc python-sklearn-doc python-sqlalchemy-doc python-sympy-doc
    python-tornado-doc python3.11-doc qtbase5-doc-html qtdeclarative5-doc-html r-doc-html
    racket-doc sphinx-doc sqlite3-doc tomcat10-docs twisted-doc varnish-doc zsh-doc""".split(),
    "**/*.html",
) | {
    "apache2-doc": "**/manual/en/**/*.html",
    "debian-handbook": "**/en-US/*.html",
    "docker-doc": "**/*.md*",
    "ghc-doc": "**/users_guide/**/*.html",
    "golang-1.19-src": "**/*.go",
    "npm": "**/*.md*",
    "rust-src": "**/*.rs",
}
UNKNOWN = "<unk>"
KEPT_MARKS = frozenset(",;:()")
# These folders have tests, listings, translations, or the text of other projects.
_LEFT_OUT = {"test", "tests", "testdata", "vendor", "_modules", "translations", "book", "tools"}
_MOST_WORDS = 1_200_000  # No one manual may dominate.
_BLOCKS = "p", "li", "dd", "td", "div", "h1", "h2", "h3", "h4"
_CODE = "code", "tt", "kbd", "samp", "var", "math"


def unpacked(package: str, folder: Path) -> Path:
    """Download a package and unpack it, unless that has been done."""
    if not (target := folder / package).exists():
        subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", next(folder.glob(f"{package}_*")), target], check=True)
    return target


def sentences_of(package: str, folder: Path) -> list[str]:
    """Return the distinct sentences of a package, as tokens in the form that the corrector uses."""
    root = unpacked(package, folder)
    files = sorted(
        path
        for path in root.glob(PACKAGES[package])
        if path.is_file() and _LEFT_OUT.isdisjoint(path.relative_to(root).parts)
    )
    Random(0).shuffle(files)
    seen: set[str] = set()
    sentences: dict[str, None] = {}
    words = 0
    for path in files:
        new = [text for text in dict.fromkeys(paragraphs(path)) if text not in seen]
        seen.update(new)
        for sentence in _tokenized("\n\n".join(new)):
            words += 0 if sentence in sentences else sentence.count(" ") + 1
            sentences[sentence] = None
        if words > _MOST_WORDS:
            break
    return [*sentences]


def paragraphs(path: Path) -> Iterator[str]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    text = data.decode(errors="replace")
    if path.suffix == ".html":
        texts = _html_paragraphs(text.encode())
    elif markup := markup_named(Path(path.name.removesuffix(".gz")).suffix):
        texts = (passage.text for passage in markup.passages(text))
    else:
        return
    yield from (" ".join(words) for each in texts if len(words := each.split()) > 2)


def _html_paragraphs(page: bytes) -> Iterator[str]:
    """Read a page as the markup `html` does, but many times as quickly."""
    if not page.strip():
        return
    tree = lxml.html.document_fromstring(page, lxml.html.HTMLParser(encoding="utf-8"))
    for element in [*tree.iter(*_CODE, "pre", "script", "style")]:
        element.clear(keep_tail=True)
        element.text = OPAQUE if element.tag in _CODE else None
    for element in tree.iter(*_BLOCKS):
        if next(element.iterdescendants(*_BLOCKS), None) is None:
            yield element.text_content()


def _tokenized(text: str) -> Iterator[str]:
    def form(token: str) -> str:
        if is_mark(token):
            return token if token in KEPT_MARKS else ""
        return folded(token) if is_word(token) else UNKNOWN

    tokens = tokenize(text)
    forms = [*map(form, tokens.texts)]
    flat = [forms[n] for n in tokens.types.tolist()]
    for start, end in pairwise(tokens.sentences.tolist()):
        if len(kept := [*filter(None, flat[start:end])]) > 2:
            yield " ".join(kept)
