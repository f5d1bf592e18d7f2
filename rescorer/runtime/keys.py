"""The one rule of staleness: what is cached lies under a key that hashes all that went into it.

Those facts are the version of rescorer, the code that does the work, and the content of its inputs.
If any of them changes, so does the key, and the old value is never found again.
"""

import hashlib
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

from rescorer.version import __version__

F = TypeVar("F", bound=Callable[..., Any])

_REMEMBERED = 16


def cache_key(*facts: object) -> str:
    """Hash some facts. Each is bytes, or plain values whose `repr` tells all about them."""
    digest = hashlib.sha256(__version__.encode())
    for fact in facts:
        data = fact if isinstance(fact, bytes) else ascii(fact).encode()
        digest.update(len(data).to_bytes(8))
        digest.update(data)
    return digest.hexdigest()[:16]


def remembered(function: F) -> F:
    """Keep a function's results in the one cache in memory of models and what is made of them.

    The arguments are the key, so a file must come with its version, as `versioned` gives it.
    """
    return cast(F, wraps(function)(lambda *arguments: _call(function, *arguments)))


@lru_cache(_REMEMBERED)
def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


forget_models = _call.cache_clear
