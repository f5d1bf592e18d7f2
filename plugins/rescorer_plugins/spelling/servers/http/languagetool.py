"""Version 2 of LanguageTool's API. Its offsets are UTF-16 code units."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import DecodeError, Struct, json
from msgspec.structs import replace
from pydantic import BaseModel, Field, ValidationError

from rescorer.errors import RescorerError
from rescorer.plugins.contracts.markup import Passage, Piece
from rescorer.plugins.languages import find_language
from rescorer.runtime.cancellation import stop_if_cancelled
from rescorer.text.sentences import sentence_spans
from rescorer.version import __version__
from rescorer_plugins.spelling.checking.checker import Checker
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import DESCRIPTIONS, Finding, Level
from rescorer_plugins.spelling.checking.positions import Positions
from rescorer_plugins.spelling.checking.verdicts import MOSTLY
from rescorer_plugins.spelling.servers.http.lanes import Lanes
from rescorer_plugins.spelling.servers.http.routes import served
from rescorer_plugins.spelling.servers.http.schemas import MAX_TEXT_LENGTH, Text

_CATEGORY = {"id": "TYPOS", "name": "Possible Typo"}
# A match's context and its sentence reach at most this many characters to either side of it.
_CONTEXT, _SENTENCE = 40, 300
# Clients apply their personal dictionaries only to the rules whose ids look like a speller's.
_SPELLER = "_SPELLER_RULE"
_MOST_PARAMETERS = 1_000
# LanguageTool's own name and code for a language that it has no rules for.
_UNSUPPORTED = {"name": "NoopLanguage", "code": "zz"}
_SOFTWARE = {
    "name": "rescorer",
    "version": __version__,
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
    mode: str = Field("all", description="textLevelOnly finds nothing, as no rule is of that kind.")
    enabledRules: str = ""
    disabledRules: str = ""
    enabledCategories: str = ""
    disabledCategories: str = ""
    enabledOnly: bool = False

    def wants(self, level: Level) -> bool:
        """Say whether the request leaves a level's rule on."""

        def among(rules: str, categories: str) -> bool:
            return _rule(level) in rules.split(",") or _CATEGORY["id"] in categories.split(",")

        if self.mode == "textLevelOnly":
            return False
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


def router(checker: Checker, lanes: Lanes) -> APIRouter:
    routes = APIRouter(prefix="/v2", tags=["LanguageTool"])

    @routes.get("/languages")
    async def languages() -> list[dict[str, str]]:
        return [
            {"name": name, "code": code, "longCode": long_code}
            for code in checker.languages
            for long_code, name in _names(code).items()
        ]

    schema = {"$ref": f"#/components/schemas/{CheckRequest.__name__}"}
    form = {"application/x-www-form-urlencoded": {"schema": schema}}

    @routes.post("/check", openapi_extra={"requestBody": {"content": form}})
    async def check_by_form(client: Request) -> Response:
        """The parameters may also be in the query, which overrides the body."""
        fields: Mapping[str, object] = {}
        body = await client.body()
        size = len(body) + len(client.scope["query_string"])
        if client.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            async with client.form(max_part_size=size) as parts:
                fields, body = {**parts}, b""

        def work() -> bytes:
            return _check(checker, _validated({**fields, **_form(body), **client.query_params}))

        return await lanes.answer(client, size, work)

    @routes.get("/check")
    async def check_by_query(
        request: Annotated[CheckRequest, Query()], client: Request
    ) -> Response:
        size = len(client.scope["query_string"])
        return await lanes.answer(client, size, partial(_check, checker, request))

    return routes


def _form(body: bytes) -> dict[str, str]:
    """Read a body as a form, whatever its Content-Type says, as LanguageTool does.

    Its clients rely on that: some label their form as text/plain, and LTeX as application/json.
    """
    try:
        text = body.decode("utf-8-sig")
        return dict(parse_qsl(text, keep_blank_values=True, max_num_fields=_MOST_PARAMETERS))
    except ValueError as error:
        raise RescorerError(
            f"The body is not a form: {error}. Send language=...&text=..., in UTF-8."
        ) from error


def _validated(parameters: Mapping[str, object]) -> CheckRequest:
    """Check a request's parameters. An empty one counts as missing, unless it is the text."""
    given = {name: value for name, value in parameters.items() if value != "" or name == "text"}
    try:
        return CheckRequest.model_validate(given)
    except ValidationError as error:
        problems = [each | {"loc": ("body", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(problems) from error


def _check(checker: Checker, request: CheckRequest) -> bytes:
    language = served(checker, request.language)
    document, prose = _read(request)
    picky = request.level == "picky"
    [(found, share)] = checker.review([Document(prose.text)], None, language, picky)
    levels = {*filter(request.wants, DESCRIPTIONS)}
    findings = [each for each in _placed(found, prose, document) if each.level in levels]
    names = _names(language or checker.search.detector.language_of(prose.text))
    code = request.language if request.language in names else next(iter(names))
    named = {"name": names[code], "code": code}
    warnings: dict[str, object] = {"incompleteResults": False}
    detected = named | {"confidence": round(share, 2)}
    if share < MOSTLY:
        detected = _UNSUPPORTED | {"confidence": round(1 - share, 2)}
        reason = f"Most of the text is not in {names[code]}, and was not checked."
        warnings = {"incompleteResults": True, "incompleteResultsReason": reason}
    return json.encode(
        {
            "software": _SOFTWARE,
            "warnings": warnings,
            "language": named | {"detectedLanguage": detected},
            "matches": _matches(document, findings),
        }
    )


def _placed(findings: list[Finding], prose: Passage, document: str) -> Iterator[Finding]:
    """Move findings to their offsets in the document. One with markup inside it is dropped."""
    for finding in findings:
        if (start := prose.place(finding.original, finding.start, document)) is not None:
            yield replace(finding, start=start, end=start + len(finding.original))


def _names(code: str) -> Mapping[str, str]:
    """Return the names of a language's locales, by their codes."""
    language = find_language(code)
    return language.locales or {code: language.name or code}


def _rule(level: Level) -> str:
    return f"RESCORER_{level.upper().replace('-', '_')}{_SPELLER}"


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
        stop_if_cancelled()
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
                "id": _rule(finding.level),
                "description": DESCRIPTIONS[finding.level],
                "issueType": "misspelling",
                "category": _CATEGORY,
            },
            "ignoreForIncompleteSentence": False,
            "contextForSureMatch": 0,
        }

    return [*map(match, findings)]
