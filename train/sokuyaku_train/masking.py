"""Turns a user's pair into what the model will meet: without tags, and with stand-ins for what is protected."""

import re

from sokuyaku.documents.pairs import Languages, Pair
from sokuyaku.languages import find_language
from sokuyaku.languages.punctuation import ORNAMENT, WORD
from sokuyaku.markup.messages import parse_message
from sokuyaku.protect.plain_text import PlainText
from sokuyaku.protect.stand_ins import stand_in


def as_model_reads(pair: Pair, languages: Languages) -> Pair | None:
    """None if the two sides differ in what they protect."""
    numbers: dict[str, int] = {}
    sides = []
    for text, code in zip(pair, languages, strict=True):
        message = parse_message(text)
        plain = PlainText(message.source.text, find_language(code))
        first, *rest = plain.text.replace(ORNAMENT, " ").split(WORD)
        kept = [message.readable(plain.kept_at(found.start()).text) for found in re.finditer(WORD, plain.text)]
        names = [stand_in(numbers.setdefault(one, len(numbers) + 1)) for one in kept]
        shown = first + "".join(
            name + " " * after[:1].isdecimal() + after for name, after in zip(names, rest, strict=True)
        )
        sides.append((" ".join(shown.split()), sorted(names)))
    (source, before), (target, after) = sides
    return (source, target) if before == after else None
