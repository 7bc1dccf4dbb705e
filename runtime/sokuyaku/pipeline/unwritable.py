"""Restores capitals that a vocabulary lacks, as T5's lacks Ä and Ö. The model writes its unknown token for them."""

import re
from collections.abc import Sequence
from functools import cached_property

from sokuyaku.tokenizer import Tokenizer

_GAP = "\0"
_ALPHABETS = range(0xDF, 0x250), range(0x3B1, 0x460)  # accented Latin; Greek and Cyrillic


class MissingCapitals:
    def __init__(self, tokenizer: Tokenizer, unknown_id: int | None) -> None:
        self._tokenizer, self.unknown_id = tokenizer, unknown_id

    def restored(self, tokens: Sequence[int]) -> str | None:
        """None unless there are unknown tokens, and the vocabulary has a clear word for each."""
        if self.unknown_id not in tokens:
            return None
        pieces = zip(tokens, self._tokenizer.pieces(tokens, as_target=True), strict=True)
        text = "".join(_GAP if token == self.unknown_id else piece for token, piece in pieces).replace("▁", " ")
        if text.replace(_GAP, "").split() != self._tokenizer.decode(tokens).split():  # another kind of vocabulary
            return None
        text = re.sub(rf"(?<![^\W\d]){_GAP}([^\W\d]+)", lambda found: self._initial(found[1]) + found[1], text)
        return None if _GAP in text else text.strip()

    def _initial(self, rest: str) -> str:
        """The letter with which the rest is the most like a known word. Smaller ids are the commoner tokens."""
        spellings = {letter: self._ids(letter + rest) for letter in self._small_only}
        ranked = sorted(spellings, key=lambda letter: len(spellings[letter]))
        is_clear = len(ranked) == 1 or (ranked and len(spellings[ranked[0]]) < len(spellings[ranked[1]]))
        return ranked[0].upper() if is_clear else _GAP

    @cached_property
    def _small_only(self) -> list[str]:
        letters = (chr(code) for codes in _ALPHABETS for code in codes)
        small = (letter for letter in letters if letter.islower() and len(letter.upper()) == 1)
        return [
            one for one in small if self.unknown_id not in self._ids(one) and self.unknown_id in self._ids(one.upper())
        ]

    def _ids(self, word: str) -> list[int]:
        return self._tokenizer.locate(word, as_target=True)[0]
