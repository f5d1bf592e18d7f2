"""The routes of rescorer's own API: /health, /score, /rank and /correct."""

import math
from collections.abc import Mapping
from functools import partial
from statistics import mode

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from rescorer import api
from rescorer.errors import RescorerError, quote
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.languages import primary_language
from rescorer.runtime.cancellation import stop_if_cancelled
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.checker import Checker
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import fixed
from rescorer_plugins.spelling.checking.vetting import confirmed
from rescorer_plugins.spelling.markup.plain_text import choose_markup
from rescorer_plugins.spelling.servers.http.lanes import Lanes
from rescorer_plugins.spelling.servers.http.schemas import (
    Candidate,
    Correction,
    Figure,
    Finding,
    Health,
    Ranking,
    Score,
    Scores,
    SentencesRequest,
    TextRequest,
    Token,
)
from rescorer_plugins.spelling.servers.http.skipped import skipped_lines


def prepare(checker: Checker) -> None:
    """Load what the first requests would. A model that cannot correct may still score."""
    api.rank(["a sentence"], checker.search.models(checker.search.main.code))
    try:
        checker.search.prepare()
    except RescorerError as error:
        if not checker.settings.models or checker.settings.weights or checker.settings.confusions:
            raise
        log.warning("Only /score and /rank will work. %s", error)


def served(checker: Checker, code: str | None) -> str | None:
    """Return the served language that a request's code names, or None to detect the language."""
    if code is None or code.lower() == "auto":
        return None
    if (language := primary_language(code)) not in checker.languages:
        choices = ", ".join(checker.languages)
        raise RescorerError(f"The language {quote(code)} is not served. Choose {choices} or auto.")
    return language


def router(checker: Checker, scoring: Lanes, checking: Lanes) -> APIRouter:
    routes = APIRouter()

    @routes.get("/health")
    async def health() -> Health:
        return Health(status="ok", languages=checker.languages)

    @routes.post("/score", response_model=Scores)
    async def score(request: SentencesRequest, client: Request) -> Response:
        """Each sentence's log probability under the first model."""
        return await scoring.answer(client, _size(request), partial(_score, checker, request))

    @routes.post("/rank", response_model=Ranking)
    async def rank(request: SentencesRequest, client: Request) -> Response:
        """The sentences, best first. Models are averaged, and the tokens are the first's."""
        return await scoring.answer(client, _size(request), partial(_rank, checker, request))

    @routes.post("/correct", response_model=Correction)
    async def correct(request: TextRequest, client: Request) -> Response:
        """The text with the confident edits made, those edits, and the other findings."""
        return await checking.answer(client, len(request.text), partial(_correct, checker, request))

    return routes


def _size(request: SentencesRequest) -> int:
    return sum(len(text) + 1 for text in request.sentences)


def _json(body: BaseModel) -> bytes:
    stop_if_cancelled()
    return body.model_dump_json(exclude_none=True).encode()


def _languages(checker: Checker, request: SentencesRequest) -> dict[str, str]:
    named = served(checker, request.language)
    return {text: named or checker.search.detector.language_of(text) for text in request.sentences}


def _models(checker: Checker, languages: Mapping[str, str]) -> list[Scorer]:
    """Return the models of the language that most of the sentences are in."""
    return checker.search.models(mode(languages.values()))


def _score(checker: Checker, request: SentencesRequest) -> bytes:
    model = _models(checker, _languages(checker, request))[0]
    totals = model.score(request.sentences).tolist()
    scores = [
        Score(text=text, log_probability=_figure(total), tokens=_tokens(request, model, text))
        for text, total in zip(request.sentences, totals, strict=True)
    ]
    return _json(Scores(model=model.name, scores=scores))


def _rank(checker: Checker, request: SentencesRequest) -> bytes:
    models = _models(checker, languages := _languages(checker, request))
    candidates = [
        Candidate(
            text=each.text,
            total=each.total,
            features=each.features,
            language=languages[each.text],
            tokens=_tokens(request, models[0], each.text),
        )
        for each in api.rank(request.sentences, models)
    ]
    return _json(Ranking(model=models[0].name, candidates=candidates))


def _correct(checker: Checker, request: TextRequest) -> bytes:
    language = served(checker, request.language)
    markup = choose_markup(request.markup)
    document = Document(request.text, markup)
    [(found, share)] = checker.review([document], None, language, request.doubtful, request.strict)
    found = confirmed(document, found)
    findings = [*map(Finding.model_validate, found)]
    correction = Correction(
        text=fixed(request.text, found),
        edits=[finding for finding in findings if finding.level == "confident"],
        suggestions=[finding for finding in findings if finding.level != "confident"],
        checked_share=math.floor(share * 10_000) / 10_000,  # Only the whole text counts as 1.
        skipped=skipped_lines(document),
    )
    return _json(correction)


def _figure(value: float) -> Figure:
    """Write minus infinity as a string, since JSON has no number for it."""
    return "-inf" if value == float("-inf") else value


def _tokens(request: SentencesRequest, model: Scorer, text: str) -> list[Token] | None:
    if not request.tokens:
        return None
    stop_if_cancelled()
    return [
        Token.model_validate(token._asdict() | {"log_probability": _figure(token.log_probability)})
        for token in model.explain(text)
    ]
