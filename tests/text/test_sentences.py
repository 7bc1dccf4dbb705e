import pytest
import sentencex
from hypothesis import given
from hypothesis import strategies as st

from processes import run_python
from sokuyaku.languages import find_language
from sokuyaku.languages.sentences import cut_to_fit, find_sentences

ENGLISH = find_language("en")
PROSE = st.text(st.sampled_from([*"ab Z.!?,\n\r\t\"'。、「」と猫は😀1\u3000\u2028\u3099"])) | st.text()


def sentences(text, language):
    return [text[start:end] for _, (start, end), _ in find_sentences(text, find_language(language), split=True)]


def parts(text, most):
    return [text[start:end] for start, end in cut_to_fit(text, (0, len(text)), ENGLISH, lambda part: len(part) <= most)]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("ja", ["雨です。", "傘はありますか？", "はい！"]),
        ("ja", ["「元気？」と彼は言った。", "私は頷いた。"]),
        ("ja", ["「行こう。」", "ところが雨だった。"]),
        ("ja", ["「行く？」", "「はい。」", "がっかりした。"]),
        ("en", ["Dr. Smith paid $3.50. ", "He left."]),
    ],
)
def test_sentence_ends(language, expected):
    assert sentences("".join(expected), language) == [sentence.strip() for sentence in expected]


def test_a_long_sentence_is_cut_at_clause_ends():
    assert parts("When it rains, we stay at home, and we read books", 20) == [
        "When it rains,",
        "we stay at home,",
        "and we read books",
    ]
    assert parts("雨が降ったので、家にいて、本を読んだ", 11) == ["雨が降ったので、", "家にいて、本を読んだ"]


@given(PROSE, st.sampled_from(["en", "ja"]), st.booleans(), st.integers(1, 20))
def test_parts_fit_keep_their_order_and_hold_every_letter(text, language, split, most):
    position = 0
    for sentence in find_sentences(text, find_language(language), split):
        for start, end in cut_to_fit(text, sentence.span, ENGLISH, lambda part: len(part) <= most):
            assert position <= start < end <= start + most
            assert not any(map(str.isalpha, text[position:start]))
            assert len(text[start:end].splitlines()) == 1
            position = end
    assert not any(map(str.isalpha, text[position:]))


@pytest.mark.parametrize(
    ("language", "gap", "sentence"), [("ja", "", "彼は「雨だ。帰ろう。」と言った。"), ("en", " ", "Dr. Li left.")]
)
def test_a_long_line_is_split_a_bounded_stretch_at_a_time(language, gap, sentence, monkeypatch):
    lengths, split = [], sentencex.get_sentence_boundaries
    monkeypatch.setattr(
        sentencex, "get_sentence_boundaries", lambda *given: lengths.append(len(given[1])) or split(*given)
    )
    text = gap.join([sentence] * 2000)
    assert sentences(text, language) == [sentence] * 2000
    assert (max(lengths) < 5000, sum(lengths) < 3 * len(text)) == (True, True)


def test_a_run_of_dots_is_searched_once():
    # A pattern that tried each dot as a start would take hours over these.
    run_python("from sokuyaku.languages.sentences import _best_cut; _best_cut('.' * 10**6, 0, 10**6)")


@given(st.text(st.sampled_from([*"abZ1 _,'-.!?、。あ"]), max_size=12), st.sampled_from(["en", "ja", "de"]))
def test_the_quick_way_finds_what_the_long_way_does(text, language):
    quick = list(find_sentences(text, find_language(language), True))
    assert list(find_sentences(text + "\n", find_language(language), True)) == quick
