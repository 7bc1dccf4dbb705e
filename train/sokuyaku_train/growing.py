"""Adds tokens to a trained model's BPE vocabulary. Each starts from the embeddings of the pieces that it replaces."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from sokuyaku.bundle import JsonVocabulary
from sokuyaku.errors import TrainingError
from sokuyaku_export.checkpoint import Checkpoint

_PRIVATE_USE = 0xF0000
_LEAST_SIGHTINGS = 20
_TABLES = "embedding.weight", "output.weight", "output.bias"


def with_more_subwords(start: Checkpoint, texts: Sequence[str], count: int) -> Checkpoint:
    """Up to `count` more: the commonest characters that were spelt in bytes, then further merges."""
    name, stored = _own_vocabulary(start)
    old, ids = Tokenizer.from_str(json.dumps(stored)), stored["model"]["vocab"]
    characters = Counter(old.normalizer.normalize_str("".join(texts)).replace(" ", ""))
    missing = [letter for letter, seen in characters.most_common() if seen >= _LEAST_SIGHTINGS and letter not in ids]
    parts = {letter: [ids[f"<0x{byte:02X}>"] for byte in letter.encode()] for letter in missing[: count // 4]}
    ids.update({letter: len(ids) + place for place, letter in enumerate(parts)})
    for left, right in _further_merges(Tokenizer.from_str(json.dumps(stored)), texts, count - len(parts)):
        stored["model"]["merges"].append([left, right])
        if left + right not in ids:
            parts[left + right] = [index for piece in (left, right) for index in parts.get(piece, [ids[piece]])]
            ids[left + right] = len(ids)
    return _with_rows(start, name, json.dumps(stored), list(parts.values()))


def with_controls(start: Checkpoint, controls: dict[str, int]) -> Checkpoint:
    """Each new control token starts as a copy of the token with that id."""
    name, stored = _own_vocabulary(start)
    ids = stored["model"]["vocab"]
    new = {control: like for control, like in controls.items() if control not in ids}
    ids.update({control: len(ids) + place for place, control in enumerate(new)})
    tokenizer = Tokenizer.from_str(json.dumps(stored))
    tokenizer.add_special_tokens(list(new))
    return _with_rows(start, name, tokenizer.to_str(), [[like] for like in new.values()])


def _own_vocabulary(start: Checkpoint) -> tuple[str, dict[str, Any]]:
    vocabulary = start.profile.vocabulary
    if isinstance(vocabulary, JsonVocabulary) and not vocabulary.target_file:
        stored = json.loads(start.vocabulary[vocabulary.file])
        if stored["model"]["type"] == "BPE" and stored["model"]["byte_fallback"]:
            return vocabulary.file, stored
    raise TrainingError("`added` and `formality` need a shared BPE vocabulary that `sokuyaku train` made.")


def _further_merges(tokenizer: Tokenizer, texts: Sequence[str], count: int) -> list[tuple[str, str]]:
    """BPE goes on where it stopped, over words in which each present token is one character."""
    pieces = {index: piece for piece, index in tokenizer.get_vocab().items() if not piece.startswith("<0x")}
    words = []
    for first in range(0, len(texts), 10_000):
        for encoding in tokenizer.encode_batch(list(texts[first : first + 10_000]), add_special_tokens=False):
            owners = encoding.word_ids
            words.append(
                "".join(
                    " " * (owner != previous) + (chr(_PRIVATE_USE + index) if index in pieces else " ")
                    for index, owner, previous in zip(encoding.ids, owners, [None, *owners], strict=False)
                )
            )
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    size = len(set("".join(words)) - {" "}) + count
    learner.train_from_iterator(
        words, trainers.BpeTrainer(vocab_size=size, min_frequency=_LEAST_SIGHTINGS, show_progress=False)
    )
    spelling = {_PRIVATE_USE + index: piece for index, piece in pieces.items()}
    merges = json.loads(learner.to_str())["model"]["merges"]
    return [(left.translate(spelling), right.translate(spelling)) for left, right in merges]


def _with_rows(start: Checkpoint, name: str, vocabulary: str, parts: Sequence[list[int]]) -> Checkpoint:
    weights = dict(start.weights)
    for table in filter(weights.__contains__, _TABLES):
        rows = [weights[table][pieces].mean(axis=0, keepdims=True) for pieces in parts]
        weights[table] = np.concatenate([weights[table], *rows])
    profile = start.profile
    if confidence := profile.confidence:
        rarities = bytes(max(confidence.rarities[piece] for piece in pieces) for pieces in parts)
        confidence = msgspec.structs.replace(confidence, rarities=confidence.rarities + rarities)
        profile = msgspec.structs.replace(profile, confidence=confidence)
    compact = Tokenizer.from_str(vocabulary).to_str().encode()
    return replace(start, profile=profile, weights=weights, vocabulary={name: compact})
