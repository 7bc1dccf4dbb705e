"""A menu's keyboard shortcut, as in E&xit, _Reload and 終了(&X)."""

import re
from typing import NamedTuple

from sokuyaku.languages import Language
from sokuyaku.protect.syntax import find_protected

_LONGEST = 80
_BRACKETED = re.compile(r" ?[(（](&&?|_)([A-Za-z\d])[)）]")
# Not an entity, a firm such as AT&T, or a name such as snake_case.
_INSIDE = re.compile(
    r"(?<![A-Z](?=&[A-Z]))(&&?)(?!#?\w+;)([^\W_])|(?:(?<!\S)|(?<=\b[A-Z])|(?<=\b[A-Z][a-z])|(?<=\b[A-Z][a-z]{2}))(_)([A-Za-z])"
)
_TRAILING = re.compile(r"(?:\.\.\.|…|[:：])?\s*$")


class Accelerator(NamedTuple):
    mark: str
    letter: str

    def put_into(self, text: str, language: Language) -> str:
        """On the same letter if the text has it, or else after it, as is usual in scripts that keyboards lack."""
        protected = {at for span, _ in find_protected(text) for at in range(*span)}
        places = [at for at, letter in enumerate(text) if letter.isalpha() and at not in protected]
        same = [at for at in places if text[at].lower() == self.letter.lower()]
        if language.has_case and (free := same or places):
            return text[: free[0]] + self.mark + text[free[0] :]
        end = _TRAILING.search(text).start()  # type: ignore[union-attr]
        return f"{text[:end]}({self.mark}{self.letter.upper()}){text[end:]}"


def find_accelerator(text: str) -> tuple[str, Accelerator | None]:
    """The text without it."""
    if len(text) > _LONGEST or len(re.findall("&&?|_", text)) != 1 or "://" in text:
        return text, None
    if found := _BRACKETED.search(text):
        return text[: found.start()] + text[found.end() :], Accelerator(found[1], found[2])
    if not (found := _INSIDE.search(text)) or re.search(r"[{%<][^ ]*$", text[: found.start()]):
        return text, None
    mark, letter = found[1] or found[3], found[2] or found[4]
    return text[: found.start()] + text[found.start() + len(mark) :], Accelerator(mark, letter)
