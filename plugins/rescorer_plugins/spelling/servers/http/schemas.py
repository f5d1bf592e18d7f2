"""The bodies of our own routes, and their limits. Offsets are code points, and logs are natural."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from rescorer_plugins.spelling.checking.findings import Level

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
    markup: str | None = Field(None, max_length=40, description="Such as markdown or python.")
    doubtful: bool = Field(False, description="Also suggest the doubtful words.")
    strict: bool = Field(False, description="Whether every unknown word is a suggestion.")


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
    language: str = Field(description="The language that this sentence alone is taken to be in.")
    tokens: list[Token] | None


class Ranking(BaseModel):
    model: str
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
    checked_share: float = Field(description="The share of the prose whose language is checked.")
    skipped: list[tuple[int, int]] = Field(description="The spans of lines that are no prose.")


class Health(BaseModel):
    status: Literal["ok"]
    languages: list[str]
