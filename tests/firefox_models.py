"""Writes models with random weights in the files of Firefox Translations.

As a program, it writes one at full size for benchmarks: `python tests/firefox_models.py FOLDER SHAPE VOCABULARY.spm`.
"""

import functools
import io
import itertools
import random
import struct
import sys
from pathlib import Path

import numpy as np
import sentencepiece
import yaml

# Width, feed-forward, encoder layers and decoder layers. All but the first are Mozilla's.
SHAPES = {"toy": (64, 96, 2, 2), "tiny": (256, 1536, 6, 2), "base-memory": (384, 1536, 6, 4), "base": (512, 2048, 6, 2)}
WORDS = ["".join(letters) for letters in itertools.product("bdgkmnprst", "aeiou", "klmnst")]


def sentences(count, seed=1):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(2, 9))) for _ in range(count)]


@functools.cache
def vocabulary(size):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences(3000, seed=size)),
        model_writer=(content := io.BytesIO()),
        hard_vocab_limit=False,
        vocab_size=size,
        eos_id=0,
        unk_id=1,
        bos_id=-1,
        byte_fallback=True,
        minloglevel=2,
    )
    return content.getvalue()


def random_tensors(shape, vocabularies, seed=0):
    """Matrices are [inputs, outputs]. Only whole words are written, so that a text shows its tokens."""
    width, inner, *depths = SHAPES[shape]
    chance, tensors = np.random.default_rng(seed), {}

    def draw(name, rows, columns, size, mean=0):
        tensors[name] = chance.standard_normal((rows, columns), np.float32) * np.float32(size) + np.float32(mean)

    def sublayer(name, norm, *matrices):
        for letter, rows, columns in matrices:
            # Sharp attention and small outputs, with no constant part, keep the tokens apart through the layers.
            draw(
                f"{name}_W{letter}", rows, columns, rows**-0.5 * (2 if letter == "q" else 0.4 if letter in "o2" else 1)
            )
            tensors[f"{name}_W{letter}"] -= tensors[f"{name}_W{letter}"].mean(axis=0)
            if letter:
                draw(f"{name}_b{letter}", 1, columns, 0.05)
        draw(f"{name}_{norm}_ln_scale", 1, width, 0.1, mean=1)
        draw(f"{name}_{norm}_ln_bias", 1, width, 0.05)

    for stack, depth in zip(("encoder", "decoder"), depths, strict=True):
        for layer in (f"{stack}_l{number + 1}" for number in range(depth)):
            attention = "self" if stack == "encoder" else "context"
            sublayer(f"{layer}_{attention}", "Wo", *((letter, width, width) for letter in "qkvo"))
            sublayer(f"{layer}_ffn", "ffn", ("1", width, inner), ("2", inner, width))
            if stack == "decoder":
                sublayer(f"{layer}_rnn", "ffn", ("", width, width), ("f", width, width))
    # Tied tables would otherwise make each token call for itself again.
    tensors[f"{layer}_ffn_ffn_ln_scale"] *= chance.choice(np.float32([-1, 1]), width)
    for name, content in zip(
        ["encoder_Wemb", "decoder_Wemb"] if vocabularies[1:] else ["Wemb"], vocabularies, strict=True
    ):
        pieces = sentencepiece.SentencePieceProcessor(model_proto=content)
        draw(name, len(pieces), width, 2 * width**-0.5)
    draw("decoder_ff_logit_out_b", 1, len(pieces), 0.1)
    for index, piece in enumerate(pieces.id_to_piece(list(range(len(pieces))))):
        if not (piece[0] == "▁" and piece[1:].isalpha()):
            tensors["decoder_ff_logit_out_b"][0, index] = -100
    return tensors


def packed(tensors, settings, int8):
    items = []
    for name, tensor in tensors.items():
        if not int8 or len(tensor) == 1:
            items.append((name, 0x404, tensor.shape, tensor.tobytes()))
            continue
        multiplier = np.float32(63 / np.abs(tensor).max())  # the peer's kernel can saturate on larger weights
        levels = np.rint((tensor if name.endswith("Wemb") else tensor.T) * multiplier).astype(np.int8)
        items.append((name, 0x4101, tensor.shape, levels.tobytes() + multiplier.tobytes()))
        scale = np.float32(127 / 8).tobytes()
        if not name.endswith("Wemb"):
            items.append((f"{name}_QuantMultA", 0x404, (1, 1), scale))
        elif name != "encoder_Wemb":
            items += [(f"{name}_QuantMultA", 0x4101, (1, 1), b"\x7f" + np.float32(8).tobytes())]
            items += [("none_QuantMultA", 0x404, (1, 1), scale)]
    items = [(*item[:3], item[3] + bytes(-len(item[3]) % 256)) for item in items]
    text = yaml.safe_dump(settings).encode() + b"\0"
    items.append(("special:model.yml", 0x101, (len(text),), text))
    head = struct.pack("<2Q", 1, len(items))
    head += b"".join(
        struct.pack("<4Q", len(name) + 1, kind, len(shape), len(data)) for name, kind, shape, data in items
    )
    head += b"".join(item[0].encode() + b"\0" for item in items)
    head += b"".join(struct.pack(f"<{len(item[2])}i", *item[2]) for item in items)
    gap = 256 - (len(head) + 8) % 256
    return head + struct.pack("<Q", gap) + bytes(gap) + b"".join(item[3] for item in items)


def write(folder, shape="toy", int8=True, split=False, vocabularies=None, pair="ende", **changed):
    """Returns what fxtranslate takes: the model, and the two vocabularies."""
    vocabularies = vocabularies or [vocabulary(560), vocabulary(500)][: 1 + split]
    tensors, (width, inner, encoder_layers, decoder_layers) = random_tensors(shape, vocabularies), SHAPES[shape]
    tables = [len(tensor) for name, tensor in tensors.items() if name.endswith("Wemb")]
    settings = {
        "type": "transformer",
        "dim-emb": width,
        "dim-vocabs": [tables[0], tables[-1]],
        "enc-depth": encoder_layers,
        "dec-depth": decoder_layers,
        "dec-cell": "ssru",
        "tied-embeddings": True,
        "tied-embeddings-all": not split,
        "transformer-decoder-autoreg": "rnn",
        "transformer-dim-ffn": inner,
        "transformer-ffn-activation": "relu",
        "transformer-ffn-depth": 2,
        "transformer-heads": 8,
        "transformer-postprocess": "dan",
        "transformer-preprocess": "",
    }
    model = packed(tensors, settings | {name.replace("_", "-"): value for name, value in changed.items()}, int8)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"model.{pair}.intgemm.alphas.bin").write_bytes(model)
    for stem, content in zip(["srcvocab", "trgvocab"] if split else ["vocab"], vocabularies, strict=True):
        (folder / f"{stem}.{pair}.spm").write_bytes(content)
    return model, vocabularies[0], vocabularies[-1]


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2], vocabularies=[Path(sys.argv[3]).read_bytes()])
