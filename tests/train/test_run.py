"""`sokuyaku train`, from a recipe to a translation."""

from pathlib import Path

import pytest
import torch

import toy_language
from sokuyaku import Translator
from sokuyaku_train.learner import Learner
from sokuyaku_train.models import new_model
from sokuyaku_train.recipe import read_recipe
from toy_language import write_recipe


@pytest.mark.parametrize("decoder", ["self_attention", "ssru"])
def test_a_toy_model_trains_exports_and_translates(decoder, cli, tmp_path):
    assert (
        cli(
            "train", write_recipe(tmp_path, epochs=20, model=f'decoder = "{decoder}"'), "-o", tmp_path / "run"
        ).exit_code
        == 0
    )
    assert cli("export", tmp_path / "run", "-o", tmp_path / "bundle").exit_code == 0
    english, japanese = zip(*toy_language.pairs(100, seed=9, longest=4, shortest=3), strict=True)
    results = Translator(tmp_path / "bundle").translate_batch(english)
    assert sum(result.text == expected for result, expected in zip(results, japanese, strict=True)) >= 95


def test_a_stopped_run_resumes_to_the_same_weights(cli, tmp_path, monkeypatch):
    recipe = write_recipe(tmp_path, count=500, epochs=3, training="checkpoint_steps = 4", model="dropout = 0.2")
    assert cli("train", recipe, "-o", tmp_path / "whole").exit_code == 0
    update, steps = Learner.update, []

    def interrupted(learner, *arguments):
        steps.append(learner.step)
        if len(steps) == 15:
            raise KeyboardInterrupt
        return update(learner, *arguments)

    monkeypatch.setattr(Learner, "update", interrupted)
    assert cli("train", recipe, "-o", tmp_path / "stopped").exit_code == 1
    assert cli("train", recipe, "-o", tmp_path / "stopped").exit_code == 0
    assert steps[14:16] == [14, 12], "it goes on from the last checkpoint"
    whole, stopped = ((tmp_path / name / "weights.safetensors").read_bytes() for name in ("whole", "stopped"))
    assert whole == stopped


def test_a_run_does_not_resume_with_another_recipe_or_corpus(cli, refusal, tmp_path):
    assert cli("train", write_recipe(tmp_path, count=50), "-o", tmp_path / "run").exit_code == 0
    assert "[training]" in refusal("train", write_recipe(tmp_path, count=50, epochs=2), "-o", tmp_path / "run")
    assert "corpus" in refusal("train", write_recipe(tmp_path, count=60), "-o", tmp_path / "run")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("heads = 4", "haeds = 4", "haeds"),
        ("heads = 4", "heads = 5", "8 times `heads`"),
        ("heads = 4", 'heads = "4"', "model.heads"),
        ("heads = 4", 'architecture = "mamba"', "mamba"),
        ("heads = 4", "heads 4", "line 12"),
        ("size = 500", "size = 100", "vocabulary of 100"),
        ('"train.ja"', '"absent.ja"', "absent.ja"),
    ],
)
def test_a_wrong_recipe_is_named_and_nothing_is_written(refusal, tmp_path, old, new, cause):
    recipe = write_recipe(tmp_path, count=50)
    recipe.write_text(recipe.read_text().replace(old, new))
    assert cause in refusal("train", recipe, "-o", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_corpora_of_unequal_length_are_refused(refusal, tmp_path):
    recipe = write_recipe(tmp_path, count=50)
    with (tmp_path / "train.en").open("a") as corpus:
        corpus.write("one more\n")
    line = refusal("train", recipe, "-o", tmp_path / "run")
    assert "train.en has 51 lines but" in line
    assert "train.ja has 50" in line
    assert not (tmp_path / "run").exists()


def test_a_folder_of_other_things_is_not_trained_into(refusal, tmp_path):
    assert "not a run to resume" in refusal("train", write_recipe(tmp_path, count=50), "-o", tmp_path)


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "recipes").rglob("*.toml")), ids=lambda path: path.stem
)
def test_each_shipped_recipe_makes_a_model_that_reads_a_batch(path):
    ids = torch.tensor([[3, 4, 1]])
    assert new_model(read_recipe(path).model, 10)(ids, ids).shape == (1, 3, 10)
