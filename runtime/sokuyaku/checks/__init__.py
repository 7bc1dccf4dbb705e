"""Checks a translation against its source, whoever made it. No model is needed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from sokuyaku.arguments import check_types, checked_patterns, checked_text
from sokuyaku.checks.faults import Fault, find_faults, quoted
from sokuyaku.errors import InputError
from sokuyaku.languages import Language, find_language
from sokuyaku.languages.punctuation import ORNAMENT, QUOTE_MARKS, WORD
from sokuyaku.languages.scripts import has_letter
from sokuyaku.markup.messages import has_markup, parse_message
from sokuyaku.markup.passages import Role
from sokuyaku.markup.splicing import Splice, render
from sokuyaku.protect.plain_text import PlainText
from sokuyaku.protect.stand_ins import Masked
from sokuyaku.protect.syntax import Kept, Kind
from sokuyaku.results import TranslationWarning

MAX_CHARACTERS, MAX_NUMBERS = 20_000, 300  # the checks compare every number with every other
_STRICT = Kind.NAMED, Kind.POSITIONAL, Kind.FORMAT
_TAG = re.compile(r"<(/?[\w:-]+)")
_CHOICE = re.compile(r"\{\s*([\w.]+)\s*,\s*(plural|select)")


def check(
    text: str, translation: str, *, source: str, target: str, keep: Iterable[str | re.Pattern[str]] = ()
) -> list[TranslationWarning]:
    """The faults that a sentence's or a paragraph's translation shows on its face. No check reads meaning.

    `source` and `target` are language codes. Each match of a pattern in `keep` must be in both texts.
    """
    check_types(str, "a language code", source=source or 0, target=target or 0)
    if (longest := max(len(checked_text(text)), len(checked_text(translation)))) > MAX_CHARACTERS:
        raise InputError(f"A text to check may have {MAX_CHARACTERS:,} characters, not {longest:,}; pass it in parts.")
    if (most := max(len(re.findall(r"\d+", side)) for side in (text, translation))) > MAX_NUMBERS:
        raise InputError(f"A text to check may have {MAX_NUMBERS} numbers, not {most:,}; pass it in parts.")
    languages, patterns = (find_language(source), find_language(target)), checked_patterns(keep)
    sides = [
        PlainText(_flattened(side), own, keep=patterns)
        for side, own in zip((text, translation), languages, strict=True)
    ]
    faults = list(_syntax_faults(sides[0], sides[1], translation))
    if has_letter(sides[0].text):
        faults += _prose_faults(sides[0].text, sides[1].text, languages)
    return [TranslationWarning(fault.code, fault.cause, 0, (0, len(translation))) for fault in faults]


def syntax_faults(text: str, translation: str, languages: tuple[Language, Language]) -> Iterator[Fault]:
    """Placeholders, tags and addresses that only one side has."""
    source, target = (
        PlainText(_flattened(side), own) for side, own in zip((text, translation), languages, strict=True)
    )
    return _syntax_faults(source, target, translation)


def _prose_faults(source: str, text: str, languages: tuple[Language, Language]) -> Iterator[Fault]:
    # A quotation may run over sentences, and languages differ in where they mark it.
    blanks = str.maketrans(dict.fromkeys(QUOTE_MARKS, "'") | dict.fromkeys(WORD + ORNAMENT, "□"))
    source, text = source.translate(blanks), text.translate(blanks)
    for fault in find_faults(Masked(source), text, languages):
        yield fault._replace(cause=f"The translation {fault.cause}") if fault.code == "untranslated" else fault


def _syntax_faults(source: PlainText, target: PlainText, translation: str) -> Iterator[Fault]:
    before, after = _kept(source), _kept(target)
    had, has = Counter(map(_key, before)), Counter(map(_key, after))
    lost, gained = had - has, has - had
    # What is only likely to be syntax may be read otherwise beside other words, so it need only be there.
    lacking = [
        kept.text
        for kept in before
        if lost[_key(kept)]
        and _is_required(kept)
        and (kept.kind in _STRICT or kept.text.lower() not in translation.lower())
    ]
    added = [kept.text for kept in after if gained[_key(kept)] and kept.kind in _STRICT]
    if lacking:
        yield Fault("placement", f"The translation lacks {quoted(lacking)}")
    if added:
        yield Fault("placement", f"Only the translation has {quoted(added)}")
    order = [[kept.text for kept in side if kept.kind is Kind.POSITIONAL] for side in (before, after)]
    if not (lacking or added) and order[0] != order[1]:
        yield Fault("placeholder-order", "The translation has unnumbered placeholders in another order")


def _kept(plain: PlainText) -> list[Kept]:
    return [plain.kept_at(found.start()) for found in re.finditer(WORD, plain.text)]


def _key(kept: Kept) -> str:
    """A tag's attributes may be translated."""
    return tag[1].lower() if (tag := _TAG.match(kept.text)) else kept.text


def _is_required(kept: Kept) -> bool:
    """Not an editor's [insertion] or a price, which people do translate."""
    return kept.kind is not Kind.LIKELY or not re.fullmatch(r"\[\w+\]|\$\d", kept.text)


def _flattened(text: str) -> str:
    """With each of ICU's choices as its name and its last branch, since languages differ in their branches."""
    return _flatten(parse_message(text)) if has_markup(text) and _CHOICE.search(text) else text


def _flatten(message: Splice) -> str:
    parts = []
    for piece in message.pieces:
        branches = [part for part in piece.content if isinstance(part, Splice)]
        if branches and (choice := _CHOICE.match(piece.text)):
            parts.append(f"{{{choice[1]}}} {_flatten(branches[-1])}")
        else:
            parts.append("{#}" if piece.role is Role.COUNT else render(piece.content))
    return "".join(parts)
