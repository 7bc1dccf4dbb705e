"""What is not prose is conserved, whether or not its syntax is listed."""

import re

import pytest

from sokuyaku import SokuyakuError
from sokuyaku.engine.search import Search, search
from warned import outcome

LISTED = [":name", "$1", "%name%", "[player_name]", "[X6X]", "%<who>s", "%H:%M", "%Y-%m-%d", "#cats", ":smile:", "-v"]
UNLISTED = ["@@user@@", "<<who>>", "^C", "~tmp~", "§title", "a=b", "$(date)", "\\alpha"]


@pytest.mark.parametrize("syntax", LISTED + UNLISTED)
def test_the_model_never_sees_syntax(fake_model, en_ja, syntax):
    calls = fake_model(lambda text, beam: "X1を使う")
    assert outcome(en_ja, f"Use {syntax} now") == (f"{syntax}を使う", [])
    assert calls == ["Use X1 now"]


@pytest.mark.parametrize("prose", ["R&D and/or sales", "It costs $5 million", "It is 50% off", "Note: e-mail me"])
def test_prose_is_not_taken_for_syntax(fake_model, en_ja, prose):
    calls = fake_model(lambda text, beam: "語")
    en_ja.translate(prose, split=False)
    assert calls[0] == prose


@pytest.mark.parametrize(
    ("source", "expected"),
    [("One\\ntwo\\Nthree", "語\\n語\\N語"), ("{1} One cat|[2,*] Many cats", "{1} 語|[2,*] 語"), ("cat|cats", "語|語")],
)
def test_a_spelt_line_end_or_a_plurals_bar_parts_two_texts(fake_model, en_ja, source, expected):
    fake_model(lambda text, beam: "語")
    assert outcome(en_ja, source) == (expected, [])


def test_a_lone_symbol_is_retried_and_else_warns(fake_model, en_ja):
    fake_model(lambda text, beam: "ファイルX1開く" if "X1" in text else "ファイルを開く")
    assert outcome(en_ja, "File > Open") == ("ファイル>開く", [])
    fake_model(lambda text, beam: "***です")
    assert outcome(en_ja, "It is") == ("***です", ["symbol"])


def test_the_callers_own_patterns(fake_model, en_ja, cli):
    calls = fake_model(lambda text, beam: "X1とX2")
    source = "Both SKU 12 and <b>Acme</b>"
    assert outcome(en_ja, source, keep=[r"SKU \d+", re.compile("<b>.*?</b>")]) == ("SKU 12と<b>Acme</b>", [])
    assert calls == ["Both X1 and X2"]
    assert cli("translate", "Foo and Bar", "--from", "en", "--keep", "Foo", "--keep", "Bar").stdout == "FooとBar\n"
    document = en_ja.translate_document(b'{"a": "Foo and Bar"}', "a.json", keep="Foo|Bar")
    assert document.content.decode() == '{"a": "FooとBar"}'
    for wrong in ["("], [5], 5:
        with pytest.raises(SokuyakuError, match="keep"):
            en_ja.translate("A", keep=wrong)


@pytest.mark.parametrize(
    "pair",
    ["** **", "* *", "_ _", "~~ ~~", "{b} {/b}", "[color=red] [/color]", "{{#a}} {{/a}}", "[ ](https://a.example)"],
)
def test_paired_marks_are_tags(en_ja, pair):
    opener, closer = pair.split()
    plain = en_ja.translate("I like cats.").text
    assert en_ja.translate(f"I like {opener}cats{closer}.").text == plain.replace("猫", f"{opener}猫{closer}")


def test_a_pair_around_one_sentence_of_two_and_in_a_file(fake_model, en_ja):
    calls = fake_model(lambda text, beam: "止まれ!" if "!" in text else "橋は古い。")
    source, expected = "{b}Stop!{/b} The bridge is old.", "{b}止まれ!{/b}橋は古い。"
    assert outcome(en_ja, source) == (expected, [])
    assert calls == ["Stop!", "The bridge is old."]
    assert en_ja.translate_document(source.encode(), "a.txt").content.decode() == expected


def test_a_search_can_be_held_to_an_order():
    class Prefers:
        """Token 2 to token 1, each once, then the end, 0."""

        def start(self, sources, beam, candidates):
            self.written = [()]
            return self

        def step(self, tokens):
            self.written = [(*old, token) for old, token in zip(self.written, tokens, strict=True)]
            left = [[token for token in (2, 1) if token not in old] or [0] for old in self.written]
            return [([-1.0, -3.0][: len(ids)], ids) for ids in left]

        def reorder(self, parents):
            self.written = [self.written[parent] for parent in parents]

    def best(**more):
        return [found.tokens for found in search(Prefers(), [[9]], [9], Search((9,), 0, 1, 1.0, **more))[0]]

    assert (best(), best(allows=lambda tokens: tokens[0] == 1), best(allows=lambda _: False)) == (
        [(2, 1)],
        [(1, 2)],
        [],
    )


@pytest.mark.parametrize("source", ["Copy %s to %d disks.", "Send {} to {}.", "%s is a friend of %s."])
def test_unnumbered_placeholders_never_change_places(en_ja, source):
    pattern = r"%[sd]|\{\}"
    assert re.findall(pattern, en_ja.translate(source).text) == re.findall(pattern, source)


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("「ありがとう。」", "Thanks.", '"Thanks."'),
        ("（ありがとう）", "Thanks", "(Thanks)"),
        ("「雨だ。帰ろう。」", "Go.", '"Go. Go."'),
        ("メアリー「暑いね」", "Mary.", 'Mary: "Mary."'),
        ("トム：おはよう。", "Hi.", "Hi: Hi."),
        ("彼は「はい」と言った。", 'He said yes."', "He said yes."),
        ("「はい」と彼は言った。", 'Yes," he said.', '"Yes," he said.'),
        ('"I like cats."', "猫が好き。", "「猫が好き。」"),
        ('He said "yes" to me.', '彼は"はい"と言った。', "彼は「はい」と言った。"),
    ],
)
def test_quotations_and_speakers(fake_model, ja_en, en_ja, source, written, expected):
    fake_model(lambda text, beam: written)
    translator = en_ja if source.isascii() else ja_en
    assert outcome(translator, source) == (expected, [])
    assert "".join(piece.text for piece in translator.stream(source)) == expected


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("This is NOT my bag.", "This is not my bag."),
        ("WHERE IS MY BAG?", "Where is my bag?"),
        ("I AM NOT HERE", "I am not here"),
        ("The WHO and NASA use a USB cable in the US.", "The WHO and NASA use a USB cable in the US."),
    ],
)
def test_capitals_are_read_in_ordinary_case(fake_model, en_ja, source, shown):
    calls = fake_model(lambda text, beam: "これは私の鞄ではない。")
    en_ja.translate(source)
    assert calls[0] == shown


def test_a_term_is_matched_with_an_ending_and_spaced_as_a_word(fake_model, en_ja, ja_en):
    fake_model(lambda text, beam: "X1は5日かかる。" if text.isascii() else "It is X1A-10293.")
    assert outcome(en_ja, "Refunds take five days.", glossary={"refund": "返金"}) == ("返金は5日かかる。", [])
    assert outcome(ja_en, "注文番号A-10293です。", glossary={"注文番号": "order"}) == ("It is order A-10293.", [])
