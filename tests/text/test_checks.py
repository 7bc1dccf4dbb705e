"""The public checks, and what they do to a model's hypotheses."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sokuyaku
from processes import run_python
from sokuyaku import SokuyakuError, Translator
from sokuyaku.engine.batching import Workers
from sokuyaku.engine.search import Hypothesis
from sokuyaku.languages.records import RECORDS
from sokuyaku.pipeline.unwritable import MissingCapitals
from warned import outcome


def codes(source, translation, target, **options):
    return [found.code for found in sokuyaku.check(source, translation, source="en", target=target, **options)]


@pytest.mark.parametrize(
    ("source", "target", "translation"),
    [
        ("5 million people", "es", "5 millones de personas"),
        ("5 million people", "ko", "500만 명"),
        ("300 million people", "zh-Hans", "3亿人"),
        ("300 million people", "zh-Hant", "3億人"),
        ("It rose 50%", "tr", "%50 arttı"),
        ("The OECD said so", "fr", "L'OCDE l'a dit"),
        ("1 billion", "de", "1 Milliarde"),
        ("It is 30 feet high", "de", "Es ist 9 Meter hoch"),
        ("In 2018", "th", "ในปี 2561"),
        ("with 3 cats", "ru", "с тремя кошками"),
        ('<a title="Cats">Cats</a>', "de", '<a title="Katzen">Katzen</a>'),
        ("{n, plural, one {# cat} other {# cats}}", "ja", "{n, plural, other {猫#匹}}"),
        ("Google Chrome", "ja", "Google Chrome"),
        ("12 cats", "xx", "12 miao"),
    ],
)
def test_a_sound_translation(source, target, translation):
    assert codes(source, translation, target) == []


@pytest.mark.parametrize(
    ("source", "target", "translation", "code"),
    [
        ("It is -5 °C.", "de", "Es sind 5 °C.", "number"),
        ("1 billion", "de", "1 Billion", "number"),
        ("1,250 cats", "de", "1,250 Katzen", "number"),
        ("It is 30 feet high", "de", "Es ist 30 Meter hoch", "unit"),
        ("Wait 5 minutes", "ja", "5時間待つ", "unit"),
        ("Hello {name}", "pt-BR", "Olá {nome}", "placement"),
        ("Hello :name", "de", "Hallo", "placement"),
        ("%s has %d", "de", "%d hat %s", "placeholder-order"),
        ("Open the file now", "de", "Open the file now", "untranslated"),
        ("No connection to the internet", "de", "The hotel is close to the beach and the staff", "untranslated"),
        ("Good morning to you", "ru", "Have a very nice morning", "untranslated"),
        ("Go (now)", "de", "Geh (jetzt", "unbalanced"),
        ("a > b", "de", "a ist b", "symbol"),
    ],
)
def test_a_fault(source, target, translation, code):
    assert set(codes(source, translation, target)) == {code}


def test_keep_and_bad_arguments():
    assert codes("Use Acme", "Nimm Akme", "de", keep=["Acme"]) == ["placement"]
    for arguments in (5, "a", "de"), ("a", "b", None), ("a" * 30_000, "b", "de"), ("1 " * 301, "b", "de"):
        with pytest.raises(SokuyakuError):
            codes(*arguments)


def test_it_needs_no_model():
    run_python(
        "import sys, sokuyaku; assert sokuyaku.check('a 3', 'b 2', source='en', target='de');"
        "assert 'onnxruntime' not in sys.modules"
    )


def test_the_command(cli, refusal, tmp_path):
    (path := tmp_path / "de.po").write_text(
        'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "5 cats"\nmsgstr "5 Katzen"\n\nmsgid "Hi %s"\nmsgstr "Hallo"\n'
    )
    result = cli("check", path, "--from", "en", "--to", "de-DE")
    assert (result.exit_code, result.stdout) == (1, f"{path}:7: [placement] The translation lacks “%s”\n")
    assert json.loads(cli("check", path, "--from", "en", "--to", "de", "--json").stdout)["source"] == "Hi %s"
    assert "neither" in refusal("check", path, "--from", "en", "--to", "fr")
    (path := tmp_path / "a.tsv").write_text("de\ten\n5 Katzen\t5 cats\n")
    assert cli("check", path, "--from", "en", "--to", "de").exit_code == 0


@pytest.mark.parametrize(("behind", "winner"), [(2, "I have 3 cats."), (20, "I have some cats.")])
def test_a_doubtful_check_costs_some_score_and_is_no_veto(monkeypatch, ja_en, behind, winner):
    def decode(workers, sources, how, progress):
        written = {"I have some cats.": -1.0, "I have 3 cats.": -1.0 - behind}
        encode = ja_en.pipeline.tokenizer.encode
        return [[Hypothesis(tuple(encode(text)), total, 6, total / 6, True) for text, total in written.items()]] * len(
            sources
        )

    monkeypatch.setattr(Workers, "decode", decode)
    assert outcome(ja_en, "猫が3匹います。") == (winner, ["number"] * (behind > 8))


@pytest.mark.parametrize(
    "wrong",
    [
        "No internet connection is available.",
        "The hotel is close to the beach.",
        "ホテルは駅に近く、部屋は広くて、朝食もおいしく、係の人はとても親切で、また泊まりたいと思える最高の滞在でした。",
    ],
)
def test_a_copy_another_language_or_an_invention_is_retried_and_else_refused(fake_model, en_ja, wrong):
    source = "No internet connection is available."
    fake_model(lambda text, beam: wrong if beam == 4 else "接続がありません。")
    assert outcome(en_ja, source) == ("接続がありません。", [])
    fake_model(lambda text, beam: wrong)
    assert outcome(en_ja, source) == (source, ["untranslated"])


def test_a_capital_that_the_vocabulary_lacks_is_restored():
    class Vocabulary:
        table = ("<unk>", "▁", "ffnen", "▁öffnen", "ö", "ä", "▁Sie", "x")

        def pieces(self, ids, as_target):
            return [self.table[index] for index in ids]

        def decode(self, ids):
            return "".join(self.table[index] for index in ids if index).replace("▁", " ").strip()

        def locate(self, word, as_target):
            known = {"öffnen": [3], "äffnen": [5, 2], "ö": [4], "ä": [5], "öx": [4, 7], "äx": [5, 7]}
            return known.get(word, [0]), []

    capitals = MissingCapitals(Vocabulary(), 0)
    assert (capitals.restored([1, 0, 2, 6]), capitals.restored([1, 0, 7])) == ("Öffnen Sie", None)


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("はい。猫が3匹います。はい。", "I have cats."),
        ("はい。<b>猫が3匹います。</b>はい。", "I have cats."),
        ("**はい。**猫が3匹います。", "I have cats."),
        ("はい。{n, select, other {猫が3匹います。}}", "I have cats."),
    ],
)
def test_a_warning_names_its_sentence_and_offsets(fake_model, ja_en, source, sentence):
    fake_model(lambda text, beam: "Yes." if "はい" in text else "I have cats.")
    result = ja_en.translate(source)
    (found,) = (one for one in result.warnings if one.code == "number")
    assert (result.text[slice(*found.span)], result.segments[found.segment].source) == (sentence, "猫が3匹います。")


def test_a_result_says_whether_it_can_be_unsure(ja_en):
    assert [ja_en.translate("はい。", raw=raw).calibrated for raw in (False, True)] == [True, False]


def test_each_sentence_of_a_mixed_text_is_translated_from_its_own_language(cats):
    with Translator(source="auto", target="en") as translator:
        source = "Good morning to all of you, my dear friends.\n- 私は猫が好きです。\nSee you."
        result = translator.translate(source)
        assert (result.text, result.route) == (source.replace("私は猫が好きです。", cats), ("ja", "en"))
        assert "".join(piece.text for piece in translator.stream(source)) == result.text


PIECES = [
    *"0159.,:-%$€¥°万億千割 ()「」\"'*_#{}/",
    "000",
    " million",
    " mil ",
    "km",
    " feet",
    "平成",
    "年",
    "十",
    "元",
    "٣",
    "½",
    "cat",
]


@given(*[st.lists(st.sampled_from(PIECES), max_size=12).map("".join)] * 2, st.sampled_from([*RECORDS, "xx"]))
@settings(max_examples=400)
def test_any_two_texts_can_be_checked_and_equal_numbers_never_differ(source, translation, code):
    sokuyaku.check(source, translation, source="ja", target=code)
    assert not {"number", "unit", "placement"} & {
        one.code for one in sokuyaku.check(source, source, source=code, target=code)
    }
