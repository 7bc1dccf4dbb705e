"""Carries a text's tags through the translation of its parts."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from sokuyaku.engine.batching import Crew
from sokuyaku.engine.session import Array
from sokuyaku.pipeline.parts import Layout, Part
from sokuyaku.text.tags import Alignment, needs_alignment, place_tags
from sokuyaku.text.tokenizer import Direction, Tokenizer


def share_out_tags(layout: Layout) -> None:
    """Give each translated part the tags that start or end within it."""
    parts = [part for part in layout.parts if part.choices]
    starts = [part.span[0] for part in parts]
    for index, span in enumerate(layout.original.spans):
        start, end = map(layout.plain.forward, span)
        for place in {bisect_right(starts, start) - 1, bisect_left(starts, end) - 1} - {-1}:
            part = parts[place]
            first, last = part.span
            if first < start < last or first < end < last:
                forward = part.source.rewrite.forward
                part.tags[index] = forward(max(start, first) - first), forward(min(end, last) - first)


def place_all_tags(parts: Sequence[Part], crew: Crew, tokenizer: Tokenizer, direction: Direction) -> None:
    """Fill in the tags of every choice."""
    unclear = []
    for part in parts:
        tags = list(part.tags.values())
        for choice in part.choices:
            if needs_alignment(part.source.text, tags):
                unclear.append(
                    (part, choice, tokenizer.locate(part.source.text, False), tokenizer.locate(choice.text, True))
                )
            else:
                choice.tags = place_tags(part.source.text, choice.text, tags, None)
    sources = [direction.wrap(ids) for _, _, (ids, _), _ in unclear]
    targets = [[*direction.start, *ids] for _, _, _, (ids, _) in unclear]
    weights = crew.attend(sources, targets, lambda attention: word_weights(attention, direction))
    for (part, choice, (_, source_tokens), (_, target_tokens)), found in zip(unclear, weights, strict=True):
        alignment = Alignment(source_tokens, target_tokens, found)
        choice.tags = place_tags(part.source.text, choice.text, list(part.tags.values()), alignment)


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
