"""Prose with markup in it: the words go to the model whole, and the markup goes back around their translation."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from sokuyaku.errors import InputError
from sokuyaku.languages.scripts import space_between
from sokuyaku.patterns import deferred
from sokuyaku.protect.figures import CLOSES, OPENS, TAGGED_DIGITS, figure
from sokuyaku.protect.syntax import ATOMS, FIRST_ORNAMENT_ATOM, FIRST_WORD_ATOM
from sokuyaku.rewriting import Span

T = TypeVar("T")
Joins = Callable[[str, str], bool]  # whether a line goes on in the next

MAX_NESTING = 200
_BREAK = "\x1c"  # a line end, so no sentence crosses it and translation keeps it
_RESERVED = deferred(f"([{_BREAK}\ud800-\udfff\U000f0000-\U0010ffff])")
_TAG_IN_FIGURE = deferred(rf"[A-Za-z\d][{OPENS}{CLOSES}]++[-−+]?\d")
# A whole figure; a footnote's number after a word; or else the edge between two numbers, which gets a space.
_FIGURE = deferred(
    rf"(?P<word>{figure(TAGGED_DIGITS)})|(?P<note>(?<=[A-Za-z\d{CLOSES}]){TAGGED_DIGITS})"
    rf"|(?P<edge>(?<=\d)(?=[{OPENS}{CLOSES}]++\d)(?!{CLOSES}*+{TAGGED_DIGITS}))"
)


class Marked(NamedTuple):
    """A text with the stretches that its tags cover, outer ones first. An empty stretch is a place."""

    text: str
    spans: Sequence[Span] = ()
    counts: str = ""  # the atoms that stand for a number
    number: int | None = None  # if it is a plural's form, a number that takes that form


class Role(Enum):
    TEXT = auto()
    WORD = auto()  # markup that the sentence uses as a word, such as inline code
    COUNT = auto()  # likewise, as a number
    ORNAMENT = auto()  # likewise within a sentence, but it stays put at either end, such as an image
    PLACE = auto()  # markup that the reader does not see, such as a comment
    OPEN = auto()
    CLOSE = auto()
    BREAK = auto()  # a line end that ends a sentence
    WRAP = auto()  # a line end within a sentence


@dataclass(slots=True, eq=False)
class Piece(Generic[T]):
    role: Role
    content: T  # the format's own
    text: str = ""  # what a reader sees
    essential: bool = False  # a link, which must keep some words, or a line end that must not go
    is_source_only: bool = False  # such as a kanji's reading, which a translation has no use for
    closer: "Piece[T] | None" = None
    members: "Sequence[Piece[T] | str]" = ()  # of a word that has tags within it


@dataclass(slots=True)
class _Node(Generic[T]):
    piece: Piece[T]
    index: int  # of its span
    children: "list[_Node[T]]" = field(default_factory=list)


def check_nesting(depth: int, line: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"Line {line:,} is nested over {MAX_NESTING} levels deep.")


class Passage(Generic[T]):
    """Built from left to right. Then `source` is translated into `translation`, and `arranged` gives the result."""

    unpaired = Role.PLACE

    def __init__(self, line: int) -> None:
        self.line = line
        self.pieces: list[Piece[T]] = []
        self.count: int | None = None
        self.key = ""  # in a catalogue
        self.translation: Marked | None = None
        self._open: list[tuple[Hashable, Piece[T]]] = []
        self._line_ends: dict[int, tuple[Joins, Role]] = {}
        self._source: Marked | None = None
        self._atoms: list[Piece[T] | str] = []
        self._breaks: list[Piece[T] | str] = []
        self._tree: list[_Node[T]] = []

    def add(self, role: Role, content: T, text: str = "", essential: bool = False) -> None:
        self.pieces.append(Piece(role, content, text, essential))

    def open(self, name: Hashable, content: T, essential: bool = False) -> None:
        self.add(self.unpaired, content, essential=essential)
        self._open.append((name, self.pieces[-1]))

    def close(self, name: Hashable, content: T) -> None:
        """Pair with the nearest open tag of that name. Tags that overlap it stay unpaired."""
        self.add(self.unpaired, content)
        for depth, (open_name, opener) in enumerate(reversed(self._open[-MAX_NESTING:]), 1):
            if open_name == name:
                opener.role, opener.closer = Role.OPEN, self.pieces[-1]
                opener.closer.role = Role.CLOSE
                del self._open[-depth:]
                break

    def end_line(self, content: T, joins: Joins, joined: Role = Role.WRAP, essential: bool = False) -> None:
        """If the sentence goes on, the line end takes the role `joined`. As TEXT, it is just a space."""
        self._line_ends[len(self.pieces)] = joins, joined
        self.add(Role.BREAK, content, essential=essential)

    @property
    def source(self) -> Marked:
        if self._source is None:
            self._join_lines()
            self._source = self._mark()
        return self._source

    @property
    def is_changed(self) -> bool:
        return self.translation is not None and self.translation.text != self.source.text

    def arranged(self) -> Iterator[Piece[T] | str]:
        """The translation's words and the markup, in order. Each piece comes once, and tags nest as they did."""
        assert self.translation
        text, spans, *_ = self.translation
        breaks = iter(self._breaks)

        def words(start: int, end: int) -> Iterator[Piece[T] | str]:
            for place, part in enumerate(_RESERVED.split(text[start:end])):
                if place % 2:
                    atom = next(breaks) if part == _BREAK else self._atom(part)
                    yield from [atom] if isinstance(atom, str) else atom.members or [atom]
                elif part:
                    yield part

        def within(nodes: list[_Node[T]], cursor: int, end: int) -> Iterator[Piece[T] | str]:
            wrapped = -1
            for node in sorted(nodes, key=lambda node: (spans[node.index][0], len(set(spans[node.index])))):
                first = min(max(spans[node.index][0], cursor), end)
                first, last = _trimmed(text, first, min(max(spans[node.index][1], first), end))
                piece = node.piece
                if piece.role is Role.WRAP:
                    # A wrap beside another line end would make an empty line, which ends a paragraph or a cue.
                    beside = first in (0, wrapped, len(text)) or _BREAK in text[first - 1 : first + 1]
                    if beside and not piece.essential:
                        continue
                    wrapped = last = min(end, first + text.startswith(" ", first))
                yield from words(cursor, first)
                if not piece.is_source_only:
                    yield piece
                if piece.closer:
                    yield from within(node.children, first, last)
                    if first == last and piece.essential:
                        yield _RESERVED.sub("", self.source.text[slice(*self.source.spans[node.index])])
                    yield piece.closer
                cursor = last
            yield from words(cursor, end)

        return within(self._tree, 0, len(text))

    def readable(self, text: str) -> str:
        """A part of the source or the translation, with what a reader sees in place of each atom."""

        def seen(found: re.Match[str]) -> str:
            atom = " " if found[0] == _BREAK else self._atom(found[0])
            return atom if isinstance(atom, str) else atom.text

        return _RESERVED.sub(seen, text)

    def _atom(self, character: str) -> Piece[T] | str:
        return self._atoms[ord(character) & 0xFFFF]

    def _new_atom(self, atom: Piece[T] | str, plane: int) -> str:
        if len(self._atoms) == ATOMS:
            raise InputError(f"The paragraph at line {self.line:,} has over {ATOMS:,} pieces of markup.")
        self._atoms.append(atom)
        return chr(plane + len(self._atoms) - 1)

    def _join_lines(self) -> None:
        if not self._line_ends:
            return
        places = list(self._line_ends)
        lines = [
            "".join(
                "x" if piece.role in (Role.WORD, Role.COUNT) else piece.text for piece in self.pieces[start + 1 : end]
            ).strip()
            for start, end in zip([-1, *places], [*places, len(self.pieces)], strict=True)
        ]
        for place, before, after in zip(places, lines, lines[1:], strict=False):
            joins, role = self._line_ends[place]
            if before and after and joins(before, after):
                self.pieces[place].role, self.pieces[place].text = role, space_between(before, after)

    def _mark(self) -> Marked:
        def reserved(found: re.Match[str]) -> str:
            if found[0] == _BREAK:
                self._breaks.append(_BREAK)
                return _BREAK
            return self._new_atom(found[0], FIRST_ORNAMENT_ATOM)

        parts: list[str] = []
        spans: list[Span] = []
        length, counts = 0, ""
        path: list[_Node[T]] = []
        for piece in _with_figures_whole(self.pieces):
            part = ""
            match piece.role:
                case Role.TEXT:
                    part = _RESERVED.sub(reserved, piece.text)
                case Role.WORD | Role.ORNAMENT:
                    part = self._new_atom(piece, FIRST_WORD_ATOM if piece.role is Role.WORD else FIRST_ORNAMENT_ATOM)
                case Role.COUNT:
                    counts += (part := self._new_atom(piece, FIRST_WORD_ATOM))
                case Role.BREAK:
                    self._breaks.append(piece)
                    part = _BREAK
                case Role.CLOSE:
                    index = path.pop().index
                    spans[index] = spans[index][0], length
                case _:
                    node = _Node(piece, len(spans))
                    (path[-1].children if path else self._tree).append(node)
                    spans.append((length, length))
                    if piece.role is Role.OPEN:
                        path.append(node)
                        check_nesting(len(path), self.line)
                    elif piece.role is Role.WRAP:
                        part = piece.text
            parts.append(part)
            length += len(part)
        text = "".join(parts)
        return Marked(text, [_trimmed(text, *span) for span in spans], counts, self.count)


