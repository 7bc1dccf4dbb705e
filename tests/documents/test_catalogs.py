"""Each catalogue's escaping and plural forms, with translators that need no model."""

import csv
import io
import json
import re

import polib
import pytest
import yaml

from fake_translators import run, shout, table
from sokuyaku import SokuyakuError
from sokuyaku.markup.passages import Marked


def writes(text):
    return lambda marked: Marked(text, marked.spans)


def numbered(marked):
    """Shows which number the model would have read."""
    return Marked(f"{marked.text} {marked.number}", marked.spans)


@pytest.mark.parametrize(
    ("name", "frame", "written"),
    [
        ("a.xml", '<resources><string name="a">{}</string></resources>', r"""l\'eau &amp; \"x\"\né \u0020#:"""),
        ("a.strings", '"a" = "{}"; // b', r"""l'eau & \"x\"\né  #:"""),
        ("a.properties", "a = {}\n# b", r"""l'eau & "x"\n\u00e9  #:"""),
        ("a.yml", "a: {} # b", r'''"l'eau & \"x\"\né  #:"'''),
    ],
)
def test_escaping(name, frame, written):
    assert run(frame.format("Word"), name, writes('l\'eau & "x"\né  #:')) == frame.format(written)


def test_android_leaves_what_is_not_prose():
    page = (
        '<resources xmlns:xliff="x">\n<string name="a" translatable="false">word</string><color name="c">red</color>\n'
        '<string name="b">@string/word</string><string-array name="l"><item>{0}</item></string-array>\n'
        '<string name="d">{0} <xliff:g id="n">brand</xliff:g> <b>{0}</b> &lt;i&gt;{0}&lt;/i&gt;</string></resources>'
    )
    assert run(page.format("word"), "a.xml", shout) == page.format("WORD")
    run('<resources><string name="a">"it\'s  so"\n  good\\u0021</string></resources>', "a.xml", shout)
    assert run.sources == ["it's  so good!"]


def test_yaml_keeps_anchors_blocks_and_what_is_no_string():
    page = "{1}:\n  a: &x {0}\n  b: *x\n  c: |\n    {0}\n\n    {0}\n  d: [{0}, 3]\n  g: :day\n  e: yes # note\n  f:\n"
    assert run(page.format("word", "en"), "a.yml", shout) == page.format("WORD", "ja")
    assert yaml.safe_load(run("a: Word\nb: >-\n  Word\n", "a.yml", writes("no"))) == {"a": "no", "b": "no"}
    assert run("en:\n  a: word\n", "a.yml", shout, "no").startswith("nb:")


def test_settings_and_notes_in_json_stay():
    values = {"dir": "ltr", "on": "true", "date": "yyyy-MM-dd", "a": "word", "description": "word"}
    assert json.loads(run(json.dumps(values), "a.json", shout)) == values | {"a": "WORD", "description": "WORD"}
    chrome = {"a": {"message": "word $N$", "description": "word", "placeholders": {"n": {"example": "word"}}}}
    assert json.loads(run(json.dumps(chrome), "a.json", shout)) == {"a": chrome["a"] | {"message": "WORD $N$"}}


RUSSIAN = {"one": "%d cat 1", "few": "%d cats 23", "many": "%d cats 47", "other": "%d cats 47"}
PLURALS = {
    "a.json": ('{"k": {"one": "%d cat", "other": "%d cats"}}', lambda text: json.loads(text)["k"]),
    "i18next.json": (
        '{\n "k_other": "%d cats",\n "k_one": "%d cat"\n}',
        lambda text: {key[2:]: value for key, value in json.loads(text).items()},
    ),
    "a.yml": ("k:\n  one: '%d cat'\n  other: '%d cats'\nl: 1\n", lambda text: yaml.safe_load(text)["k"]),
    "flow.yml": ("k: {other: '%d cats', one: '%d cat'}", lambda text: yaml.safe_load(text)["k"]),
    "a.xml": (
        '<resources><plurals name="k">\n <item quantity="one">%d cat</item>\n <item quantity="other">%d cats</item>\n'
        "</plurals></resources>",
        lambda text: dict(re.findall(r'\n <item quantity="(\w+)">(.*?)<', text)),
    ),
    "a.xcstrings": (
        '{"sourceLanguage": "en", "strings": {"k": {"localizations": {"en": {"variations": {"plural": {'
        '"one": {"stringUnit": {"value": "%d cat"}}, "other": {"stringUnit": {"value": "%d cats"}}}}}}}}}',
        lambda text: {
            form: unit["stringUnit"]["value"]
            for form, unit in [*json.loads(text)["strings"]["k"]["localizations"].values()][-1]["variations"][
                "plural"
            ].items()
        },
    ),
}


