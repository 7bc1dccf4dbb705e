"""Sentence pairs as token ids, in length-bucketed batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sokuyaku.text.files import read_aligned
from sokuyaku_train.recipe import Data
from sokuyaku_train.vocabulary import END_ID, PADDING_ID, Subwords

Pair = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Example:
    source: list[int]  # ends with the end id
    target: list[int]  # the start id, the sentence, the end id


def read_pairs(folder: Path, names: tuple[str, str]) -> list[Pair]:
    return read_aligned(folder / names[0], folder / names[1])


def make_examples(pairs: Sequence[Pair], data: Data, subwords: Subwords) -> list[Example]:
    """Encode the pairs in each direction, leaving out those with an empty or over-long side."""
    first, second = zip(*pairs, strict=True)
    directions = [(first, second, data.target)]
    if data.both_directions:
        directions.append((second, first, data.source))
    examples = []
    for sources, targets, language in directions:
        start = subwords.start_id(language)
        encoded = subwords.encode(sources, as_target=False), subwords.encode(targets, as_target=True)
        for source, target in zip(*encoded, strict=True):
            if source and target and max(len(source), len(target)) <= data.max_tokens:
                examples.append(Example([*source, END_ID], [start, *target, END_ID]))
    return examples


def make_batches(examples: Sequence[Example], batch_tokens: int, seed: Sequence[int]) -> list[list[Example]]:
    """One epoch. The seed decides the order and the members, but never the number of batches."""
    random = np.random.default_rng(seed)
    shuffled = [examples[index] for index in random.permutation(len(examples))]
    # Source lengths run up, then down, so that a batch across two target lengths needs little padding.
    shuffled.sort(key=lambda example: (len(example.target), len(example.source) * (-1) ** len(example.target)))
    batches: list[list[Example]] = [[]]
    longest_source = 0
    for example in shuffled:
        longest_source = max(longest_source, len(example.source))
        if batches[-1] and (len(batches[-1]) + 1) * (longest_source + len(example.target)) > batch_tokens:
            batches.append([])
            longest_source = len(example.source)
        batches[-1].append(example)
    return [batches[index] for index in random.permutation(len(batches))]


def pad(rows: Sequence[list[int]], device: torch.device) -> Tensor:
    length = max(map(len, rows))
    return torch.tensor([row + [PADDING_ID] * (length - len(row)) for row in rows], device=device)
