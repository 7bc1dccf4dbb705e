"""The checkpoint that a run starts from: a fresh model and vocabulary, or a model to fine-tune."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from sokuyaku.bundle import JsonVocabulary, Markers, Profile
from sokuyaku.catalog import model_folder
from sokuyaku.documents.pairs import Pair
from sokuyaku.errors import TrainingError
from sokuyaku.languages.formality import FORMALITIES
from sokuyaku.languages.morphemes import mark_morphemes
from sokuyaku.languages.scripts import is_unspaced_text, letters_of_script
from sokuyaku.vectors import Vectors
from sokuyaku.vectors.folder import Matrix
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import load_checkpoint
from sokuyaku_train.growing import with_controls
from sokuyaku_train.models import new_model, weights_of
from sokuyaku_train.recipe import Recipe
from sokuyaku_train.vocabulary import END_ID, Subwords

_TOKENIZER, _TARGET_TOKENIZER = "tokenizer.json", "target-tokenizer.json"


def beside(recipe_folder: Path, model: str) -> str:
    """A model that a recipe names: a folder beside it, or whatever `--model` takes."""
    return str(recipe_folder / model) if model != "builtin" and (recipe_folder / model).is_dir() else model


def fresh_start(recipe: Recipe, recipe_folder: Path, pairs: Sequence[Pair]) -> Checkpoint:
    data, settings = recipe.data, recipe.vocabulary
    sides = [[pair[side] for pair in pairs] for side in (0, 1)]
    by_morpheme = settings.kind == "words" and any(is_unspaced_text(" ".join(side[:1000])) for side in sides)
    if by_morpheme:
        sides = [list(map(mark_morphemes, side)) for side in sides]
    texts = (
        {_TOKENIZER: sides[0] + sides[1]} if settings.shared else {_TOKENIZER: sides[0], _TARGET_TOKENIZER: sides[1]}
    )
    learnt = {
        name: Subwords.learn(side, settings.size, [data.source, data.target], settings.kind)
        for name, side in texts.items()
    }
    reading, writing = learnt[_TOKENIZER], learnt.get(_TARGET_TOKENIZER, learnt[_TOKENIZER])
    profile = Profile(
        name=recipe.name,
        origin="",
        licence="unknown",
        vocabulary=JsonVocabulary(
            file=_TOKENIZER, target_file=None if settings.shared else _TARGET_TOKENIZER, morphemes=by_morpheme
        ),
        end_id=END_ID,
        unknown_id=reading.unknown_id,
        sources={source: Markers(after=(END_ID,)) for source, _ in data.directions},
        targets={target: Markers(start=(writing.start_id(target),)) for _, target in data.directions},
        max_source_tokens=8,
        beam=recipe.decoding.beam,
        length_penalty=recipe.decoding.length_penalty,
    )
    torch.manual_seed(recipe.training.seed)
    weights = weights_of(new_model(recipe.model, reading.size))
    source_table = target_table = weights["embedding.weight"]
    if not settings.shared:
        target_table = (torch.randn(writing.size, recipe.model.width) * recipe.model.width**-0.5).numpy()
        weights["target_embedding.weight"] = target_table
    for table, subwords, name in (
        (source_table, reading, settings.source_vectors),
        (target_table, writing, settings.target_vectors),
    ):
        if name:
            _copy_vectors(table, subwords, recipe_folder / name)
    files = {name: subwords.to_json().encode() for name, subwords in learnt.items()}
    return Checkpoint(recipe.model.describe(), profile, weights, files)


def _copy_vectors(table: Matrix, subwords: Subwords, path: Path) -> None:
    """Each token that is a word there takes its vector: centred, of unit length, and turned into the model's width."""
    vectors, width = Vectors.load(path), table.shape[1]
    if (dim := vectors.matrix.shape[1]) > width:
        raise TrainingError(f"{path} has {dim} dimensions, which do not fit in a `width` of {width}.")
    found = {
        row: vectors.row(word)
        for token, row in subwords.tokenizer.get_vocab().items()
        for word in (token.lstrip("▁").lower(), token.lstrip("▁"))
        if word in vectors
        and (token.startswith("▁") or not letters_of_script("Latn").match(token))  # not a word's ending
    }
    if len(found) < 2:
        raise TrainingError(f"{path} has next to none of the vocabulary's words; is it in the right language?")
    rows = sorted(found)
    known = vectors.units([found[row] for row in rows])
    turned = (known - known.mean(axis=0)) @ torch.linalg.qr(torch.randn(width, dim)).Q.numpy().T
    table[rows] = turned / np.linalg.norm(turned, axis=1, keepdims=True).clip(1e-6)


def trained_start(recipe: Recipe, model: str) -> Checkpoint:
    """It keeps only the directions that are trained, since it forgets the others."""
    start = load_checkpoint(model_folder(model))
    profile, directions, network = start.profile, recipe.data.directions, start.architecture
    for source, target in directions:
        if source not in profile.sources or target not in profile.targets:
            raise TrainingError(
                f"The model {model} does not translate {source} to {target}, so it cannot be the start."
            )
    profile = msgspec.structs.replace(
        profile,
        sources={source: profile.sources[source] for source, _ in directions},
        targets={target: profile.targets[target] for _, target in directions},
    )
    if isinstance(network, Architecture):
        network = msgspec.structs.replace(network, equalised=False)
    return Checkpoint(network, profile, start.weights, start.vocabulary)


def with_formalities(start: Checkpoint) -> Checkpoint:
    """A start token for each formality of each target language that has them."""
    targets = dict(start.profile.targets)
    if not FORMALITIES.keys() & targets:
        raise TrainingError(f"`formality` can only be taught for these targets: {', '.join(FORMALITIES)}.")
    for language in FORMALITIES.keys() & targets:
        markers, tokens = targets[language], {name: f"<to:{language}:{name}>" for name in FORMALITIES[language]}
        start = with_controls(start, dict.fromkeys(tokens.values(), markers.start[-1]))
        ids = Subwords.from_json(start.vocabulary[_TOKENIZER].decode()).tokenizer.get_vocab()
        formalities = {name: (ids[token],) for name, token in tokens.items()}
        targets[language] = msgspec.structs.replace(markers, formalities=formalities)
    return replace(start, profile=msgspec.structs.replace(start.profile, targets=targets))
