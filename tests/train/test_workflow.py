"""Validation, stopping, fine-tuning, distilling and several processes."""

import itertools
import re
import subprocess
import sys

import numpy as np
import pytest
import torch

import toy_language
from sokuyaku import Translator
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_export.importers import import_checkpoint
from sokuyaku_train import learner
from sokuyaku_train.models import model_from
from sokuyaku_train.recipe import Model
from sokuyaku_train.validating import Validator
from toy_language import write_recipe


def write_pairs(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")


@pytest.fixture
def scripted(monkeypatch, tmp_path):
    """scripted(scores) makes validations give those, and returns the weights that they were given."""
    write_pairs(tmp_path / "dev.tsv", toy_language.pairs(5, seed=5, longest=9))

    def install(scores):
        seen = []
        monkeypatch.setattr(
            Validator, "_score", lambda _, checkpoint: seen.append(checkpoint.weights) or scores[len(seen) - 1]
        )
        return seen

    return install


def test_it_stops_early_and_keeps_the_best(cli, tmp_path, scripted):
    seen = scripted([5, 9, 8, 7, 99])
    recipe = write_recipe(tmp_path, 200, 50, "patience = 2\nvalidation_steps = 3", data='dev = "dev.tsv"')
    assert "9.00 at step 6" in cli("train", recipe, "-o", tmp_path / "run").stderr
    assert len(seen) == 4
    assert (load_checkpoint(tmp_path / "run").weights["embedding.weight"] == seen[1]["embedding.weight"]).all()
    assert (tmp_path / "run/curve.png").read_bytes().startswith(b"\x89PNG")


def test_averaging_takes_the_mean_of_the_latest_weights(cli, tmp_path, scripted):
    runs = []
    for average in 1, 2:
        runs.append(scripted(range(9)))
        recipe = write_recipe(tmp_path, 200, 3, f"average = {average}", data='dev = "dev.tsv"')
        assert cli("train", recipe, "-o", tmp_path / f"run{average}").exit_code == 0
    expected = (runs[0][1]["embedding.weight"] + runs[0][2]["embedding.weight"]) / 2
    np.testing.assert_allclose(load_checkpoint(tmp_path / "run2").weights["embedding.weight"], expected, atol=1e-6)


def test_a_time_budget_ends_the_run(cli, tmp_path):
    assert cli("train", write_recipe(tmp_path, 200, 10**9, "minutes = 0.005"), "-o", tmp_path / "run").exit_code == 0
    assert 0.3 <= torch.load(tmp_path / "run/resume.pt")["seconds"] < 30


def test_a_nan_stops_the_run_and_leaves_a_good_checkpoint(cli, tmp_path, monkeypatch):
    losses, token_loss = [], learner.token_loss

    def failing(*arguments):
        losses.append(token_loss(*arguments))
        return losses[-1] * (torch.nan if len(losses) == 4 else 1)

    monkeypatch.setattr(learner, "token_loss", failing)
    result = cli("train", write_recipe(tmp_path, 200, 9, "checkpoint_steps = 1"), "-o", tmp_path / "run")
    assert (result.exit_code, "at step 4" in result.stderr) == (1, True)
    assert all(np.isfinite(weight).all() for weight in load_checkpoint(tmp_path / "run").weights.values())


@pytest.mark.parametrize("layout", ["marian", "marian-separate-vocabularies", "m2m100"])
def test_an_imported_model_is_rebuilt_exactly(layout, tiny):
    checkpoint = import_checkpoint(str(tiny(layout).folder))
    source, target = torch.tensor([[5, 6, 7, 8]]), torch.tensor([[4, 9, 6]])
    expected = tiny(layout).model(input_ids=source, decoder_input_ids=target, use_cache=False).logits
    found = model_from(checkpoint.architecture, checkpoint.weights, Model()).eval()(source, target)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)


