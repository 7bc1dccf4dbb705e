"""A PDF's text, as paragraphs in reading order. The translation is Markdown or plain text, without the layout."""

import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import pypdfium2

from sokuyaku.documents.job import Job
from sokuyaku.documents.prose.markdown_inline import escape_paragraph
from sokuyaku.errors import InputError, OutputError
from sokuyaku.languages.punctuation import SENTENCE_END
from sokuyaku.languages.scripts import has_letter, space_between
from sokuyaku.languages.sentences import BULLET
from sokuyaku.languages.wrapping import Hyphens
from sokuyaku.markup.splicing import Splice

MAX_PAGES = 5000
_PDFIUM = threading.Lock()  # it has no locks of its own
_ENDED = re.compile(f"(?:{SENTENCE_END}|[:：])\\d*$")
_HYPHEN = "\x02\ufffe"  # PDFium's marks for one at the end of a line
_HEADING, _WIDE_GAP = 1.15, 1.35  # times the body's size; times its lines' spacing


class _Line(NamedTuple):
    page: int
    text: str
    left: float
    right: float
    base: float
    size: float


def translate(data: bytes, job: Job) -> bytes:
    if job.output_suffix == ".pdf":
        raise OutputError("A PDF is translated into Markdown or text, so name an output that ends in .md or .txt.")
    lines = _without_margins(_read(data, job))
    if not any(has_letter(line.text) for line in lines):
        raise InputError("It has no text, so it is probably scanned; run OCR on it first, as with ocrmypdf.")
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.text)
    # The largest common size, since notes or listings may outnumber the text itself.
    body = max(size for size, count in sizes.items() if 5 * count >= max(sizes.values()))
    passages: list[tuple[str, Splice]] = []
    for first, text in _paragraphs(lines):
        passages.append(("## " * (first.size >= _HEADING * body and len(text) < 200), passage := Splice(first.page)))
        passage.add_text(text)
    job.translate(passage for _, passage in passages)
    is_plain = job.output_suffix == ".txt"
    texts = (passage.render() if is_plain else mark + escape_paragraph(passage.render()) for mark, passage in passages)
    return ("\n\n".join(texts) + "\n").encode(errors="replace")


def _read(data: bytes, job: Job) -> list[_Line]:
    lines: list[_Line] = []
    with _PDFIUM:
        try:
            with pypdfium2.PdfDocument(data) as document:
                if len(document) > MAX_PAGES:
                    raise InputError(f"It has over {MAX_PAGES:,} pages; divide it.")
                for number, page in enumerate(job.cancellable(document), 1):
                    lines += (own := list(_lines(page.get_textpage(), number)))
                    if not own and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                        job.doubt(number, "untranslated", "This page is a picture with no text, so it is left out.")
                    page.close()
        except pypdfium2.PdfiumError as cause:
            raise InputError(f"It is damaged, or has a password: {str(cause).rstrip('.')}.") from cause
    return lines


def _lines(page: Any, number: int) -> Iterator[_Line]:
    """In the order in which they are drawn, which is how word processors and TeX go through columns."""
    text = "".join(chr(min(pypdfium2.raw.FPDFText_GetUnicode(page, at), 0x10FFFF)) for at in range(page.count_chars()))
    for found in re.finditer(f"\\S[^\\r\\n{_HYPHEN}]*[{_HYPHEN}]?", text):
        first, last = found.start(), found.start() + len(found[0].rstrip()) - 1
        boxes = [page.get_charbox(at, loose=True) for at in (first, (first + last) // 2, last)]
        size = round(median(top - bottom for _, bottom, _, top in boxes) * 2) / 2
        words = re.sub(f"[{_HYPHEN}]", "-", found[0]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield _Line(number, " ".join(words.split()), boxes[0][0], boxes[2][2], median(box[1] for box in boxes), size)


def _without_margins(lines: Sequence[_Line]) -> list[_Line]:
    """Without page numbers, and the running heads that most pages repeat."""
    by_page: dict[int, list[_Line]] = {}
    for line in lines:
        by_page.setdefault(line.page, []).append(line)
    edges = {edge(own, key=lambda line: line.base) for own in by_page.values() for edge in (min, max)}
    shapes = Counter(re.sub(r"\d+", "", line.text) for line in edges)
    repeated = {shape for shape, count in shapes.items() if count > max(2, len(by_page) / 3) or not shape.strip("- ")}
    return [line for line in lines if line not in edges or re.sub(r"\d+", "", line.text) not in repeated]


def _paragraphs(lines: Sequence[_Line]) -> Iterator[tuple[_Line, str]]:
    steps = [(one.base - other.base) / one.size for one, other in pairwise(lines) if one.size]
    spacing = median([step for step in steps if 0.5 < step < 2.5] or [1.2])
    hyphens, first, pieces, right = (
        Hyphens(" ".join(line.text for line in lines)),
        lines[0],
        [lines[0].text],
        lines[0].right,
    )
    for before, line in pairwise(lines):
        if _starts_paragraph(before, line, spacing, max(right, line.right)):
            yield first, "".join(pieces)
            first, pieces, right = line, [line.text], line.right
            continue
        joint = hyphens.joint(before.text, line.text)
        pieces[-1] = pieces[-1].removesuffix("-") if joint is not None else pieces[-1]
        pieces += [space_between(before.text, line.text) if joint is None else joint, line.text]
        right = max(right, line.right) if abs(line.left - before.left) < 5 * line.size else line.right
    yield first, "".join(pieces)


def _starts_paragraph(before: _Line, line: _Line, spacing: float, right: float) -> bool:
    step, has_ended = before.base - line.base, bool(_ENDED.search(before.text[-8:]))
    if line.page == before.page and abs(step) < line.size / 2:  # one line, in pieces
        return False
    if BULLET.match(line.text) or (abs(line.size - before.size) > 0.12 * before.size and not line.text[0].islower()):
        return True
    if line.page != before.page or step < 0:  # a new page or column
        return has_ended or line.text[0].isupper()
    if step > _WIDE_GAP * spacing * max(before.size, line.size):
        return True
    # A line that had room for the next word was ended on purpose.
    word = min(len(line.text.split()[0]), 12 if line.text.isascii() else 2) + 2
    has_room = right - before.right > word * (line.right - line.left) / len(line.text)
    is_indented = line.left - before.left > 0.7 * line.size
    return (has_room and (has_ended or not line.text[0].islower())) or (has_ended and is_indented)
