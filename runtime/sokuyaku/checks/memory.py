"""Whole segments whose translations are known. One whose placeholders or tags do not match its source is not used."""

from collections.abc import Mapping
from functools import cached_property

from sokuyaku.checks import syntax_faults
from sokuyaku.errors import OptionError
from sokuyaku.languages import Language
from sokuyaku.languages.spelling import plain_spelling
from sokuyaku.markup.messages import has_markup, parse_message
from sokuyaku.markup.passages import Marked, Role
from sokuyaku.markup.splicing import Splice, render
from sokuyaku.rewriting import Span

_ANY = Language("und"), Language("und")


class Segments:
    def __init__(self, pairs: Mapping[str, str]) -> None:
        if not (isinstance(pairs, Mapping) and all(isinstance(text, str) for pair in pairs.items() for text in pair)):
            raise OptionError("A memory must be a file's path, a Memory, or a dict from str to str.")
        self._pairs = {_key(source): (source, target.strip()) for source, target in pairs.items() if target.strip()}

    def entries(self) -> list[tuple[str, str]]:
        return sorted(self._pairs.values())

    def __len__(self) -> int:
        return len(self._pairs)

    def recall(self, text: str) -> str | None:
        """With the space that the text has around it."""
        if not (pair := self._pairs.get(_key(text))) or any(syntax_faults(*pair, _ANY)):
            return None
        return text[: len(text) - len(text.lstrip())] + pair[1] + text[len(text.rstrip()) :]

    def recall_tagged(self, marked: Marked) -> Marked | None:
        """For a passage whose tags cover the same words, whichever format it is from. It has no space around it."""
        if not marked.spans:
            return Marked(text.strip()) if (text := self.recall(marked.text)) else None
        lead = len(marked.text) - len(marked.text.lstrip())
        return self._tagged.get((marked.text.strip(), tuple((start - lead, end - lead) for start, end in marked.spans)))

    @cached_property
    def _tagged(self) -> dict[tuple[str, tuple[Span, ...]], Marked]:
        found = {}
        for pair in (pair for pair in self._pairs.values() if has_markup(pair[0])):
            source, target = (parse_message(text.strip()) for text in pair)
            before, after = _openers(source), _openers(target)
            if before and after and sorted(before) == sorted(after):
                spans = dict(zip(after, target.source.spans, strict=True))
                found[source.source.text, tuple(source.source.spans)] = Marked(
                    target.source.text, [spans[tag] for tag in before]
                )
        return found


def _key(text: str) -> str:
    return plain_spelling(" ".join(text.split())) if "\n" not in text.strip() else plain_spelling(text.strip())


def _openers(message: Splice) -> list[str]:
    """None at all unless its only markup is paired tags, each different."""
    tags = [render(piece.content) for piece in message.pieces if piece.role is Role.OPEN]
    is_simple = all(piece.role in (Role.TEXT, Role.OPEN, Role.CLOSE) for piece in message.pieces)
    return tags if is_simple and len(set(tags)) == len(tags) else []
