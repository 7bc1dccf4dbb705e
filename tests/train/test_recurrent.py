"""The RNNs' exported graphs against torch, and whether they learn."""

import pytest
import torch

import toy_language
from sokuyaku import Translator
from sokuyaku.catalog import BUILTIN
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import load_checkpoint
from sokuyaku_export.graphs.scales import Scales
from sokuyaku_export.writing import write_bundle
from sokuyaku_train.models import PADDING, new_model, weights_of
from sokuyaku_train.recipe import Model
from stepping import largest_gap

SIZE = 8192


@pytest.mark.parametrize("cell", ["lstm", "gru"])
@pytest.mark.parametrize(
    ("attention", "reverse"), [("none", False), ("none", True), ("bahdanau", False), ("luong", False)]
)
def test_cached_graphs_match_torch_at_every_step(cell, attention, reverse, tmp_path):
    torch.manual_seed(0)
    shape = Model(architecture=cell, attention=attention, reverse_source=reverse, width=16, encoder_layers=2)
    model, builtin = new_model(shape, SIZE).eval(), load_checkpoint(BUILTIN)
    for parameter in model.parameters():
        parameter.data *= 2
    (tmp_path / "out").mkdir()
    write_bundle(
        Checkpoint(shape.describe(), builtin.profile, weights_of(model), builtin.vocabulary),
        tmp_path / "out",
        "fp32",
        Scales(),
    )

    def reference(source, target):
        padded = torch.nn.functional.pad(source, (0, 3), value=PADDING)
        return model(padded, target)[:, -1].log_softmax(-1)

    for device in "cpu", "portable":
        assert largest_gap(tmp_path / "out", reference, [8, 1, 5], 2, 11, range(SIZE), range(SIZE), SIZE, device) < 1e-3


@pytest.mark.parametrize(("cell", "attention"), [("lstm", "luong"), ("gru", "bahdanau")])
def test_an_rnn_learns_and_translates_in_int8(cell, attention, cli, tmp_path):
    model = f'architecture = "{cell}"\nattention = "{attention}"'
    assert (
        cli("train", toy_language.write_recipe(tmp_path, epochs=20, model=model), "-o", tmp_path / "run").exit_code == 0
    )
    assert cli("export", tmp_path / "run", "-o", tmp_path / "bundle").exit_code == 0
    english, japanese = zip(*toy_language.pairs(100, seed=9, longest=4, shortest=3), strict=True)
    translator = Translator(tmp_path / "bundle")
    results = translator.translate_batch(english)
    assert sum(result.text == expected for result, expected in zip(results, japanese, strict=True)) >= 90
    assert translator.translate("one <b>two</b> three").text == "さん <b>に</b> いち"
    explanation = translator.explain("one two three")
    assert explanation.cross_attention.shape == (1, 1, len(explanation.target_ids), len(explanation.source_ids))
    assert explanation.encoder_attention is explanation.positions is None
