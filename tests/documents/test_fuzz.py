"""No input crashes or hangs a parser, and what an identity translator gives back is the input."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fake_translators import hostile, identity, run, shout
from sokuyaku import SokuyakuError

COMMON = [
    "word",
    "It is.",
    "猫",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "\t",
    "\u3000",
    "\x1c",
    "\U000f0000",
    "\0",
    "1",
    "\\",
]
TAGS = ["<b>", "</b>", "<a href='", "</a>", "<br>", "<!--", "-->", "<", ">", "&amp;", "&#10;", "<code>", "</code>", "'"]
MESSAGE = ["{n, plural,", "other {", "{", "}", "#", "''", "%s", "%", *TAGS]
TIMES = "00:00:01,000 --> 00:00:02,000\n"
ALWAYS_VALID = "a.txt", "a.html", "a.xhtml", "a.md", "a.properties"
XML = ["<g id='1'>a</g>", "<x id='2'/>", "&amp;", "&lt;b&gt;", "<![CDATA[<i>]]>", "<!-- c -->", "'", '"', "%s", "\\n"]
PARTS = {
    "a.txt": ("{}", ["- ", ",", "の"]),
    "a.srt": ("1\n" + TIMES + "{}", [TIMES, "{\\an8}", "- ", *TAGS]),
    "a.vtt": ("WEBVTT\n\n" + TIMES + "{}", [TIMES, "NOTE", "<00:01.000>", "<rt>", *TAGS]),
    "a.html": ("{}", [*TAGS, "<p", "</p>", " alt=", '"', "<script>", " translate=no>", "<svg>", "<li>", "<?", "/"]),
    "a.md": ("{}", [*TAGS, *"*_`[]()|#~!$", "> ", "- ", "**", "|-|\n", "[a]: b\n", "---\n", "a: b\n", "    ", "<div>"]),
    "a.json": ('["{}"]', [*MESSAGE, '","', '":"', "\\n", "["]),
    "a.po": (
        '#, c-format\nmsgid "{}"\nmsgstr ""\n',
        [*MESSAGE, '"', "\\n", "msgid ", "msgstr ", "msgid_plural ", "#~"],
    ),
    "a.xhtml": ("<p>{}</p>", [*TAGS, "<script/>", "{% if a %}", "<option>", "<ruby>", "<rt>"]),
    "a.ass": (
        "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{}",
        ["\\N", "{\\i1}", "{\\i0}", "{\\k9}", "{", ",", "\nDialogue: 0,0:00:02.00,0:00:03.00,A,,0,0,0,,"],
    ),
    "a.yml": (
        "de:\n  a: {}",
        ["\n  b: ", "\n  one: x\n  other: ", "|\n    ", ">-\n    ", "'a''b'", " # c", "%{n}", "&x "],
    ),
    "a.xml": ('<resources><string name="a">{}</string></resources>', XML),
    "a.xlf": ('<xliff><file><body><trans-unit id="a"><source>{}</source></trans-unit></body></file></xliff>', XML),
    "a.strings": ('"a" = "{}";', ['";\n"b" = "', "\\n", '\\"', "%@", "/*", "\\U00e9"]),
    "a.properties": ("a={}", ["\nb:", "\\\n  ", "\\u00e9", "{0}", "''", "#", "="]),
    "a.csv": ("key,en,ja\nk,{}", [",", "\nl,", '"a,""b"""', "=", ";"]),
}


def is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("name", PARTS)
def test_any_text(name):
    frame, parts = PARTS[name]
    common, accepted = COMMON[:4] if name in ("a.json", "a.po", "a.yml", "a.xml", "a.xlf", "a.ass") else COMMON, []

    @settings(max_examples=300)
    @given(st.lists(st.sampled_from(common + parts), max_size=30).map("".join))
    def check(content):
        text, refusal = frame.format(content), ""
        try:
            unchanged = run(text, name, identity)
        except SokuyakuError as error:
            refusal = str(error)
        accepted.append(not refusal)
        assert name != "a.json" or accepted[-1] == is_json(text)
        if refusal:
            assert name not in ALWAYS_VALID
            assert re.search(r"[Ll]ine \d", refusal)
        else:
            assert unchanged == text
            for translate in shout, hostile:  # and what they give is still of the format
                run(run(text, name, translate), name, identity)

    check()
    assert sum(accepted) >= 100
