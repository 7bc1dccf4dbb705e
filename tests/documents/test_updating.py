"""Running `translate-file` again: only what changed is translated, and people's work stays."""

import json
from pathlib import Path

import docx
import polib
import pytest

from sokuyaku import Glossary, Memory, SokuyakuError
from warned import outcome

KANA = str.maketrans("abcdefghijklmnopqrstuvwxyz", "あいうえおかきくけこさしすせそたちつてとなにぬねのは")
TMX = """<tmx><body><tu><tuv xml:lang="en-US"><seg>{}</seg></tuv>
<tuv xml:lang="ja-JP"><seg>{}</seg></tuv></tu></body></tmx>"""


def kana(text):
    return text.lower().translate(KANA).replace("ね1", "X1")


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch, fake_model):
    monkeypatch.chdir(tmp_path)
    return fake_model(lambda text, beam: "十" if "Take" in text else kana(text))


@pytest.fixture
def run(en_ja, calls):
    def translate(source, output, **options):
        calls.clear()
        (report,) = en_ja.translate_file(source, output, **options)
        translate.doubts = [(doubt.code, doubt.key) for doubt in report.doubts if doubt.code != "unsure"]
        return report.status

    return translate


def save(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), "utf-8")


def load(name):
    return Path(name).read_text("utf-8")


def xml(frame, item):
    return lambda strings: frame.format("".join(item.format(*pair) for pair in strings.items()))


MONOLINGUAL = {
    "json": lambda strings: json.dumps(strings, ensure_ascii=False, indent=2),
    "yml": xml("top:\n{}", "  {}: {}\n"),
    "xml": xml("<resources>\n{}</resources>", '  <string name="{}">{}</string>\n'),
    "strings": xml("{}", '"{}" = "{}";\n'),
}


@pytest.mark.parametrize("suffix", MONOLINGUAL)
def test_only_new_and_changed_strings_are_translated(run, calls, suffix):
    written, source, output = MONOLINGUAL[suffix], f"en.{suffix}", f"ja.{suffix}"
    save(source, written({"a": "Open", "b": "Close", "c": "Save", "d": "Quit", "e": "Help"}))
    assert (run(source, output), run(source, output), calls) == ("translated", "skipped", [])
    save(output, load(output).replace(kana("Close"), "閉じる").replace(kana("Save"), "保存"))
    assert run(source, output, check=True) == "skipped"
    save(source, written({"n": "New", "a": "Open", "b": "Close", "c": "Save all", "e": "Manual"}))
    before = load(output)
    assert (run(source, output, check=True), load(output), calls) == ("outdated", before, [])
    assert (run(source, output), sorted(calls)) == ("translated", ["Manual", "New"])
    assert load(output) == written(
        {"n": kana("New"), "a": kana("Open"), "b": "閉じる", "c": "保存", "e": kana("Manual")}
    )
    assert [(code, key[-1]) for code, key in run.doubts if code != "unreviewed"] == [("source-changed", "c")]
    assert (run(source, output, beam=2), sorted(calls)) == ("translated", ["Manual", "New", "Open"])
    run(source, output, force=True)
    assert "閉じる" not in load(output)


def test_a_translation_that_was_there_before_us(run, calls):
    save("en.yml", "en:\n  # For all\n  a: Open\n  b: Docker\n  c: Save it now\n  digits: 2\n")
    save("ja.yml", "ja:\n  # By Aoi\n  a: '開く'\n  b: Docker\n  c: Save it now\n  digits: 0\n  gone: 古い\n")
    assert (run("en.yml", "ja.yml"), calls, run.doubts) == ("translated", ["Save it now"], [("removed", "gone")])
    expected = f"ja:\n  # For all\n  # By Aoi\n  a: '開く'\n  b: Docker\n  c: {kana('Save it now')}\n  digits: 0\n"
    assert load("ja.yml") == expected
    save("en.yml", load("en.yml").replace("For all", "For some"))
    run("en.yml", "ja.yml")
    assert load("ja.yml") == expected.replace("For all", "For some")


def test_a_correction_follows_its_string_to_another_key_or_place(run, calls):
    save("en.json", {"list": ["Red", "Blue"], "old": "Open"})
    run("en.json", "ja.json")
    save("ja.json", {"list": ["赤", "青"], "old": "開く"})
    save("en.json", {"list": ["Green", "Red", "Blue"], "new": "Open"})
    run("en.json", "ja.json")
    assert (json.loads(load("ja.json")), calls) == ({"list": [kana("Green"), "赤", "青"], "new": "開く"}, ["Green"])


