"""Whole documents and folders, with the built-in model and with bad ones."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import html5lib
import polib
import pytest
from markdown_it import MarkdownIt

from sokuyaku import SokuyakuError

CASES = Path(__file__).parents[1] / "cases/documents"
JAPANESE = re.compile("[ぁ-んァ-ヶ一-龯]")
MODELS = {
    "built-in": None,
    "drops": lambda text, beam: "何かの言葉がここにあります" if text.isascii() else "some words here",
    "doubles": lambda text, beam: (
        "訳文 " + " ".join(re.findall(r"X?\d+", text) * 2) if text.isascii() else "twice twice"
    ),
    "loops": lambda text, beam: ("また" if text.isascii() else "again ") * (9 if beam <= 4 else 1),
}


@pytest.fixture(params=MODELS)
def translated(request, fake_model, ja_en, en_ja, tmp_path):
    if MODELS[request.param]:
        fake_model(MODELS[request.param])

    def translate(name):
        (report,) = (ja_en if ".ja." in name else en_ja).translate_file(CASES / name, tmp_path)
        translate.sentences = report.sentences
        return report.output.read_bytes().decode()

    return translate


def test_subtitles(translated):
    (text,) = {translated(path.name).replace("\r\n", "\n") for path in CASES.glob("episode.*")}
    source = (CASES / "episode.ja.utf16.srt").read_text("utf-16")
    assert re.findall(r"\d+\n.* --> .*", text) == re.findall(r"\d+\n.* --> .*", source)
    first, second, third, fourth = (cue.split("\n")[2:] for cue in text.strip().split("\n\n"))
    assert re.fullmatch(r"\{\\an8\}<i>.+</i>", *first)
    assert ([line[:2] for line in third], fourth, translated.sentences) == (["- ", "- "], ["♪"], 4)
    assert second
    assert not JAPANESE.search(text)


def outline(markup):
    tree = html5lib.parse(markup, namespaceHTMLElements=False)
    return sorted(
        (str(parent.tag), str(child.tag), child.get("href", "")) for parent in tree.iter() for child in parent
    )


def test_html(translated):
    source, text = (CASES / "page.en.html").read_text(), translated("page.en.html")
    assert (outline(text), translated.sentences) == (outline(source), 4)
    for kept in '<html lang="ja">', "<code>rm x</code><!-- keep -->", ">Blue Harbor<", '"Do not touch."', "&lt;b&gt;":
        assert text.count(kept) == 1
    assert all(JAPANESE.search(re.search(pattern, text)[1]) for pattern in ('alt="(.*?)"', "<title>(.*?)<"))


def test_markdown(translated):
    source, text = (CASES / "guide.en.md").read_text(), translated("guide.en.md")
    render = MarkdownIt("commonmark").enable("table").render
    assert (outline(render(text)), translated.sentences) == (outline(render(source)), 7)
    for kept in "---\nslug: first-steps\n---\n# ", '](./door.md "x")', "`make all`", '```sh\necho "Do not touch."\n```':
        assert text.count(kept) == 1


def test_json(translated):
    result = json.loads(translated("app.en.json"))
    assert (result["retries"], result["home"], result["title"].count("{name}")) == (3, "https://example.org/", 1)
    branches = re.fullmatch(r"\{n, plural, one \{(.*)\} other \{(.*)\}\}", result["cart"]["items"]).groups()
    assert all(branch.count("#") == 1 and JAPANESE.search(branch) for branch in branches)


def test_po(translated, tmp_path):
    old, plural, pair = polib.pofile(translated("app.en-ja.po"))
    assert (old.msgstr, old.fuzzy, plural.fuzzy, pair.fuzzy) == ("ひらく", False, True, True)
    assert list(plural.msgstr_plural) == [0]
    assert all(map(JAPANESE.search, [plural.msgstr_plural[0], pair.msgstr]))
    assert pair.msgstr.endswith("\n")
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-c", "--use-fuzzy", "app.en-ja.po"], cwd=tmp_path, check=True, capture_output=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings_give_one_result(en_ja, tmp_path, encoding):
    text = "It’s a café. “I like it,” she said.\r\n"
    for name in "utf-8", encoding:
        (tmp_path / f"{name}.txt").write_bytes(text.encode(name))
    first, second = (report.output.read_bytes() for report in en_ja.translate_file(tmp_path, tmp_path / "out"))
    assert first == second


@pytest.fixture
def folder(tmp_path):
    files = {"a.txt": "I like cats.\n\n猫が好き。\n", "bad.json": "{\n,", "logo.png": "x", "sub/n.TXT": "42\n"}
    for name, text in (files | {".git/b.txt": "Hidden."}).items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text, encoding="utf-8")
    return tmp_path / "in"


def test_a_folder_goes_on_past_a_bad_file_and_a_rerun_skips_what_is_finished(cli, folder, en_ja):
    result = cli("translate-file", folder, "-o", folder / "ja", "--from", "en", "--to", "ja")
    assert (result.exit_code, result.stdout) == (1, "")
    for said in "a.txt:3: [other-language]", "bad.json: failed. Line 2", "logo.png: unsupported", "n.TXT: nothing to":
        assert said in result.stderr
    assert sorted(path.name for path in (folder / "ja").rglob("*.[tT][xX][tT]")) == ["a.txt", "n.TXT"]
    assert sorted(path.name for path in (folder / "ja").iterdir()) == [".sokuyaku", "a.txt", "sub"]

    def statuses(**options):
        return [report.status for report in en_ja.translate_file(folder, folder / "ja", **options)]

    assert statuses() == ["skipped", "failed", "unsupported", "skipped"]
    (folder / "ja/a.txt").unlink()
    assert statuses()[0] == statuses(force=True)[0] == "translated"


def test_strict_fails_on_a_doubt_and_auto_finds_the_language(cli, folder, tmp_path):
    call = "translate-file", folder / "a.txt", "-o", tmp_path / "a.txt", "--to", "ja"
    assert [cli(*call, *flags).exit_code for flags in ([], ["--strict"])] == [0, 1]
    result = cli("translate-file", CASES / "guide.en.md", "-o", tmp_path, "--from", "auto", "--to", "ja", "--json")
    assert json.loads(result.stdout)["route"] == ["en", "ja"]


def test_the_input_is_never_overwritten(en_ja, folder, tmp_path):
    source = folder / "a.txt"
    before = source.read_bytes()
    (tmp_path / "link.txt").symlink_to(source)
    for paths in (source, source), (source, folder), (source, tmp_path / "link.txt"), (folder, folder):
        with pytest.raises(SokuyakuError):
            en_ja.translate_file(*paths)
    (folder / "in").mkdir()
    (folder / "in/a.txt").write_text("Other.")
    assert "failed" in [r.status for r in en_ja.translate_file(folder, tmp_path, force=True) if r.output == source]
    assert source.read_bytes() == before


def test_an_interruption_leaves_nothing(en_ja, folder, tmp_path, monkeypatch):
    def interrupted(path, data):
        with path.open("wb") as stream:
            stream.write(data[:3])
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        en_ja.translate_file(folder, tmp_path / "out")
    assert list((tmp_path / "out").iterdir()) == []


def test_a_single_bad_file_gets_one_line(refusal, folder, tmp_path):
    with (folder / "big.txt").open("wb") as stream:
        stream.truncate(100_000_001)
    for name, cause in {"bad.json": "Line 2", "logo.png": "not supported", "big.txt": "100 MB", "no": "exist"}.items():
        line = refusal("translate-file", folder / name, "-o", tmp_path / "out", "--to", "ja")
        assert name in line
        assert cause in line
