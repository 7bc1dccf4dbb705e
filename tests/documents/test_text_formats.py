"""Each format with translators that need no model."""

import json
import re
import shutil
import subprocess

import html5lib
import polib
import pytest
from markdown_it import MarkdownIt

from fake_translators import MARKUP, hostile, identity, run, shout, table
from sokuyaku import SokuyakuError
from sokuyaku.documents.prose import markdown_parser
from sokuyaku.markup.passages import Marked

COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])
CUE = "1\n00:00:01,000 --> 00:00:02,000\n"


def test_plain_text_keeps_its_layout():
    text = "The printer on the \r\n  second floor is broken.\r\n \nIntroduction\n\tapples\r- one,\n- two."
    assert run(text, "a.txt", shout) == text.upper()


def test_wrapped_sentences_are_whole_and_lists_are_not():
    run(
        "Title\nThe printer on the\n  second floor is broken.\nIt is.\n\napples\nbread\n\n鍵は箱の\n中です。",
        "a.txt",
        shout,
    )
    assert run.sources == [
        "Title",
        "The printer on the second floor is broken.",
        "It is.",
        "apples",
        "bread",
        "鍵は箱の中です。",
    ]


def test_a_short_translation_makes_no_empty_line():
    assert run(f"{CUE}It is\nnot so\nlong.\n", "a.srt", lambda marked: Marked("No.", [(3, 3)] * 2)) == f"{CUE}No.\n"


def test_webvtt_keeps_all_but_the_words():
    text = (
        "WEBVTT - a film\nKind: captions\n\nNOTE keep me\n\nSTYLE\n::cue {{ color: red }}\n\n"
        "intro\n00:01.000 --> 00:02.000 align:start\n<v Ann>{0} &amp; <00:01.500><c.loud>{0}</c>\n<v Bob>{0}\n"
    )
    assert run(text.format("yes"), "a.vtt", shout) == text.format("YES")
    assert run.sources == ["yes & yes yes"]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.srt", f"{CUE}Hi\n\n2\nNo times\n", 5),
        ("a.srt", f"{CUE}Hi\n\n2\n00:00:1x,000 --> 00:00:02,000\nHi\n", 6),
        ("a.vtt", f"{CUE}Hi\n", 1),
        ("a.json", '{\n"a": "b",\n}', 3),
        ("a.po", 'msgid "a"\nmsgstr ""\n\nmsgid "b\nmsgstr ""\n', 4),
        ("a.html", "<p>\n" + "<div>" * 201, 2),
        ("a.md", "Hi\n\n" + ">" * 5000 + " deep", 3),
        ("a.json", "\n" + "[" * 100_000, 2),
        ("a.json", json.dumps(["{a, select, b {" * 5000]), 1),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_malformed_file_names_its_line(name, text, line):
    with pytest.raises(SokuyakuError, match=f"[Ll]ine {line} "):
        run(text, name, identity)


def test_html_translates_prose_and_nothing_else():
    page = (
        "<!DOCTYPE html><HTML LANG={lang}><head><meta charset='{charset}'><meta name=description content=\"{0}\">"
        "<title>{0}</title><style>p>b{{}}</style></head><body><!-- a > b -->\n"
        "<ul><li translate=no>brand<li>{0} <code>x <b>y</b></code> &amp; <a href='a>b' title='{0}'>{0}</a></ul>\n"
        "<pre>keep\n</pre><p class='x notranslate'>brand<p>{0} <span lang=fr>oui</span><svg><text>no</text><g/></svg>"
        "<div translate=no>brand<p translate=yes>{0}</p></div><script>'<p>keep'</script>"
        "<textarea placeholder='{0}'>keep</textarea><input type=submit value='{0}'><input value='keep'>"
    )
    source = page.format("word", lang="en-GB", charset="Shift_JIS")
    assert run(source, "a.html", shout) == page.format("WORD", lang="ja", charset="utf-8")


def test_a_declared_charset_is_read_and_follows_the_output():
    page = '<meta charset="{}"><p>私は猫が好きです。今日は天気が良いです。'
    assert run(page.format("euc-jp").encode("euc-jp"), "a.html", identity).decode() == page.format("utf-8")


def test_markdown_translates_prose_and_nothing_else():
    text = (
        "---\ntitle: keep\n---\n# {0} {{#keep}}\n\n"
        "> - [ ] {0} **{0} _{0}_** `keep` [{0}](keep 'keep') ~~{0}~~[^keep]\n\n"
        "    keep\n\n| {0} | `a\\|b` {0} |\n|--|--|\n| ![{0}](keep) | <kbd>keep</kbd> $x_a$ |\n\n"
        "<p align=center>{0}</p>\n\n{0} https://a.example/_b_c {{{{ a[0] }}}}  \n{0}.\r\n\n"
        "[keep]: keep\n\n[^keep]: {0} {0}\n"
    )
    assert run(text.format("Word"), "a.md", shout) == text.format("WORD")


def test_a_link_named_by_its_words_keeps_its_target():
    assert run("See [home] now.\n\n[home]: /x\n", "a.md", table(home="casa")).startswith("See [casa][home] now.")


@pytest.mark.parametrize("translation", ["私は猫が好き", "私は「猫」が好き"])
def test_emphasis_still_works_without_spaces_around_it(translation):
    text = run("I like _cats_ a lot", "a.md", lambda marked: Marked(translation, [(2, len(translation) - 3)]))
    assert COMMONMARK.renderInline(text) == f"私は<em>{translation[2:-3]}</em>が好き"


@pytest.mark.parametrize("start", ["# ", "- ", "1. ", "> ", "+ ", "```", "    ", "[a]: ", "<div> ", "~~~"])
def test_a_translation_cannot_start_a_block(start):
    text = run("Word", "a.md", lambda marked: Marked(start + "x"))
    assert [token.type for token in COMMONMARK.parse(text)] == ["paragraph_open", "inline", "paragraph_close"]


