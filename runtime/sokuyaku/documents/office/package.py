"""The engine of every office format. Only parts that hold paragraphs are rewritten, and only where one changed."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from sokuyaku.documents.archives import Archive
from sokuyaku.documents.job import Job
from sokuyaku.documents.office import open_document
from sokuyaku.documents.office.dialects import DRAWING, SHEET, WORD, Dialect
from sokuyaku.documents.office.runs import Paragraph
from sokuyaku.documents.office.workbooks import Workbook
from sokuyaku.errors import InputError
from sokuyaku.markup.passages import MAX_NESTING

_TYPES = "[Content_Types].xml"
_MAIN = re.compile(r"(?:document|presentation|slideshow|sheet|template)(?:\.macroEnabled)?\.main\+xml$")
AnyParagraph = Paragraph | open_document.Paragraph


class Story(NamedTuple):
    """A kind of part: the elements that are its paragraphs, and what reads one."""

    tags: tuple[str, ...]
    read: Callable[[Element, int, Job], AnyParagraph]


def _of(dialect: Dialect, *names: str) -> Story:
    return Story(tuple(dialect.space + name for name in names), partial(Paragraph, dialect))


# By the end of their content type, and in the order in which their paragraphs are numbered.
_STORIES = {
    r"wordprocessingml\.document\.main": _of(WORD, "p"),
    r"wordprocessingml\.(?:header|footer|footnotes|endnotes|comments)": _of(WORD, "p"),
    r"presentationml\.slide": _of(DRAWING, "p"),
    r"spreadsheetml\.(?:sharedStrings|worksheet|comments)": _of(SHEET, "si", "is", "text"),
    r"notesSlide|\.drawing|drawingml\.(?:chart|diagramData|diagramDrawing)": _of(DRAWING, "p"),
}
_OPEN_STORY = Story(open_document.PARAGRAPHS, open_document.Paragraph)


def translate(data: bytes, job: Job) -> bytes:
    archive = Archive(data)
    types = _content_types(archive)
    stories = _stories(archive, types)
    roots = {name: _parse(name, archive) for name in stories}
    elements = [(name, element) for name, story in stories.items() for element in roots[name].iter(*story.tags)]
    if not elements and any("purl.oclc.org" in str(root.tag) for root in roots.values()):
        raise InputError("It is in the Strict format; save it again in the usual one.")
    numbered = enumerate(job.cancellable(elements), 1)
    paragraphs = {stories[name].read(element, number, job): name for number, (name, element) in numbered}
    workbook = Workbook(types, roots, partial(_parse, archive=archive))
    job.translate(workbook.translatable(paragraphs, job))
    changed = workbook.rename_columns(paragraphs, job)
    for paragraph, name in paragraphs.items():
        if paragraph.is_changed:
            paragraph.rewrite()
            changed[name] = roots[name]
    return archive.packed({name: _written(root) for name, root in changed.items()})


def _written(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


def _content_types(archive: Archive) -> dict[str, str]:
    entries = _parse(_TYPES, archive) if _TYPES in archive.parts else []
    types = {str(entry.get("PartName")).lstrip("/"): entry.get("ContentType") or "" for entry in entries}
    # slide2 before slide10
    names = sorted(types.keys() & archive.parts.keys(), key=lambda name: (len(name), name))
    return {name: types[name] for name in names}


def _stories(archive: Archive, types: Mapping[str, str]) -> dict[str, Story]:
    if b"opendocument" in archive.parts.get("mimetype", b"") and "content.xml" in archive.parts:
        if b"encryption-data" in archive.parts.get("META-INF/manifest.xml", b""):
            raise InputError("It has a password; save a copy without one.")
        return {name: _OPEN_STORY for name in ("content.xml", "styles.xml") if name in archive.parts}
    if not any(map(_MAIN.search, types.values())):
        raise InputError("It is a ZIP archive, but not a Word, PowerPoint, Excel or OpenDocument file.")
    patterns = ((re.compile(rf"(?:{ending})\+xml$"), story) for ending, story in _STORIES.items())
    return {name: story for pattern, story in patterns for name, kind in types.items() if pattern.search(kind)}


def _parse(name: str, archive: Archive) -> Element:
    try:
        root = etree.fromstring(archive.parts[name], etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as cause:
        raise InputError(f"Its part {name} is damaged or nested too deeply: {cause.msg}.") from cause
    if root.getroottree().docinfo.doctype:  # type: ignore[union-attr]
        raise InputError(f"Its part {name} has a DOCTYPE, which its format does not allow.")
    if root.xpath("/".join(["*"] * MAX_NESTING)):
        raise InputError(f"Its part {name} is nested over {MAX_NESTING} levels deep.")
    return root
