"""`sokuyaku explain`. Its numbers are compared with transformers' in tests/export."""

import dataclasses
import re

import numpy as np
import pytest
import torch

from sokuyaku import SokuyakuError
from sokuyaku.catalog import BUILTIN
from sokuyaku_export.export import export_bundle, load_checkpoint
from sokuyaku_export.importers import import_checkpoint
from sokuyaku_train.models import model_from, new_model, weights_of
from sokuyaku_train.recipe import Model

SENTENCE = "今日は天気が良いです。"


def test_the_builtin_models_numbers_are_torchs(ja_en):
    found, checkpoint = ja_en.explain(SENTENCE), load_checkpoint(BUILTIN)
    model, seen = model_from(checkpoint.architecture, checkpoint.weights, Model()).eval(), []
    model.encoder.layers[0].register_forward_hook(lambda module, inputs, output: seen.append(output[0]))
    read = [*ja_en.pipeline.direction.start, *found.target_ids[:-1]]
    with torch.no_grad():
        scores = model(torch.tensor([found.source_ids]), torch.tensor([read]))[0].log_softmax(-1)
    np.testing.assert_allclose(found.log_probabilities, scores[range(len(read)), found.target_ids], atol=1e-3)
    np.testing.assert_allclose(found.arrays["encoder.layers.0.feed_forward.sum"], seen[0], atol=2e-3)
    assert [step[0][1] for step in found.candidates] == pytest.approx(scores.max(1).values.exp().tolist(), abs=1e-3)
    assert found.positions[5, :2] == pytest.approx([np.sin(5), np.cos(5)], abs=1e-5)


def test_a_right_translation_scores_above_a_wrong_one(ja_en):
    assert (
        ja_en.explain("私は猫が好きです。", "I like cats.").score
        > ja_en.explain("私は猫が好きです。", "I like dogs.").score + 0.5
    )


def test_words_are_aligned(ja_en):
    found = ja_en.explain("トムは昨日猫を買った。", "Tom bought a cat yesterday.")
    words = {found.translation[slice(*target)]: found.text[slice(*source)] for source, target in found.alignments}
    assert all(
        japanese in words[english] for english, japanese in {"Tom": "トム", "cat": "猫", "yesterday": "昨日"}.items()
    )


@pytest.mark.parametrize("text", ["", "猫、" * 200])
def test_the_length_is_limited(ja_en, text):
    with pytest.raises(SokuyakuError, match="1 to 128 tokens"):
        ja_en.explain(text)


LABEL_FAULTS = """() => [...document.querySelectorAll("svg.map, svg.links")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect(), labels = [...svg.querySelectorAll("text")];
  const boxes = labels.map((label) => label.getBoundingClientRect());
  const meet = (a, b) => a !== b && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  const isCut = (box) => box.left < frame.left - 2 || box.right > frame.right + 2 || box.top < frame.top - 2;
  const isFaulty = (box) => isCut(box) || boxes.some((other) => meet(box, other));
  return labels.filter((_, at) => isFaulty(boxes[at])).map((one) => one.textContent);
})"""


def test_a_long_sentences_labels_can_be_read_and_every_button_has_a_name(en_ja, page, tmp_path):
    en_ja.explain("The international administration of information was recommended. " * 5).save(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert page.evaluate(LABEL_FAULTS) == []
    assert page.get_by_role("button", name=re.compile(r"\S")).count() == page.locator("button").count() > 70


def sections(page):
    return [section.get_attribute("id") for section in page.locator("section").all()]


def test_the_page_draws_and_links_the_words(cli, page, tmp_path):
    text = SENTENCE + "</script><img src=x>"
    assert cli("explain", text, "--from", "ja", "--to", "en", "-o", tmp_path / "page.html").exit_code == 0
    page.goto((tmp_path / "page.html").as_uri())
    assert page.inner_text("#text") == text
    assert sections(page)[2:7] == ["waves", "head", "encoder_attention", "decoder_attention", "cross_attention"]
    shape = load_checkpoint(BUILTIN).architecture
    assert page.locator("#encoder_attention canvas").count() == shape.encoder_layers * (shape.heads + 1)
    assert f"÷ {shape.head_size**0.5:g}" in page.inner_text("#head-table")
    assert "NaN" not in page.inner_text("body")
    page.locator("#cross_attention .links text").first.hover()
    assert page.locator("#cross_attention .lit").count() >= 1
    assert page.locator("#cross_attention .links line[style*=none]").count() > 0


def test_the_page_follows_the_architecture(cli, page, tiny, tmp_path):
    builtin, shape = load_checkpoint(BUILTIN), Model(architecture="gru", width=16)
    recurrent = dataclasses.replace(
        builtin,
        architecture=shape.describe(),
        weights=weights_of(new_model(shape, len(builtin.weights["embedding.weight"]))),
    )
    for checkpoint, expected in [
        (import_checkpoint(str(tiny("t5-gated-untied").folder)), ["bias", "head", "encoder_attention"]),
        (recurrent, ["states", "cross_attention", "candidates"]),
    ]:
        export_bundle(checkpoint, tmp_path / "model", "fp32")
        cli(
            "explain", "one two", "--model", tmp_path / "model", "--from", "en", "--to", "ja", "-o", tmp_path / "p.html"
        )
        page.goto((tmp_path / "p.html").as_uri())
        assert sections(page)[2:5] == expected
        assert "NaN" not in page.inner_text("body")
        assert page.evaluate(LABEL_FAULTS) == []
