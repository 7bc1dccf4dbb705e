"""What the first release stored still opens, whole. It wrote `cases/version-1`, with a model of the toy language."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from sokuyaku import Translator
from sokuyaku.vectors import Vectors

STORED = Path(__file__).parent / "cases/version-1"
EXPECTED = {"one two three": "さん に いち", "nine four": "よん きゅう", "six": "ろく"}


def translations(bundle, **options):
    return {text: Translator(bundle, **options).translate(text).text for text in EXPECTED}


@pytest.mark.parametrize("device", ["cpu", "portable"])
def test_a_bundle_translates(device):
    assert translations(STORED / "bundle", device=device) == EXPECTED


def test_a_bundle_verifies_explains_and_places_tags(cli):
    assert cli("models", "verify", STORED / "bundle").exit_code == 0
    translator = Translator(STORED / "bundle")
    assert translator.explain("nine four").translation == EXPECTED["nine four"]
    assert translator.translate("one <b>two</b> three").text.count("<b>") == 1


@pytest.mark.parametrize("name", ["bundle", "run"])
def test_a_bundle_and_a_run_export(cli, tmp_path, name):
    assert cli("export", STORED / name, "-o", tmp_path / "new").exit_code == 0
    assert translations(tmp_path / "new") == EXPECTED


def test_a_stopped_run_goes_on(cli, tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    assert torch.load(run / "resume.pt")["learner"]["step"] == 380
    # Its corpus has a pair that was dropped then, and would be kept now.
    for _ in range(2):
        assert cli("train", STORED / "recipe.toml", "-o", run).exit_code == 0
    assert torch.load(run / "resume.pt")["learner"]["step"] == 400
    assert cli("export", run, "-o", tmp_path / "new").exit_code == 0
    assert translations(tmp_path / "new") == EXPECTED


def test_a_vector_folder_opens():
    vectors, rows = Vectors.load(STORED / "vectors"), (STORED / "vectors.txt").read_text().splitlines()[1:]
    assert vectors.words == [row.split()[0] for row in rows]
    np.testing.assert_array_equal(vectors.matrix, np.array([row.split()[1:] for row in rows], np.float32))
    assert len(vectors.predict("one", count=9)) == 9
