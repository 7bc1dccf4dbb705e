"""Real checkpoints, about 550 MB to download. Run them with `pytest -m hub`."""

import functools

import pytest
import transformers

from sokuyaku import Translator
from sokuyaku.engine.batching import length_limit
from stepping import forced_scores, largest_gap

pytestmark = pytest.mark.hub
SENTENCES = [
    "The house is wonderful.",
    "Prices rose by 3.5 per cent in March, the statistics office said on Tuesday.",
    "Where can I buy a ticket?",
    "Although it had rained all night, the match started on time and nobody left before the end.",
    "Thank you!",
]


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_fp32_equals_transformers(name, cli, tmp_path):
    assert cli("import", name, "-o", tmp_path / "out", "--precision", "fp32").exit_code == 0
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    sources = [tokenizer(f"translate English to German: {text}", return_tensors="pt").input_ids for text in SENTENCES]
    decode = functools.partial(tokenizer.batch_decode, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    with Translator(tmp_path / "out", source="en", target="de") as translator:
        for beam in 1, 4:
            # flan-t5-small loops on one of them, so both sides need the same limit.
            outputs = [model.generate(ids, num_beams=beam, max_new_tokens=length_limit(ids.numel())) for ids in sources]
            expected = decode([output[0] for output in outputs])
            assert [result.text for result in translator.translate_batch(SENTENCES, beam=beam, raw=True)] == expected

    def reference(source, target):
        return model(input_ids=source, decoder_input_ids=target).logits[:, -1].log_softmax(-1)

    ids = range(3, 32000)
    assert largest_gap(tmp_path / "out", reference, [5, 40], 2, 12, ids, ids, model.config.vocab_size) < 5e-3


def test_int8_scores_each_token_and_the_end_as_transformers_does(cli, tmp_path):
    name = "google-t5/t5-small"
    assert cli("import", name, "-o", tmp_path / "out").exit_code == 0
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    for text in SENTENCES:
        source = tokenizer(f"translate English to German: {text}", return_tensors="pt").input_ids
        target = model.generate(source, num_beams=1, max_new_tokens=60)
        logits = model(input_ids=source, decoder_input_ids=target[:, :-1]).logits[0].detach()
        expected = logits.log_softmax(-1).gather(1, target[0, 1:, None])[:, 0].numpy()
        assert forced_scores(tmp_path / "out", source.tolist(), target.tolist()) == pytest.approx(expected, abs=0.5)


def test_t5_small_knows_its_languages(cli, tmp_path):
    assert cli("import", "google-t5/t5-small", "-o", tmp_path / "t5").exit_code == 0
    translate = functools.partial(cli, "translate", "--model", tmp_path / "t5", "--from", "en")
    # The example in transformers' documentation of this model.
    assert translate("--to", "de", "The house is wonderful.").stdout == "Das Haus ist wunderbar.\n"
    assert "maison" in translate("--to", "fr", "The house is wonderful.").stdout
    assert "[unreadable]" in translate("--to", "de", "The word 猫 means cat.").stderr


def test_get_installs_t5_small(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("SOKUYAKU_MODELS", str(tmp_path))
    assert "242 MB to download, licence apache-2.0" in cli("get", "en-de", "--choice", "t5-small").stderr
    assert "Katze" in cli("translate", "私は猫が好きです。", "--from", "ja", "--to", "de").stdout
    assert cli("models", "verify", "en-de").exit_code == 0
