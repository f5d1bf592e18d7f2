"""Formats results as JSON."""

import json
import math
import re
from typing import Any

from rescorer.errors import escaped

# Strict parsers refuse a lone surrogate even as a \u escape, so it is spelled out as in messages.
_SURROGATE = re.compile(r"[\ud800-\udfff]")
# JSON allows these in a string, but a terminal, a reader of lines or a CI service would obey them.
_OBEYED = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|(?<=##)\[")


def as_json(value: Any, indent: int | None = None) -> str:
    """Format a value as JSON. JSON has no infinity, so one becomes the string "inf" or "-inf"."""

    def finite(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: finite(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return [finite(inner) for inner in item]
        return str(item) if isinstance(item, float) and not math.isfinite(item) else item

    text = json.dumps(finite(value), ensure_ascii=False, indent=indent)
    text = _SURROGATE.sub(lambda found: "\\" + escaped(found[0]), text)
    return _OBEYED.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"