def elements(markup):
    tree = html5lib.parse(markup, namespaceHTMLElements=False)
    return [(element.tag, sorted(element.attrib)) for element in tree.iter()], "".join(tree.itertext())


def test_a_translation_cannot_become_markup():
    for name, text, as_html in [
        ("a.html", "<p title=Word>Word <i>word</i><img alt='Word'>", str),
        ("a.md", "# Word\n\nWord *word*\n\n| Word |\n|-|\n", COMMONMARK.render),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nWord <i>word</i>", str),
    ]:
        tags, words = elements(as_html(run(text, name, hostile)))
        assert tags == elements(as_html(text))[0]
        assert MARKUP in words
    assert (run('["Word"]', "a.json", hostile), [doubt.code for doubt in run.doubts]) == ('["Word"]', ["untranslated"])
    assert not re.search("<[/a-z]|-->", run(f"{CUE}Word", "a.srt", hostile).removeprefix(CUE))


def test_json_changes_only_string_values():
    text = (
        '{{ "word" : "{0}\\n\\"{0}\\"", "n": 1.10, "list": ["{0}", null], "id": "en-US", "@word": {{"note": "word"}} }}'
    )
    assert run(text.format("word"), "a.json", shout) == text.format("WORD")
    assert json.loads(run('["a \\ud83d"]', "a.json", shout)) == ["A \ud83d"]


def catalogue(entries, translate, tmp_path, target="ja"):
    text = run(entries, "a.po", translate, target)
    (path := tmp_path / "a.po").write_text(text, encoding="utf-8")
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-c", "--use-fuzzy", "-o", tmp_path / "a.mo", path], check=True, capture_output=True)
    return text, polib.pofile(str(path))


def test_po_fills_empty_entries_and_leaves_the_rest(tmp_path):
    kept = '#: a.c:1\nmsgid "done \\033"\nmsgstr   "fertig"\n\n#, fuzzy\n#~ msgid "old"\n#~ msgstr ""\n\n'
    new = '#| msgid "was"\nmsgctxt "c"\nmsgid ""\n"one\\n"\nmsgid_plural "many\\n"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    text, entries = catalogue(kept + new, shout, tmp_path, "de")
    assert kept in text
    filled = entries.find("one\n")
    assert (filled.fuzzy, filled.msgstr_plural, filled.previous_msgid) == (True, {0: "ONE\n", 1: "MANY\n"}, "was")
    assert entries.metadata["Language"] == "de"


@pytest.mark.parametrize(
    ("flag", "source", "translation", "expected"),
    [
        ("c-format", "Send %s to %d", "%2$dに%1$sを送る", "%2$dに%1$sを送る"),
        ("c-format", "Send %s to %d", "%1$sを%2$dに送る", "%sを%dに送る"),
        ("c-format", "%d percent", "%d%の割合", "%d%%の割合"),
        ("python-brace-format", "Send {} to {:>3}", "{1:>3}に{0}を送る", "{1:>3}に{0}を送る"),
    ],
)
def test_po_numbers_placeholders_only_when_they_move(tmp_path, flag, source, translation, expected):
    entry = f'#, {flag}\nmsgid "{source}"\nmsgstr ""\n'
    assert catalogue(entry, lambda marked: Marked(translation), tmp_path)[1][0].msgstr == expected


def test_po_in_another_language_is_not_mixed():
    with pytest.raises(SokuyakuError, match="in de, not ja"):
        run('msgid ""\nmsgstr "Language: de\\n"\nmsgid "a"\nmsgstr "b"\nmsgid "c"\nmsgstr ""', "a.po", shout)


def test_a_row_of_links_is_not_a_sentence():
    run("<nav><a href=a>Home</a> <a href=b>About</a></nav><p>See <a>this</a> <a>one</a>.", "a.html", shout)
    assert run.sources == ["Home", "About", "See this one."]


def test_a_br_parts_the_lines_of_an_address_but_not_a_sentence():
    page = "<p>Tom Smith<br>\n  Boston<p>It is on the<br>\n  second floor."
    assert run(page, "a.html", shout).upper() == page.upper()
    assert run.sources == ["Tom Smith Boston", "It is on the second floor."]
    assert run(page, "a.html", table(**{"Smith Boston": "joined", "the second": "the seconD"})).count("seconD") == 1
    assert "joined" not in run(page, "a.html", table(**{"Smith Boston": "joined"}))


@pytest.mark.parametrize(
    "frame",
    [
        "$$\nx = y + z\n$$\n\n{0}",
        "{0}\n$$\na\n=\nb\n\n- c\n$$ (one)\n{0}",
        "- {0}\n\n  $$x_a * y_b\n  + z$$\n- {0}",
        "> $$\n> x\n> $$\n> {0}",
        "\\[\nx = y\n\\]\n\\begin{{align*}}\nx &= y\n\\end{{align*}}\n{0}",
        "{0} $a*b*c$ {0} $$\\{{x\\}}\ny$$ {0}",
        "$$x$$ {0} $5 {0} $6 {0}",
    ],
)
def test_mathematics_is_untouched(frame):
    assert run(frame.format("Word"), "a.md", shout) == frame.format("WORD")


def test_unclosed_comments_in_markdown_ask_only_the_rules_for_their_mark(monkeypatch):
    calls, record = [], markdown_parser._recording
    monkeypatch.setattr(markdown_parser, "_recording", lambda name, *rest: calls.append(name) or record(name, *rest))
    assert run(text := "Word " + "<!--" * 1000, "a.md", identity) == text
    assert 1000 <= len(calls) <= 3 * 1000
