"""Other projects' test files. docs/developing.md says where they come from."""

import io
import json
import os
import re
from pathlib import Path

import docx
import html5lib
import polib
import pytest
from markdown_it import MarkdownIt

from fake_translators import hostile, identity, run, shout
from sokuyaku import SokuyakuError
from sokuyaku.io.files import decode_text
from sokuyaku.languages import find_language
from sokuyaku.languages.sentences import find_sentences

pytestmark = pytest.mark.data
DATA = Path(os.environ.get("SOKUYAKU_TEST_DATA", "data"))
RENDER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def files(*patterns):
    found = [path for pattern in patterns for path in sorted(DATA.glob(f"formats/*/{pattern}"))]
    assert found, f"no {patterns} under {DATA}"
    return found


def outline(markup):
    tree = html5lib.parse(markup, namespaceHTMLElements=False)
    spoken = {"alt", "title", "placeholder", "content", "value", "lang", "charset", "aria-label"}
    tags = [(str(e.tag), {k: v for k, v in e.attrib.items() if k not in spoken}) for e in tree.iter()]
    return tags, "".join("".join(tree.itertext()).upper().split())


def test_commonmark_examples_keep_their_structure():
    examples = [json.loads(line)["markdown"] for line in files("examples.jsonl")[0].read_bytes().splitlines()]
    assert len(examples) == 655
    changed = 0
    for text in [*examples, files("spec.txt")[0].read_text("utf-8")]:
        assert run(text, "a.md", identity) == text
        loud = run(text, "a.md", shout)
        changed += loud != text
        assert outline(RENDER(loud)) == outline(RENDER(text)), text
        assert outline(RENDER(run(text, "a.md", hostile)))[0] == outline(RENDER(text))[0], text
    assert changed > 450


def test_html_keeps_its_structure():
    for path in files("*.html"):
        text = path.read_bytes().decode()
        assert run(text, "a.html", identity, "en") == re.sub(r'lang="en-\w+"', 'lang="en"', text)
        assert outline(run(text, "a.html", shout)) == outline(text)


def test_subtitles_come_back_or_are_refused():
    for path in files("*.srt", "*.vtt"):
        encoding = "gb2312" if path.stem == "gb2312" else None
        text = decode_text(path.read_bytes(), path.name, encoding)
        if (
            re.fullmatch(r"empty|invalid|invalid_format\d|(invalid|missing)_timeframe", path.stem)
            and path.name != "missing_timeframe.vtt"
        ):
            if path.stat().st_size or path.suffix == ".vtt":
                with pytest.raises(SokuyakuError, match="Line"):
                    run(text, path.name, identity)
            continue
        assert run(path.read_bytes(), path.name, identity, encoding=encoding).decode() == text
        # A space at the edge of a tag moves out of it.
        assert run(text, path.name, shout).upper().replace(" ", "") == text.upper().replace(" ", "")


def test_catalogues_keep_their_entries(tmp_path):
    def read(data):
        (tmp_path / "a.po").write_bytes(data)
        return polib.pofile(str(tmp_path / "a.po"))

    for path in files("*.po"):
        if "syntax_error" in path.name:
            with pytest.raises(SokuyakuError, match="line"):
                run(path.read_bytes(), path.name, identity)
            continue
        before = polib.pofile(str(path))
        assert list(read(run(path.read_bytes(), path.name, identity))) == list(before), path
        language = before.metadata.get("Language", "")[:2] or "de"
        after = read(run(path.read_bytes(), path.name, shout, language))
        for old, new in zip(before, after, strict=True):
            assert (new.msgid, new.msgstr.upper()) in [(old.msgid, old.msgstr.upper()), (old.msgid, old.msgid.upper())]


def test_word_documents_keep_their_text_and_objects():
    def content(data):
        body = docx.Document(io.BytesIO(data)).element.body
        plain = ("}r", "}t", "}proofErr", "}noBreakHyphen", "}softHyphen")
        objects = sorted(
            e.tag
            for e in body.iter()
            if not e.tag.endswith(plain) and not e.xpath("ancestor-or-self::*[local-name()='rPr']")
        )
        return [paragraph.text.upper() for paragraph in body.xpath(".//w:p")], objects

    for path in files("*.docx"):
        assert content(run(path.read_bytes(), path.name, shout)) == content(path.read_bytes()), path


@pytest.mark.parametrize(("language", "misses"), [("en", 1), ("ja", 0), ("de", 0)])
def test_sentence_ends(language, misses):
    """Segments leave out bullets, so it is the ends that are compared."""
    wrong = []
    for line in (DATA / f"sentence_ends/golden_{language}.jsonl").read_bytes().splitlines():
        case = json.loads(line)
        found = [
            case["text"][start:end]
            for _, (start, end), _ in find_sentences(case["text"], find_language(language), True)
        ]
        if len(found) != len(case["sentences"]) or not all(map(str.endswith, case["sentences"], found)):
            wrong.append(found)
    assert len(wrong) == misses, wrong
