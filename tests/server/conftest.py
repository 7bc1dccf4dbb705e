import contextlib
import os
import subprocess
import sys

import httpx
import pytest

from relabelled import install_as


@contextlib.contextmanager
def _serving(*flags, models=None):
    command = [sys.executable, "-m", "sokuyaku", "serve", "--port", "0", *flags]
    environment = os.environ | ({"SOKUYAKU_MODELS": str(models)} if models else {})
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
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


@pytest.fixture(scope="session")
def server(serving):
    with serving() as client:
        yield client


@pytest.fixture(scope="session")
def polyglot(serving, tmp_path_factory):
    """A server with more languages, in all of which it really writes Japanese."""
    install_as((models := tmp_path_factory.mktemp("models")) / "more", "de", "pt", "zh_hant")
    with serving("--allow-origin", "moz-extension://*", models=models) as client:
        yield client


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
