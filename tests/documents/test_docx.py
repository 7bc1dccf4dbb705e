import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from fake_translators import identity, run, shout
from sokuyaku import SokuyakuError
from sokuyaku.markup.passages import Marked


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def with_paragraph(inner):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{inner}</w:p>"))
    return saved(document)


def translated(data, translate):
    return docx.Document(io.BytesIO(run(data, "a.docx", translate)))


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_runs_are_one_sentence_and_formatting_follows_its_words():
    document = docx.Document()
    paragraph = document.add_paragraph("I li", style="Quote")
    paragraph.add_run("ke ")
    paragraph.add_run("cats").bold = True
    paragraph.add_run(".")
    (result,) = translated(saved(document), lambda marked: Marked("<猫>が好き。", [(0, 3)])).paragraphs
    assert run.sources == ["I like cats."]
    assert [(part.text, part.bold) for part in result.runs] == [("<猫>", True), ("が好き。", None)]
    assert result.style.name == "Quote"


def test_tables_headers_and_comments_are_translated_and_other_parts_are_untouched():
    document = docx.Document()
    document.add_comment(document.add_paragraph("body\tword").runs, "note")
    document.add_table(1, 1).cell(0, 0).text = "cell"
    document.sections[0].header.paragraphs[0].text = "head"
    data = saved(document)
    result = translated(data, shout)
    texts = result.paragraphs[0].text, result.tables[0].cell(0, 0).text, result.sections[0].header.paragraphs[0].text
    assert (*texts, next(iter(result.comments)).text) == ("BODY\tWORD", "CELL", "HEAD", "NOTE")
    assert members(run(data, "a.docx", shout))["word/styles.xml"] == members(data)["word/styles.xml"]
    assert members(run(data, "a.docx", identity)) == members(data)


def test_links_fields_bookmarks_and_text_boxes_survive():
    def field(code, result):
        marks = [f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")]
        return f"{marks[0]}<w:r><w:instrText>{code}</w:instrText></w:r>{marks[1]}{text(result)}{marks[2]}"

    def text(words):
        return f'<w:r><w:t xml:space="preserve">{words}</w:t></w:r>'

    box = f"<w:r><w:pict><w:txbxContent><w:p>{text('box')}</w:p></w:txbxContent></w:pict></w:r>"
    data = with_paragraph(
        f'<w:bookmarkStart w:id="1" w:name="b"/>{text("see ")}<w:hyperlink w:anchor="b">{text("this")}</w:hyperlink>'
        f'{text(" on ")}{field("PAGE", "iv")}{text(" or ")}{field("HYPERLINK x", "that")}{box}<w:bookmarkEnd w:id="1"/>'
    )

    def outline(document):
        return [
            (e.tag.partition("}")[2], e.text)
            for e in document.paragraphs[0]._p.iter()
            if not e.tag.endswith(("}r", "}p", "}rPr", "}lang"))
        ]

    expected = [
        (tag, words.upper() if tag == "t" and words != "iv" else words.upper() if tag == "hyperlink" else words)
        for tag, words in outline(docx.Document(io.BytesIO(data)))
    ]
    assert outline(translated(data, shout)) == expected


def test_an_archive_that_unpacks_too_large_is_refused():
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(100_000_001))
    with pytest.raises(SokuyakuError, match="100 MB"):
        run(stream.getvalue(), "a.docx", identity)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"not a zip", "damaged"),
        (with_paragraph("<w:ins>" * 210 + "</w:ins>" * 210), "200 levels"),
    ],
    ids=["damaged", "deep"],
)
def test_a_bad_document_names_the_cause(data, cause):
    with pytest.raises(SokuyakuError, match=cause):
        run(data, "a.docx", identity)
