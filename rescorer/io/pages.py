"""Renders pages and drawings from Jinja templates."""

from functools import cache

import jinja2


def render(package: str, template: str, **values: object) -> str:
    """Fill in a file of a package's folder `templates`. The values are escaped for HTML."""
    return _environment(package).get_template(template).render(values)


@cache
def _environment(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
