import contextlib
import subprocess
import sys

import httpx
import pytest


@contextlib.contextmanager
def _serving(*flags):
    command = [sys.executable, "-m", "sokuyaku", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            url = process.stdout.readline().removeprefix("Serving at ").strip()
            assert url.startswith("http://127.0.0.1:"), url
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.process, client.url = process, url
                yield client
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serving():
    """serving(*flags) gives a client of a real server, with its `url` and `process`."""
    return _serving


@pytest.fixture(scope="module")
def server(serving):
    with serving() as client:
        yield client


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
