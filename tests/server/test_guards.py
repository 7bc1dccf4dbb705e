"""What the server refuses, keeps to itself, and does when it is stopped or left."""

import asyncio
import json
import signal
import socket
import sys
import time

import httpx
import pytest

from sample_sentences import SENTENCES
from sokuyaku.server.app import create_app
from sokuyaku.server.settings import Settings

ASKED = {"q": "私は猫が好きです。", "source": "ja", "target": "en"}
OTHER_SITE = {"Origin": "https://other.example"}


def long_request(server, repeats):
    """A socket on which a long request has been sent and admitted, to a server that takes one at a time."""
    body = json.dumps(ASKED | {"q": SENTENCES * repeats, "alternatives": 10}).encode()
    connection = socket.create_connection(("127.0.0.1", server.base_url.port))
    head = (
        f"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    )
    connection.sendall(f"{head}\r\nExpect: 100-continue\r\n\r\n".encode())
    assert b" 100 " in connection.recv(1000)
    connection.sendall(body)
    return connection


def test_other_sites_are_refused_by_default(server):
    for headers in OTHER_SITE, {"Origin": "null"}, {"Host": "rebound.example:5000"}:
        reply = server.post("/translate", data=ASKED, headers=headers)
        assert reply.status_code == 403
        assert "access-control-allow-origin" not in reply.headers
    assert server.post("/translate", data=ASKED, headers={"Origin": server.url.rstrip("/")}).status_code == 200


def test_a_key_an_allowed_site_and_the_size_limit(serving):
    with serving("--api-key", "鍵", "--allow-origin", OTHER_SITE["Origin"], "--max-megabytes", "0.01") as server:
        replies = [
            server.post("/translate", params=ASKED | {"api_key": key}, headers=OTHER_SITE) for key in ("", "x", "鍵")
        ]
        assert [reply.status_code for reply in replies] == [400, 403, 200]
        assert replies[2].headers["access-control-allow-origin"] == OTHER_SITE["Origin"]
        for content in b"q" * 10_001, iter([b"q" * 6000] * 2):
            assert server.post("/translate", content=content).status_code == 413
        server.process.terminate()
        assert server.process.communicate()[0] == ""  # nothing was logged


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_a_full_queue_a_client_that_leaves_and_draining(serving, cats):
    with serving("--max-requests", "1") as server:
        with long_request(server, 2000):  # minutes of work
            assert server.post("/translate", json=ASKED).status_code == 429
            assert server.get("/health").status_code == 200
        statuses = (time.sleep(0.05) or server.post("/translate", json=ASKED).status_code for _ in range(200))
        assert 200 in statuses
        with long_request(server, 3) as connection:
            server.process.send_signal(signal.SIGTERM)
            assert connection.makefile("rb").read().count(cats.encode()) >= 3
        # It could not exit while the first request's thread was still at work.
        assert server.process.communicate(timeout=20)[0] == ""


def test_translated_files_expire():
    async def statuses():
        transport = httpx.ASGITransport(create_app(Settings(file_seconds=0.01)))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            reply = await client.post("/translate_file", data=ASKED, files={"file": ("a.txt", b"1")})
            await asyncio.sleep(0.05)
            return reply.status_code, (await client.get(reply.json()["translatedFileUrl"])).status_code

    assert asyncio.run(statuses()) == (200, 404)