@pytest.mark.parametrize("other", ['{"name": "my-app", "version": "1"}', "{broken", "{}"])
def test_another_file_is_not_taken_for_a_translation(run, other):
    save("en.json", {"a": "Open"})
    save("package.json", other)
    if other == "{}":
        assert run("en.json", "package.json") == "translated"
        return
    with pytest.raises(SokuyakuError, match="left alone"):
        run("en.json", "package.json")
    assert load("package.json") == other


def test_a_doubt_is_reported_until_someone_changes_the_string(run):
    save("en.json", {"a": "Take 7"})
    run("en.json", "ja.json")
    assert run.doubts == [("number", "a")]
    assert (run("en.json", "ja.json"), run.doubts) == ("skipped", [("unreviewed", "a")])
    save("ja.json", {"a": "7つ取る"})
    assert (run("en.json", "ja.json"), run.doubts) == ("skipped", [])


def test_po_from_its_template_and_in_place(run, calls):
    save("m.pot", '#: a.c:9\nmsgid "Open"\nmsgstr ""\n\nmsgid "Take 7"\nmsgstr ""\n')
    header = '# By Aoi\nmsgid ""\nmsgstr "Language: ja\\nLast-Translator: Aoi\\n"\n\n'
    save("ja.po", header + '# Checked\n#: a.c:1\nmsgid "Open"\nmsgstr "開く"\n\nmsgid "Opn"\nmsgstr "古い"\n')
    run("m.pot", "ja.po")
    opened, taken, old = found = polib.pofile("ja.po")
    assert (found.header, found.metadata["Last-Translator"]) == ("By Aoi", "Aoi")
    assert (opened.msgstr, opened.tcomment, opened.occurrences, opened.fuzzy) == (
        "開く",
        "Checked",
        [("a.c", "9")],
        False,
    )
    assert (taken.fuzzy, "[number]" in taken.tcomment, old.obsolete, old.msgstr) == (True, True, True, "古い")
    before = load("ja.po")
    assert (run("m.pot", "ja.po"), load("ja.po")) == ("skipped", before)
    save("ja.po", before + '\nmsgid "Close"\nmsgstr ""\n')
    assert (run("ja.po", "ja.po"), calls) == ("translated", ["Close"])
    assert run("ja.po", "ja.po", check=True) == "skipped"
    run("ja.po", "ja.po", force=True)
    assert [entry.msgstr for entry in polib.pofile("ja.po")] == ["開く", "十", "古い", kana("Close")]


@pytest.mark.parametrize(
    ("frame", "unit", "new", "stale"),
    [
        (
            '<xliff version="1.2"><file original="a" source-language="en"><body>{}</body></file></xliff>',
            '<trans-unit id="{}"><source>{}</source></trans-unit>',
            '<target state="needs-review-translation">十</target><note from="sokuyaku">[number]',
            '<target state="needs-review-translation">開く</target>',
        ),
        (
            '<xliff version="2.0" srcLang="en"><file id="a">{}</file></xliff>',
            '<unit id="{}"><segment><source>{}</source></segment></unit>',
            '</note></notes><segment state="initial"><source>Take 7</source><target>十</target>',
            '<segment state="initial"><source>Open it</source><target>開く</target>',
        ),
    ],
    ids=["1.2", "2.0"],
)
def test_xliff_has_states_and_notes(run, calls, frame, unit, new, stale):
    save("a.xlf", xml(frame, unit)({"a": "Open", "b": "Take 7"}))
    run("a.xlf", "a.xlf")
    assert (new in load("a.xlf"), '="ja"' in load("a.xlf")) == (True, True)
    corrected = load("a.xlf").replace(kana("Open"), "開く").replace('"translated"', '"final"')
    save("a.xlf", corrected.replace("needs-review-translation", "final", 1).replace(">Open<", ">Open it<"))
    run("a.xlf", "a.xlf")
    assert (stale in load("a.xlf"), calls, ("source-changed", "a") in run.doubts) == (True, [], True)


def test_a_file_of_several_languages_is_not_replaced_by_one_of_fewer(run):
    save("in.csv", "key,en\na,Open\n")
    save("out.csv", "key,en,de\na,Open,Öffnen\n")
    with pytest.raises(SokuyakuError, match="also has translations in de"):
        run("in.csv", "out.csv")
    run("out.csv", "out.csv")
    assert load("out.csv") == f"key,en,de,ja\na,Open,Öffnen,{kana('Open')}\n"


