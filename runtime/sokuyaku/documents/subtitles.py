"""SRT and WebVTT. Only the cues' text changes, and each cue is translated by itself."""

import html
import re
from collections.abc import Iterator

from sokuyaku.documents.job import Job, Lines
from sokuyaku.errors import InputError
from sokuyaku.languages.wrapping import unless_ended
from sokuyaku.markup.passages import Role
from sokuyaku.markup.splicing import Splice

_TIMING = re.compile(r"\s*(?:\d+:)?\d\d?:\d\d?([.,])\d{1,3}\s*-->\s*(?:\d+:)?\d\d?:\d\d?\1\d{1,3}(?:\s.*)?")
_COMMENTARY = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s.*)?")
_TIME_TAG = re.compile(r"<\d[\d:.]+>")
_MARKUP = re.compile(
    rf"(?P<reading><rt>[^<]*+(?:</rt>)?)|<(?P<slash>/?)(?P<name>[A-Za-z]++)[^<>]*+>|{_TIME_TAG.pattern}|\{{\\[^{{}}]*+\}}"
)
# Another speaker, a sound or a song.
_NEW_VOICE = re.compile(r"[-–—－‐♪(\[（【]|>>|[A-Z][A-Z .]+:")


class _Cue(Splice):
    def render(self) -> str:
        # Karaoke times must rise, though the tags around them may have changed places.
        times = iter(_TIME_TAG.findall(self.write(self.pieces)))
        return _TIME_TAG.sub(lambda found: next(times, found[0]), super().render())


def translate(text: str, job: Job, webvtt: bool) -> str:
    lines = Lines(text)
    # Every cue is found first, so that a malformed file is refused before the wait.
    return job.render(_parts(lines, list(job.cancellable(_cues(lines, webvtt))), webvtt))


def _parts(lines: Lines, cues: list[range], webvtt: bool) -> Iterator[str | Splice]:
    text, position = lines.text, 0
    for cue in cues:
        passage = _Cue(cue.start + 1, _escape_webvtt if webvtt else _escape_srt)
        for index in cue:
            if index > cue.start:
                new_voice = lines[index].startswith("<v")
                passage.end_line([lines.line_end(index - 1)], _never if new_voice else _goes_on)
            _add_line(passage, lines[index], webvtt)
        yield from (text[position : lines.starts[cue.start]], passage)
        position = lines.ends[cue[-1]]
    yield text[position:]


def _cues(lines: Lines, webvtt: bool) -> Iterator[range]:
    """The lines of each cue's text."""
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
            if not _TIMING.fullmatch(row):
                raise InputError(f"Line {index + 1:,} is not a cue's times, such as 00:01:02,500 --> 00:01:04,000.")
            start, index, seen_cue = index + 1, _block_end(rows, index + 1, webvtt), True
            if start < index:
                yield range(start, index)
        elif webvtt and _COMMENTARY.fullmatch(row):
            index = _block_end(rows, index + 1, webvtt)
        elif not webvtt and seen_cue and not row.isdecimal():  # players show text after an empty line too
            start, index = index, _block_end(rows, index + 1, webvtt)
            yield range(start, index)
        else:
            raise InputError(
                f"Line {index + 1:,} starts a cue that has no {'times' if webvtt else 'number and times'}."
            )


def _block_end(rows: list[str], index: int, webvtt: bool) -> int:
    # In WebVTT a line of spaces is a part of the cue, as in YouTube's captions.
    while (rows[index] if webvtt else rows[index].strip()) and not _is_timing(rows[index], webvtt):
        if not webvtt and rows[index].strip().isdecimal() and _is_timing(rows[index + 1], webvtt):
            break
        index += 1
    return index


def _is_timing(row: str, webvtt: bool) -> bool:
    return "-->" in row and (webvtt or row.lstrip()[0].isdecimal())


def _add_line(passage: Splice, line: str, webvtt: bool) -> None:
    decode, position = html.unescape if webvtt else str, 0
    for found in _MARKUP.finditer(line):
        passage.add_text(written := line[position : found.start()], decode(written))
        position = found.end()
        if not found["name"]:
            passage.add(Role.PLACE, [found[0]])
        else:
            (passage.close if found["slash"] else passage.open)(found["name"].lower(), [found[0]])
    passage.add_text(line[position:], decode(line[position:]))


def _goes_on(before: str, after: str) -> bool:
    return not _NEW_VOICE.match(after) and not before.endswith(("]", "】", "♪")) and unless_ended(before, after)


def _never(before: str, after: str) -> bool:
    return False


def _escape_webvtt(text: str) -> str:
    return html.escape(text, quote=False).replace("\n", "&#10;").replace("\r", "&#13;")


def _escape_srt(text: str) -> str:
    # SRT has no escapes, so what would be markup gets a look-alike.
    return re.sub(r"<(?=[/A-Za-z\d])", "＜", text).replace("{\\", "｛\\").replace("-->", "→")
