"""T5, with the gated feed-forward and the untied output layer of version 1.1 and Flan."""

import re

import msgspec

from sokuyaku.bundle import Markers, Positive, TokenId
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.importers.languages import Languages
from sokuyaku_export.importers.profiles import Vocabulary, activation, make_profile
from sokuyaku_export.importers.renaming import rename, tables, tied
from sokuyaku_export.importers.repository import Repository

_RENAMES = [
    (r"block\.0\.layer\.0\.SelfAttention\.relative_attention_bias\.weight", "position_bias"),
    (r"block\.(\d+)\.layer\.0", r"layers.\1.self_attention"),
    (r"decoder\.block\.(\d+)\.layer\.1", r"decoder.layers.\1.cross_attention"),
    (r"block\.(\d+)\.layer\.[12]", r"layers.\1.feed_forward"),
    (r".*EncDecAttention\.relative_attention_bias.*", ""),  # stored by old versions, and never used
    (r"\.(SelfAttention|EncDecAttention|DenseReluDense)", ""),
    (r"\.(final_)?layer_norm\.", ".norm."),
    (r"\.q\.", ".query."),
    (r"\.k\.", ".key."),
    (r"\.v\.", ".value."),
    (r"\.w?o\.", ".output."),
    (r"\.wi_0\.", ".gate."),
    (r"\.wi(_1)?\.", ".input."),
]


class _Task(msgspec.Struct):
    prefix: str = ""


class _Config(msgspec.Struct):
    d_model: Positive = 512
    d_kv: Positive = 64
    num_heads: Positive = 8
    num_layers: Positive = 6
    num_decoder_layers: Positive | None = None
    relative_attention_max_distance: Positive = 128
    layer_norm_epsilon: float = 1e-6
    feed_forward_proj: str = "relu"
    # transformers 5 always writes the first as true, and keeps what it used to mean in the second.
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool | None = None
    decoder_start_token_id: TokenId | None = None
    eos_token_id: TokenId = 1
    task_specific_params: dict[str, _Task] | None = None


def import_t5(repository: Repository, languages: Languages) -> Checkpoint:
    config = repository.read("config.json", _Config)
    scaled = config.tie_word_embeddings if config.scale_decoder_outputs is None else config.scale_decoder_outputs
    gated_gelu = config.feed_forward_proj == "gated-gelu"
    architecture = Architecture(
        width=config.d_model,
        heads=config.num_heads,
        head_size=config.d_kv,
        encoder_layers=config.num_layers,
        decoder_layers=config.num_decoder_layers or config.num_layers,
        activation="gelu_tanh" if gated_gelu else activation(config.feed_forward_proj.removeprefix("gated-")),
        norm="rms",
        norm_first=True,
        norm_epsilon=config.layer_norm_epsilon,
        positions="relative",
        relative_distance=config.relative_attention_max_distance,
        embedding_scale=1.0,
        attention_scale=1.0,
        output_scale=config.d_model**-0.5 if scaled else 1.0,
    )
    sources, prompts = _prompts(config, languages)
    start = (config.decoder_start_token_id or 0,)
    vocabulary = Vocabulary.from_json(repository)
    profile = make_profile(
        repository,
        vocabulary,
        config.eos_token_id,
        {code: Markers(after=(config.eos_token_id,)) for code in sources},
        {code: Markers(prompt=prompt, start=start) for code, prompt in prompts.items()},
    )
    tensors = repository.tensors()
    table = tied(tensors, "shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
    weights = rename(tensors, _RENAMES, architecture) | tables(table, table, tensors.get("lm_head.weight", table))
    return Checkpoint(architecture, profile, weights, vocabulary.files)


def _prompts(config: _Config, languages: Languages) -> tuple[list[str], dict[str, str]]:
    """The source languages, and the task prefix for each target."""
    tasks = [
        (match[1], match[2], task.prefix)
        for name, task in (config.task_specific_params or {}).items()
        if (match := re.fullmatch(r"translation_([a-z]+)_to_([a-z]+)", name))
    ]
    sources = languages.side("--from", tasks[0][0] if tasks else None)
    prefixes = {target: prefix for source, target, prefix in tasks if [source] == sources}
    targets = languages.side("--to", ",".join(prefixes))
    return sources, {target: languages.prompt or prefixes.get(target, "") for target in targets}
