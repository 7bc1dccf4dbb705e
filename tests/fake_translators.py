"""Translators that need no model, for documents."""

import re
from pathlib import PurePath

from sokuyaku.documents.formats import translate_document
from sokuyaku.documents.job import Job
from sokuyaku.markup.passages import Marked
from sokuyaku.protect.syntax import find_protected

MARKUP = '<b x="y">*a* _b_ [c](d) `e` &amp; \\ | --> ~~f~~ </p> \' " #'


def identity(marked):
    return marked


def shout(marked):
    """ASCII letters in capitals, so every tag keeps its offsets."""
    kept = {place for (start, end), _ in find_protected(marked.text) for place in range(start, end)}
    letters = (c.upper() if c.isascii() and place not in kept else c for place, c in enumerate(marked.text))
    return Marked("".join(letters), marked.spans)


def hostile(marked):
    """Writes markup of every kind after the first letter."""
    found = re.search("[A-Za-z]", marked.text)
    if not found or any(start <= found.start() < end for (start, end), _ in find_protected(marked.text)):
        return marked
    at, extra = found.end(), f" {MARKUP} z"
    spans = [tuple(edge + len(extra) * (edge >= at) for edge in span) for span in marked.spans]
    return Marked(marked.text[:at] + extra + marked.text[at:], spans)


def run(content, name, translate, target="ja", encoding=None):
    """The translated document, as text if `content` is. `run.sources` and `run.doubts` tell what happened."""

    def fill(passages, job):
        run.sources = [passage.readable(passage.source.text).strip() for passage in passages]
        run.sources = [source for source in run.sources if any(map(str.isalpha, source))]
        for passage in passages:
            if any(map(str.isalpha, passage.source.text)):
                passage.translation = translate(passage.source)

    job = Job("en", target, fill)
    run.doubts = job.doubts
    if isinstance(content, bytes):
        return translate_document(content, PurePath(name), job, encoding)
    return translate_document(content.encode(), PurePath(name), job, "utf-8").decode()


def table(**replacements):
    """Replaces words, with no regard for tags."""

    def translate(marked):
        text = marked.text
        for old, new in replacements.items():
            text = text.replace(old, new)
        return Marked(text, marked.spans)

    return translate
