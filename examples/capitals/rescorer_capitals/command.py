from codecs import iterdecode
from typing import Annotated

from typer import Argument, Option

import rescorer
from rescorer.plugin_api import reading, writing


def capitals(
    model: Annotated[str, Option("--model", "-m", help="An n-gram model that keeps case.")],
    file: Annotated[str, Argument(help="One sentence a line.")] = "-",
    output: Annotated[str, Option("--output", "-o", help="Where the text goes.")] = "-",
) -> None:
    """Restore the capital letters of text in lower case."""
    with reading(file) as source, writing(output) as target:
        lines = iterdecode(source, "utf-8-sig")
        for line in rescorer.restore_capitals(lines, rescorer.load(model)):
            target.write(line.encode())
