"""No input crashes or hangs a parser, and what an identity translator gives back is the input."""

import contextlib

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
}


@pytest.mark.parametrize("name", PARTS)
@settings(max_examples=300)
@given(st.data())
def test_any_text(name, data):
    frame, parts = PARTS[name]
    common = COMMON[:4] if name in ("a.json", "a.po") else COMMON
    text = frame.format("".join(data.draw(st.lists(st.sampled_from(common + parts), max_size=30))))
    with contextlib.suppress(SokuyakuError):
        assert run(text, name, identity) == text
        run(text, name, shout)
        run(text, name, hostile)
