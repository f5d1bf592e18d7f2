"""The page at `/`, which uses the same routes as any client."""

from importlib.resources import files
from typing import Literal

from fastapi import APIRouter, Response

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"

router = APIRouter(include_in_schema=False)


@router.get("/")
def index() -> Response:
    return part("html")


@router.get("/page.{kind}")
def part(kind: Literal["html", "css", "js"]) -> Response:
    content = (files(__package__) / "static" / f"page.{kind}").read_bytes()
    return Response(content, media_type=_TYPES[kind], headers={"Content-Security-Policy": _POLICY})
