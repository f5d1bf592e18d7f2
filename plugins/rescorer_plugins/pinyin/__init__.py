"""Turns text in one script into another, as an input method turns pinyin into characters."""

from rescorer import hookimpl
from rescorer_plugins import inside


@hookimpl
def rescorer_applications() -> dict[str, str]:
    return inside(__name__, {"pinyin": "application:Pinyin"})


@hookimpl
def rescorer_commands() -> dict[str, str]:
    return inside(__name__, {"pinyin": "command:pinyin"})


@hookimpl
def rescorer_functions() -> dict[str, str]:
    return inside(__name__, {"pinyin": "api:pinyin"})


@hookimpl
def rescorer_tasks() -> dict[str, str]:
    return inside(__name__, {"conversion": "task:ConversionTask"})


@hookimpl
def rescorer_warm_ups() -> dict[str, str]:
    return inside(__name__, {"pinyin": "api:warm_up"})


@hookimpl
def rescorer_contract_tests() -> dict[str, str]:
    return inside(__name__, {"conversion": "testing:check_converter"})
