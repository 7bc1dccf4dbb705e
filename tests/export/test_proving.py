"""Export measures each bundle, on models that are made to break what it would assume."""

import re
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
import torch

import toy_language
from sokuyaku import Translator
from sokuyaku.bundle import Bundle, Habits
from sokuyaku.catalog import BUILTIN
from sokuyaku_export.checkpoint import Checkpoint
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_export.importers import import_checkpoint
from sokuyaku_export.proving.habits import measure_habits, measure_margin
from sokuyaku_export.proving.trial import Exercise, hold_out
from sokuyaku_export.quantization import screening
from sokuyaku_export.samples import sample_sentences
from sokuyaku_export.writing import amended
from sokuyaku_train.models.transformer import Transformer
from sokuyaku_train.recipe import Model

SAMPLE = list(dict.fromkeys(english for english, _ in toy_language.pairs(80, seed=9)))
INTO_ENGLISH = [Exercise("ja", "en", "model-written", sample_sentences("ja"))]


@pytest.fixture
def checkpoint(tiny):
    return import_checkpoint(str(tiny("marian").folder))


def translations(folder, lines):
    return [result.text for result in Translator(folder).translate_batch(lines, beam=1, raw=True)]


def test_the_recorded_agreement_is_what_users_get(checkpoint, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SOKUYAKU_MODELS", str(tmp_path))
    agreement = export_bundle(checkpoint, tmp_path / "int8", sample=SAMPLE).agreement
    assert export_bundle(checkpoint, tmp_path / "fp32", "fp32").agreement is None
    tuned_on, held = hold_out(SAMPLE)
    assert sorted(tuned_on + held) == sorted(SAMPLE)
    same = np.equal(translations(tmp_path / "int8", held), translations(tmp_path / "fp32", held))
    assert (agreement.text, agreement.sentences, agreement.given_up) == ("sample", len(held), ())
    assert agreement.same_outputs == pytest.approx(same.mean(), abs=1e-3)
    assert 0 < agreement.gap < 0.1
    assert re.search(rf"^int8\t.*\t{agreement.same_tokens:.1%} of fp32's tokens$", cli("models").stdout, re.MULTILINE)


def test_a_model_that_outgrows_its_fixed_scales_gets_one_for_each_row(checkpoint, tmp_path):
    # Tuning sees only the source's script, and this word comes only in the lines that are held out.
    ids = msgspec.json.decode(checkpoint.vocabulary["vocab.json"])
    table = checkpoint.weights["embedding.weight"]
    loud = table.copy()
    loud[ids["<unk>"]] *= 6
    weights = checkpoint.weights | {"embedding.weight": loud, "target_embedding.weight": table}
    held = hold_out(SAMPLE)[1]
    sample = [f"{line} ☃" if line in held else line for line in SAMPLE]
    manifest = export_bundle(replace(checkpoint, weights=weights), tmp_path / "out", sample=sample)
    assert (manifest.precision, manifest.agreement.given_up) == ("int8", ("fixed scales",))


def test_a_model_that_int8_cannot_hold_stays_in_fp32_and_the_command_says_so(checkpoint, cli, tmp_path):
    # Two equal units cancel, with weights so large that all the others round to nothing.
    name = "decoder.layers.1.feed_forward"
    for part in "weight", "bias":
        checkpoint.weights[f"{name}.input.{part}"][1] = checkpoint.weights[f"{name}.input.{part}"][0]
    checkpoint.weights[f"{name}.output.weight"][:, :2] = 200, -200
    checkpoint.save(tmp_path / "run")
    assert "does without: fixed scales, int8" in cli("export", tmp_path / "run", "-o", tmp_path / "out").stderr
    export_bundle(checkpoint, tmp_path / "exact", "fp32")
    assert Bundle.open(tmp_path / "out").manifest.precision == "fp32"
    assert translations(tmp_path / "out", SAMPLE) == translations(tmp_path / "exact", SAMPLE)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["exact", "out", "run"]


def test_a_screen_that_fails_on_other_sentences_is_given_up(monkeypatch, tmp_path):
    monkeypatch.setattr(screening, "_MOST_MISSES", 1)  # as if it had done well on the sentences that it was fitted to
    torch.manual_seed(0)
    shape, builtin = Model(width=128, encoder_layers=1, decoder_layers=1).describe(), load_checkpoint(BUILTIN)
    weights = {name: tensor.numpy() for name, tensor in Transformer(shape, 24_001, 32, 0).state_dict().items()}
    weights["output.weight"] = np.random.default_rng(0).standard_normal((24_001, 128), np.float32) / 4
    manifest = export_bundle(Checkpoint(shape, builtin.profile, weights, builtin.vocabulary), tmp_path / "out")
    assert (manifest.precision, manifest.agreement.given_up, manifest.scores) == ("int8", ("screen",), {})


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda text: text, Habits(stand_in="X", copies_names=True)),
        (lambda text: text.replace("X", "\N{CYRILLIC CAPITAL LETTER HA}"), Habits(stand_in="Q", copies_names=True)),
        (lambda text: re.sub("[XQ]|Harbor", "", text), Habits(stand_in="W", copies_names=False)),
        (lambda text: "", Habits(stand_in="X", copies_names=False)),
    ],
)
def test_the_habits_are_those_of_the_model(write, expected):
    trial = SimpleNamespace(translate=lambda _, sentences: list(map(write, sentences)))
    assert measure_habits(trial, INTO_ENGLISH) == expected


@pytest.mark.parametrize(("behind", "expected"), [(0.5, 1), (1.2, 1.5), (9, None)])
def test_the_margin_keeps_a_winner_that_starts_behind(behind, expected):
    def decode(exercise, beam, length_penalty, margin=np.inf):
        return [SimpleNamespace(score=-1 if margin > behind else -2) for _ in exercise.sentences]

    assert measure_margin(SimpleNamespace(decode=decode), INTO_ENGLISH) == expected


def test_the_pipeline_follows_the_habits(bundle, fake_model):
    text, written = "{name}はBlue HarborでQ3の話をした。", "Q1 spoke of X3 at Blue Harbor."
    read = fake_model(lambda *_: written)
    amended(Bundle.open(bundle), habits=Habits(stand_in="Q", copies_names=True))
    assert Translator(bundle, source="ja").translate(text).text == "{name} spoke of Q3 at Blue Harbor."
    assert read == ["Q1はBlue HarborでX3の話をした。"]
