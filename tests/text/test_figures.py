"""Digits that are raised, lowered or otherwise set apart never join their neighbours."""

import io

import docx
import pytest


@pytest.mark.parametrize("figure", ["10⁶", "10⁻³", "H₂O", "CO₂", "m²", "50km²", "1½", "50¹"])
def test_raised_and_lowered_digits_are_kept(fake_model, en_ja, figure):
    calls = fake_model(lambda text, beam: "X1です")
    assert en_ja.translate(f"It is {figure} now").text == f"{figure}です"
    assert calls == ["It is X1 now"]


@pytest.mark.parametrize("name", ["a.html", "a.md", None])
@pytest.mark.parametrize(
    "figure",
    [
        "50<sup>1</sup>",
        "10<sup>-6</sup>",
        "H<sub>2</sub>O",
        "C<sub>6</sub>H<sub>12</sub>O<sub>6</sub>",
        "m<sup>2</sup>",
        "<del>100</del><ins>80</ins>",
        '50<sup><a href="#n">1</a></sup>',
        "<b>1</b>00",
    ],
)
def test_digits_stay_in_their_own_tags(fake_model, en_ja, figure, name):
    calls, text = fake_model(lambda text, beam: "X1です"), f"It is {figure} now"
    found = en_ja.translate_document(text.encode(), name).content.decode() if name else en_ja.translate(text).text
    assert (found, calls) == (f"{figure}です", ["It is X1 now"])


@pytest.mark.parametrize("mark", ["¹", "<sup>1</sup>"])
def test_a_footnotes_number_is_no_part_of_its_word(fake_model, en_ja, mark):
    calls = fake_model(lambda text, beam: "猫が好き")
    assert (en_ja.translate(f"I like cats{mark}").text, calls) == (f"猫が好き{mark}", ["I like cats"])


def test_numbers_at_the_edges_of_longer_tags_stay_apart(fake_model, en_ja):
    calls = fake_model(lambda text, beam: "元は100、今は80")
    en_ja.translate("It <del>was 100</del><ins>80 now</ins>")
    assert calls == ["It was 100 80 now"]


def test_with_the_built_in_model(en_ja):
    assert "50<sup>1</sup>" in en_ja.translate("The ticket costs $50<sup>1</sup>.").text


def test_in_word(fake_model, en_ja):
    fake_model(lambda text, beam: "X1を飲む")
    paragraph = (document := docx.Document()).add_paragraph("Drink H")
    paragraph.add_run("2").font.subscript = True
    paragraph.add_run("O daily")
    document.save(content := io.BytesIO())
    (found,) = docx.Document(io.BytesIO(en_ja.translate_document(content.getvalue(), "a.docx").content)).paragraphs
    assert (found.text, [run.text for run in found.runs if run.font.subscript]) == ("H2Oを飲む", ["2"])
