"""The text on which int8 is tuned."""

import numpy as np
import pytest
import sentencepiece

import firefox_models
from sokuyaku import Translator
from sokuyaku.bundle import Bundle
from sokuyaku.engine.stepper import Stepper
from sokuyaku_export.quantization.source_text import made_up, pieces_by_frequency, written_in


@pytest.mark.parametrize(
    ("pieces", "source", "letters"),
    [(["▁the", "猫", "s", "▁犬", "."], "ja", "猫犬. "), (["the", "猫", "##s", "."], "en", "thes. #")],
)
def test_made_up_sentences_are_in_the_sources_script(pieces, source, letters):
    assert set("".join(made_up(pieces, source, (30, 9), np.random.default_rng(0)))) == set(letters)


def test_a_sample_is_shared_out_by_script():
    lines = ["iPhone を買ったばかりです。", "The 猫 is here.", "123"]
    assert [written_in(lines, source) for source in ("ja", "en")] == [lines[:1], lines[1:2]]


def test_pieces_come_from_the_source_in_its_own_order(cli, tmp_path):
    _, source, _ = firefox_models.write(tmp_path / "files", split=True)
    cli("import", tmp_path / "files", "-o", tmp_path / "bundle", "--precision", "fp32")
    bundle, model = Bundle.open(tmp_path / "bundle"), sentencepiece.SentencePieceProcessor(model_proto=source)
    tokenizer = Translator(bundle.folder).pipeline.tokenizer
    pieces = pieces_by_frequency(bundle, tokenizer, len(model))
    scores = [model.get_score(model.piece_to_id(piece)) for piece in pieces]
    assert len(pieces) == len(model) - 258  # the bytes, the end and the unknown
    assert scores == sorted(scores, reverse=True)


def test_the_users_sample_is_translated(cli, refusal, tmp_path, monkeypatch):
    _, source, _ = firefox_models.write(tmp_path / "files")
    lines, read, start = firefox_models.sentences(30), [], Stepper.start
    monkeypatch.setattr(Stepper, "start", lambda self, rows, *rest: read.extend(rows) or start(self, rows, *rest))
    command = "import", tmp_path / "files", "-o", tmp_path / "bundle", "--sample", tmp_path / "sample.txt"
    (tmp_path / "sample.txt").write_text("\r\n\r\n".join(lines), encoding="utf-16")
    assert cli(*command).exit_code == 0
    model = sentencepiece.SentencePieceProcessor(model_proto=source)
    assert all([*model.encode(line), 0] in read for line in lines)
    for content, cause in ("猫が好きです。", "script of en"), ("\n", "no sentences"):
        (tmp_path / "sample.txt").write_text(content, encoding="utf-8")
        assert cause in refusal(*command)
