"""Builds what is shipped for Chinese: a part of the model `zh-mixed`, and a context network.

The text is openly licensed. It is `zh-wikipedia` and `zh-dialogue`, and the translations of some
manuals and games in Debian 12.
"""

import gettext
import lzma
import re
from collections.abc import Iterator
from pathlib import Path

import lxml.html

import prose
import rescorer
from harness import Setup, run, setup
from manuals import unpacked
from rescorer.api import load_ngrams
from rescorer.text import scripts
from rescorer_plugins.languages.zh.dictionary import Dictionary
from rescorer_plugins.languages.zh.model import MIXED, OPEN_TRIGRAM, trigram_of
from rescorer_plugins.languages.zh.spelling import CONTEXT_NETWORK

PACKAGES = """cataclysm-dda-data debian-reference-zh-cn debmake-doc gimp-help-zh-cn gnome-user-docs
    libreoffice-help-zh-cn linux-doc-6.1 maint-guide-zh-cn wesnoth-1.16-data""".split()
NGRAMS, EPOCHS = 900_000, 3


def texts_of(path: Path) -> list[str]:
    if path.suffix == ".mo":
        with path.open("rb") as file:
            return [*gettext.GNUTranslations(file)._catalog.values()]  # type: ignore[attr-defined]
    page = lxml.html.fromstring(path.read_bytes(), parser=lxml.html.HTMLParser(encoding="utf-8"))
    return [element.text_content() for element in page.iter("p", "li")]


def paragraphs_of(folder: Path) -> Iterator[str]:
    """Yield the paragraphs of a package that are mostly Chinese."""
    for path in sorted(folder.rglob("*")):
        is_chinese = re.search("(?i)zh[-_]cn", str(path.relative_to(folder)))
        if is_chinese and path.suffix in (".mo", ".html", ".page") and path.is_file():
            for text in texts_of(path):
                text = re.sub(r"\s*\n\s*|<[^<>]*>", "", text).strip()
                if len(re.findall(scripts.COMMON_HAN, text)) > max(7, 0.6 * len(text)):
                    yield text


def rounded(match: re.Match[str]) -> str:
    return f"{match[1]}{float(match[2]):.2f}"


def build_trigram(bench: Setup, paragraphs: list[str]) -> None:
    rescorer.prune(trigram_of(paragraphs), size=NGRAMS).save(arpa := bench.scratch / "zh.arpa")
    # Two decimals halve the file. The mixture is normalised again as it is built.
    number = r"(?m)(^|\t)(-\d+\.\d+(?:e-\d+)?)(?=\t|$)"
    text = re.sub(number, rounded, arpa.read_text("utf-8"))
    OPEN_TRIGRAM.write_bytes(lzma.compress(text.encode(), preset=9))


def build_network(bench: Setup, paragraphs: list[str]) -> None:
    """The network's words are characters, and its rivals are those with the same pinyin."""
    spaced = (re.sub(f"({scripts.UNSPACED})", r" \1 ", each) for each in dict.fromkeys(paragraphs))
    (text := bench.scratch / "characters.txt").write_text("\n".join(spaced), "utf-8")
    similar = Dictionary(load_ngrams(MIXED)).similar
    pairs = similar[similar["same_pinyin"]][["typed", "meant"]].tolist()
    sets = "".join(f"{chr(typed)}, {chr(meant)}\n" for typed, meant in pairs)
    (confusions := bench.scratch / "homophones.txt").write_text(sets, "utf-8")
    options = "--architecture", "context", "--lang", "und", "--confusions", confusions
    run("rescorer", "train", text, *options, "--epochs", EPOCHS, "-o", CONTEXT_NETWORK)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        (folder := bench.scratch / "prose").mkdir(exist_ok=True)
        corpora = (bench.corpus(f"zh-{name}") for name in ("wikipedia", "dialogue"))
        paragraphs = [line for path in corpora for line in path.read_text("utf-8").splitlines()]
        for package in (*PACKAGES, *prose.CAMPAIGNS):
            paragraphs += paragraphs_of(unpacked(package, folder))
        for build in (build_trigram, build_network):
            if bench.wants(build.__name__):
                build(bench, paragraphs)