def _with_figures_whole(pieces: list[Piece[T]]) -> Iterator[Piece[T]]:
    """The model reads no tags, so digits that only a tag parts from their neighbours go through as one piece."""
    outline = "".join(map(_outline, pieces)) if len(pieces) > 1 else ""
    if not _TAG_IN_FIGURE.search(outline):
        yield from pieces
        return
    units = [unit for piece in pieces for unit in (piece.text if piece.role is Role.TEXT else [piece])]
    content, position = pieces[0].content, 0

    def between(start: int, end: int) -> Iterator[Piece[T] | str]:
        for is_text, run in groupby(units[start:end], lambda unit: isinstance(unit, str)):
            members = list(run)
            yield from ["".join(map(str, members))] if is_text else members

    def plain(start: int, end: int) -> Iterator[Piece[T]]:
        return (Piece(Role.TEXT, content, part) if isinstance(part, str) else part for part in between(start, end))

    for found in _FIGURE.finditer(outline):
        yield from plain(position, found.start())
        position, seen = found.end(), found[0].replace(OPENS, "").replace(CLOSES, "")
        role = {"word": Role.WORD, "note": Role.ORNAMENT, "edge": Role.TEXT}[str(found.lastgroup)]
        yield Piece(role, content, seen or " ", members=list(between(*found.span())))
    yield from plain(position, len(units))


def _outline(piece: Piece[T]) -> str:
    """A character for each of its letters, or one for any other piece."""
    if piece.role is Role.TEXT:
        return piece.text.replace(OPENS, "\0").replace(CLOSES, "\0")
    return OPENS if piece.role is Role.OPEN else CLOSES if piece.role is Role.CLOSE else "\0"


def _trimmed(text: str, start: int, end: int) -> Span:
    while start < end and text[end - 1] == " ":
        end -= 1
    while start < end and text[start] == " ":
        start += 1
    return start, end
