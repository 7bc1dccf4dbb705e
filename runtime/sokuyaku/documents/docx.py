"""Word documents. Only the parts that hold paragraphs are rewritten, and only where a paragraph changed."""

import io
import re
import zipfile
import zlib

from lxml import etree

from sokuyaku.documents.docx_paragraph import Paragraph, W
from sokuyaku.documents.job import MAX_BYTES, Job
from sokuyaku.errors import InputError
from sokuyaku.markup.passages import MAX_NESTING

_STORY = re.compile(r"wordprocessingml\.(?:document\.main|header|footer|footnotes|endnotes|comments)\+xml$")
_MAX_PARTS = 10_000


def translate(data: bytes, job: Job) -> bytes:
    parts = _unpack(data)
    contents = {member.filename: content for member, content in parts}
    if "[Content_Types].xml" not in contents:
        raise InputError("It is a ZIP archive, but not a Word document.")
    types = _parse("[Content_Types].xml", contents)
    names = [str(entry.get("PartName")).lstrip("/") for entry in types if _STORY.search(entry.get("ContentType") or "")]
    # The body first, so that paragraphs are numbered from its start.
    stories = {
        name: _parse(name, contents)
        for name in sorted(names, key=lambda name: "document" not in name)
        if name in contents
    }
    if not any(root.tag == f"{W}document" for root in stories.values()):
        raise InputError("It has no body in Word's usual format; save it again as a Word Document (.docx).")
    elements = [(name, element) for name, root in stories.items() for element in root.iter(f"{W}p")]
    numbered = enumerate(job.cancellable(elements), 1)
    paragraphs = [(name, Paragraph(element, number)) for number, (name, element) in numbered]
    job.translate(paragraph for _, paragraph in paragraphs)
    changed = set()
    for name, paragraph in paragraphs:
        if paragraph.is_changed:
            paragraph.rewrite()
            changed.add(name)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, content in parts:
            if member.filename in changed:
                content = etree.tostring(
                    stories[member.filename], encoding="UTF-8", xml_declaration=True, standalone=True
                )
            archive.writestr(member, content)
    return packed.getvalue()


def _unpack(data: bytes) -> list[tuple[zipfile.ZipInfo, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = list({member.filename: member for member in archive.infolist()}.values())
            if len(members) > _MAX_PARTS or sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError(f"It unpacks to over {MAX_BYTES // 10**6} MB or {_MAX_PARTS:,} parts; divide it.")
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise InputError("It is packed in a way that Word does not use.")
            # Reading a stated size inflates no more than that, even if the size is a lie.
            return [(member, archive.open(member).read(member.file_size + 1)) for member in members]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as cause:
        raise InputError(f"It is damaged, has a password, or is an old .doc: {cause}.") from cause


def _parse(name: str, contents: dict[str, bytes]) -> etree._Element:
    try:
        root = etree.fromstring(contents[name], etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as cause:
        raise InputError(f"Its part {name} is damaged or nested too deeply: {cause.msg}.") from cause
    if root.getroottree().docinfo.doctype:  # type: ignore[union-attr]
        raise InputError(f"Its part {name} has a DOCTYPE, which Word does not allow.")
    if root.xpath("/".join(["*"] * MAX_NESTING)):
        raise InputError(f"Its part {name} is nested over {MAX_NESTING} levels deep.")
    return root
