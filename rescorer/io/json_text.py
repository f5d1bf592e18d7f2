"""Formats figures as JSON."""

import json
import math
from typing import Any


def as_json(value: Any, indent: int | None = None) -> str:
    """Format a value as JSON. JSON has no infinity, so one becomes the string "inf" or "-inf"."""

    def finite(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: finite(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return [finite(inner) for inner in item]
        return str(item) if isinstance(item, float) and not math.isfinite(item) else item

    return json.dumps(finite(value), ensure_ascii=False, indent=indent) + "\n"
