"""The formats, by their suffixes. Each one's module is imported when it is needed."""

import codecs
from importlib import import_module
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from sokuyaku.documents.job import Job
from sokuyaku.errors import UnsupportedError, needing_extra
from sokuyaku.io.files import decode_text


class Format(NamedTuple):
    # "text" and "binary" are functions of the content and a job. A "catalog" is a Sheet.
    kind: Literal["text", "binary", "catalog"]
    place: str  # a module and a name in it
    extra: str = ""
    declares_charset: bool = False
    is_bilingual: bool = False  # so that it may be translated in place
    output_suffix: str = ""

    def load(self) -> Any:
        module, _, name = self.place.partition(":")
        with needing_extra("This format", self.extra):
            return getattr(import_module(f"sokuyaku.documents.{module}"), name)


FORMATS = {
    suffix: entry
    for suffixes, entry in {
        ".txt": Format("text", "prose.plain:translate"),
        ".srt": Format("text", "prose.subtitles:translate_srt"),
        ".vtt": Format("text", "prose.subtitles:translate_webvtt"),
        ".ass .ssa": Format("text", "prose.substation:translate"),
        ".md .markdown .mdx": Format("text", "prose.markdown:translate"),
        ".html .htm": Format("text", "prose.html:translate", declares_charset=True),
        ".xhtml": Format("text", "prose.html:translate_xhtml", declares_charset=True),
        ".epub": Format("binary", "prose.epub:translate"),
        ".pdf": Format("binary", "prose.pdf:translate", "pdf", output_suffix=".md"),
        ".docx .pptx .xlsx .odt .odp": Format("binary", "office.package:translate", "office"),
        ".po": Format("catalog", "catalogs.po:Gettext", declares_charset=True, is_bilingual=True),
        ".pot": Format("catalog", "catalogs.po:Gettext", declares_charset=True, output_suffix=".po"),
        ".xlf .xliff": Format("catalog", "catalogs.xliff:Xliff", declares_charset=True, is_bilingual=True),
        ".xcstrings": Format("catalog", "catalogs.xcstrings:StringCatalog", is_bilingual=True),
        ".csv .tsv": Format("catalog", "catalogs.columns:Columns", is_bilingual=True),
        ".json .arb": Format("catalog", "catalogs.json:Json"),
        ".yml .yaml": Format("catalog", "catalogs.yaml:Yaml"),
        ".xml": Format("catalog", "catalogs.android:Android", declares_charset=True),
        ".strings": Format("catalog", "catalogs.key_value:AppleStrings"),
        ".properties": Format("catalog", "catalogs.key_value:Properties"),
    }.items()
    for suffix in suffixes.split()
}


def format_of(path: PurePath) -> Format:
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise UnsupportedError(f"Its format is not supported; the supported ones are {' '.join(FORMATS)}.")
    return FORMATS[suffix]


def output_name(path: PurePath) -> str:
    suffix = FORMATS[path.suffix.lower()].output_suffix if path.suffix.lower() in FORMATS else ""
    return path.stem + suffix if suffix else path.name


def translate_document(data: bytes, path: PurePath, job: Job, encoding: str | None = None) -> bytes:
    """`path` gives the format. The result of a text format is UTF-8."""
    kind = format_of(path)
    if kind.kind == "binary":
        return bytes(kind.load()(data, job))
    text = decode_text(data, "The file", job.languages, encoding, kind.declares_charset)
    earlier = job.earlier.content and decode_text(
        job.earlier.content, "The output", [job.target], None, kind.declares_charset
    )
    if kind.kind == "catalog":
        from sokuyaku.documents.catalogs.updating import update_catalog

        result = update_catalog(kind.load(), text, earlier or "", job)
    else:
        from sokuyaku.documents.prose.updating import update_prose

        result = update_prose(kind.load(), text, earlier or "", job)
    if earlier and result == earlier:
        return job.earlier.content
    # Excel reads a table without the mark in a legacy encoding. Only JSON can spell half of a surrogate pair.
    needs_mark = path.suffix.lower() in (".csv", ".tsv") and text.encode(errors="replace") != data
    return codecs.BOM_UTF8 * needs_mark + result.encode(errors="backslashreplace")
