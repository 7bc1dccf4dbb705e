"""What the care for text costs: plain sentences beside raw decoding, and documents beside their bare sentences.

    python benchmarks/overheads.py --source test.en --from en --to ja

It exits with 1 if a target is missed.
"""

import html
import json
import statistics
import sys
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path

import click
import docx
import matplotlib
import openpyxl
import pptx
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from compare import spread
from sokuyaku import Translator
from sokuyaku.bench.machine import describe_machine
from sokuyaku.io.files import read_text

MOST_FOR_CARE = 1 / 0.9
MOST_FOR_DOCUMENT = 1.3
SENTENCES_A_PARAGRAPH = 3
ODF_TEXT = "urn:oasis:names:tc:opendocument:xmlns:text:1.0"
TAGGED_EVERY = 6  # sentences


def halves(sentence, index):
    """The sentence, and the word that is emphasised in it, if any."""
    words = sentence.split(" ")
    if index % TAGGED_EVERY or len(words) < 3 or not words[1].isalpha():
        return sentence, "", ""
    return words[0] + " ", words[1], " " + " ".join(words[2:])


def paragraphs(lines, opening="", closing="", escape=str):
    marked = [
        escape(before) + (opening + word + closing if word else "") + escape(after)
        for before, word, after in map(halves, lines, range(len(lines)))
    ]
    return [" ".join(marked[at : at + SENTENCES_A_PARAGRAPH]) for at in range(0, len(lines), SENTENCES_A_PARAGRAPH)]


def write_documents(lines, folder):
    quoted = partial(json.dumps, ensure_ascii=False)

    def each(entry, escape):
        return "".join(entry.format(number, escape(line)) for number, line in enumerate(lines))

    texts = {
        "txt": "\n\n".join(paragraphs(lines)),
        "srt": "".join(f"{n}\n00:00:01,000 --> 00:00:02,000\n{line}\n\n" for n, line in enumerate(lines, 1)),
        "md": "\n\n".join(paragraphs(lines, "**", "**")),
        "html": "".join(f"<p>{text}</p>\n" for text in paragraphs(lines, "<b>", "</b>", html.escape)),
        "po": "".join(f'msgctxt "{n}"\nmsgid {quoted(line)}\nmsgstr ""\n\n' for n, line in enumerate(lines)),
        "json": quoted({f"key{n}": line for n, line in enumerate(lines)}, indent=2),
        "yml": each("key{}: {}\n", quoted),
        "strings": each('"key{}" = {};\n', quoted),
        "properties": each("key{}={}\n", str),
        "csv": "key,en\n" + each('key{},"{}"\n', lambda line: line.replace('"', '""')),
        "xml": "<resources>"
        + each('<string name="key{}">{}</string>\n', lambda line: html.escape(quoted(line), False))
        + "</resources>",
        "xlf": "<xliff><file><body>"
        + each('<trans-unit id="{}"><source>{}</source></trans-unit>\n', html.escape)
        + "</body></file></xliff>",
        "xcstrings": quoted({"sourceLanguage": "en", "strings": {line: {} for line in lines}}, indent=2),
        "ass": "[Events]\n" + each("Dialogue: {},0:00:01.00,0:00:02.00,A,,0,0,0,,{}\n", str),
    }
    for suffix, text in texts.items():
        (folder / f"in.{suffix}").write_text(text, encoding="utf-8")
    document = docx.Document()
    for index, line in enumerate(lines):
        if index % SENTENCES_A_PARAGRAPH == 0:
            paragraph = document.add_paragraph()
        for place, text in enumerate(halves(line + " ", index)):
            paragraph.add_run(text).bold = place == 1 or None
    document.save(folder / "in.docx")
    write_packages(lines, folder, texts["html"])
    return [*texts, "docx", "xlsx", "pptx", "odt", "epub", "pdf"]


def write_packages(lines, folder, page):
    book, deck = openpyxl.Workbook(), pptx.Presentation()
    for line in lines:
        book.active.append([line])
    book.save(folder / "in.xlsx")
    with (
        matplotlib.rc_context({"pdf.use14corefonts": True, "text.parse_math": False}),
        PdfPages(folder / "in.pdf") as pdf,
    ):
        for first in range(0, len(lines), 20):
            text = "\n".join(lines[first : first + 20])
            deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = text
            (figure := Figure()).text(0, 0, text, size=4)
            pdf.savefig(figure)
    deck.save(folder / "in.pptx")
    body = page.replace("<b>", "<span>").replace("</b>", "</span>")
    packages = {
        "odt": {"mimetype": "opendocument", "content.xml": f'<c xmlns="{ODF_TEXT}">{body}</c>'},
        "epub": {
            "META-INF/container.xml": '<c><rootfile full-path="p"/></c>',
            "p": '<p><item href="a" media-type="application/xhtml+xml"/></p>',
            "a": page,
        },
    }
    for suffix, parts in packages.items():
        with zipfile.ZipFile(folder / f"in.{suffix}", "w") as archive:
            for name, content in parts.items():
                archive.writestr(name, content)


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@click.command(help=__doc__)
@click.option("--model", default="builtin", show_default=True)
@click.option("--source", required=True, type=Path, help="Sentences in a spaced language, one a line.")
@click.option("--from", "source_language", required=True)
@click.option("--to", "target_language", required=True)
@click.option("--lines", "count", default=2000, show_default=True)
@click.option("--rounds", default=5, show_default=True)
def main(model, source, source_language, target_language, count, rounds):
    translator = Translator(model, source=source_language, target=target_language)
    lines = spread(read_text(source).splitlines(), count)
    bare = partial(translator.translate_batch, lines)
    print(describe_machine())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trials = [
            (
                f"beam {beam}: default / raw",
                partial(bare, beam=beam, formality="auto"),
                partial(bare, beam=beam, raw=True),
                MOST_FOR_CARE,
            )
            for beam in (1, 4)
        ]
        for suffix in write_documents(lines, folder):
            work = partial(translator.translate_file, folder / f"in.{suffix}", f"{folder}/out-{suffix}/", force=True)
            trials.append((f"{suffix} / its sentences", work, bare, MOST_FOR_DOCUMENT))
        missed = False
        for label, work, baseline, most in trials:
            work()
            ratio = statistics.median(seconds(work) / seconds(baseline) for _ in range(rounds))
            print(f"{'Missed: ' * (ratio > most)}{label}: {ratio:.2f}", flush=True)
            missed |= ratio > most
    sys.exit(missed)


if __name__ == "__main__":
    main()
