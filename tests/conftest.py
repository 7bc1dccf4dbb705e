import functools
import re
import shutil

import pytest
import torch
from click.testing import CliRunner
from hypothesis import settings

import tiny_checkpoints
from sokuyaku import Translator
from sokuyaku.catalog import BUILTIN
from sokuyaku.cli import main
from sokuyaku.engine.batching import Workers
from sokuyaku.engine.search import Hypothesis

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# The models here are too small to gain from a second thread.
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def nothing_installed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOKUYAKU_MODELS", str(tmp_path_factory.mktemp("installed")))
        patch.setenv("SOKUYAKU_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SOKUYAKU_MIRROR", "no network in tests")  # `get` refuses it
        yield


@pytest.fixture
def fake_model(monkeypatch):
    """fake_model(write) makes every model give write(its input, the beam): a text, texts, or None to never end."""

    def install(write):
        calls = []
        tokenizer = Translator("builtin", source="en").pipeline.tokenizer

        def decode(workers, sources, how, progress):
            results = []
            for source in sources:
                calls.append(tokenizer.decode(source))
                written = write(calls[-1], how.beam)
                texts = written if isinstance(written, list) else [written]
                outputs = [tuple(tokenizer.encode(text or "")) for text in texts]
                results.append([Hypothesis(ids, -1.0, len(ids) + 1, -1.0, written is not None) for ids in outputs])
                progress(1)
            return results

        monkeypatch.setattr(Workers, "decode", decode)
        return calls

    return install


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """tiny(layout) is a small transformers checkpoint, built once."""
    return functools.cache(lambda layout: tiny_checkpoints.build(layout, tmp_path_factory.mktemp("tiny")))


@pytest.fixture(scope="session")
def ja_en():
    with Translator("ja-en") as translator:
        yield translator


@pytest.fixture(scope="session")
def en_ja():
    with Translator("en-ja") as translator:
        yield translator


@pytest.fixture(scope="session")
def cats(ja_en):
    """The built-in model's words for 私は猫が好きです。, which may change when it is trained again."""
    text = ja_en.translate("私は猫が好きです。").text
    assert re.fullmatch(r"I .* cats?\.", text)
    return text


@pytest.fixture
def bundle(tmp_path):
    """A copy of the built-in bundle, to damage."""
    return shutil.copytree(BUILTIN, tmp_path / "山田 太郎" / "モデル (新)")


@pytest.fixture
def cli():
    def run(*arguments, stdin=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)

    return run


@pytest.fixture
def refusal(cli):
    """Run a command that must fail with one line and no output, and return the line."""

    def run(*arguments, stdin=None):
        result = cli(*arguments, stdin=stdin)
        assert result.exit_code != 0
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        return line

    return run


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which asyncio.run refuses
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A page on which any script error, or any request beyond loopback, fails the test."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", faults.append)
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: (faults.append(route.request.url), route.abort())
    )
    yield page
    page.close()
    assert not faults
