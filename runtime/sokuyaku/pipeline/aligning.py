"""Carries a text's tags and capitals over to the words of its translation."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sokuyaku.engine.batching import Workers
from sokuyaku.engine.session import Array
from sokuyaku.languages import Language
from sokuyaku.markup.tags import Alignment, needs_alignment, place_tags
from sokuyaku.patterns import deferred
from sokuyaku.pipeline.values import Choice, Layout, Translated
from sokuyaku.rewriting import Rewrite, Span
from sokuyaku.tokenizer import Direction, Tokenizer

Tags = dict[int, Span]  # in a part's masked source, by their index among the text's spans
_CASED_WORD = deferred("[A-Za-zÀ-ÖØ-öø-ɏΑ-ֆḀ-ỿ]+")


def share_out_tags(layout: Layout, results: Sequence[Translated]) -> list[Tags]:
    """Give each translated part the tags that start or end within it."""
    shares: list[Tags] = [{} for _ in results]
    if not layout.lifted.marked.spans:
        return shares
    places = [place for place, result in enumerate(results) if result.choices]
    starts = [results[place].part.sentence.span[0] for place in places]
    for index, span in enumerate(layout.lifted.marked.spans):
        start, end = map(layout.plain.forward, span)
        for place in (places[at] for at in {bisect_right(starts, start) - 1, bisect_left(starts, end) - 1} - {-1}):
            first, last = results[place].part.sentence.span
            if first < start < last or first < end < last:
                forward = results[place].part.source.rewrite.forward
                shares[place][index] = forward(max(start, first) - first), forward(min(end, last) - first)
    return shares


@dataclass(frozen=True)
class Aligner:
    workers: Workers
    tokenizer: Tokenizer
    direction: Direction
    target: Language

    def align(self, results: Sequence[Translated], shares: Sequence[Tags]) -> list[Translated]:
        work = {
            place: (list(tags.values()), result.part.source.rewrite.carry(shouted))
            for place, (result, tags) in enumerate(zip(results, shares, strict=True))
            if result.part.ids and ((shouted := result.part.shouted if self.target.has_case else ()) or tags)
        }
        if not self.target.has_case:
            results = [_with_copies_shouted(one) if one.part.shouted else one for one in results]
        unclear = [
            (results[place].part.source.text, choice.text)
            for place, (tags, shouted) in work.items()
            if needs_alignment(results[place].part.source.text, tags + shouted)
            for choice in results[place].choices
        ]
        alignments = self._alignments(unclear)
        aligned = [
            one._replace(tags=range(len(one.part.remembered.spans))) if one.part.remembered else one for one in results
        ]
        for place, (tags, shouted) in work.items():
            source = results[place].part.source.text
            choices = [
                self._placed(source, choice, tags, shouted, alignments.get((source, choice.text)))
                for choice in results[place].choices
            ]
            aligned[place] = results[place]._replace(choices=choices, tags=list(shares[place]))
        return aligned

    def _placed(
        self, source: str, choice: Choice, tags: list[Span], shouted: list[Span], links: Alignment | None
    ) -> Choice:
        text, edits = choice.text, list[tuple[int, int, str]]()
        for start, end in sorted(place_tags(source, text, shouted, links)) if shouted else ():
            start = max(start, edits[-1][1] if edits else 0)
            # A letter at a time, since ß becomes two.
            edits += [(at, at + 1, self.target.upper(text[at])) for at in range(start, end)]
        capitalised = Rewrite(text, edits)
        return choice._replace(text=capitalised.text, tags=capitalised.carry(place_tags(source, text, tags, links)))

    def _alignments(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Alignment]:
        if not pairs:
            return {}
        located = [(self.tokenizer.locate(source, False), self.tokenizer.locate(text, True)) for source, text in pairs]
        sources = [self.direction.wrap(ids) for (ids, _), _ in located]
        targets = [[*self.direction.start, *ids] for _, (ids, _) in located]
        weights = self.workers.attend(sources, targets, lambda attention: word_weights(attention, self.direction))
        return {
            pair: Alignment(source_tokens, target_tokens, found)
            for pair, ((_, source_tokens), (_, target_tokens)), found in zip(pairs, located, weights, strict=True)
        }


def _with_copies_shouted(result: Translated) -> Translated:
    """A target without case may still hold copies of words that the model was shown in ordinary case."""
    plain = result.part.source.plain
    shouted = {word.casefold() for span in result.part.shouted for word in _CASED_WORD.findall(plain, *span)}

    def restored(found: re.Match[str]) -> str:
        return found[0].upper() if found[0].casefold() in shouted else found[0]

    return result._replace(choices=[one._replace(text=_CASED_WORD.sub(restored, one.text)) for one in result.choices])


def word_weights(attention: Array, direction: Direction) -> Array:
    """From [layers, heads, steps, positions] to [target tokens, source tokens], without either side's markers."""
    first, last = len(direction.before), attention.shape[3] - len(direction.after)
    # The upper layers look at the word about to be written, and squaring favours the heads that are sure.
    weights: Array = np.square(attention[len(attention) // 2 :, :, len(direction.start) - 1 : -1, first:last]).sum(
        (0, 1)
    )
    # A source token that every step looks at, such as a full stop, tells little.
    weights /= weights.sum(axis=0) + 1e-6
    return weights
