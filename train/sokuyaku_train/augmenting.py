"""Alters and adds some pairs, to teach what a corpus of whole, ordinary sentences does not."""

import random
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import product

import regex

from sokuyaku.text.stand_ins import stand_in
from sokuyaku_train.corpus_files import Pair
from sokuyaku_train.recipe import Data

# Japanese has no spaces, but a run of katakana, or of kanji before a particle, is nearly always a noun.
_TERM = regex.compile(r"\d+|[\p{Katakana}ー]{2,}+|\p{Han}++(?=[はがをにのでともへだ])|\p{Cased}{3,}+")
_FULL_STOP = regex.compile(r"(?<![.。])[.。]$")
_LEAST_DICE, _LEAST_MEETINGS = 0.2, 3


def augment(pairs: Sequence[Pair], data: Data, seed: int) -> list[Pair]:
    chance = random.Random(seed)
    lexicon = _lexicon(pairs) if data.copying or data.single_words else {}
    altered = _single_words(lexicon) if data.single_words else []
    for pair in pairs:
        if chance.random() < data.copying:
            pair = _with_copies(pair, lexicon, chance)
        if chance.random() < data.unpunctuated and all(map(_FULL_STOP.search, pair)):
            pair = pair[0][:-1], pair[1][:-1]
        altered.append(pair)
    return altered


def _terms(text: str) -> list[str]:
    """Those that occur once, so that it is clear which one to replace."""
    return [term for term, count in Counter(_TERM.findall(text)).items() if count == 1]


def _lexicon(pairs: Sequence[Pair]) -> dict[Pair, float]:
    """Terms that translate each other, judged by how often they meet (Dice's coefficient)."""
    sources, targets, meetings = Counter[str](), Counter[str](), Counter[Pair]()
    for source, target in pairs:
        source_terms, target_terms = _terms(source), _terms(target)
        sources.update(source_terms)
        targets.update(target_terms)
        meetings.update(product(source_terms, target_terms))
    return {
        (source, target): dice
        for (source, target), count in meetings.items()
        if count >= _LEAST_MEETINGS and (dice := 2 * count / (sources[source] + targets[target])) >= _LEAST_DICE
    }


def _single_words(lexicon: dict[Pair, float]) -> list[Pair]:
    """Each term with its best translation, as in a heading or on a button."""
    ranked = sorted(lexicon, key=lexicon.__getitem__)
    best = [*{pair[0]: pair for pair in ranked}.values(), *{pair[1]: pair for pair in ranked}.values()]
    words = [pair for pair in best if not any(map(str.isdecimal, pair))]
    return words + [(source[0].upper() + source[1:], target[0].upper() + target[1:]) for source, target in words]


def _with_copies(pair: Pair, lexicon: dict[Pair, float], chance: random.Random) -> Pair:
    """Put the same new word on both sides, in place of terms that translate each other."""
    links = [
        (source, target)
        for source, target in product(*map(_terms, pair))
        if (source, target) in lexicon or unicodedata.normalize("NFKC", source) == unicodedata.normalize("NFKC", target)
    ]
    uses = Counter(term for link in links for term in enumerate(link))
    links = [link for link in links if all(uses[term] == 1 for term in enumerate(link))]
    numbers = chance.sample(range(1, len(links) + chance.choice([1, 1, 3, 20])), len(links))
    words = [_new_word(link[0], number, chance) for link, number in zip(links, numbers, strict=True)]

    def replaced(side: int) -> str:
        table = {link[side]: word for link, word in zip(links, words, strict=True)}
        return _TERM.sub(lambda found: table.get(found[0], found[0]), pair[side])

    return replaced(0), replaced(1)


def _new_word(old: str, number: int, chance: random.Random) -> str:
    draw = chance.random()
    if old.isdecimal() and draw < 0.6:
        return str(chance.randrange(2, 10 ** chance.randint(1, 7)))
    if draw < 0.25:
        name = "".join(chance.choices(string.ascii_lowercase + "aeiou" * 3, k=chance.randint(3, 8)))
        return name[:4].upper() if draw < 0.05 else name.capitalize()
    return stand_in(number)
