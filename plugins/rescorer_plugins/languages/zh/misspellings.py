"""The misspellings that schools warn of, such as 因该 and 再接再励.

They are habits rather than accidents, so they are far likelier than their characters suggest. The
list is model-written. Each line has a wrong form and its right one, which differ in one character.
"""

import re
from functools import cache
from importlib.resources import files

import numpy as np

from rescorer.plugin_api import Array
from rescorer_plugins.languages.zh.layout import ChineseLayout
from rescorer_plugins.languages.zh.segmentation import Segmentation


@cache
def misspellings() -> dict[str, str]:
    words = (files(__package__) / "misspellings.tsv").read_text("utf-8").split()
    return dict(zip(words[::2], words[1::2], strict=True))


def fixes_misspelling(
    layout: ChineseLayout, cut: Segmentation, nodes: Array, meant: Array
) -> Array:
    """Say whether putting each code point at its node turns a wrong form into the right one.

    A form counts only between word boundaries, so 以经 does not count in 以经济为主.
    """
    listed, starts = misspellings(), cut.starts()
    opening = {*layout.spans[starts, 0].tolist()}
    closing = {*layout.spans[starts - 1, 1].tolist()}  # The first word gives the end of the last.
    mended = [
        (match.start() + n) << 32 | ord(right)
        for match in re.finditer("|".join(listed), layout.text)
        if match.start() in opening and match.end() in closing
        for n, (wrong, right) in enumerate(zip(match[0], listed[match[0]], strict=True))
        if wrong != right
    ]
    return np.isin(layout.spans[nodes, 0] << 32 | meant, mended)
