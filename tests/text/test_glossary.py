import pytest

from sokuyaku import Glossary, SokuyakuError

TEXT = "New York has an iPhone."
EXPECTED = [(0, 8, "ニューヨーク"), (16, 22, "iPhone")]


def matches(terms, text):
    return [(text[start:end], translation) for start, end, translation in Glossary(terms).find(text)]


def test_the_longest_term_wins():
    assert matches({"New": "新", "New York": "NY", "York": "Y"}, "New York, New") == [("New York", "NY"), ("New", "新")]
    assert matches({"東京": "Tokyo", "東京都": "Metropolis"}, "東京都と東京") == [
        ("東京都", "Metropolis"),
        ("東京", "Tokyo"),
    ]


def test_whole_words_only_in_spaced_scripts():
    assert matches({"cat": "猫", "C++": None}, "concatenate cats, a cat's C++") == [("cat", "猫"), ("C++", "C++")]
    assert matches({"PR": None}, "PRをSPRINGで") == [("PR", "PR")]


def test_only_a_lower_case_term_matches_other_cases():
    assert matches({"cat": "猫", "IT": "情報"}, "Cat, it is IT") == [("Cat", "猫"), ("IT", "情報")]


def test_a_term_matches_other_spellings_and_may_hold_a_sentence_end(fake_model, ja_en):
    calls = fake_model(lambda text, beam: "X1 likes X2.")
    result = ja_en.translate("モーニング娘。はﾊﾟﾝが好き。", glossary={"モーニング娘。": "Musume", "パン": "pan"})
    assert (result.text, calls) == ("Musume likes pan.", ["X1はX2が好き。"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize(
    "content",
    [
        "New York\tニューヨーク\niPhone\n",
        '"New York",ニューヨーク\r\n\r\n,\r\niPhone,\r\n',
        "sep=;\nSource;Target\nNew York;ニューヨーク\niPhone;iPhone",
        "Our terms, 2026\n\nNote,Japanese,English\nx,ニューヨーク,New York\ny,,iPhone\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content, encoding):
    (path := tmp_path / "terms.csv").write_bytes(content.encode(encoding))
    glossary = Glossary.read(path, "en", "ja")
    assert (list(glossary.find(TEXT)), len(glossary)) == (EXPECTED, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\nc,d\na,e\n", "Line 3 .* second translation"),
        ("Hello, world,こんにちは\n", "Line 1 .* more than two cells"),
        ('a,b\n"c,d\n', "stray quote"),
        ("a,b\n,d\n", "Line 2 .* no term"),
        ("\n", "no terms"),
    ],
)
def test_an_ambiguous_file_names_its_line(tmp_path, content, cause):
    (path := tmp_path / "terms.csv").write_text(content, encoding="utf-8")
    with pytest.raises(SokuyakuError, match=cause):
        Glossary.read(path)


@pytest.mark.parametrize("terms", [{"": "a"}, {"a": 1}, {"a": "b\nc"}, ["a"]])
def test_a_wrong_glossary_is_refused(ja_en, terms):
    with pytest.raises(SokuyakuError, match="glossary"):
        ja_en.translate("猫", glossary=terms)


def test_the_command_line_reads_one(cli, tmp_path):
    (path := tmp_path / "terms.tsv").write_text("青葉丸\tAobamaru\n", encoding="utf-8")
    assert "Aobamaru" in cli("translate", "青葉丸は明日出発します。", "--to", "en", "--glossary", path).stdout


def test_a_term_wins_over_a_protected_name_but_not_within_an_address(fake_model, en_ja):
    fake_model(lambda text, beam: "X1はX2にある")
    result = en_ja.translate("Node.js is at https://a.example/Node.js", glossary={"Node.js": "ノード"})
    assert result.text == "ノードはhttps://a.example/Node.jsにある"


@pytest.mark.parametrize(
    "content",
    [
        "German,English\nKatze,cat",
        "de-DE,en-US\nKatze,cat",
        "Deutsch;Englisch\nKatze;cat",
        "id,deu,English (US)\n7,Katze,cat",
        "cat=Katze",
        "cat = Katze",
        "cat，Katze",
    ],
)
def test_other_headers_and_separators(tmp_path, content):
    (path := tmp_path / "terms.txt").write_text(content, encoding="utf-8")
    assert Glossary.read(path, "en", "de") == Glossary({"cat": "Katze"})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"cat": "猫"}', "TSV or CSV"),
        ("a.po", 'msgid "cat"\nmsgstr ""\n', "no terms"),
        ("a.txt", '#, fuzzy\nmsgid "cat"\nmsgstr "猫"\n', "Line 2 .* no separator"),
        ("a.txt", "cat 猫\ndog 犬\n", "no separator"),
        ("a.txt", "cat => neko\n", "no separator"),
        ("a.txt", "cat: neko\n", "no separator"),
        ("a.csv", "猫,cat\n犬,dog\n", "swap its columns"),
        ("a.csv", "German,English\nKatze,cat\n", "names de and en"),
    ],
)
def test_a_glossary_that_would_match_nothing_is_refused(tmp_path, name, content, cause):
    (path := tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(SokuyakuError, match=cause):
        Glossary.read(path, "en", "ja")


def test_a_list_of_names_to_keep_is_read(tmp_path):
    names = ["English Breakfast", "AT&T", "Dolce & Gabbana", "C++", "E=mc2", "Tシャツ"]
    (path := tmp_path / "terms.txt").write_text("\n".join(names), encoding="utf-8")
    assert Glossary.read(path, "en", "ja") == Glossary(dict.fromkeys(names))
