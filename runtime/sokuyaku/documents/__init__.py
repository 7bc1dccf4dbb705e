"""Documents: one module a format, each of which finds the prose, has it translated, and leaves the rest alone."""

from importlib import import_module
from pathlib import PurePath

from sokuyaku.documents.job import Job
from sokuyaku.errors import InputError, needing_extra
from sokuyaku.io.files import decode_text

# A module's `translate(text, job)` gives the translated text; DOCX's takes and gives bytes.
FORMATS = {
    ".txt": "plain",
    ".srt": "subtitles",
    ".vtt": "subtitles",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".po": "po",
    ".pot": "po",
    ".json": "json",
    ".arb": "json",
    ".docx": "docx",
}


def format_of(path: PurePath) -> str:
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise InputError(f"Its format is not supported; the supported ones are {' '.join(FORMATS)}.")
    return FORMATS[suffix]


def translate_document(data: bytes, path: PurePath, job: Job, encoding: str | None = None) -> bytes:
    """`path` gives the format. The result of a text format is UTF-8."""
    name = format_of(path)
    with needing_extra("DOCX", "docx"):
        translate = import_module(f"{__name__}.{name}").translate
    if name == "docx":
        return bytes(translate(data, job))
    text = decode_text(data, "The file", job.languages, encoding, declares=name in ("html", "po"))
    arguments = [path.suffix.lower() == ".vtt"] if name == "subtitles" else []
    # Only JSON can spell half of a surrogate pair, and it spells it this way.
    return str(translate(text, job, *arguments)).encode(errors="backslashreplace")
