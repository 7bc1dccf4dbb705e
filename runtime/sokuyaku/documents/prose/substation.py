"""ASS and SSA subtitles. Only the text of Dialogue lines changes, and not where it is a drawing."""

import re
from collections.abc import Iterator

from sokuyaku.documents.job import Job, Lines
from sokuyaku.documents.prose.cues import Cue, Dialect, cue_parts, seconds
from sokuyaku.errors import InputError
from sokuyaku.markup.splicing import Splice

_DIALECT = Dialect(
    markup=re.compile(
        r"\{\\(?P<name>[ibus])(?:1|(?P<slash>0))\}|(?P<timed>\{[^{}]*?\\[kK][fo]?\d[^{}]*+\})|\{[^{}]*+\}"
    ),
    line_end=re.compile(r"\\[Nn]"),
    decode=lambda text: text.replace("\\h", "\u00a0"),
    # The format has no escapes, so what would be markup gets a look-alike.
    escape=lambda text: (
        re.sub(r"\\(?=[Nnh])", "＼", text).replace("{", "｛").replace("}", "｝").replace("\u00a0", "\\h")
    ),
    newline="\\N",
)
_FIELDS = "layer start end style name marginl marginr marginv effect text"
_CLOCK = re.compile(r"\s*\d{1,4}:\d\d?:\d\d?(?:\.\d{1,3})?\s*")


def translate(text: str, job: Job) -> Iterator[str | Splice]:
    lines = Lines(text)
    return cue_parts(lines, list(job.cancellable(_cues(lines))), _DIALECT)


def _cues(lines: Lines) -> Iterator[Cue]:
    section, fields = "", _FIELDS.split()
    for index in range(len(lines)):
        kind, _, rest = lines[index].partition(":")
        kind = kind.strip().lower()
        if kind.startswith("[") and kind.endswith("]"):
            section = kind
        elif not section and kind and not kind.startswith(";"):
            raise InputError(f"Line {index + 1:,} comes before any section, such as [Script Info].")
        elif section == "[events]" and kind == "format":
            fields = [field.strip().lower() for field in rest.split(",")]
        elif section == "[events]" and kind == "dialogue":
            values = dict(zip(fields, rest.split(",", len(fields) - 1), strict=False))
            clocks = values.get("start", ""), values.get("end", "")
            if fields[-1] != "text" or "text" not in values or not all(map(_CLOCK.fullmatch, clocks)):
                raise InputError(f"Line {index + 1:,} lacks the times or the text that its Format line names.")
            if values["text"] and not re.search(r"\\p[1-9]", values["text"]):
                span = lines.ends[index] - len(values["text"]), lines.ends[index]
                yield Cue(span, seconds(clocks[0]), seconds(clocks[1]), f"{values.get('style')} {values.get('name')}")
