"""The figures of `measure` as one page of HTML that needs no network."""

import jinja2

from rescorer_plugins.speech.measuring.tables import Figures, grids, with_errors


def page(figures: Figures, label: str) -> str:
    loader = jinja2.PackageLoader("rescorer_plugins.speech.measuring")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("measure.html").render(
        figures=figures,
        label=label,
        grids=grids(figures, label),
        with_errors=with_errors,
        gap="" if figures["metric"] == "cer" else " ",
    )
