"""Small checkpoints that transformers itself builds, trains a little and saves, one for each layout."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path

import sentencepiece
import tokenizers
import torch
import transformers

import toy_language

ENGLISH, JAPANESE = zip(*toy_language.pairs(1500, seed=1), strict=True)
BART_SHAPE = {
    "d_model": 32,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 40,
    "encoder_layerdrop": 0.0,
    "decoder_layerdrop": 0.0,
    "dropout": 0.0,
    "scale_embedding": True,
    "init_std": 0.1,
}


@dataclass
class Tiny:
    """An English-to-Japanese model, with what transformers needs in order to translate with it."""

    model: object
    tokenizer: object
    prefix: str = ""
    generation: dict = field(default_factory=dict)
    folder: Path = None

    def encode(self, text):
        return self.tokenizer(self.prefix + text)["input_ids"]


def _pieces(path, texts):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*texts, "ガ が パン"]),
        model_writer=model,
        vocab_size=60,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [(processor.id_to_piece(index), processor.get_score(index)) for index in range(3, len(processor))]


def _table(path, first, pieces, last=()):
    # Sorted, so that the ids differ from SentencePiece's own, as they do in real checkpoints.
    tokens = [*first, *sorted({piece for piece, _ in pieces}), *last]
    path.write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
    return len(tokens)


def _marian(scratch, separate=False, tags=(), renormalise=False, **settings):
    source, target = _pieces(scratch / "source.spm", ENGLISH), _pieces(scratch / "target.spm", JAPANESE)
    if separate:
        size = _table(scratch / "vocab.json", ["</s>", "<unk>", "<pad>"], source)
        settings["decoder_vocab_size"] = _table(scratch / "target_vocab.json", ["</s>", "<unk>", "<pad>"], target)
    else:
        size = _table(scratch / "vocab.json", ["</s>", "<unk>"], source + target, [*tags, "<pad>"])
    tokenizer = transformers.MarianTokenizer(
        *(str(scratch / name) for name in ("source.spm", "target.spm", "vocab.json")),
        target_vocab_file=str(scratch / "target_vocab.json") if separate else None,
        separate_vocabs=separate,
        source_lang="eng",
        target_lang="mul" if tags else "ja",
    )
    pad = tokenizer.pad_token_id
    config = transformers.MarianConfig(
        **BART_SHAPE,
        vocab_size=size,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        share_encoder_decoder_embeddings=not separate,
        **settings,
    )
    model = transformers.MarianMTModel(config)
    model.final_logits_bias.normal_(std=0.5)
    model.final_logits_bias[0, pad] = 3  # likely enough that banning it matters
    model.generation_config.update(bad_words_ids=[[pad]], renormalize_logits=renormalise)
    return Tiny(model, tokenizer, prefix=">>jpn<< " if tags else "")


def _fairseq(tokenizer, tag, size):
    config = transformers.M2M100Config(**BART_SHAPE, vocab_size=size, attention_dropout=0.0)
    model = transformers.M2M100ForConditionalGeneration(config)
    return Tiny(model, tokenizer, generation={"forced_bos_token_id": tag})


def _m2m100(scratch):
    pieces = _pieces(scratch / "pieces.model", ENGLISH + JAPANESE)
    size = _table(scratch / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>"], pieces)
    tokenizer = transformers.M2M100Tokenizer(
        str(scratch / "vocab.json"), str(scratch / "pieces.model"), src_lang="en", tgt_lang="ja"
    )
    return _fairseq(tokenizer, tokenizer.get_lang_id("ja"), size + 108)


def _nllb(scratch, legacy=False):
    learner = tokenizers.Tokenizer(tokenizers.models.BPE())
    learner.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    controls = ["<s>", "<pad>", "</s>", "<unk>"]
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=90, special_tokens=controls, show_progress=False)
    learner.train_from_iterator(ENGLISH + JAPANESE, trainer)
    learnt = json.loads(learner.to_str())["model"]
    tokenizer = transformers.NllbTokenizer(
        learnt["vocab"],
        [tuple(merge) for merge in learnt["merges"]],
        src_lang="eng_Latn",
        tgt_lang="jpn_Jpan",
        legacy_behaviour=legacy,
    )
    return _fairseq(tokenizer, tokenizer.convert_tokens_to_ids("jpn_Jpan"), len(tokenizer))


def _t5(scratch, untied=False, **settings):
    pieces = _pieces(scratch / "pieces.model", ENGLISH + JAPANESE)
    controls = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0)]
    tokenizer = transformers.T5Tokenizer(controls + pieces + [("<", -9.0), ("/", -9.0), (">", -9.0)], extra_ids=0)
    config = transformers.T5Config(
        vocab_size=len(tokenizer),
        d_model=32,
        d_kv=16,
        num_heads=3,  # the heads together are wider than the model, as in MADLAD
        d_ff=48,
        num_layers=2,
        dropout_rate=0.0,
        decoder_start_token_id=0,
        relative_attention_max_distance=40,
        tie_word_embeddings=not untied,
        task_specific_params={"translation_en_to_ja": {"prefix": "nine: "}},
        **settings,
    )
    model = transformers.T5ForConditionalGeneration(config)
    if untied:
        model.lm_head.weight = torch.nn.Parameter(0.1 * torch.randn_like(model.lm_head.weight))
    return Tiny(model, tokenizer, prefix="nine: ")


LAYOUTS = {
    "marian": lambda scratch: _marian(scratch, activation_function="swish"),
    "marian-many-targets": lambda scratch: _marian(
        scratch, tags=(">>fra<<", ">>jpn<<"), renormalise=True, activation_function="relu"
    ),
    "marian-separate-vocabularies": lambda scratch: _marian(scratch, separate=True, activation_function="gelu"),
    "m2m100": _m2m100,
    "nllb": _nllb,
    "nllb-legacy": lambda scratch: _nllb(scratch, legacy=True),
    "t5": _t5,
    "t5-gated-untied": lambda scratch: _t5(scratch, untied=True, feed_forward_proj="gated-gelu", num_decoder_layers=3),
}


def build(layout, scratch):
    torch.manual_seed(0)
    tiny = LAYOUTS[layout](scratch)
    optimiser = torch.optim.Adam(tiny.model.parameters(), 6e-3)
    cooling = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.1, 150)
    tag = list(tiny.generation.values())
    for first in [*range(0, 1500, 30)] * 3:
        batch = tiny.tokenizer(
            [tiny.prefix + text for text in ENGLISH[first : first + 30]], padding=True, return_tensors="pt"
        )
        controls = set(tiny.tokenizer.all_special_ids + tag)
        targets = tiny.tokenizer(text_target=list(JAPANESE[first : first + 30]))["input_ids"]
        labels = [
            torch.tensor([*tag, *(token for token in row if token not in controls), tiny.tokenizer.eos_token_id])
            for row in targets
        ]
        optimiser.zero_grad()
        tiny.model(**batch, labels=torch.nn.utils.rnn.pad_sequence(labels, True, -100)).loss.backward()
        optimiser.step()
        cooling.step()
    tiny.folder = scratch / layout
    tiny.model.eval().save_pretrained(tiny.folder)
    tiny.tokenizer.save_pretrained(tiny.folder)
    return tiny
