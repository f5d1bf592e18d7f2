"""Our own routes. Offsets are code points, and logs are natural."""

import threading
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from rescorer import rank
from rescorer.checking.checker import Checker
from rescorer.checking.findings import Level, fixed
from rescorer.contracts import Scorer
from rescorer.errors import RescorerError, quote
from rescorer.models import primary_language
from rescorer.reporting import log

MAX_TEXT_LENGTH = 200_000
MAX_SENTENCES = 1_000


def _short_enough(texts: list[str]) -> list[str]:
    if sum(map(len, texts)) > MAX_TEXT_LENGTH:
        raise ValueError(f"over {MAX_TEXT_LENGTH:,} characters in all")
    return texts


Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Sentences = Annotated[
    list[Text], Field(min_length=1, max_length=MAX_SENTENCES), AfterValidator(_short_enough)
]
Figure = float | Literal["-inf"]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")
    language: str | None = Field(None, max_length=40, description="By default, the text's.")


class SentencesRequest(_Request):
    sentences: Sentences
    tokens: bool = Field(False, description="Also give each token's log probability.")


class TextRequest(_Request):
    text: Text
    markdown: bool = False
    doubtful: bool = Field(False, description="Also suggest the doubtful words.")


class Token(BaseModel):
    text: str
    start: int
    end: int
    log_probability: Figure
    unknown: bool


class Score(BaseModel):
    text: str
    log_probability: Figure
    tokens: list[Token] | None


class Scores(BaseModel):
    model: str
    scores: list[Score]


class Candidate(BaseModel):
    text: str
    total: float
    features: dict[str, float]
    tokens: list[Token] | None


class Ranking(BaseModel):
    candidates: list[Candidate]


class Finding(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    start: int
    end: int
    original: str
    replacements: list[str]
    level: Level
    kind: str
    confidence: float
    message: str


class Correction(BaseModel):
    text: str
    edits: list[Finding]
    suggestions: list[Finding]


class Health(BaseModel):
    status: Literal["ok"]
    languages: list[str]


def prepare(checker: Checker) -> None:
    """Load what the first requests would. A model that cannot correct may still score."""
    rank(["a sentence"], checker.models(checker.main_language))
    try:
        checker.prepare()
    except RescorerError as error:
        if not checker.settings.models or checker.settings.weights or checker.settings.confusions:
            raise
        log.warning("Only /score and /rank will work. %s", error)


def served(checker: Checker, code: str | None) -> str | None:
    """One of the server's languages, or None for the text's own."""
    if code is None or code.lower() == "auto":
        return None
    if (language := primary_language(code)) not in checker.languages:
        choices = ", ".join(checker.languages)
        raise RescorerError(f"The language {quote(code)} is not served. Choose {choices} or auto.")
    return language


def router(checker: Checker) -> APIRouter:
    routes, scoring = APIRouter(), threading.Lock()

    def models_for(request: SentencesRequest) -> list[Scorer]:
        language = served(checker, request.language)
        return checker.models(language or checker.language_of(" ".join(request.sentences)))

    @routes.get("/health")
    async def health() -> Health:
        return Health(status="ok", languages=checker.languages)

    @routes.post("/score", response_model_exclude_none=True)
    def score(request: SentencesRequest) -> Scores:
        """Each sentence's log probability under the first model."""
        model = models_for(request)[0]
        with scoring:
            totals = model.score(request.sentences).tolist()
            scores = [
                Score(
                    text=text, log_probability=_figure(total), tokens=_tokens(request, model, text)
                )
                for text, total in zip(request.sentences, totals, strict=True)
            ]
        return Scores(model=model.name, scores=scores)

    @routes.post("/rank", name="rank", response_model_exclude_none=True)
    def rank_sentences(request: SentencesRequest) -> Ranking:
        """The sentences, best first. Models are averaged, and the tokens are the first's."""
        models = models_for(request)
        with scoring:
            candidates = [
                Candidate(
                    text=each.text,
                    total=each.total,
                    features=each.features,
                    tokens=_tokens(request, models[0], each.text),
                )
                for each in rank(request.sentences, models)
            ]
        return Ranking(candidates=candidates)

    @routes.post("/correct")
    def correct(request: TextRequest) -> Correction:
        """The text with the confident edits made, those edits, and the other findings."""
        language = served(checker, request.language)
        found = checker.check(
            request.text, markdown=request.markdown, language=language, doubtful=request.doubtful
        )
        findings = [*map(Finding.model_validate, found)]
        return Correction(
            text=fixed(request.text, found),
            edits=[finding for finding in findings if finding.level == "confident"],
            suggestions=[finding for finding in findings if finding.level != "confident"],
        )

    return routes


def _figure(value: float) -> Figure:
    return "-inf" if value == float("-inf") else value


def _tokens(request: SentencesRequest, model: Scorer, text: str) -> list[Token] | None:
    if not request.tokens:
        return None
    return [
        Token.model_validate(token._asdict() | {"log_probability": _figure(token.log_probability)})
        for token in model.explain(text)
    ]
