"""Subtitles' cues. A sentence that runs over several is translated whole, and shared out over them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from sokuyaku.documents.job import Lines
from sokuyaku.languages.punctuation import SENTENCE_END
from sokuyaku.languages.scripts import PHRASE_END, UNSPACED, has_letter, space_between, text_length
from sokuyaku.languages.wrapping import only_if_unfinished, unless_ended
from sokuyaku.markup.passages import Role
from sokuyaku.markup.splicing import Splice
from sokuyaku.rewriting import Span

# Another speaker, a sound or a song.
_NEW_VOICE = re.compile(r"[-–—－‐♪(\[（【]|>>|[A-Z][A-Z .]+:")
_CLOSED = re.compile(f"(?:{SENTENCE_END}|[♪\\])）】])$")
_PAUSE, _MOST_CUES = 1.5, 8  # seconds; cues
_PUNCTUATED = 0.3  # the share of cues that end in a stop, from which a missing stop means something
_LINE_LETTERS = 42
# Where a sentence may be cut, and how many letters off the ideal place each kind is worth.
_BREAKS = [
    (re.compile(rf"(?:{SENTENCE_END}|[,;:])(?= )|[、。！？](?=[^\W_])"), 12),
    (re.compile(rf"(?<=\S)(?= )|{PHRASE_END.pattern}"), 0),
    (re.compile(f"(?<=[{UNSPACED}])(?=[{UNSPACED}])(?![ぁぃぅぇぉっゃゅょァィゥェォッャュョーん])"), -15),
]


class Dialect(NamedTuple):
    markup: re.Pattern[str]  # with the groups `name` and `slash` for tags that pair up, and `timed` for karaoke
    line_end: re.Pattern[str]
    decode: Callable[[str], str]
    escape: Callable[[str], str]
    newline: str


class Cue(NamedTuple):
    span: Span  # of its text
    start: float
    end: float
    voice: str = ""


def seconds(clock: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(reversed(clock.replace(",", ".").split(":"))))


def cue_parts(lines: Lines, cues: Sequence[Cue], dialect: Dialect) -> Iterator[str | Splice]:
    text, position = lines.text, 0
    for run in _runs(text, cues, dialect):
        line = lines.number_at(run[0].span[0])
        passage = _Run(text, run, line, dialect) if len(run) > 1 else _Single(text[slice(*run[0].span)], line, dialect)
        yield from (text[position : run[0].span[0]], passage)
        position = run[-1].span[1]
    yield text[position:]


def _runs(text: str, cues: Sequence[Cue], dialect: Dialect) -> Iterator[list[Cue]]:
    written = [text[slice(*cue.span)] for cue in cues]
    rows = [
        [dialect.decode(dialect.markup.sub("", row)).strip() for row in dialect.line_end.split(one)] for one in written
    ]
    words = [" ".join(own).strip() for own in rows]
    is_punctuated = sum(bool(_CLOSED.search(one[-8:])) for one in words) >= _PUNCTUATED * len(words)
    is_plain = [
        has_letter(words[at]) and not any(map(_NEW_VOICE.match, rows[at][1:])) and one.count("<v") < 2
        and not any(found["timed"] for found in dialect.markup.finditer(one))
        for at, one in enumerate(written)
    ]  # fmt: skip
    run: list[Cue] = []
    for at, cue in enumerate(cues):
        follows = (
            run and is_plain[at - 1] and is_plain[at] and len(run) < _MOST_CUES and cue.voice in ("", run[0].voice)
        )
        if run and not (
            follows and -0.1 <= cue.start - run[-1].end <= _PAUSE and _runs_on(words[at - 1], words[at], is_punctuated)
        ):
            yield run
            run = []
        run.append(cue)
    yield from [run] if run else []


def _runs_on(before: str, after: str, is_punctuated: bool) -> bool:
    if _NEW_VOICE.match(after) or _CLOSED.search(before[-8:]):
        return False
    return is_punctuated or only_if_unfinished(before, after)


class _Single(Splice):
    def __init__(self, written: str, line: int, dialect: Dialect) -> None:
        super().__init__(line, dialect.escape)
        self._dialect, position = dialect, 0
        for found in dialect.line_end.finditer(written):
            _add_line(self, written[position : found.start()], dialect)
            self.end_line([found[0]], _never if written.startswith("<v", position := found.end()) else _goes_on)
        _add_line(self, written[position:], dialect)

    def render(self) -> str:
        # Karaoke times must rise, though the tags around them may have changed places.
        markup = self._dialect.markup
        times = (found[0] for found in markup.finditer(self.write(self.pieces)) if found["timed"])
        return markup.sub(lambda found: next(times, found[0]) if found["timed"] else found[0], super().render())


class _Run(Splice):
    """What stands at both ends of a cue, such as its position or its italics, stays with it."""

    def __init__(self, text: str, cues: Sequence[Cue], line: int, dialect: Dialect) -> None:
        super().__init__(line, dialect.escape)
        self._dialect, self._written = dialect, text[cues[0].span[0] : cues[-1].span[1]]
        inner = [_within_wrappers(text, cue.span, dialect) for cue in cues]
        edges = [cues[0].span[0], *(edge for span in inner for edge in span), cues[-1].span[1]]
        self._frames = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self._shares, joined = list[int](), ""
        for start, end in inner:
            for row in filter(None, map(str.strip, dialect.line_end.split(text[start:end]))):
                joined += (
                    space_between(dialect.markup.sub("", joined), dialect.markup.sub("", row)) * bool(joined) + row
                )
            self._shares.append(text_length(dialect.markup.sub("", text[start:end])))
        _add_line(self, joined, dialect)

    def render(self) -> str:
        if not self.is_changed:
            return self._written
        texts = [self._wrapped(text) for text in self._shared_out(super().render(), self._shares)]
        return "".join(frame + text for frame, text in zip(self._frames, [*texts, ""], strict=True))

    def _wrapped(self, text: str) -> str:
        is_long = text_length(self._dialect.markup.sub("", text)) > _LINE_LETTERS * (
            1 + (not text.isascii() and " " not in text) / 4
        )
        return self._dialect.newline.join(dict.fromkeys(self._shared_out(text, [1, 1]))) if is_long else text

    def _shared_out(self, text: str, shares: Sequence[int]) -> list[str]:
        """If it has too few words to go round, a cue repeats the one before it."""
        breaks, cuts = self._cut_places(text), [0]
        for left, done in enumerate(accumulate(shares[:-1]), 2 - len(shares)):
            later = [place for place in sorted(breaks) if place > cuts[-1]]
            ideal, free = len(text) * done / sum(shares), later[: left or None] or later[:1]
            scale = text_length(text) / len(text)
            cuts += [min(free, key=lambda place: abs(place - ideal) * scale - breaks[place])] if free else []
        texts = [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]
        return texts + texts[-1:] * (len(shares) - len(texts))

    def _cut_places(self, text: str) -> dict[int, int]:
        """The places outside every tag and pair of tags that have words on both sides, with their worth."""
        closed, opened = set[int](), list[int]()
        for found in self._dialect.markup.finditer(text):
            start = opened.pop() if found["slash"] and opened else found.start()
            opened += [start] * bool(found["name"] and not found["slash"])
            closed.update(range(start + 1, found.end()))
        letters = [
            at
            for at, letter in enumerate(self._dialect.markup.sub(lambda one: " " * len(one[0]), text))
            if letter.isalnum()
        ]
        places = {found.end(): worth for pattern, worth in reversed(_BREAKS) for found in pattern.finditer(text)}
        return {
            at: worth for at, worth in places.items() if at not in closed and letters and letters[0] < at <= letters[-1]
        }


def _within_wrappers(text: str, span: Span, dialect: Dialect) -> Span:
    start, end = span
    while found := dialect.markup.match(text, start, end):
        closers = [
            one
            for one in dialect.markup.finditer(text, found.end(), end)
            if one["slash"] and one["name"] == found["name"]
        ]
        if found["name"] and closers and closers[0].end() < end:
            break
        start, end = found.end(), closers[0].start() if found["name"] and closers else end
    return start, end


def _add_line(passage: Splice, line: str, dialect: Dialect) -> None:
    position = 0
    for found in dialect.markup.finditer(line):
        passage.add_text(written := line[position : found.start()], dialect.decode(written))
        position = found.end()
        if not found["name"]:
            passage.add(Role.PLACE, [found[0]])
        else:
            (passage.close if found["slash"] else passage.open)(found["name"].lower(), [found[0]])
    passage.add_text(line[position:], dialect.decode(line[position:]))


def _goes_on(before: str, after: str) -> bool:
    return not _NEW_VOICE.match(after) and not before.endswith(("]", "】", "♪")) and unless_ended(before, after)


def _never(before: str, after: str) -> bool:
    return False
