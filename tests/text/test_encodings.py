"""A file in its language's legacy encoding reads as the clean one does. One that is unclear is refused."""

import io
import shutil

import pytest

from sokuyaku import Glossary, SokuyakuError, Translator
from sokuyaku.catalog import BUILTIN
from sokuyaku.documents.pairs import read_pairs

TEXTS = {
    "ja": "明日の会議は午後から始まりますので、資料を準備しておいてください。",
    "ko": "내일 회의는 오후에 시작하니 자료를 미리 준비해 주시기 바랍니다.",
    "zh": "明天的会议下午开始，请大家提前准备好需要的资料和文件。",
    "ru": "Завтрашнее совещание начнётся после обеда, поэтому подготовьте, пожалуйста, все нужные материалы.",
    "pl": "Jutrzejsze spotkanie rozpocznie się po południu, więc proszę przygotować materiały, które są ważne.",
    "de": "Die Besprechung beginnt später, bitte schließen Sie die Tür und prüfen Sie die Vorschläge.",
}
LEGACY = [("ja", "euc_jp"), ("ja", "iso2022_jp"), ("ko", "euc_kr"), ("zh", "gbk"), ("ru", "cp1251"), ("ru", "koi8-r")]
LEGACY += [("pl", "cp1250"), ("pl", "iso8859-2"), ("de", "cp1252")]


@pytest.fixture(scope="module")
def any_language(tmp_path_factory):
    """The built-in model, said to read these languages."""
    path = shutil.copytree(BUILTIN, tmp_path_factory.mktemp("models") / "any") / "manifest.json"
    more = "".join(f'"{code}": {{"after": [1]}},' for code in TEXTS if code != "ja")
    path.write_bytes(path.read_bytes().replace(b'"sources": {', b'"sources": {' + more.encode()))
    return path.parent


@pytest.mark.parametrize(("language", "encoding"), LEGACY)
def test_the_stated_language_chooses_the_encodings(language, encoding, any_language, fake_model, cli, tmp_path):
    fake_model(lambda text, beam: None)  # so the source comes back
    text = TEXTS[language]
    data = f"{text}\n".encode(encoding)
    document = Translator(any_language, source=language, target="en").translate_document(data, "a.txt")
    assert document.content.decode() == f"{text}\n"
    assert cli("translate", "--model", any_language, "--from", language, "--to", "en", stdin=data).stdout == f"{text}\n"
    (tmp_path / "a").write_bytes(data), (tmp_path / "b").write_text("Hello")
    assert list(read_pairs([tmp_path / "a", tmp_path / "b"], (language, "en"), None)) == [(text, "Hello")]


@pytest.mark.parametrize("stated", ["en", "ja", "auto"])
@pytest.mark.parametrize(
    ("language", "encoding"), [("ko", "euc_kr"), ("zh", "gbk"), ("ru", "cp1251"), ("ru", "koi8-r")]
)
def test_a_file_in_another_language_gives_the_clean_files_result(stated, language, encoding, cli):
    pair = "--from", stated, "--to", "ja" if stated == "en" else "en"
    legacy, clean = (cli("translate", *pair, stdin=TEXTS[language].encode(name)) for name in (encoding, "utf-8"))
    assert (legacy.stdout, legacy.stderr) == (clean.stdout, clean.stderr)


@pytest.mark.parametrize("stated", ["ru", "de"])
def test_an_encoding_that_is_no_candidate_is_refused(stated, any_language, refusal, cli, fake_model):
    fake_model(lambda text, beam: None)
    call, data = ("translate", "--model", any_language, "--from", stated, "--to", "en"), TEXTS["ru"].encode("cp866")
    assert "--encoding" in refusal(*call, stdin=data)
    assert cli(*call, "--encoding", "cp866", stdin=data).stdout == TEXTS["ru"] + "\n"


@pytest.mark.parametrize(("pair", "text"), [("en_ja", "It’s a café.\n"), ("ja_en", "猫です。\n")])
def test_a_stray_byte_in_utf8_is_named_by_its_line(pair, text, request):
    with pytest.raises(SokuyakuError, match=r"line 3.*--encoding"):
        request.getfixturevalue(pair).translate_document(text.encode() * 2 + b"\xe9 \n" + text.encode(), "a.txt")


def test_a_short_glossary_is_read_by_its_languages_and_without_them_refused(tmp_path):
    (path := tmp_path / "terms.csv").write_bytes("速訳,Sokuyaku\r\n".encode("cp932"))
    assert Glossary.read(path, "ja", "en") == Glossary({"速訳": "Sokuyaku"})
    with pytest.raises(SokuyakuError, match="UTF-8"):
        Glossary.read(path)


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
@pytest.mark.parametrize("ascii_bytes", [0, 1, 2, 2**18 - 1])
def test_a_character_across_the_first_blocks_edge(cli, fake_model, encoding, ascii_bytes):
    fake_model(lambda text, beam: None)
    text = " " * ascii_bytes + "私は猫が好きです。" * 3 + "\n"
    data = text.encode(encoding)

    class Pipe(io.BytesIO):
        def read1(self, size):
            return super().read1(size if self.tell() or ascii_bytes > 2 else 3)

    result = cli("translate", "--from", "ja", "--to", "en", "--no-split", stdin=Pipe(data))
    # Half a character says nothing of its encoding, so UTF-8 is assumed.
    if encoding == "cp932" and ascii_bytes > 2:
        assert (result.stdout, "--encoding" in result.stderr) == ("", True)
    else:
        assert result.stdout == text


def test_a_line_with_a_colour_code_is_translated(cli, fake_model):
    fake_model(lambda text, beam: "訳")
    assert cli("translate", "--to", "ja", stdin=b"\x1b[31mI like cats.\x1b[0m\n").stdout == "\x1b[31m訳\x1b[0m\n"


def test_a_binary_file_is_refused(en_ja):
    with pytest.raises(SokuyakuError, match="not UTF-8"):
        en_ja.translate_document(bytes(range(256)) * 4, "a.txt")
