"""Alters and adds some pairs, to teach what a corpus of whole, ordinary sentences does not."""

import random
import string
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count, product

import numpy as np
import regex

from sokuyaku.documents.pairs import Pair
from sokuyaku.languages.records import PARTICLES
from sokuyaku.protect.stand_ins import stand_in
from sokuyaku_train.recipe import Data

# Japanese has no spaces, but a run of katakana, or of kanji before a particle, is nearly always a noun.
_TERM = regex.compile(r"\d+|[\p{Katakana}ー]{2,}+|\p{Han}++(?=[" + PARTICLES + r"だ])|\p{Cased}{3,}+")
_FULL_STOP = regex.compile(r"(?<![.。])[.。]$")
_LEAST_DICE, _LEAST_MEETINGS = 0.2, 3
_MOST_TERMS = 100  # of a sentence, since every two of them are compared


def augment(sides: Sequence[Sequence[Pair]], data: Data, seed: int, mirrored: bool) -> list[list[Pair]]:
    """Each direction's pairs. If the second's are `mirrored`, the first's turned round, one lexicon serves both."""
    lexicon: dict[Pair, float] = {}
    altered = []
    for index, pairs in enumerate(sides):
        if index and mirrored:
            lexicon = {(target, source): dice for (source, target), dice in lexicon.items()}
        elif data.copying or data.single_words:
            lexicon = _lexicon(pairs)
        altered.append(_altered(pairs, lexicon, data, random.Random(seed + index)))
    return altered


def _altered(pairs: Sequence[Pair], lexicon: dict[Pair, float], data: Data, chance: random.Random) -> list[Pair]:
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
    return [term for term, times in Counter(_TERM.findall(text)).items() if times == 1][:_MOST_TERMS]


def _lexicon(pairs: Sequence[Pair]) -> dict[Pair, float]:
    """Terms that translate each other, judged by how often they meet (Dice's coefficient)."""
    numbers = defaultdict[str, int](count().__next__)
    sources, targets, meetings = array("q"), array("q"), array("q")
    for pair in dict.fromkeys(pairs):
        source_terms, target_terms = ([numbers[term] for term in _terms(text)] for text in pair)
        sources.extend(source_terms)
        targets.extend(target_terms)
        # Two terms in one number: a Counter of pairs would take gigabytes on long sentences.
        meetings.fromlist([source << 32 | target for source in source_terms for target in target_terms])
    links, met = np.unique(meetings, return_counts=True)
    links, met = links[met >= _LEAST_MEETINGS], met[met >= _LEAST_MEETINGS]
    left, right = np.divmod(links, 1 << 32)
    dice = 2 * met / (np.bincount(sources)[left] + np.bincount(targets)[right])
    terms = list(numbers)
    return {(terms[left[at]], terms[right[at]]): float(dice[at]) for at in np.flatnonzero(dice >= _LEAST_DICE)}


def _single_words(lexicon: dict[Pair, float]) -> list[Pair]:
    """Each term with its best translation, as in a heading or on a button."""
    ranked = sorted(lexicon, key=lexicon.__getitem__)
    best = [*{pair[0]: pair for pair in ranked}.values(), *{pair[1]: pair for pair in ranked}.values()]
    words = [pair for pair in best if not any(map(str.isdecimal, pair))]
    return words + [(source[0].upper() + source[1:], target[0].upper() + target[1:]) for source, target in words]


def _with_copies(pair: Pair, lexicon: dict[Pair, float], chance: random.Random) -> Pair:
    """Put the same new word on both sides, in place of terms that translate each other."""
    sides = [_terms(text) for text in pair]
    plain = {term: unicodedata.normalize("NFKC", term) for side in sides for term in side}
    links = [
        (left, right) for left, right in product(*sides) if (left, right) in lexicon or plain[left] == plain[right]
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
