"""What the server refuses, keeps to itself, and does when it is stopped or left."""

import asyncio
import contextlib
import io
import json
import signal
import socket
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import uvicorn

from sample_sentences import SENTENCES
from sokuyaku import Document, Translator
from sokuyaku.server.app import create_app
from sokuyaku.server.protocol import ImpatientProtocol
from sokuyaku.server.settings import Settings

ASKED = {"q": "私は猫が好きです。", "source": "ja", "target": "en"}
OTHER_SITE = {"Origin": "https://other.example"}


def long_request(server, repeats):
    """A socket on which a long request has been sent."""
    body = json.dumps(ASKED | {"q": SENTENCES * repeats, "alternatives": 10}).encode()
    connection = socket.create_connection(("127.0.0.1", server.base_url.port))
    head = (
        f"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    )
    connection.sendall(f"{head}\r\nExpect: 100-continue\r\n\r\n".encode())
    assert b" 100 " in connection.recv(1000)
    connection.sendall(body)
    return connection


def statuses(server):
    return (time.sleep(0.1) or server.post("/translate", json=ASKED).status_code for _ in range(100))


def test_other_sites_are_refused_by_default(server):
    for headers in OTHER_SITE, {"Origin": "null"}, {"Host": "rebound.example:5000"}:
        reply = server.post("/translate", data=ASKED, headers=headers)
        assert reply.status_code == 403
        assert next(iter(headers.values())).removesuffix(":5000") in reply.json()["error"]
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
            assert 429 in statuses(server)
            assert server.get("/health").status_code == 200
        assert 200 in statuses(server)
        with long_request(server, 3) as connection:
            server.process.send_signal(signal.SIGTERM)
            assert connection.makefile("rb").read().count(cats.encode()) >= 3
        # It could not exit while the first request's thread was still at work.
        assert server.process.communicate(timeout=20)[0] == ""


def test_translated_files_expire():
    async def both():
        transport = httpx.ASGITransport(create_app(Settings(file_seconds=0.01)))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            reply = await client.post("/translate_file", data=ASKED, files={"file": ("a.txt", b"1")})
            await asyncio.sleep(0.05)
            return reply.status_code, (await client.get(reply.json()["translatedFileUrl"])).status_code

    assert asyncio.run(both()) == (200, 404)


@contextlib.contextmanager
def running(settings):
    """The app behind uvicorn in this process, so that its limits can be short."""
    protocol = type("Short", (ImpatientProtocol,), {"seconds": settings.stall_seconds})
    server = uvicorn.Server(uvicorn.Config(create_app(settings), http=protocol, log_level="critical", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
                yield client
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def stalled(server, sent):
    connection = socket.create_connection(("127.0.0.1", server.base_url.port), timeout=15)
    connection.sendall(sent)
    return connection


HEAD = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 90000\r\n\r\n"


def test_stalled_clients_lock_no_one_out_and_are_cut_off():
    with running(Settings(max_requests=2, stall_seconds=2)) as server:
        after_one = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
        (kept := stalled(server, after_one)).recv(1000)
        time.sleep(0.1)
        kept.sendall(HEAD[:20])
        connections = [kept, *(stalled(server, sent) for sent in [b"", HEAD[:20], *[HEAD + b"q="] * 4])]
        time.sleep(0.2)
        assert server.post("/translate", json=ASKED).status_code == 200
        endings = [connection.makefile("rb").read() for connection in connections]
        assert [b" 408 " in ending for ending in endings] == [False] * 3 + [True] * 4


def test_waiting_bodies_have_a_bound_that_spares_small_requests():
    with running(Settings(max_bytes=90_000)) as server:
        connections = [stalled(server, HEAD + b"q" * 89_000) for _ in range(10)]
        time.sleep(0.5)
        assert server.post("/detect", data={"q": "a" * 30_000}).status_code == 429
        assert server.post("/translate", json=ASKED).status_code == 200
        for connection in connections:
            connection.close()
        time.sleep(0.5)
        assert server.post("/detect", data={"q": "a" * 30_000}).status_code == 200


def test_large_documents_take_turns_by_their_unpacked_size_and_stop_when_left(monkeypatch):
    at_work, seen = [], []

    def translate(_, content, name, cancel, progress, **options):
        at_work.append(name)
        seen.append(list(at_work))
        progress(1, 4)
        cancel.wait(20 if name == "first.docx" else 0)
        at_work.remove(name)
        return Document(b"", 0, (), ())

    monkeypatch.setattr(Translator, "translate_document", translate)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", "a" * 900_000)
    with running(Settings(max_bytes=1_000_000)) as server, ThreadPoolExecutor() as pool:

        def upload(name, content, timeout=30):
            fields = ASKED | {"job": name}
            return pool.submit(
                server.post, "/translate_file", data=fields, files={"file": (name, content)}, timeout=timeout
            )

        first = upload("first.docx", packed.getvalue(), timeout=2)
        while not seen:
            time.sleep(0.01)
        second = upload("second.docx", packed.getvalue())
        assert upload("small.txt", b"a").result().status_code == 200
        assert server.get("/progress/first.docx").json() == {"done": 1, "found": 4}
        assert second.result(timeout=10).status_code == 200
        assert isinstance(first.exception(), httpx.ReadTimeout)
    assert seen == [["first.docx"], ["first.docx", "small.txt"], ["second.docx"]]


def test_a_port_that_is_taken_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "--port" in refusal("serve", "--port", listener.getsockname()[1])
