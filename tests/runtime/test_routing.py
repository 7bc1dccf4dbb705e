"""Installed models, --from auto, and the way through English."""

import pytest

from relabelled import install_as
from sokuyaku import SokuyakuError, Translator
from sokuyaku.detecting import detect


@pytest.fixture
def english_to_german(tmp_path, monkeypatch):
    monkeypatch.setenv("SOKUYAKU_MODELS", str(tmp_path))
    install_as(tmp_path / "mine", "de")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("nice shoes", "en"),
        ("東京駅", "ja"),
        ("GitHubでPRをmergeした", "ja"),
        ("I went to 東京 with my sister last year.", "en"),
        ("12345", None),
        ("https://example.org/", None),
        ("Привет, как дела?", None),
        ("Je voudrais réserver une table pour deux personnes ce soir.", None),
        ("我们明天早上八点在学校门口见面吧。", None),
    ],
)
def test_detection(text, language):
    assert detect(text, ["ja", "en"]).language == language


def test_languages_of_one_script_are_told_apart():
    texts = ["Das ist ein sehr schönes Haus.", "This is a very nice house.", "C'est une très belle maison."]
    assert [detect(text, ["en", "de", "fr", "ja"]).language for text in texts] == ["de", "en", "fr"]


def test_auto_translates_each_text_from_its_own_language(cli, cats):
    results = Translator(source="auto", target="en").translate_batch(["私は猫が好きです。", "Hi.", "Привет", "42"])
    assert [(result.text, result.route, [w.code for w in result.warnings]) for result in results] == [
        (cats, ("ja", "en"), []),
        ("Hi.", ("en",), []),
        ("Привет", (), ["unknown-language"]),
        ("42", (), []),
    ]
    assert "ja -> en" in cli("translate", "猫です。", "--from", "auto", "--to", "en").stderr


@pytest.mark.usefixtures("english_to_german")
def test_a_pivot_carries_terms_and_placeholders_and_reports_its_route(fake_model, cli):
    table = {"X1はX2が好き。": "X1 likes X2.", "X1 likes X2.": "X2 mag X1.", "猫。": "Cat.", "Cat.": None}
    fake_model(lambda text, beam: table[text])
    translator = Translator("ja-de")
    result = translator.translate("{name}は速訳が好き。", glossary={"速訳": "Schnell"})
    assert (result.text, result.route, result.warnings) == ("Schnell mag {name}.", ("ja", "en", "de"), [])
    assert [segment.source for segment in result.segments] == ["{name}は速訳が好き。"]
    assert [warning.code for warning in translator.translate("猫。").warnings] == ["untranslated"]
    assert "ja -> en -> de" in cli("translate", "猫。", "--from", "ja", "--to", "de").stderr


@pytest.mark.usefixtures("english_to_german")
def test_an_installed_model_is_found_by_name_and_builtin_stays_alone():
    assert Translator("mine").target == "de"
    with pytest.raises(SokuyakuError, match="not to 'de'"):
        Translator("builtin", source="ja", target="de")


def test_a_damaged_bundle_stops_only_what_needs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SOKUYAKU_MODELS", str(tmp_path))
    (tmp_path / "de-en").mkdir()
    (tmp_path / "de-en/manifest.json").write_text("{")
    assert Translator("ja-en").translate("猫です。").route == ("ja", "en")
    assert Translator(source="auto", target="en").translate("猫です。").route == ("ja", "en")
    for pair in "de-en", "de-ja":
        with pytest.raises(SokuyakuError, match=r"de-en.manifest.json is damaged"):
            Translator(pair)
    (tmp_path / "de-en").rename(tmp_path / "ja-en")
    with pytest.raises(SokuyakuError, match=r"ja-en.manifest.json is damaged"):
        Translator(source="ja", target="en")


@pytest.mark.usefixtures("english_to_german")
def test_an_installed_name_that_looks_like_a_pair(tmp_path):
    (tmp_path / "mine").rename(tmp_path / "my-mt")
    assert Translator("my-mt").target == "de"
