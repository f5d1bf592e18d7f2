"""The frequency of phrases by year, in dated documents or in the exports of Google Books."""

from rescorer import hookimpl
from rescorer_plugins import inside


@hookimpl
def rescorer_commands() -> dict[str, str]:
    return inside(__name__, {"trends": "command:trends"})


@hookimpl
def rescorer_functions() -> dict[str, str]:
    return inside(__name__, {"trends": "api:trends"})