def test_fine_tuning_a_marian_bundle_reports_its_gain(tiny, cli, refusal, tmp_path):
    for layout in "marian", "t5":
        export_bundle(import_checkpoint(str(tiny(layout).folder)), tmp_path / layout)
    # The model has learnt to reverse the words; the user wants them in order.
    write_pairs(
        tmp_path / "mine.tsv", [(en, " ".join(ja.split()[::-1])) for en, ja in toy_language.pairs(1500, seed=4)]
    )
    recipe = '[data]\nsource = "en"\ntarget = "ja"\ntrain = "mine.tsv"\n[model]\nstart = "{}"\n'
    (path := tmp_path / "recipe.toml").write_text(
        recipe.format("marian") + "[training]\nbatch_tokens = 400\nepochs = 8\nlearning_rate = 0.01"
    )
    said = cli("train", path, "-o", tmp_path / "run").stderr
    before, after = map(float, re.search(r"Dev BLEU: (\S+) before, (\S+)", said).groups())
    assert after > before + 20
    path.write_text(recipe.format("t5"))
    assert "distil" in refusal("train", path, "-o", tmp_path / "other")


def test_a_student_learns_from_a_teacher_and_sentences_alone(tiny, cli, tmp_path):
    export_bundle(import_checkpoint(str(tiny("marian").folder)), tmp_path / "teacher")
    recipe = write_recipe(tmp_path, epochs=20, data='teacher = "teacher"')
    recipe.write_text(recipe.read_text().replace('["train.en", "train.ja"]', '"train.en"'))
    assert cli("train", recipe, "-o", tmp_path / "run").exit_code == 0
    assert cli("export", tmp_path / "run", "-o", tmp_path / "student").exit_code == 0
    english = [source for source, _ in toy_language.pairs(100, seed=9, longest=4, shortest=3)]
    teacher, student = (Translator(tmp_path / name).translate_batch(english) for name in ("teacher", "student"))
    assert sum(one.text == other.text for one, other in zip(teacher, student, strict=True)) >= 75


def test_two_processes_reach_the_weights_of_one(cli, tmp_path):
    recipe = write_recipe(tmp_path, 300, 1, "bfloat16 = false", "embedding_dropout = 0.0")
    assert cli("train", recipe, "-o", tmp_path / "one").exit_code == 0
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    result = subprocess.run(
        [*launcher, "-m", "sokuyaku", "train", recipe, "-o", tmp_path / "two"], capture_output=True, text=True
    )
    assert "2 x cpu" in result.stderr, result.stderr
    one, two = (load_checkpoint(tmp_path / name).weights for name in ("one", "two"))
    # A key's bias has no true gradient, so Adam magnifies its rounding.
    for name in (name for name in one if name.endswith(".weight")):
        np.testing.assert_allclose(two[name], one[name], atol=5e-4)


def test_calibration_teaches_the_unsure_warning(cli, tmp_path):
    recipe = toy_language.write_recipe(tmp_path, epochs=10, training='[decoding]\ncalibrate = "hard.tsv"')
    hard = [(" ".join(letters), "全然違う") for letters in itertools.permutations("bcdjk", 2)]
    rows = ("\t".join(pair) for pair in [*toy_language.pairs(100, seed=5, longest=4, shortest=2), *hard])
    (tmp_path / "hard.tsv").write_text("\n".join(rows), encoding="utf-8")
    assert cli("train", recipe, "-o", tmp_path / "run").exit_code == 0
    assert cli("export", tmp_path / "run", "-o", tmp_path / "bundle").exit_code == 0
    results = Translator(tmp_path / "bundle").translate_batch(["one two three", "q m"])
    assert [[warning.code for warning in result.warnings] for result in results] == [[], ["unsure"]]


def test_every_run_is_calibrated_and_fine_tuning_keeps_that(cli, tmp_path):
    def warnings(run):
        assert cli("export", tmp_path / run, "-o", tmp_path / "bundle").exit_code == 0
        results = Translator(tmp_path / "bundle").translate_batch(["one two three", "oen wto hrtee"])
        return [sorted({warning.code for warning in result.warnings}) for result in results]

    assert cli("train", write_recipe(tmp_path, epochs=10), "-o", tmp_path / "first").exit_code == 0
    assert warnings("first") == [[], ["unsure"]]
    recipe = write_recipe(tmp_path, 200, model='start = "bundle"')
    assert cli("train", recipe, "-o", tmp_path / "second").exit_code == 0
    assert warnings("second") == [[], ["unsure"]]
    first, second = (load_checkpoint(tmp_path / run).profile.confidence for run in ("first", "second"))
    assert first == second
