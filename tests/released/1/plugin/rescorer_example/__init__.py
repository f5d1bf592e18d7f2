from rescorer import hookimpl


@hookimpl
def rescorer_smoothings() -> dict[str, str]:
    return {"dirichlet": "rescorer_example.dirichlet:Dirichlet"}


@hookimpl
def rescorer_tokenizers() -> dict[str, str]:
    return {"identifiers": "rescorer_example.identifiers:Identifiers"}
