"""Reads words in capitals as ordinary ones, since models have seen few. The vocabulary tells a word from an acronym."""

from collections.abc import Callable
from functools import lru_cache

from sokuyaku.languages import Language
from sokuyaku.languages.language import listed
from sokuyaku.patterns import deferred
from sokuyaku.rewriting import Rewrite, Span

_TWO_CAPITALS = deferred(r"[A-ZÀ-ÞĀ-ɏΑ-ΩЀ-ЯԱ-ՖḀ-ỿ]{2}")
_WORD = deferred(r"(?<![\w.&])[^\W\d_]++(?:'[^\W\d_]++)?(?![\w&]|\.\w)")
_LONGEST_ACRONYM = 6


class Capitals:
    def __init__(self, language: Language, count_tokens: Callable[[str], int]) -> None:
        self._language, self._tokens = language, lru_cache(maxsize=4096)(count_tokens)
        self._acronyms = set(listed(language.acronyms))

    def read(self, sentence: str) -> tuple[str, list[Span]]:
        """The sentence in ordinary case, at the same offsets, and the stretches that were in capitals."""
        if not self._language.has_case or not _TWO_CAPITALS.search(sentence):
            return sentence, []
        words = list(_WORD.finditer(sentence))
        runs: list[list[Span]] = [[]]
        for word in words:
            if word[0].isupper():
                runs[-1].append(word.span())
            elif runs[-1]:
                runs.append([])
        shouted = [run for run in runs if any(self._is_word(sentence[slice(*span)], len(run) > 2) for span in run)]
        edits = [
            (start, end, self._ordinary(sentence[start:end], start == words[0].start(), len(run) == len(words) > 2))
            for run in shouted
            for start, end in run
        ]
        if shouted and len(shouted[0]) == len(words):
            return Rewrite(sentence, edits).text, [(0, len(sentence))]
        return Rewrite(sentence, edits).text, [(run[0][0], run[-1][1]) for run in shouted]

    def _is_word(self, word: str, is_among_others: bool) -> bool:
        lower = self._language.lower(word)
        if len(word) < 2 or (lower in self._acronyms and not is_among_others):
            return False
        is_known = (self._tokens(lower) == 1 and len(word) > 2) or len(word) > _LONGEST_ACRONYM
        return lower in self._language.frequent or (is_known and self._tokens(lower) < self._tokens(word))

    def _ordinary(self, word: str, is_first: bool, is_all_shouted: bool) -> str:
        """The spelling that the model knows best, which leaves acronyms and gives names their capital."""
        lower = self._language.lower(word)
        if word.partition("'")[0] == "I" and self._language.code == "en":
            return "I" + lower[1:]
        if lower in self._acronyms and not is_all_shouted:
            return word
        if lower in self._language.frequent | self._acronyms or len(word) == 1:
            best = lower
        else:
            spellings = [lower, word[0] + lower[1:]]
            is_short = len(word) <= 4 and self._tokens(word) <= min(map(self._tokens, spellings)) > 1
            best = word if is_short else min([*spellings, word], key=self._tokens)
        return word[0] + best[1:] if is_first else best
