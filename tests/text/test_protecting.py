import pytest
from hypothesis import given
from hypothesis import strategies as st

from sokuyaku.languages.punctuation import ORNAMENT, WORD
from sokuyaku.protect import syntax
from sokuyaku.protect.plain_text import PlainText
from sokuyaku.protect.syntax import find_protected


def protected(text):
    return [text[start:end] for (start, end), _ in find_protected(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See https://a.example/b_(c). Or (www.a.example).", ["https://a.example/b_(c)", "www.a.example"]),
        ("https://ja.wikipedia.org/wiki/東京タワーを見て", ["https://ja.wikipedia.org/wiki/東京タワー"]),
        ("連絡はa.b@c.exampleまで。", ["a.b@c.example"]),
        ("%s of %-5.2f, %1$s, %(n)d, %@, %lld and %1", ["%s", "%-5.2f", "%1$s", "%(n)d", "%@", "%lld", "%1"]),
        (
            "{} {0} {a!r:>3} {{a}} ${a} %{a} {n, date, short}",
            ["{}", "{0}", "{a!r:>3}", "{{a}}", "${a}", "%{a}", "{n, date, short}"],
        ),
        ("Edit ~/a/b.txt, run_all() or setup.py with --dry-run.", ["~/a/b.txt", "run_all()", "setup.py", "--dry-run"]),
        ("👨‍👩‍👧 🇯🇵 1️⃣ ♪ ©", ["👨‍👩‍👧", "🇯🇵", "1️⃣", "♪", "©"]),
        ("50% of them got 50%off, e.g. at 9 a.m. in the U.S. and/or paid $50 -- at 20°C, if a < b.", []),
    ],
)
def test_what_is_protected(text, expected):
    assert protected(text) == expected


@given(
    st.lists(st.sampled_from([*"aXv1 .:-/@_%{}#'é猫", "www.", "mailto:", "com", "--", "ab"])).map("".join) | st.text()
)
def test_the_quick_way_hides_nothing(text):
    assert syntax._UNUSUAL.search(text) or not syntax._pattern().search(text)


def test_other_spellings_become_plain_and_offsets_follow():
    plain = PlainText("ﾊﾟﾝか\u3099 “it’s” ＡＢ１ m² ①")
    assert plain.text == f'パンが "it\'s" AB1 {WORD} {ORNAMENT}'
    assert [plain.kept_at(offset).text for offset in (15, 17)] == ["m²", "①"]
    assert [plain.backward(offset) for offset in range(5)] == [0, 2, 3, 5, 6]
