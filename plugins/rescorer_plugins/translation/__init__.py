"""Reranks the N-best lists of translation systems. See docs/rescoring.md."""

from rescorer import hookimpl
from rescorer_plugins import inside


@hookimpl
def rescorer_applications() -> dict[str, str]:
    return inside(__name__, {"translation": "application:Translation"})
