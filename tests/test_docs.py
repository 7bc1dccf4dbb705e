"""The docs' examples. Of the `console` blocks, those that install, or need a GPU or a large model, are not run."""

import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import toy_language

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted([*(ROOT / "docs").glob("*.md"), *(ROOT / "benchmarks").glob("*.md")])]
# What a page's shell examples print, and what the files that they write hold.
SHELL_RESULTS = {
    "documents": (
        "",
        {"locales/ja/app.en.json": r'"title": "(?=.*[ぁ-ん]).*\{name\}'},
    ),
    "explaining": (r".*(weather|day).*\n", {"page.html": "今日は天気が良いです。"}),
    "speed": (r"(?s).*ja-en, 32 sentences.*p95 ms.*Best within p95 = 60000 ms: .*", {"report.json": '"measurements"'}),
    "training": (r"BLEU \d+\.\d\d .*ja-mecab.*\nchrF \d+\.\d\d .*\n", {"my-model/manifest.json": '"name": "my-model"'}),
    "vectors": (r"((japan|tokyo|france|paris|germany|berlin)\t-?[01]\.\d{4}\n){6}", {"capitals.png": "^.PNG"}),
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name)
def test_the_python_examples_print_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(examples) == (0, len(examples.examples))


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "shell-session")], ids=lambda page: page.name)
def test_the_commands_print_what_they_show(page, tmp_path):
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "shell-session"))):
        assert shell(command, tmp_path) == shown


def test_the_api_reference_has_todays_docstrings():
    page = runpy.run_path(ROOT / "docs" / "write_api.py")["page"]()
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == page, "run python docs/write_api.py"


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_tutorial_does_what_it_says(tmp_path):
    shutil.copytree(ROOT / "examples" / "tutorial", tmp_path / "examples" / "tutorial")
    lines = shell("".join(blocks(ROOT / "docs" / "tutorial.md", "sh")), tmp_path).splitlines()
    assert lines[1] == lines[2] == "[1,1,1,2]"
    assert {line.split("\t")[0] for line in lines[5:8]} == {"milk", "water", "coffee"}
    assert lines[8:10] == ["医者は今日公園でパンを食べた", "歌手は昨夜庭でお茶を飲んだ"]


@pytest.fixture
def readers_files(tmp_path):
    """What the examples suppose that a reader has."""
    shutil.copytree(ROOT / "tests" / "cases" / "documents", tmp_path / "locales" / "en")
    for stem, seed in ("train", 0), ("test", 1):
        for language, lines in zip(("en", "ja"), zip(*toy_language.pairs(30, seed), strict=True), strict=True):
            (tmp_path / f"{stem}.{language}").write_text("\n".join(lines), "utf-8")
    texts = {
        "terms.csv": "en,ja\nguide,手引き",
        "dev.tsv": "nine nine nine one\tいち きゅう きゅう きゅう",
        "recipe.toml": blocks(ROOT / "docs" / "training.md", "toml")[0] + "[model]\nwidth = 32\n",
        "corpus.txt": "king man woman japan tokyo france paris germany berlin\n" * 9,
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh") and page.stem != "tutorial"], ids=lambda page: page.name
)
def test_the_shell_examples_do_what_they_say(page, readers_files):
    printed, written = SHELL_RESULTS[page.stem]
    # A budget is about the machine, which a test cannot count on.
    script = re.sub(r"p95=\w+", "p95=60000ms", "".join(blocks(page, "sh")))
    assert re.fullmatch(printed, shell(script, readers_files))
    for name, content in written.items():
        assert re.search(content, (readers_files / name).read_text("utf-8", errors="replace"))


def test_the_readmes_first_command_prints_what_it_shows(tmp_path):
    command, shown = blocks(ROOT / "README.md", "console")[0].splitlines()
    assert shell(command.partition("&&")[2], tmp_path) == f"{shown}\n"


@pytest.mark.hub
def test_the_examples_of_importing_run(tmp_path, monkeypatch):
    monkeypatch.setenv("SOKUYAKU_MODELS", str(tmp_path / "models"))
    script = "".join(blocks(ROOT / "docs" / "importing.md", "console")).replace("$ ", "")
    house, cats = shell(script, tmp_path).splitlines()
    assert "Haus" in house
    assert "Katzen" in cats


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
