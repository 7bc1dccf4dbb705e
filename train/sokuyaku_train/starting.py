"""The checkpoint that a run starts from: a fresh model and vocabulary, or a model to fine-tune."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch

from sokuyaku.bundle import JsonVocabulary, Markers, Profile
from sokuyaku.catalog import model_folder
from sokuyaku.errors import TrainingError
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import load_checkpoint
from sokuyaku_train.corpus_files import Pair
from sokuyaku_train.models import new_model, weights_of
from sokuyaku_train.recipe import Recipe
from sokuyaku_train.vocabulary import END_ID, Subwords

_TOKENIZER_NAME = "tokenizer.json"


def beside(recipe_folder: Path, model: str) -> str:
    """A model that a recipe names: a folder beside it, or whatever `--model` takes."""
    return str(recipe_folder / model) if model != "builtin" and (recipe_folder / model).is_dir() else model


def fresh_start(recipe: Recipe, pairs: Sequence[Pair]) -> Checkpoint:
    data = recipe.data
    subwords = Subwords.learn(
        [text for pair in pairs for text in pair], recipe.vocabulary.size, [data.source, data.target]
    )
    profile = Profile(
        name=recipe.name,
        origin="",
        licence="unknown",
        vocabulary=JsonVocabulary(file=_TOKENIZER_NAME),
        end_id=END_ID,
        unknown_id=None,
        sources={source: Markers(after=(END_ID,)) for source, _ in data.directions},
        targets={target: Markers(start=(subwords.start_id(target),)) for _, target in data.directions},
        max_source_tokens=8,
        beam=recipe.decoding.beam,
        length_penalty=recipe.decoding.length_penalty,
    )
    torch.manual_seed(recipe.training.seed)
    weights = weights_of(new_model(recipe.model, subwords.size))
    return Checkpoint(recipe.model.describe(), profile, weights, {_TOKENIZER_NAME: subwords.to_json().encode()})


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
