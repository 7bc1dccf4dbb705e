"""The networks, and their weights under a checkpoint's names."""

import re
from collections.abc import Mapping

import torch
from torch import nn

from sokuyaku.errors import TrainingError
from sokuyaku_export.architecture import Architecture, Network, Recurrent
from sokuyaku_export.checkpoint import Tensor, Weights
from sokuyaku_train.models.recurrent import RecurrentModel
from sokuyaku_train.models.transformer import Transformer
from sokuyaku_train.recipe import Model

PADDING = -1  # no vocabulary's id, so it serves for all of them
_RENAMES = {
    r"^(encoder|decoder)\.(\d)": r"\1.layers.\2",
    r"\.directions\.": ".",
    r"rnn\.(weight|bias)_ih_l0": r"input.\1",
    r"rnn\.(weight|bias)_hh_l0": r"hidden.\1",
    r"^(bridge|combine|attention)\.": r"decoder.layers.0.\1.",
    r"^output_bias": "output.bias",
}


def new_model(shape: Model, vocabulary_size: int) -> nn.Module:
    network = shape.describe()
    if isinstance(network, Recurrent):
        return RecurrentModel(network, vocabulary_size, PADDING, shape.dropout)
    return Transformer(network, vocabulary_size, shape.feed_forward, PADDING, shape.dropout, shape.embedding_dropout)


def model_from(network: Network, weights: Mapping[str, Tensor], shape: Model) -> nn.Module:
    """Only the dropout comes from `shape`."""
    size = len(weights["embedding.weight"])
    model: nn.Module
    if isinstance(network, Architecture):
        if network.norm != "layer" or network.positions == "relative":
            raise TrainingError("A T5 model cannot be fine-tuned; distil it instead, as a recipe's `teacher`.")
        model = Transformer(network, size, shape.feed_forward, PADDING, shape.dropout, shape.embedding_dropout)
        model.make_room({name: len(tensor) for name, tensor in weights.items()})
    else:
        model = RecurrentModel(network, size, PADDING, shape.dropout)
        if "target_embedding.weight" in weights:
            model.target_embedding = nn.Embedding(len(weights["target_embedding.weight"]), network.width)
    if "output.bias" in weights:
        model.output_bias = nn.Parameter(torch.zeros(len(weights["output.bias"])))
    model.load_state_dict({name: torch.tensor(weights[_stored(name)]) for name in model.state_dict()})
    return model


def weights_of(model: nn.Module) -> Weights:
    return {_stored(name): tensor.cpu().numpy().copy() for name, tensor in model.state_dict().items()}


def _stored(name: str) -> str:
    for pattern, replacement in _RENAMES.items():
        name = re.sub(pattern, replacement, name)
    return name
