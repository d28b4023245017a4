"""Access tokens that expire, rate limits and outages, against a mock server."""

import json
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest

from sbic.errors import BadInput
from sbic.labelstudio.options import Address
from sbic.labelstudio.studio import Studio, Unreachable

SIGNING_KEY = jwt.PyJWK({"kty": "oct", "k": "only-on-loopback" * 3})
REFRESH_PATH = "/api/token/refresh/"
TASK_IDS = {1, 2, 3}


def encode_token(token_type, expiry):
    return jwt.encode({"token_type": token_type, "exp": int(expiry)}, SIGNING_KEY)


class Handler(BaseHTTPRequestHandler):
    """Lists one task per page. `failures` maps a request to the responses that it gets first."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if not self.send_failure(self.path):
            expiry = time.time() + self.server.clock_offset + 300
            status = 401 if self.server.is_revoked else 200
            self.send_json(status, {"access": encode_token("access", expiry)})

    def do_GET(self):
        claims = jwt.decode(self.headers["Authorization"].split()[1], SIGNING_KEY, ["HS256"])
        if claims["exp"] < time.time() + self.server.clock_offset or self.server.is_forbidden:
            self.send_json(401, {})
            return
        query = json.loads(parse_qs(urlsplit(self.path).query)["query"][0])
        last_id = query["filters"]["items"][-1]["value"]
        if not self.send_failure(last_id):
            tasks = [{"id": id} for id in sorted(TASK_IDS) if id > last_id]
            self.send_json(200, {"tasks": tasks[:1], "total": len(tasks)})

    def send_failure(self, request):
        self.server.requests.append(request)
        if not self.server.failures.get(request):
            return False
        status, headers = self.server.failures[request].pop(0)
        if status:
            self.send_json(status, {}, headers)
        return True

    def send_json(self, status, body, headers=None):
        self.send_response_only(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.clock_offset, running.failures, running.requests = 0, {}, []
        running.is_revoked = running.is_forbidden = False
        Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.fixture
def studio(server):
    token = encode_token("refresh", time.time() + 86_400)
    return Studio(Address(f"http://127.0.0.1:{server.server_port}", 3, token))


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    """The seconds of each `time.sleep`, which returns at once."""
    recorded = []
    monkeypatch.setattr(time, "sleep", recorded.append)
    return recorded


def test_an_access_token_that_expired_by_the_servers_clock_is_renewed(server, studio):
    assert studio.ids() == TASK_IDS
    server.clock_offset = 303
    assert studio.ids() == TASK_IDS
    assert server.requests.count(REFRESH_PATH) == 2


@pytest.mark.parametrize("is_revoked", [False, True])
def test_a_token_that_is_still_refused_after_one_renewal_is_an_error(server, studio, is_revoked):
    studio.ids()
    server.is_forbidden, server.is_revoked = True, is_revoked
    with pytest.raises(BadInput, match="refuses the token"):
        studio.ids()
    assert server.requests.count(REFRESH_PATH) == 2


@pytest.mark.parametrize("status", [429, 408, 500, 503, None])
def test_a_scan_resumes_at_the_page_that_failed(server, studio, delays, status):
    server.failures[2] = [(status, {})] * 2
    assert studio.ids() == TASK_IDS
    assert server.requests == [REFRESH_PATH, 0, 1, 2, 2, 2]
    assert delays == [1, 2]


@pytest.mark.parametrize("request_key", [REFRESH_PATH, 1])
@pytest.mark.parametrize(
    ("retry_after", "expected_delay"),
    [("45", 45), ("Mon, 01 Jan 2001 00:00:07 GMT", 7), ("0", 1), ("soon", 1), ("9" * 400, 600)],
    ids=["seconds", "date", "zero", "malformed", "huge"],
)
def test_retry_after_sets_the_delay(
    server, studio, delays, request_key, retry_after, expected_delay
):
    headers = {"Retry-After": retry_after, "Date": "Mon, 01 Jan 2001 00:00:00 GMT"}
    server.failures[request_key] = [(429, headers)]
    assert studio.ids() == TASK_IDS
    assert delays == [expected_delay]


@pytest.mark.parametrize(("status", "expected_attempts"), [(503, 5), (404, 1)])
def test_a_page_that_keeps_failing_is_an_error(server, studio, status, expected_attempts):
    server.failures[1] = [(status, {})] * 9
    with pytest.raises(Unreachable, match=f"status {status}"):
        studio.ids()
    assert server.requests.count(1) == expected_attempts
