"""Clients that disconnect before the response is complete."""

import socket
import struct

import pytest

from tests.api.served import Api, embedded

POST_HEADERS = "HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n"
GET_HEADERS = "HTTP/1.1\r\nHost: localhost\r\n\r\n"
REQUESTS = {
    "in the headers": "POST /events HTTP/1.1\r\nHost: loc",
    "in the body of /events": f"POST /events {POST_HEADERS}\r\n[",
    "in the body of /next": f"POST /next {POST_HEADERS}\r\n{{",
    "in a chunked body": (
        "POST /events HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n["
    ),
    "in an unread body": f"POST /unknown {POST_HEADERS}\r\n[",
    "before 100 Continue": f"POST /events {POST_HEADERS}Expect: 100-continue\r\n\r\n",
    "in a long poll": f"GET /signals?cursor=end&wait=0.2 {GET_HEADERS}",
    "before the response": f"GET /openapi.json {GET_HEADERS}" * 3,
    "before the live page": f"GET / {GET_HEADERS}",
    "before the metrics": f"GET /metrics {GET_HEADERS}",
}


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    running = embedded(tmp_path_factory.mktemp("disconnects"))
    yield running
    running.stop()


@pytest.mark.parametrize("stage", REQUESTS)
def test_a_disconnect_is_not_logged(instance, stage):
    api, log_length = Api(instance), len(instance.log)
    for sends_reset in False, True:
        for waits_for_handler in False, True:
            with socket.create_connection(("127.0.0.1", instance.port)) as client:
                client.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", sends_reset, 0)
                )
                client.sendall(REQUESTS[stage].encode())
                if waits_for_handler:
                    assert instance.get("/healthz") == "ok\n"
    # This long poll ends after those of the disconnected clients.
    assert api.get("/signals?cursor=end&wait=0.4")["signals"] == []
    assert instance.log[log_length:] == ""
