"""Other projects' files, translated by the built-in model, must be fit for the programs that read them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import polib
import pytest
import yaml

from fake_translators import identity, run
from sokuyaku import SokuyakuError, Translator
from sokuyaku.io.files import decode_text

pytestmark = pytest.mark.data
FORMATS = Path(os.environ.get("SOKUYAKU_TEST_DATA", "data"), "formats")
MALFORMED = re.compile(r"syntax_error|invalid|missing_timeframe\.srt|empty|scanned|gb2312")
OTHER_LANGUAGES = re.compile(r"values-ja|_ja\.|\.ja\.(?:strings|yml|json)|angular-(?:extracted|translated)|locize")
TEXT = ".xlf .xliff .xml .strings .xcstrings .yml .properties .json .ass .md .mdx"
SAVED = {
    "bom-crlf": lambda text: b"\xef\xbb\xbf" + re.sub(r"\r?\n", "\r\n", text).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


def files(suffixes):
    found = sorted(path for path in FORMATS.glob("*/*") if path.suffix in suffixes.split())
    return [path for path in found if not MALFORMED.search(path.name)]


def each(suffixes):
    sources = [path for path in files(suffixes) if not OTHER_LANGUAGES.search(path.name)]
    return pytest.mark.parametrize("path", sources, ids=lambda path: path.name)


def accepted(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=os.environ | {"LC_ALL": "C.UTF-8"}
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture
def translated(tmp_path):
    def translate(path):
        pair = "ja-en" if re.search("kusamakura|japanese", path.name) else "en-ja"
        return Translator(pair).translate_file(path, f"{tmp_path}/values/", beam=1)[0].output

    return translate


@each(TEXT)
def test_unchanged_words_give_the_same_bytes_however_it_is_saved(path):
    text = decode_text(path.read_bytes(), path.name, ["en"])
    target = "ja" if ".ja." in path.name or path.suffix == ".xcstrings" else "en"
    assert run(path.read_bytes(), path.name, identity, target).decode() == text
    for name, save in SAVED.items():
        expected = re.sub(r"\r?\n", "\r\n", text) if "crlf" in name else text
        assert run(save(text), path.name, identity, target).decode() == expected


@each(".xml")
def test_android(path, translated, tmp_path):
    accepted("aapt2", "compile", "--legacy", translated(path), "-o", tmp_path)


@each(".xlf .xliff")
def test_xliff(path, translated):
    accepted("xmllint", "--noout", "--nonet", output := translated(path))
    assert output.read_text("utf-8").count("<target") >= 0.95 * output.read_text("utf-8").count("<source")


@each(".po")
def test_gettext(path, translated, tmp_path):
    entries = polib.pofile(str(path))
    for entry in entries:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    entries.metadata, entries.encoding = {"Content-Type": "text/plain; charset=UTF-8"}, "utf-8"
    entries.save(str(template := tmp_path / "a.pot"))
    accepted("msgfmt", "-c", "--use-fuzzy", "-o", tmp_path / "a.mo", translated(template))


@each(".strings")
def test_apple_strings(path, translated):
    output = translated(path)
    output.write_bytes(b"\xef\xbb\xbf" + output.read_bytes())  # without which gettext takes it for ASCII
    # Not written as PO, for which it wants a header that names the charset.
    read = accepted("msguniq", "--stringtable-input", "--stringtable-output", output)
    assert re.search('" = ".*[ぁ-ん]', read)


@each(".properties")
def test_properties(path, translated):
    keys = [re.findall("(?m)^msgid .*", accepted("msgcat", "-P", "--no-wrap", one)) for one in (path, translated(path))]
    assert keys[0] == keys[1]


@each(".yml .json .xcstrings")
def test_trees_keep_their_keys(path, translated):
    def keys(node, above=""):
        below = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else []
        return {key for name, child in below if name != "one" for key in keys(child, f"{above}/{name}")} | {above}

    load = yaml.safe_load if path.suffix == ".yml" else json.loads
    before, after = (load(one.read_bytes()) for one in (path, translated(path)))
    assert keys(before.get("en", before)) <= keys(after.get("ja", after))


@each(".srt .vtt .ass")
def test_subtitles(path, translated):
    def times(one):
        return accepted("ffprobe", "-v", "error", "-show_entries", "packet=pts_time,duration_time", "-of", "csv", one)

    assert times(translated(path)) == times(path)


@each(".docx .pptx .xlsx .odt .odp")
def test_office(path, translated, tmp_path):
    accepted("soffice", "--headless", "--convert-to", "pdf", "--outdir", tmp_path, translated(path))
    assert (tmp_path / f"{path.stem}.pdf").stat().st_size


@each(".epub")
def test_books(path, translated):
    def errors(one):
        if not shutil.which("epubcheck"):
            pytest.skip("needs epubcheck")
        said = subprocess.run(["java", "-jar", shutil.which("epubcheck"), one], capture_output=True, text=True)
        assert "Messages:" in said.stdout
        return re.findall(r"(?m)^(?:ERROR|FATAL)\(.*?\)", said.stderr)

    assert set(errors(translated(path))) <= set(errors(path))


def test_a_scanned_page_says_so(translated):
    with pytest.raises(SokuyakuError, match="scanned"):
        translated(FORMATS / "pdf/scanned-book-page.pdf")


def test_a_communitys_translation_is_brought_to_the_next_release(en_ja, tmp_path):
    old, human, new = (
        FORMATS / f"app_history/uptime-kuma-{name}.json" for name in ("2.0.2.en", "2.0.2.ja", "2.2.0.en")
    )
    before, theirs, after = (json.loads(path.read_bytes()) for path in (old, human, new))
    output = shutil.copyfile(human, tmp_path / "ja.json")
    (report,) = [en_ja.translate_file(source, output) for source in (old, new)][1]
    result = json.loads(output.read_bytes())
    kept = {key for key in theirs.keys() & before.keys() & after.keys() if theirs[key] != before[key]}
    assert (list(result), {key: result[key] for key in kept}) == (list(after), {key: theirs[key] for key in kept})
    reported = {doubt.key for doubt in report.doubts if doubt.code == "source-changed"}
    assert (
        {key for key in kept if before[key] != after[key]}
        <= reported
        <= {k for k in before if before[k] != after.get(k)}
    )

    ours = [key for key in after if key not in theirs and after[key].count(".") < 1]
    output.write_text(json.dumps(result | dict.fromkeys(ours[:10], "訂正")), "utf-8")
    changed = {key: f"Open file {number}" for number, key in enumerate(ours[10:15], 2)}
    (source := tmp_path / "en.json").write_text(json.dumps(after | changed))
    (report,) = en_ja.translate_file(source, output)
    final = json.loads(output.read_bytes())
    assert report.sentences == 5
    assert {key for key in final if final[key] != result[key]} == set(ours[:15])
    assert {final[key] for key in ours[:10]} == {"訂正"}
