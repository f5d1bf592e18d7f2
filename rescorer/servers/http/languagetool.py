"""Version 2 of LanguageTool's API. Its offsets are UTF-16 code units."""

from bisect import bisect_right
from collections.abc import Mapping
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from msgspec import DecodeError, Struct, json
from pydantic import BaseModel, Field

from rescorer.checking.checker import Checker
from rescorer.checking.findings import DESCRIPTIONS, Finding
from rescorer.checking.passages import Passage, Piece
from rescorer.checking.positions import Positions
from rescorer.errors import RescorerError
from rescorer.plugins.languages import find_language
from rescorer.servers.http.routes import served
from rescorer.servers.http.schemas import MAX_TEXT_LENGTH, Text
from rescorer.text.sentences import sentence_spans

_CATEGORY = {"id": "TYPOS", "name": "Possible Typo"}
# A match's context and its sentence reach at most this many characters to either side of it.
_CONTEXT, _SENTENCE = 40, 300
_SOFTWARE = {
    "name": "rescorer",
    "version": version("rescorer"),
    "buildDate": "",
    "apiVersion": 1,
    "premium": False,
    "premiumHint": "",
    "status": "",
}


class CheckRequest(BaseModel):
    """LanguageTool's other parameters are accepted, and have no effect."""

    language: str = Field(max_length=40, description="A code such as en-US, or auto.")
    text: Text | None = None
    data: str | None = Field(None, description="In place of text: JSON with an annotation.")
    level: str = Field("default", description="picky adds the doubtful words.")
    enabledRules: str = ""
    disabledRules: str = ""
    enabledCategories: str = ""
    disabledCategories: str = ""
    enabledOnly: bool = False

    def wants(self, rule: str) -> bool:
        def among(rules: str, categories: str) -> bool:
            return rule in rules.split(",") or _CATEGORY["id"] in categories.split(",")

        if self.enabledOnly and not among(self.enabledRules, self.enabledCategories):
            return False
        return not among(self.disabledRules, self.disabledCategories)


class _Part(Struct, rename="camel"):
    text: str | None = None
    markup: str | None = None
    interpret_as: str | None = None


class _Data(Struct):
    text: str | None = None
    annotation: list[_Part] | None = None


def router(checker: Checker) -> APIRouter:
    routes = APIRouter(prefix="/v2", tags=["LanguageTool"])

    @routes.get("/languages")
    async def languages() -> list[dict[str, str]]:
        return [
            {"name": name, "code": code, "longCode": long_code}
            for code in checker.languages
            for long_code, name in _names(code).items()
        ]

    def check(request: CheckRequest) -> JSONResponse:
        language = served(checker, request.language)
        document, prose = _read(request)
        found = checker.check(prose.text, language=language, doubtful=request.level == "picky")
        findings = [f for f in prose.in_document(found, document) if request.wants(_rule(f))]
        names = _names(language or checker.language_of(prose.text))
        code = request.language if request.language in names else next(iter(names))
        named = {"name": names[code], "code": code}
        return JSONResponse(
            {
                "software": _SOFTWARE,
                "warnings": {"incompleteResults": False},
                "language": named | {"detectedLanguage": named | {"confidence": 1.0}},
                "matches": _matches(document, findings),
            }
        )

    @routes.post("/check")
    async def check_by_form(request: Annotated[CheckRequest, Form()], raw: Request) -> JSONResponse:
        if (await raw.form()).get("text") == "":  # FastAPI takes an empty field for a missing one.
            request.text = ""
        return await run_in_threadpool(check, request)

    @routes.get("/check")
    def check_by_query(request: Annotated[CheckRequest, Query()]) -> JSONResponse:
        return check(request)

    return routes


def _names(code: str) -> Mapping[str, str]:
    """Return the names of a language's locales, by their codes."""
    language = find_language(code)
    return language.locales or {code: language.name or code}


def _rule(finding: Finding) -> str:
    return f"RESCORER_{finding.level.upper().replace('-', '_')}"


def _read(request: CheckRequest) -> tuple[str, Passage]:
    """Return a request's whole document, and its prose without the markup."""
    try:
        data = json.decode(request.data, type=_Data) if request.data else _Data(request.text or "")
    except (DecodeError, RecursionError) as error:
        raise RescorerError(f"data is not valid: {error}.") from error
    if (data.text is None) == (data.annotation is None) or (request.text and request.data):
        raise RescorerError("Give one of text, and data with a text or an annotation.")
    if not request.model_fields_set & {"text", "data"}:
        raise RescorerError("Give text or data.")
    written, pieces, start = [], [], 0
    for part in data.annotation or [_Part(data.text)]:
        pieces.append(Piece(part.text or part.interpret_as or "", start))
        written.append(part.text or part.markup or "")
        start += len(written[-1])
    if len((prose := Passage(pieces)).text) > MAX_TEXT_LENGTH:
        raise RescorerError(f"The text has over {MAX_TEXT_LENGTH:,} characters. Split it.")
    return "".join(written), prose


def _matches(document: str, findings: list[Finding]) -> list[dict[str, Any]]:
    """Describe findings in the form of LanguageTool's matches."""
    units, sentences = Positions(document, "utf-16").units, [*sentence_spans(document)]

    def match(finding: Finding) -> dict[str, Any]:
        start, end = finding.start, finding.end
        length, first = units(end) - units(start), max(start - _CONTEXT, 0)
        opens, closes = sentences[bisect_right(sentences, start, key=lambda span: span[0]) - 1]
        return {
            "message": finding.message,
            "shortMessage": "Spelling mistake",
            "replacements": [{"value": text} for text in finding.replacements],
            "offset": units(start),
            "length": length,
            "context": {
                "text": document[first : end + _CONTEXT].replace("\n", " ").replace("\r", " "),
                "offset": units(start) - units(first),
                "length": length,
            },
            "sentence": document[max(opens, start - _SENTENCE) : min(closes, end + _SENTENCE)],
            "type": {"typeName": "Hint" if finding.level == "doubtful" else "UnknownWord"},
            "rule": {
                "id": _rule(finding),
                "description": DESCRIPTIONS[finding.level],
                "issueType": "misspelling",
                "category": _CATEGORY,
            },
            "ignoreForIncompleteSentence": False,
            "contextForSureMatch": 0,
        }

    return [*map(match, findings)]
