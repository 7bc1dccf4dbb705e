"""SRT and WebVTT. Only the cues' text changes."""

import html
import math
import re
from collections.abc import Iterator

from sokuyaku.documents.job import LINE_END, Job, Lines
from sokuyaku.documents.prose.cues import Cue, Dialect, cue_parts, seconds
from sokuyaku.errors import InputError
from sokuyaku.markup.splicing import Splice

_TIMING = re.compile(r"\s*((?:\d{1,9}:)?\d\d?:\d\d?([.,])\d{1,3})\s*-->\s*((?:\d{1,9}:)?\d\d?:\d\d?\2\d{1,3})(?:\s.*)?")
_MARKUP = re.compile(
    r"<rt>[^<]*+(?:</rt>)?|<(?P<slash>/?)(?P<name>[A-Za-z]++)[^<>]*+>|(?P<timed><\d[\d:.]+>)|\{\\[^{}]*+\}"
)
_VOICE = re.compile(r"<v[ .][^<>]*+>")


def translate_srt(text: str, job: Job) -> Iterator[str | Splice]:
    return _parts(Lines(text), job, webvtt=False)


def translate_webvtt(text: str, job: Job) -> Iterator[str | Splice]:
    return _parts(Lines(text), job, webvtt=True)


def _parts(lines: Lines, job: Job, webvtt: bool) -> Iterator[str | Splice]:
    decode, escape = (html.unescape, _escape_webvtt) if webvtt else (str, _escape_srt)
    # Every cue is found first, so that a malformed file is refused before the wait.
    cues = list(job.cancellable(_cues(lines, webvtt)))
    return cue_parts(lines, cues, Dialect(_MARKUP, LINE_END, decode, escape, lines.line_end(0) or "\n"))


def _cues(lines: Lines, webvtt: bool) -> Iterator[Cue]:
    def cue(first: int, last: int, start: float, end: float) -> Cue:
        span = lines.starts[first], lines.ends[last - 1]
        return Cue(span, start, end, "".join(_VOICE.findall(lines[first])[:1]))

    rows = [*(lines[index] for index in range(len(lines))), "", ""]
    index, seen_cue = 0, False
    if webvtt:
        if not re.fullmatch(r"WEBVTT(?:\s.*)?", rows[0]):
            raise InputError("Line 1 must be WEBVTT.")
        index = _block_end(rows, 1, webvtt)
    while index < len(lines):
        row = rows[index].strip()
        named = "-->" not in row and "-->" in rows[index + 1] and (webvtt or row.isdecimal())
        if not row or named:
            index += 1
        elif "-->" in row:
            if not (times := _TIMING.fullmatch(row)):
                raise InputError(f"Line {index + 1:,} is not a cue's times, such as 00:01:02,500 --> 00:01:04,000.")
            start, index, seen_cue = index + 1, _block_end(rows, index + 1, webvtt), True
            if start < index:
                yield cue(start, index, seconds(times[1]), seconds(times[3]))
        elif webvtt:  # a note, a style, or stray text, which the specification has players pass over
            index = _block_end(rows, index + 1, webvtt)
        elif seen_cue and not row.isdecimal():  # players show text after an empty line too
            start, index = index, _block_end(rows, index + 1, webvtt)
            yield cue(start, index, -math.inf, -math.inf)
        else:
            raise InputError(f"Line {index + 1:,} starts a cue that has no number and times.")


def _block_end(rows: list[str], index: int, webvtt: bool) -> int:
    # In WebVTT a line of spaces is a part of the cue, as in YouTube's captions.
    while (rows[index] if webvtt else rows[index].strip()) and not _is_timing(rows[index], webvtt):
        if not webvtt and rows[index].strip().isdecimal() and _is_timing(rows[index + 1], webvtt):
            break
        index += 1
    return index


def _is_timing(row: str, webvtt: bool) -> bool:
    return "-->" in row and (webvtt or row.lstrip()[0].isdecimal())


def _escape_webvtt(text: str) -> str:
    return html.escape(text, quote=False).replace("\n", "&#10;").replace("\r", "&#13;")


def _escape_srt(text: str) -> str:
    # SRT has no escapes, so what would be markup gets a look-alike.
    return re.sub(r"<(?=[/A-Za-z\d])", "＜", text).replace("{\\", "｛\\").replace("-->", "→")
