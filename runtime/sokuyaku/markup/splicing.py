"""A text as what stays and what is translated, so that all that stays does so to the letter."""

from collections.abc import Callable, Iterable, Iterator

from sokuyaku.markup.passages import Passage, Piece, Role
from sokuyaku.rewriting import Span


class Splice(Passage["Template"]):
    """A passage of a text format. `escape` keeps the translation's words from becoming markup."""

    def __init__(self, line: int, escape: Callable[[str], str] = str) -> None:
        super().__init__(line)
        self.escape = escape

    def add_text(self, written: str, text: str | None = None) -> None:
        """`text` is what the file's characters mean, where they have escapes."""
        if written:
            self.add(Role.TEXT, [written], written if text is None else text)

    def render(self) -> str:
        return self.write(self.arranged() if self.is_changed else self.pieces)

    def write(self, parts: Iterable[Piece["Template"] | str]) -> str:
        return "".join(self.escape(part) if isinstance(part, str) else render(part.content) for part in parts)


Template = list[str | Splice]


def render(template: Template) -> str:
    return "".join(part if isinstance(part, str) else part.render() for part in template)


def splices(template: Template) -> Iterator[Splice]:
    """With those inside markup, such as an image's description."""
    for part in template:
        if not isinstance(part, str):
            yield part
            for piece in part.pieces:
                if piece.role is not Role.TEXT:
                    yield from splices(piece.content)


def rendered_span(passage: Splice, rendered: str, span: Span) -> Span:
    """Where a stretch of a passage's translation stands in a rendering that holds the passage."""
    assert passage.translation
    text, position = passage.translation.text, 0
    written = max(0, rendered.find(passage.render()))
    places: list[Span] = []
    for part in passage.arranged():
        size = len(passage.write([part]))
        if isinstance(part, str) and (at := text.find(part, position)) >= 0:
            position, first, last = at + len(part), max(at, span[0]), min(at + len(part), span[1])
            if first < last:
                places.append((written + first - at, written + size - (position - last)))
        elif not isinstance(part, str) and part.role in (Role.WORD, Role.COUNT) and span[0] <= position < span[1]:
            places.append((written, written + size))
        written += size
    return (places[0][0], places[-1][1]) if places else (0, len(rendered))
