from rescorer import hookimpl


@hookimpl
def rescorer_functions() -> dict[str, str]:
    return {"restore_capitals": "rescorer_capitals.search:restore_capitals"}


@hookimpl
def rescorer_commands() -> dict[str, str]:
    return {"capitals": "rescorer_capitals.command:capitals"}


@hookimpl
def rescorer_applications() -> dict[str, str]:
    return {"capitals": "rescorer_capitals.experiment:Capitals"}


@hookimpl
def rescorer_tasks() -> dict[str, str]:
    return {"capitals": "rescorer_capitals.experiment:CapitalsTask"}
