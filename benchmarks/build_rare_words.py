"""Lists the words of SCOWL's large American dictionary that the English lexicon lacks.

It needs Debian 12, and downloads the package wamerican-large into the scratch folder.
"""

import lzma
import re
import shutil

from build_technical import general_words
from harness import setup
from manuals import unpacked
from rescorer_plugins.languages.en.terms import RARE_WORDS

# A shorter word is a typo far more often than it is meant.
WORD = re.compile(r"[a-z]{4,}")

if __name__ == "__main__":
    with setup(__doc__) as bench:
        share = unpacked("wamerican-large", bench.scratch) / "usr/share"
        listed = (share / "dict/american-english-large").read_text("utf-8").split()
        rare = sorted({*filter(WORD.fullmatch, listed)} - general_words())
        RARE_WORDS.write_bytes(lzma.compress("\n".join(rare).encode()))
        notice = RARE_WORDS.with_name("rare_words.copyright")
        shutil.copyfile(share / "doc/wamerican-large/copyright", notice)
