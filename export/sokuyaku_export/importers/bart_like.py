"""Marian (OPUS-MT, ElanMT, FuguMT), M2M100 and NLLB, which transformers lays out as it does BART."""

import re

import msgspec

from sokuyaku.bundle import Markers, PieceVocabulary, Positive, TokenId
from sokuyaku.errors import CheckpointError
from sokuyaku_export.architecture import Architecture
from sokuyaku_export.checkpoint import Checkpoint, Weights
from sokuyaku_export.importers.languages import Languages, short_code
from sokuyaku_export.importers.profiles import Generation, Vocabulary, activation, make_profile
from sokuyaku_export.importers.renaming import rename, tables, tied
from sokuyaku_export.importers.repository import Repository

_RENAMES = [
    (r"\.self_attn(?=[._])", ".self_attention"),
    (r"\.encoder_attn(?=[._])", ".cross_attention"),
    (r"\.final_layer_norm\.", ".feed_forward.norm."),
    (r"[._]layer_norm\.", ".norm."),
    (r"\.q_proj\.", ".query."),
    (r"\.k_proj\.", ".key."),
    (r"\.v_proj\.", ".value."),
    (r"\.out_proj\.", ".output."),
    (r"\.fc1\.", ".feed_forward.input."),
    (r"\.fc2\.", ".feed_forward.output."),
]
# M2M100's language tokens follow its vocabulary in these orders, which its files need not record.
_M2M100_LANGUAGES = {
    "m2m100": "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi "
    "hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa "
    "pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu",
    "wmt21": "en ha is ja cs ru zh de",
}


class _Config(msgspec.Struct):
    d_model: Positive
    encoder_layers: Positive
    decoder_layers: Positive
    encoder_attention_heads: Positive
    decoder_attention_heads: Positive
    activation_function: str
    scale_embedding: bool
    pad_token_id: TokenId
    eos_token_id: TokenId
    decoder_start_token_id: TokenId
    tie_word_embeddings: bool = True
    share_encoder_decoder_embeddings: bool = True

    def __post_init__(self) -> None:
        if self.encoder_attention_heads != self.decoder_attention_heads:
            raise ValueError("the encoder and the decoder must have the same number of heads")


def import_marian(repository: Repository, languages: Languages) -> Checkpoint:
    config, settings = repository.read("config.json", _Config), repository.settings("tokenizer_config.json")
    target_ids = "target_vocab.json" if settings.get("separate_vocabs") else "vocab.json"
    vocabulary = Vocabulary.from_pieces(
        repository,
        PieceVocabulary(
            source_model="source.spm",
            target_model="target.spm",
            source_ids="vocab.json",
            target_ids=target_ids,
        ),
    )
    reading = Markers(after=(config.eos_token_id,))
    writing = Markers(prompt=languages.prompt, start=(config.decoder_start_token_id,))
    sources = dict.fromkeys(languages.side("--from", settings.get("source_lang")), reading)
    # A model with several target languages reads the one to write as a first token, >>fra<<.
    tags = {match[1]: index for token, index in vocabulary.ids.items() if (match := re.fullmatch(r">>(\w+)<<", token))}
    targets = {code: msgspec.structs.replace(writing, before=(index,)) for code, index in _by_code(tags).items()}
    targets = targets or dict.fromkeys(languages.side("--to", settings.get("target_lang")), writing)
    profile = make_profile(repository, vocabulary, config.eos_token_id, sources, targets)
    architecture = _architecture(repository, config)
    return Checkpoint(architecture, profile, _weights(repository, config, architecture), vocabulary.files)


def import_m2m100(repository: Repository, languages: Languages) -> Checkpoint:
    """NLLB is the same network with another tokenizer. Both name their own languages."""
    config, settings = repository.read("config.json", _Config), repository.settings("tokenizer_config.json")
    if repository.has("vocab.json"):
        model, ids = "sentencepiece.bpe.model", "vocab.json"
        description = PieceVocabulary(source_model=model, target_model=model, source_ids=ids, target_ids=ids)
        vocabulary = Vocabulary.from_pieces(repository, description)
        codes = _M2M100_LANGUAGES.get(settings.get("language_codes", "m2m100"), "").split()
        tags = {code: len(vocabulary.ids) + place for place, code in enumerate(codes)}
    else:
        vocabulary = Vocabulary.from_json(repository)
        tags = {
            token: index for token, index in vocabulary.ids.items() if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", token)
        }
    if not tags:
        raise CheckpointError(f"The tokenizer of {repository.location} has no language tokens.")
    end, start, tags = config.eos_token_id, config.decoder_start_token_id, _by_code(tags)
    tag_last = settings.get("legacy_behaviour", False)
    profile = make_profile(
        repository,
        vocabulary,
        end,
        {
            code: Markers(after=(end, tag)) if tag_last else Markers(before=(tag,), after=(end,))
            for code, tag in tags.items()
        },
        {code: Markers(prompt=languages.prompt, start=(start, tag)) for code, tag in tags.items()},
    )
    architecture = msgspec.structs.replace(
        _architecture(repository, config),
        norm_first=True,
        positions="fairseq",
        first_position=config.pad_token_id + 1,
    )
    return Checkpoint(architecture, profile, _weights(repository, config, architecture), vocabulary.files)


def _by_code(tags: dict[str, int]) -> dict[str, int]:
    """Each tag under its short code and under its own."""
    return {code: tags[tag] for tag in sorted(tags) for code in (short_code(tag), tag.lower())}


def _architecture(repository: Repository, config: _Config) -> Architecture:
    generation = Generation.read(repository)
    banned = {word[0] for word in generation.bad_words_ids or [] if len(word) == 1} - {config.eos_token_id}
    head_size = config.d_model // config.encoder_attention_heads
    return Architecture(
        width=config.d_model,
        heads=config.encoder_attention_heads,
        head_size=head_size,
        encoder_layers=config.encoder_layers,
        decoder_layers=config.decoder_layers,
        activation=activation(config.activation_function),
        norm_first=False,
        positions="halves",
        embedding_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
        attention_scale=head_size**-0.5,
        banned_ids=tuple(sorted(banned)),
        renormalise=bool(generation.renormalize_logits),
    )


def _weights(repository: Repository, config: _Config, architecture: Architecture) -> Weights:
    tensors = {name.removeprefix("model."): tensor for name, tensor in repository.tensors().items()}
    source, target, output = (
        ["encoder.embed_tokens.weight"],
        ["decoder.embed_tokens.weight"],
        ["lm_head.weight"],
    )
    if config.tie_word_embeddings:
        # Some files hold a stale lm_head beside the table that was trained.
        shared = ["shared.weight", *source] if config.share_encoder_decoder_embeddings else []
        target = output = [*shared, *target] if tensors.keys() & {*shared, *target} else output
        source = target if shared else source
    else:
        # Untied, transformers uses each table that is stored, and the shared one only where it is not.
        source, target = ([name if name in tensors else "shared.weight"] for name in (*source, *target))
    weights = rename(tensors, _RENAMES, architecture) | tables(
        *(tied(tensors, *names) for names in (source, target, output))
    )
    if "final_logits_bias" in tensors:
        weights["output.bias"] = tensors["final_logits_bias"].ravel()
    return weights
