"""Subtitles that run over cues, and the syntax of site builders, templates and forms."""

import re

import pytest

from fake_translators import identity, run, shout, table
from sokuyaku import SokuyakuError
from sokuyaku.markup.passages import Marked


def srt(*cues, gap=0):
    return "".join(
        f"{n}\n00:00:{n * (2 + gap):02},000 --> 00:00:{n * (2 + gap) + 2:02},000\n{cue}\n\n"
        for n, cue in enumerate(cues, 1)
    )


@pytest.mark.parametrize(
    ("cues", "whole", "translation", "shared"),
    [
        (
            ["I don't think", "he killed her."],
            "I don't think he killed her.",
            "彼が殺したとは、思わない。",
            ["彼が殺したとは、", "思わない。"],
        ),
        (
            ["私は明日学校に", "行きません。"],
            "私は明日学校に行きません。",
            "I will not go to school.",
            ["I will not go", "to school."],
        ),
        (
            ["<i>We went to</i>", "{\\an8}Paris."],
            "We went to Paris.",
            "Wir waren dort.",
            ["<i>Wir waren</i>", "{\\an8}dort."],
        ),
        (["It is", "not so", "good."], "It is not so good.", "Nein.", ["Nein."] * 3),
    ],
)
def test_a_sentence_over_cues_is_translated_whole(cues, whole, translation, shared):
    assert (run(srt(*cues), "a.srt", lambda _: Marked(translation)), run.sources) == (srt(*shared), [whole])


@pytest.mark.parametrize("text", [srt("I think", "so.", gap=3), srt("I think", "- so."), srt("I think.", "so.")])
def test_a_pause_a_new_speaker_or_a_stop_ends_it(text):
    run(text, "a.srt", shout)
    assert len(run.sources) == 2


def test_a_tag_is_never_cut_between_cues():
    result = run(srt("It is <b>very", "big</b> I think"), "a.srt", shout)
    assert re.search(r"<b>VERY BIG</b>", result)


def test_substation():
    page = (
        "[Script Info]\nTitle: keep\n\n[Events]\nFormat: Start, End, Name, Text\n"
        "Comment: 0:00:01.00,0:00:02.00,a,keep\n"
        "Dialogue: 0:00:01.00,0:00:02.00,ann,{{\\an8}}{0}, {{\\i1}}{0}{{\\i0}}\\h{0}.\\N- {0}\n"
        "Dialogue: 0:00:02.00,0:00:03.00,bob,{0}\nDialogue: 0:00:02.00,0:00:03.00,,{{\\p1}}m 0 0 l 1 1\n"
    )
    assert run(page.format("Word"), "a.ass", shout) == page.format("WORD")
    assert "{x}" not in run(page.format("Word"), "a.ass", table(Word="{x}\\"))


def test_a_stray_block_in_webvtt_is_passed_over():
    page = "WEBVTT\n\nstray text\n\n00:01.000 --> 00:02.000\n{}\n"
    assert run(page.format("word"), "a.vtt", shout) == page.format("WORD")


@pytest.mark.parametrize(
    "frame",
    [
        '!!! warning "{0}"\n    {0}\n\n    - {0}\n\n{0}\n',
        '=== "{0}"\n\n    {0}\n\n    ```\n    code\n    ```\n\n??? note\n    {0}\n',
        "> [!TIP] {0}\n> {0}\n",
        ":::tip {0}\n{0}\n:::\n",
        "import Tabs from '@theme/Tabs';\nexport const a = 'word';\n\n{0}\n",
        "[{0}](a) | [{0}](b) | [{0}](c)\n",
    ],
)
def test_markdown_extensions(frame):
    assert run(frame.format("Word"), "a.mdx", shout) == frame.format("WORD")
    assert "joined" not in run(frame.format("Word"), "a.mdx", table(**{"Word Word": "joined"}))


def test_a_row_of_links_keeps_its_separators(en_ja):
    result = en_ja.translate_document(b"[Home](a) | [About](b) | [Help](c)", "a.md").content.decode()
    assert re.fullmatch(r"\[[^|]+\]\(a\) \| \[[^|]+\]\(b\) \| \[[^|]+\]\(c\)", result)


def test_a_link_to_a_heading_still_leads_there(fake_model, en_ja, tmp_path):
    fake_model(lambda text, beam: "語")
    (tmp_path / "en").mkdir()
    (tmp_path / "en/a.md").write_text("# Good morning!\n\n## Other\n\n## Unlinked\n\n[x](#good-morning)\n")
    (tmp_path / "en/b.md").write_text("[x](a.md#other)\n")
    en_ja.translate_file(tmp_path / "en", tmp_path / "ja")
    headings = (tmp_path / "ja/a.md").read_text("utf-8").split("\n\n")[:3]
    assert headings == ['# 語<a id="good-morning"></a>', '## 語<a id="other"></a>', "## 語"]


@pytest.mark.parametrize(
    ("page", "expected", "sources"),
    [
        ("<option>Red</option><option value=b>Blue", '<option value="Red">RED</option><option value=b>BLUE', None),
        ("I like <my-tag>black</my-tag> cats.", "I LIKE <my-tag>BLACK</my-tag> CATS.", ["I like black cats."]),
        ('<script src="a.js"/>code</script>Word', '<script src="a.js"/>code</script>WORD', ["Word"]),
        ("<ruby>Kan<rp>(</rp><rt>kan</rt><rp>)</rp></ruby>ji", "KANJI", ["Kanji"]),
        (
            'A {% if a > "b" %}b{% else %}c{% endif %} {{ d["e"] }}',
            'A {% if a > "b" %}B{% else %}C{% endif %} {{ d["e"] }}',
            None,
        ),
        ("<img alt=\"A b {{ _('c') }}\">", "<img alt=\"A B {{ _('c') }}\">", None),
    ],
)
def test_html(page, expected, sources):
    assert (run(page, "a.html", identity), run(page, "a.html", shout)) == (page, expected)
    assert run.sources == (sources or run.sources)


def test_a_templates_statements_keep_their_order(fake_model, en_ja):
    fake_model(lambda text, beam: "X2語X1" if "X" in text else "語")
    assert en_ja.translate("Hi {% if a %}Tom{% endif %}").text == "語 {% if a %}語{% endif %}"


def test_wrapped_text(fake_model, en_ja):
    run("He is in the hos-\npital with a well-\nknown and well-known man.", "a.txt", shout)
    assert run.sources == ["He is in the hospital with a well-known and well-known man."]
    fake_model(lambda text, beam: "語。")
    result = en_ja.translate_document(b"Commands:\n  add  Add a new page.\n  -v, --loud  Say more.\n", "a.txt")
    assert result.content.decode().splitlines()[1:] == ["  add  語。", "  -v, --loud  語。"]


def test_markdown_has_a_lower_limit():
    with pytest.raises(SokuyakuError, match="4,000,000"):
        run("|a" * 2_000_001, "a.md", identity)
