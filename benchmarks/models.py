"""Puts the same weights into a bundle and into CTranslate2's format."""

import os

import msgspec
import numpy as np
import tokenizers
from ctranslate2 import converters, specs

from sokuyaku.bundle import Bundle, Markers
from sokuyaku.catalog import BUILTIN
from sokuyaku_export.architecture import position_waves
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_export.importers import import_checkpoint
from sokuyaku_export.writing import amended
from sokuyaku_train.models.transformer import Transformer
from sokuyaku_train.recipe import Model

T5_SMALL = "google-t5/t5-small"
NAMES = ["t5-small", "builtin", "opus-shape"]
_ACTIVATIONS = {"relu": specs.Activation.RELU, "swish": specs.Activation.SWISH}


def prepare(name, folder, precisions=("int8",)):
    """Write the model for both engines, and describe it for engines.run."""
    model = {"source": "en", "target": "de", "prompt": "", "fixed_length": None, "hub_id": None}
    if name == "t5-small":
        model |= {"prompt": "translate English to German: ", "hub_id": T5_SMALL}
        checkpoint = import_checkpoint(T5_SMALL)
    elif name == "builtin":
        model |= {"source": "ja", "target": "en"}
        checkpoint = load_checkpoint(BUILTIN)
    else:
        model["fixed_length"] = 30
        checkpoint = _opus_shaped()
    for precision in precisions:
        ours, theirs = folder / f"{name}-{precision}", folder / f"{name}-ctranslate2-{precision}"
        model |= {precision: str(ours), f"ctranslate2_{precision}": str(theirs)}
        export_bundle(checkpoint, ours, precision)
        if model["fixed_length"]:  # what pruning saves on random weights would say nothing of real ones
            amended(Bundle.open(ours), beam_margin=None)
        for path in ours.iterdir():  # or its weights would not be cached in the first seconds
            os.utime(path, (0, 0))
        quantization = {"int8": "int8", "fp32": "float32"}[precision]
        if name == "t5-small":
            converters.TransformersConverter(T5_SMALL).convert(str(theirs), quantization=quantization, force=True)
        else:
            _save_for_ctranslate2(checkpoint, model["target"], theirs, quantization)
    return model | {"tokenizer": str(ours / "tokenizer.json")}


def _opus_shaped():
    """opus-mt-ja-en's sizes with random weights, which never end a sentence, and T5's tokenizer."""
    shape = Model(width=512, heads=8, encoder_layers=6, decoder_layers=6, activation="swish", norm_first=False)
    random, t5 = np.random.default_rng(0), import_checkpoint(T5_SMALL)
    weights = {
        name: random.standard_normal(tensor.shape, np.float32) * 0.03 + name.endswith("norm.weight")
        for name, tensor in Transformer(shape.describe(), 60716, 2048, padding_id=0).state_dict().items()
    }
    weights["output.bias"] = np.where(np.arange(60716) == t5.profile.end_id, -100, 0).astype(np.float32)
    profile = msgspec.structs.replace(t5.profile, name="opus-shape", targets={"de": Markers(start=(0,))})
    return Checkpoint(shape.describe(), profile, weights, t5.vocabulary)


def _save_for_ctranslate2(checkpoint, target, folder, quantization):
    # Copies, since it quantises in place.
    architecture, weights = checkpoint.architecture, {name: array.copy() for name, array in checkpoint.weights.items()}
    spec = specs.TransformerSpec.from_config(
        (architecture.encoder_layers, architecture.decoder_layers),
        architecture.heads,
        pre_norm=architecture.norm_first,
        activation=_ACTIVATIONS[architecture.activation],
    )

    def linear(part, *names):
        part.weight, part.bias = (
            np.concatenate([weights[f"{n}.{kind}"] for n in names]) for kind in ("weight", "bias")
        )

    def norm(part, name):
        part.layer_norm.gamma, part.layer_norm.beta = weights[f"{name}.norm.weight"], weights[f"{name}.norm.bias"]

    def sublayer(part, name, linears, *groups):
        norm(part, name)
        for slot, group in zip(linears, groups, strict=True):
            linear(slot, *(f"{name}.{member}" for member in group.split()))

    frequencies, phases = position_waves(architecture)
    table = weights["embedding.weight"]
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = spec.decoder.projection.weight = table
    if "output.bias" in weights:
        spec.decoder.projection.bias = weights["output.bias"]
    for name, stack in ("encoder", spec.encoder), ("decoder", spec.decoder):
        stack.position_encodings.encodings = np.sin(np.arange(1024, dtype=np.float32)[:, None] * frequencies + phases)
        if architecture.norm_first:
            norm(stack, name)
        for index, layer in enumerate(stack.layer):
            path, attention, ffn = f"{name}.layers.{index}", layer.self_attention, layer.ffn
            sublayer(attention, f"{path}.self_attention", attention.linear, "query_key_value", "output")
            sublayer(ffn, f"{path}.feed_forward", [ffn.linear_0, ffn.linear_1], "input", "output")
            if name == "decoder":
                sublayer(
                    layer.attention, f"{path}.cross_attention", layer.attention.linear, "query", "key value", "output"
                )

    tokenizer = tokenizers.Tokenizer.from_buffer(checkpoint.vocabulary["tokenizer.json"])
    tokens = [tokenizer.id_to_token(index) or f"<unused{index}>" for index in range(len(table))]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.decoder_start_token = tokens[checkpoint.profile.targets[target].start[0]]
    spec.config.bos_token = spec.config.unk_token = "<pad>"
    spec.config.layer_norm_epsilon = architecture.norm_epsilon
    spec.validate()
    spec.optimize(quantization)
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))
