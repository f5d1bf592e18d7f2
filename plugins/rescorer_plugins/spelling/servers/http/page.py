"""The page at `/`, which uses the same routes as any client."""

from functools import partial
from importlib.resources import files

from fastapi import APIRouter, Response

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"

router = APIRouter(include_in_schema=False)


def _file(name: str) -> Response:
    content, kind = (files(__package__) / "static" / name).read_bytes(), name.rpartition(".")[2]
    return Response(content, media_type=_TYPES[kind], headers={"Content-Security-Policy": _POLICY})


router.add_api_route("/", partial(_file, "page.html"), name="index")
for each in (files(__package__) / "static").iterdir():
    router.add_api_route(f"/{each.name}", partial(_file, each.name), name=each.name)