@pytest.mark.parametrize("name", PLURALS)
def test_the_targets_plural_forms(name):
    text, read = PLURALS[name]
    assert read(run(text, name, numbered, "ru")) == RUSSIAN
    assert read(run(text, name, numbered, "ja")) == {"other": "%d cats 47"}


def test_plural_forms_in_po_and_icu():
    entry = 'msgid "One cat"\nmsgid_plural "%d cats"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    # Russian's first form is also for 21, so it needs the count.
    for target, forms in {"ru": ["%d cats 1", "%d cats 23", "%d cats 47"], "de": ["One cat 1", "%d cats 47"]}.items():
        assert list(polib.pofile(run(entry, "a.po", numbered, target))[0].msgstr_plural.values()) == forms
    result = run('["{n, plural, other {# cats}}"]', "a.arb", numbered, "de")
    assert result == '["{n, plural, one {# cats 1} other {# cats 47}}"]'


@pytest.mark.parametrize(
    ("source", "target", "translation", "expected"),
    [
        ("E&xit", "ja", "終了", "終了(&X)"),
        ("Save &As...", "ja", "名前を付けて保存...", "名前を付けて保存(&A)..."),
        ("_Reload", "ja", "再読み込み", "再読み込み(_R)"),
        ("Save &As", "de", "Speichern als", "Speichern &als"),
        ("終了(&X)", "en", "Exit", "E&xit"),
        ("AT&T", "ja", "エー", "エー"),
        ("Tom & Ann", "ja", "二人", "二人"),
    ],
)
def test_accelerators(source, target, translation, expected):
    assert json.loads(run(json.dumps([source]), "a.json", writes(translation), target)) == [expected]
    assert (run.sources == [source]) == (expected == translation)


def test_apostrophes_never_become_syntax():
    french = table(**{"the ": "l'"})
    assert (
        run(
            '["the <b>image</b>", "the {name}"]',
            "a.arb",
            lambda marked: Marked(french(marked).text, [(2, 7)][: len(marked.spans)]),
        )
        == '["l’<b>image</b>", "l’{name}"]'
    )
    assert (run("""["It''s"]""", "a.arb", shout), run.sources) == ('["IT’S"]', ["It's"])
    assert run("a=Do {0}", "a.properties", writes("don't {0}")) == r"a=don\u2019t {0}"
    entry = '#, java-format\nmsgid "Do {0}"\nmsgstr ""\n'
    assert polib.pofile(run(entry, "a.po", writes("don't {0}")))[0].msgstr == "don’t {0}"


def test_format_strings():
    assert run('"a" = "%@ has %d";', "a.strings", writes("%2$d: %1$@ 5%")) == '"a" = "%2$d: %1$@ 5%%";'
    run('#, c-format\nmsgid "caf\\303\\251 %<PRIu64>"\nmsgstr ""\n', "a.po", shout)
    assert (run.sources, run.doubts) == (["café %<PRIu64>"], [])


def test_a_tables_column_is_filled_and_never_becomes_a_formula():
    source = 'Our strings\r\nid;English;note\r\na;"Word; so";keep\r\n\r\nb;=A1\r\n'
    result = run(source.encode("utf-16"), "a.csv", writes("=1;2")).decode()
    assert list(csv.reader(io.StringIO(result), delimiter=";"))[1:] == [
        ["id", "English", "note", "ja"],
        ["a", "Word; so", "keep", "'=1;2"],
        [],
        ["b", "=A1", "", ""],
    ]
    assert result.startswith("\ufeff")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", '<!DOCTYPE r [<!ENTITY a "b">]><resources>&a;</resources>', "entities"),
        ("a.xlf", '<!DOCTYPE r [<!ENTITY a SYSTEM "file:///a">]><xliff/>', "entities"),
        ("a.xhtml", '<!DOCTYPE r [<!ENTITY a "b">]><p>&a;</p>', "entities"),
        ("a.xml", "<manifest/>", "only XML"),
        ("a.xml", "<resources>\n<a>", "line 2"),
        ("a.xlf", '<xliff><file source-language="de"/></xliff>', "sources are in de"),
        ("a.yml", "a: b\n c: [", "Line 2"),
        ("a.yml", "[" * 300, "nested"),
        ("a.strings", '"a" = "b";\n"c" "d"', "Line 2"),
        ("a.xcstrings", "[]", "Xcode"),
        ("a.csv", "a,b\nc,d", "no header"),
    ],
)
def test_a_refusal_names_its_cause(name, text, cause):
    with pytest.raises(SokuyakuError, match=cause):
        run(text, name, shout)