@pytest.mark.parametrize("frame", ["{}\n\n{}\n\n{}\n", "# {}\n\n- {}\n\n```\ncode\n```\n{}\n", "<h1>{}</h1><p>{}<p>{}"])
def test_prose_by_paragraph(run, calls, frame):
    source, output = (f"{name}.{'html' if '<' in frame else 'md' if '#' in frame else 'txt'}" for name in ("en", "ja"))
    save(source, frame.format("One.", "Two.", "Three."))
    run(source, output)
    save(output, load(output).replace(kana("Two."), "二。"))
    save(source, frame.format("Two.", "One.", "Four."))
    assert (run(source, output, check=True), run(source, output), calls) == ("outdated", "translated", ["Four."])
    kept = frame.format("二。", kana("One."), kana("Four."))
    assert load(output) == kept
    save(source, frame.format("Second.", "One.", "Four."))
    with pytest.raises(SokuyakuError, match="corrected paragraph"):
        run(source, output)
    save(source, frame.format("Two.", "One.", "Five."))
    save(output, kept + "\n\n<p>追記。")
    with pytest.raises(SokuyakuError, match="more than the words"):
        run(source, output)
    assert load(output) == kept + "\n\n<p>追記。"


def test_check_writes_nothing_and_exits_with_1(cli, tmp_path):
    Path("en").mkdir()
    save("en/a.json", {"a": "Open"})
    command = "translate-file", "en", "-o", "ja", "--to", "ja"
    assert (cli(*command, "--check").exit_code, Path("ja").exists()) == (1, False)
    assert [cli(*command, *flags).exit_code for flags in ([], ["--check"])] == [0, 0]
    save("ja/a.json", {})
    assert cli(*command, "--check").exit_code == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.tmx",
            TMX.format("Hello <bpt>&lt;b></bpt>%s<ept>&lt;/b></ept>", "<bpt>&lt;b></bpt>%s<ept>&lt;/b></ept>さん"),
        ),
        ("a.po", 'msgid "Hello <b>%s</b>"\nmsgstr "<b>%s</b>さん"\n'),
        ("a.csv", "Japanese,English\n<b>%s</b>さん,Hello <b>%s</b>\n"),
        (
            "a.xlf",
            "<xliff><file><body><trans-unit><source>Hello &lt;b>%s&lt;/b></source>"
            "<target>&lt;b>%s&lt;/b>さん</target></trans-unit></body></file></xliff>",
        ),
    ],
)
def test_a_memory_is_used_before_the_model(en_ja, cli, calls, name, content):
    save(name, content)
    assert outcome(en_ja, " Hello <b>%s</b>", memory=name) == (" <b>%s</b>さん", [])
    assert cli("translate", "Hello <b>%s</b>", "--from", "en", "--memory", name).stdout == "<b>%s</b>さん\n"
    memory = Memory.read(name, "en", "ja")
    for document, expected in {"a.json": '["<b>%s</b>さん"]', "a.md": "*%s*さん"}.items():
        source = b'["Hello <b>%s</b>"]' if document == "a.json" else b"Hello *%s*"
        assert en_ja.translate_document(source, document, memory=memory).content.decode() == expected
    assert (calls, len(Glossary.read(name, "en", "ja"))) == ([], 1)


def test_a_memory_serves_single_sentences_but_never_loses_a_placeholder(en_ja, calls):
    memory = {"Thank you.": "どうも。", "Hi %s": "やあ"}
    assert outcome(en_ja, "Thank you. Go.", memory=memory) == (f"どうも。{kana('Go.')}", [])
    assert "%s" in en_ja.translate("Hi %s", memory=memory).text
    for wrong in 5, {"a": 5}, "missing.tmx":
        with pytest.raises(SokuyakuError):
            en_ja.translate("Go.", memory=wrong)


def test_a_corrected_office_file_outlasts_a_change_of_its_source(run):
    def add_paragraph(name, text):
        document = docx.Document(name if Path(name).exists() else None)
        document.add_paragraph(text)
        document.save(name)

    add_paragraph("en.docx", "Open it.")
    run("en.docx", "ja.docx")
    add_paragraph("ja.docx", "訳注です。")
    corrected = Path("ja.docx").read_bytes()
    add_paragraph("en.docx", "Close it.")
    with pytest.raises(SokuyakuError, match=r"has been changed since.*force"):
        run("en.docx", "ja.docx")
    assert Path("ja.docx").read_bytes() == corrected
