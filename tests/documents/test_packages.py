"""Presentations, workbooks, OpenDocument, EPUB and PDF, read back by other libraries where there are any."""

import io
import re
import zipfile

import docx
import matplotlib
import openpyxl
import pptx
import pytest
from matplotlib.figure import Figure
from openpyxl.worksheet.table import Table

from fake_translators import run, shout, table
from sokuyaku import SokuyakuError


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def zipped(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def part(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name).decode()


def test_word_gets_the_targets_proofing_language():
    (document := docx.Document()).add_paragraph("Word")
    assert '<w:lang w:eastAsia="ja-JP"/>' in part(run(saved(document), "a.docx", shout), "word/document.xml")
    assert '<w:lang w:val="de-DE"/>' in part(run(saved(document), "a.docx", shout, "de"), "word/document.xml")


def test_a_presentation():
    slide = (deck := pptx.Presentation()).slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = "Title", "Note"
    paragraph = slide.placeholders[1].text_frame.paragraphs[0]
    for text in "I like ", "cats", " a lot":
        (piece := paragraph.add_run()).text = text
        piece.font.bold = text == "cats" or None
    (slide,) = pptx.Presentation(io.BytesIO(run(saved(deck), "a.pptx", shout))).slides
    runs = [(piece.text, piece.font.bold) for piece in slide.placeholders[1].text_frame.paragraphs[0].runs]
    assert runs == [("I LIKE ", None), ("CATS", True), (" A LOT", None)]
    assert (slide.shapes.title.text, slide.notes_slide.notes_text_frame.text) == ("TITLE", "NOTE")
    assert "I like cats a lot" in run.sources


def test_a_workbooks_formulas_and_tables_still_work():
    sheet = (book := openpyxl.Workbook()).active
    for row in ["Name", "Label", "Done"], ["Word", 5, "Yes"], ["Other", '=COUNTIF(C:C,"Yes")', "No"]:
        sheet.append(row)
    sheet.add_table(Table(displayName="T", ref="A1:C3"))
    translate = table(Name="名", Label="名", Done="済", Word="=1+1", Yes="はい", No="いいえ")
    sheet = openpyxl.load_workbook(io.BytesIO(run(saved(book), "a.xlsx", translate))).active
    assert list(sheet.values) == [("名", "Label", "済"), ("=1+1", 5, "Yes"), ("Other", '=COUNTIF(C:C,"Yes")', "いいえ")]
    assert (sheet["A2"].data_type, sheet.tables["T"].column_names) == ("s", ["名", "Label", "済"])
    assert [doubt.code for doubt in run.doubts] == ["untranslated"] * 2


def test_open_document():
    body = (
        '<t:p>{0} <t:span t:style-name="B">{0}</t:span> <t:s t:c="1"/><t:page-number>iv</t:page-number><t:tab/>{0}'
        "<t:note><t:note-body><t:p>{0}</t:p></t:note-body></t:note></t:p>"
    )
    page = '<c xmlns:t="urn:oasis:names:tc:opendocument:xmlns:text:1.0">{}</c>'
    data = zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": page.format(body.format("a"))})
    assert part(run(data, "a.odt", shout), "content.xml").endswith(page.format(body.format("A")))


def test_a_book():
    def parts(word, language):
        return {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfiles><rootfile full-path="o/p.opf"/></rootfiles></container>',
            "o/p.opf": f'<package xmlns:dc="d"><dc:title>{word}</dc:title><dc:language>{language}</dc:language>'
            '<dc:creator>Ann</dc:creator><item href="a%20b.xhtml" media-type="application/xhtml+xml"/>'
            '<item href="t.ncx" media-type="application/x-dtbncx+xml"/></package>',
            "o/a b.xhtml": f'<html xml:lang="{language}"><script src="a"/><p>{word}</p></html>',
            "o/t.ncx": f"<ncx><navLabel><text>{word}</text></navLabel></ncx>",
        }

    result = run(zipped(parts("Word", "en")), "a.epub", shout)
    assert {name: part(result, name) for name in zipfile.ZipFile(io.BytesIO(result)).namelist()} == parts("WORD", "ja")
    locked = '<encryption><CipherReference URI="o/a%20b.xhtml"/></encryption>'
    with pytest.raises(SokuyakuError, match="DRM"):
        run(zipped(parts("Word", "en") | {"META-INF/encryption.xml": locked}), "a.epub", shout)


def pdf(lines):
    figure = Figure()
    for x, y, size, text in lines:
        figure.text(x, y, text, size=size)
    with matplotlib.rc_context({"pdf.use14corefonts": True}):
        figure.savefig(stream := io.BytesIO(), format="pdf")
    return stream.getvalue()


def test_a_pdf_comes_out_as_paragraphs(en_ja, tmp_path):
    left = ["The first one goes to the hos-", "pital and then it ends.", "The second one runs on into the"]
    lines = [(0.1, 0.9, 20, "Title"), *((0.1, 0.8 - 0.035 * n, 10, text) for n, text in enumerate(left))]
    data = pdf([*lines, (0.6, 0.8, 10, "next column, with a * in it."), (0.5, 0.02, 10, "7")])
    assert run(data, "a.pdf", table()).decode().split("\n\n") == [
        "## Title",
        "The first one goes to the hospital and then it ends.",
        "The second one runs on into the next column, with a \\* in it.\n",
    ]
    (source := tmp_path / "a.pdf").write_bytes(data)
    assert en_ja.translate_file(source, tmp_path)[0].output.name == "a.md"
    assert re.match("[^#]", en_ja.translate_file(source, tmp_path / "a.txt")[0].output.read_text("utf-8"))
    with pytest.raises(SokuyakuError, match=r"\.md or \.txt"):
        en_ja.translate_file(source, tmp_path / "b.pdf")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf([]), "scanned"),
        ("a.pdf", b"%PDF-", "damaged"),
        ("a.epub", zipped({"a": ""}), "not an EPUB"),
        ("a.xlsx", zipped({"a": ""}), "not a Word"),
    ],
    ids=["scanned", "damaged", "book", "workbook"],
)
def test_a_refusal_names_its_cause(name, data, cause):
    with pytest.raises(SokuyakuError, match=cause):
        run(data, name, shout)
