"""The library, with the built-in model."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from processes import run_python
from sample_sentences import SENTENCES
from sokuyaku import SokuyakuError, Translator


def test_japanese_to_english(ja_en):
    result = ja_en.translate("私は猫が好きです。")
    assert re.fullmatch(r"I (like|love) cats\.", result.text)
    assert result.warnings == result.alternatives == []
    assert -2 < result.score < 0


def test_english_to_japanese(en_ja):
    assert re.search("猫[がは]好き", en_ja.translate("I like cats.").text)


def test_sentences_are_translated_apart_and_spaced_as_the_target_is(ja_en, en_ja):
    for translator, sources, gap_in, gap_out in [
        (ja_en, ["私は猫が好きです。", "トムは医者です。"], "", " "),
        (en_ja, ["I like cats.", "Tom is a doctor."], " ", ""),
    ]:
        result = translator.translate(gap_in.join(sources))
        assert [segment.source for segment in result.segments] == sources
        assert result.text == gap_out.join(translator.translate(source).text for source in sources)
        assert len(translator.translate(gap_in.join(sources), split=False).segments) == 1


def test_line_ends_and_indents_survive(ja_en, cats):
    assert ja_en.translate("  私は猫が好きです。\r\n\r\n\t私は猫が好きです。 \n").text == f"  {cats}\r\n\r\n\t{cats} \n"


@pytest.mark.parametrize("text", ["", " \n", "12345", "---", "😀"])
def test_text_without_letters_comes_back_as_it_is(ja_en, text):
    result = ja_en.translate(text)
    assert (result.text, result.segments, result.warnings) == (text, [], [])


@pytest.mark.parametrize("split", [True, False])
def test_all_of_an_over_long_sentence_is_translated(ja_en, split):
    text = "私は猫が好きで、" * 150 + "トムは医者です。"
    result = ja_en.translate(text, split=split)
    assert "".join(segment.source for segment in result.segments) == text
    assert all(segment.source[-1] in "、。" and segment.text for segment in result.segments)
    assert "doctor" in result.segments[-1].text


def test_alternatives_differ_and_are_ranked(ja_en):
    result = ja_en.translate("私は猫が好きです。トムは医者です。", beam=1, alternatives=3)
    assert len({result.text, *(other.text for other in result.alternatives)}) == 4
    scores = [result.score, *(other.score for other in result.alternatives)]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("beam", [1, 4])
def test_a_translation_does_not_depend_on_its_neighbours_or_the_threads(ja_en, beam):
    alone = [ja_en.translate(sentence, beam=beam) for sentence in SENTENCES]
    for threads in 1, 3:
        together = Translator("ja-en", threads=threads).translate_batch(SENTENCES, beam=beam)
        assert [result.text for result in together] == [result.text for result in alone]
        assert [result.score for result in together] == pytest.approx([result.score for result in alone], abs=1e-6)


def test_threads_may_share_a_translator(ja_en):
    with ThreadPoolExecutor(4) as pool:
        texts = [result.text for result in pool.map(ja_en.translate, SENTENCES)]
    assert texts == [result.text for result in ja_en.translate_batch(SENTENCES)]


def test_progress_adds_up_to_the_number_of_texts(ja_en):
    counts = []
    ja_en.translate_batch(["", "".join(SENTENCES), *SENTENCES], progress=counts.append)
    assert sum(counts) == len(SENTENCES) + 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda t: t.translate("猫", beam=0), "beam"),
        (lambda t: t.translate("猫", beam=2.5), "beam"),
        (lambda t: t.translate("猫", alternatives=1000), "alternatives"),
        (lambda t: t.translate("猫", length_penalty=float("nan")), "length_penalty"),
        (lambda t: t.translate(b"cat"), "bytes"),
        (lambda t: t.translate("猫\udc80"), "surrogate"),
        (lambda t: t.translate("猫" * 10_000_001), "10,000,000"),
        (lambda t: t.translate("猫、" * 2000, raw=True), "1,024"),
        (lambda t: t.translate_batch("猫"), "list of texts"),
        (lambda t: Translator("ja-de"), "not to 'de'"),
        (lambda t: Translator("ja-ja"), "both ja"),
        (lambda t: Translator("ja-en", source="en"), "contradicts"),
        (lambda t: Translator("builtin"), "choose the source and target"),
        (lambda t: Translator("ja-en", threads=0), "threads"),
        (lambda t: Translator("ja-en", device="tpu"), "device must be"),
        (lambda t: t.translate("猫", beams=2), "no option 'beams'"),
    ],
)
def test_a_wrong_call_names_its_cause(ja_en, call, cause):
    with pytest.raises(SokuyakuError, match=cause):
        call(ja_en)


def test_a_closed_translator_says_so():
    with Translator("builtin", target="EN") as translator:
        assert translator.source == "ja"
    with pytest.raises(SokuyakuError, match="closed"):
        translator.translate("猫")


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_follow_the_cores_that_the_process_may_use():
    script = """
import os, sokuyaku
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(sokuyaku.Translator("ja-en").threads)
"""
    assert run_python(script).stdout == "1\n"


def test_translating_is_light_silent_and_without_telemetry():
    script = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
import sokuyaku
sokuyaku.Translator("en-ja").translate("Hello.")
print(sorted({"torch", "onnx", "transformers", "huggingface_hub"} & set(sys.modules)))
"""
    result = run_python(script)
    assert (result.stdout, result.stderr) == ("1\n[]\n", "")
