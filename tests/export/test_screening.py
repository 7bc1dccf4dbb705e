"""The output layer's screen, on made-up tables as large as real ones."""

import msgspec
import numpy as np
import pytest
import torch

from sokuyaku.bundle import Bundle
from sokuyaku.catalog import BUILTIN
from sokuyaku.engine.stepper import load_stepper
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_export.quantization.screening import fit_screen
from sokuyaku_train.models.transformer import Transformer
from sokuyaku_train.recipe import Model

SIZE, WIDTH = 24_001, 288  # neither the table nor a quarter of its width fills whole blocks


def test_a_table_that_no_low_rank_fits_gets_no_screen():
    random = np.random.default_rng(0)
    table, decoded = (random.standard_normal((rows, 512), np.float32) for rows in (SIZE, 2000))
    assert fit_screen(table, np.zeros(SIZE, np.float32), decoded) is None


def test_a_sample_with_no_variety_gets_no_screen():
    random = np.random.default_rng(0)
    table = random.standard_normal((SIZE, 8), np.float32) @ random.standard_normal((8, WIDTH), np.float32)
    varied = random.standard_normal((2000, WIDTH), np.float32)
    assert fit_screen(table, np.zeros(SIZE, np.float32), varied)
    assert fit_screen(table, np.zeros(SIZE, np.float32), varied[:10].repeat(200, axis=0)) is None


def test_a_screened_graph_finds_torchs_best_tokens_rare_ones_too(tmp_path):
    torch.manual_seed(0)
    shape = Model(width=WIDTH, encoder_layers=1, decoder_layers=1).describe()
    model, builtin = Transformer(shape, SIZE, 32, padding_id=0).eval(), load_checkpoint(BUILTIN)
    # With its layers at their start, the model repeats its input, so any token can be made the best.
    model.embedding.weight.data = torch.nn.functional.normalize(torch.randn(SIZE, 48) @ torch.randn(48, WIDTH))
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    # Each token leads to another, so that export's sample is varied.
    weights["output.weight"] = np.roll(weights["embedding.weight"], 7, axis=0)
    banning = msgspec.structs.replace(shape, banned_ids=(SIZE - 1,))
    manifest = export_bundle(Checkpoint(banning, builtin.profile, weights, builtin.vocabulary), tmp_path / "out")
    assert "screen_miss_rate" in manifest.scores

    tokens = list(range(SIZE - 8, 0, -300))
    decoding = load_stepper(Bundle.open(tmp_path / "out"), threads=1).start([[5, 1]] * len(tokens), 1, 3)
    logits = (
        model(torch.tensor([[5, 1]] * len(tokens)), torch.tensor(tokens)[:, None])[:, 0].roll(7, 1)[:, :-1].detach()
    )
    for (scores, ids), expected in zip(decoding.step(tokens), logits, strict=True):
        # Two good tokens may share a block, of which only the better is rescored.
        assert expected[ids[0]] >= expected.max() - 0.2
        assert expected[ids[2]] >= expected.topk(5).values[-1] - 0.2
        assert scores[0] == pytest.approx(float(expected.log_softmax(0)[ids[0]]), abs=0.2)
        assert np.subtract(scores, scores[0]) == pytest.approx(expected[ids] - expected[ids[0]], abs=0.2)
