"""EPUB books: their chapters, tables of contents, title and language."""

import posixpath
import re
from urllib.parse import unquote

from sokuyaku.documents import xml
from sokuyaku.documents.archives import Archive
from sokuyaku.documents.job import Job
from sokuyaku.documents.prose.html import translate_xhtml
from sokuyaku.errors import InputError
from sokuyaku.io.files import decode_text
from sokuyaku.markup.splicing import Splice, Template, render, splices
from sokuyaku.rewriting import Edit

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_VERTICAL = re.compile(r"(writing-mode\s*:\s*)(?:vertical|tb)-(?:rl|lr)")
_RIGHT_TO_LEFT = "Arab", "Hebr"


def translate(data: bytes, job: Job) -> bytes:
    archive = Archive(data)
    if _CONTAINER not in archive.parts or not (root := next(_tree(archive, _CONTAINER).root.walk("rootfile"), None)):
        raise InputError("It is a ZIP archive, but not an EPUB.")
    package = _tree(archive, name := root.get("full-path"))
    kinds = {
        posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(item.get("href")))): item.get("media-type")
        for item in package.root.walk("item")
    }
    locked = (
        {unquote(one.get("URI")) for one in _tree(archive, _ENCRYPTION).root.walk("CipherReference")}
        if _ENCRYPTION in archive.parts
        else set()
    )
    templates = {name: _template(package, _settings(package, job), "title", "description")}
    for part, kind in kinds.items():
        if kind == "application/xhtml+xml" and part in locked:
            raise InputError("Its text is encrypted (DRM), so it cannot be read.")
        if kind == "application/xhtml+xml" and part in archive.parts:
            templates[part] = list(translate_xhtml(_text(archive, part), job))
        elif kind == "application/x-dtbncx+xml" and part in archive.parts:
            templates[part] = _template(_tree(archive, part), [], "text")
    passages = {passage: part for part, template in templates.items() for passage in splices(template)}
    for passage, part in passages.items():
        passage.key = part
    job.translate(passages)
    if not any(passage.is_changed for passage in passages):
        return data
    changed = {part: xml.NOT_XML.sub("", render(template)).encode() for part, template in templates.items()}
    # Only Chinese and Japanese are set in columns.
    for part in (part for part, kind in kinds.items() if kind == "text/css" and job.language.spaces_sentences):
        changed[part] = _VERTICAL.sub(r"\1horizontal-tb", archive.parts.get(part, b"").decode("latin-1")).encode(
            "latin-1"
        )
    return archive.packed(changed)


def _text(archive: Archive, name: str) -> str:
    if name not in archive.parts:
        raise InputError(f"Its part {name} is missing.")
    return decode_text(archive.parts[name], f"Its part {name}", (), declares=True)


def _tree(archive: Archive, name: str) -> xml.Tree:
    return xml.Tree(_text(archive, name), f"Its part {name}")


def _settings(package: xml.Tree, job: Job) -> list[Edit]:
    edits = [(*language.inner, job.tag) for language in list(package.root.walk("language"))[:1]]
    edits += [package.root.setting("xml:lang", job.tag)] * ("xml:lang" in package.root.attributes)
    for spine in package.root.walk("spine"):
        if spine.get("page-progression-direction") and job.language.spaces_sentences:
            edits.append(
                spine.setting("page-progression-direction", "rtl" if job.language.script in _RIGHT_TO_LEFT else "ltr")
            )
    return edits


def _template(tree: xml.Tree, settings: list[Edit], *names: str) -> Template:
    """With the text of the elements of those names as its prose."""
    parts: list[tuple[int, int, str | Splice]] = [*settings, *tree.declaring_utf8()]
    for node in (node for node in tree.root.walk(*names) if not node.children):
        parts.append((*node.inner, passage := Splice(1, xml.escape)))
        passage.add_text(written := tree.text[slice(*node.inner)], re.sub(r"\s+", " ", xml.characters(written)))
    template: Template = []
    position = 0
    for start, end, part in sorted(parts, key=lambda part: part[:2]):
        template += tree.text[position:start], part
        position = end
    return [*template, tree.text[position:]]
