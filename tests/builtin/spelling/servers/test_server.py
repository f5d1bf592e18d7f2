"""The HTTP server as a process, with httpx and a LanguageTool client."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from urllib.parse import quote, urlencode

import language_tool_python
import pytest

import rescorer
from samples import AWKWARD, EXAMPLES, serving


@pytest.fixture(scope="module")
def server(en):
    with serving("--allow-origin", "https://example.org") as client:
        yield client


def test_it_listens_on_loopback_and_describes_itself(server):
    assert server.base_url.host == "127.0.0.1"
    assert server.get("/health").json() == {"status": "ok", "languages": ["en", "zh"]}
    paths = server.get("/openapi.json").json()["paths"]
    assert {*paths} == {"/health", "/score", "/rank", "/correct", "/v2/check", "/v2/languages"}


def test_scores_and_ranks_are_the_librarys(server, en):
    sentences = ["I ma happy", "🙂 I am happy", ""]
    scores = server.post("/score", json={"sentences": sentences, "tokens": True}).json()["scores"]
    assert [score["log_probability"] for score in scores] == en.score(sentences).tolist()
    assert [t["start"] for t in scores[1]["tokens"]] == [t.start for t in en.explain(sentences[1])]
    ranked = server.post("/rank", json={"sentences": sentences}).json()["candidates"]
    assert [c["total"] for c in ranked] == [c.total for c in rescorer.rank(sentences)]


def test_correction_counts_code_points(server):
    answer = server.post("/correct", json={"text": AWKWARD}).json()
    assert answer["text"] == AWKWARD.replace("teh", "the")
    assert [edit["start"] for edit in answer["edits"]] == [AWKWARD.index("teh")]


@pytest.mark.parametrize("markup", [None, "markdown"])
def test_the_lines_that_are_no_prose_are_listed(server, markup):
    text = "🙂 Take `it`.\r\n\r\n```\r\nteh = 1\r\n```\r\n\r\n12\r\nThe end &amp;"
    answer = server.post("/correct", json={"text": text, "markup": markup}).json()
    assert [text[start:end] for start, end in answer["skipped"]] == ["teh = 1"]


def test_concurrent_requests_get_the_findings_of_check(server):
    texts = (EXAMPLES / "spelling.tsv").read_text().replace("\t", "\n").splitlines()

    def messages(text):
        answer = server.post("/correct", json={"text": text}).json()
        return {each["message"] for each in answer["edits"] + answer["suggestions"]}

    with ThreadPoolExecutor(16) as pool:
        assert [*pool.map(messages, texts)] == [
            {f.message for f in rescorer.check(t)} for t in texts
        ]


def test_a_model_that_only_scores(en):
    rescorer.train(["abc"], smoothing="mle", tokenizer="characters").save("c.rlm")
    with serving("-m", "c.rlm") as server:
        [score] = server.post("/score", json={"sentences": ["cba"]}).json()["scores"]
        assert score == {"text": "cba", "log_probability": "-inf"}
        assert "not words" in server.post("/correct", json={"text": "abc"}).json()["detail"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("/correct", b"{", 422),
        ("/correct", b"\xff\xfe\xfa", 400),
        ("/correct", b"[" * 100_000, 400),
        ("/correct", rb'{"text": "\ud800"}', 422),
        ("/correct", rb'{"text": NaN, "\ud800": 1}', 422),
        ("/correct", {"text": "a", "model": "other.rlm"}, 422),
        ("/correct", {"text": "a", "language": "other.rlm"}, 400),
        ("/correct", {"text": "a" * 200_001}, 422),
        ("/correct", {"text": "a" * 2**21}, 413),
        ("/score", {"sentences": ["a"] * 1_001}, 422),
        ("/rank", {"sentences": ["a" * 150_000] * 2}, 422),
        ("/rank", {"sentences": []}, 422),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests(server, route, body, status):
    content = body if isinstance(body, bytes) else json.dumps(body)
    answer = server.post(route, content=content, headers={"Content-Type": "application/json"})
    assert answer.status_code == status and len(answer.text) < 1000
    assert server.get("/health").is_success


def test_a_body_without_a_length_is_limited_too(server):
    assert server.post("/correct", content=(b" " * 2**16 for _ in range(40))).status_code == 413


def test_other_sites_are_kept_out(server):
    assert server.get("/health", headers={"Host": "example.com"}).status_code == 400
    for origin, allowed in [("https://example.org", True), ("https://example.com", False)]:
        headers = server.get("/health", headers={"Origin": origin}).headers
        assert ("access-control-allow-origin" in headers) == allowed


def test_a_port_in_use(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another" in refused("serve", "--port", taken.getsockname()[1])


def test_a_languagetool_client(server):
    with language_tool_python.LanguageTool("en-US", remote_server=str(server.base_url)) as tool:
        assert tool.correct(AWKWARD) == AWKWARD.replace("teh", "the")
        assert tool.check("") == []
        [match] = tool.check("Fine. Is their a bus?")
        assert (match.sentence, match.context[match.offset_in_context :]) == (
            "Is their a bus?",
            "their a bus?",
        )
        assert tool.check("Causal models are good.") == []
        tool.picky = True
        assert len(tool.check("Causal models are good.")) == 1
        tool.disable_spellchecking()
        assert tool.check(AWKWARD) == []


def test_languagetool_counts_utf_16_and_markup(server):
    [match] = server.get("/v2/check", params={"text": "🙂 teh", "language": "auto"}).json()[
        "matches"
    ]
    assert (match["offset"], match["length"]) == (3, 3)
    parts = [
        {"text": "One"},
        {"markup": "<🙂 zzqxv>", "interpretAs": "\n\n"},
        {"text": "Take teh bus"},
    ]
    form = {"data": json.dumps({"annotation": parts}), "language": "en-GB"}
    [match] = server.post("/v2/check", data=form).json()["matches"]
    assert match["offset"] == 18


@pytest.mark.parametrize(
    "form",
    [
        {"text": "a"},
        {"language": "en"},
        {"language": "fr", "text": "a"},
        {"language": "en", "text": "a", "motherTongue": "a" * 2**21},
        {"language": "en", "data": "{}"},
        {"language": "en", "data": '{"annotation": [1]}'},
        {"language": "en", "data": json.dumps({"text": "a" * 200_001})},
    ],
)
def test_bad_languagetool_requests(server, form):
    assert server.post("/v2/check", data=form).is_client_error


def test_a_request_as_javas_client_sends_it(server):
    """LTeX offers an upgrade to HTTP/2, and labels its form as JSON."""
    body = "language=en-US&data=" + quote(json.dumps({"annotation": [{"text": "Take teh bus."}]}))
    head = [
        "POST /v2/check HTTP/1.1",
        "Connection: Upgrade, HTTP2-Settings",
        f"Content-Length: {len(body)}",
        f"Host: localhost:{server.base_url.port}",
        "HTTP2-Settings: AAEAAEAAAAIAAAABAAMAAABkAAQBAAAAAAUAAEAA",
        "Upgrade: h2c",
        "User-Agent: Java-http-client/17.0.15",
        "Content-Type: application/json",
    ]
    with socket.create_connection(("127.0.0.1", server.base_url.port)) as connection:
        for part in ("\r\n".join([*head, "", ""]), body):
            connection.sendall(part.encode())
        with HTTPResponse(connection) as answer:
            answer.begin()
            assert answer.status == 200 and json.load(answer)["matches"][0]["offset"] == 5


def test_the_parameters_of_languagetools_clients(server):
    def rules(**options):
        return [m["rule"]["id"] for m in server.post("/v2/check", **options).json()["matches"]]

    form = {"language": "en", "text": "Take teh bus."}
    assert rules(data=form) == rules(params=form) == ["RESCORER_CONFIDENT_SPELLER_RULE"]
    assert rules(content=urlencode(form), headers={"Content-Type": "text/plain"}) != []
    assert rules(data=form | {"mode": "allButTextLevelOnly"}) != []
    assert rules(data=form | {"mode": "textLevelOnly"}) == []
    assert rules(data=form | {"disabledRules": "RESCORER_CONFIDENT_SPELLER_RULE"}) == []


def test_another_language_is_not_called_english(server):
    def answer(text):
        return server.post("/v2/check", data={"language": "auto", "text": text}).json()

    german = answer("Wir haben Ihre Nachricht erhalten und werden uns morgen bei Ihnen melden.")
    assert german["matches"] == [] and german["language"]["detectedLanguage"]["code"] == "zz"
    assert "not in English" in german["warnings"]["incompleteResultsReason"]
    assert answer("Take teh bus.")["language"]["detectedLanguage"]["confidence"] == 1


def test_json_without_its_header_is_told_so(server):
    response = server.post("/correct", content=b'{"text": "a"}')
    assert response.status_code == 422 and "Content-Type" in response.text
