from rescorer import hookimpl


@hookimpl
def rescorer_languages() -> dict[str, str]:
    return {"pt": "rescorer_portuguese.language:Portuguese"}


@hookimpl
def rescorer_models() -> dict[str, str]:
    return {"pt": "rescorer_portuguese.model:PortugueseModel"}
