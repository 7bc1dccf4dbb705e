import re

import html5lib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sokuyaku.markup.messages import parse_message
from sokuyaku.markup.passages import Marked
from sokuyaku.markup.tags import Alignment, place_tags


def test_tags_follow_the_attention():
    source, target = "red big car", "voiture grande rouge"
    alignment = Alignment([(0, 3), (4, 7), (8, 11)], [(0, 3), (3, 7), (8, 14), (15, 20)], np.eye(3)[[2, 2, 1, 0]])
    placed = place_tags(source, target, [(0, 7), (0, 3), (8, 11)], alignment)
    assert [target[start:end] for start, end in placed] == ["grande rouge", "rouge", "voiture"]


def test_a_tag_leaves_out_a_particle_that_shares_its_words_token():
    alignment = Alignment([(0, 5), (6, 11)], [(0, 2), (2, 5)], np.eye(2))
    assert place_tags("today Tokyo", "今日は東京", [(6, 11)], alignment) == [(3, 5)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("I like <b>cats</b>.", "<b>猫</b>"),
        ("<i>Tom</i> bought a car.", "<i>トム</i>"),
        ("I went to <a href='x'>Tokyo</a> yesterday.", "<a href='x'>東京</a>"),
        ("I went to Tokyo <0>yesterday</0>.", "<0>(昨日|きのう)</0>"),
    ],
)
def test_the_built_in_model_tags_the_right_japanese_word(en_ja, source, expected):
    assert re.search(expected, en_ja.translate(source).text)


def test_tags_do_not_change_the_translation(ja_en, cats):
    tagged = ja_en.translate("私は<b>猫</b>が好きです。").text
    assert tagged == re.sub("cats?", r"<b>\g<0></b>", cats)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=4, max_size=4))
def test_tags_nest_as_they_did_wherever_they_are_placed(spans):
    message = parse_message("<a href=x>one <b>two</b></a> <i>three <u>four</u></i>")
    assert len(message.source.spans) == 4
    message.translation = Marked("ichi ni san shi go roku nana", spans)
    parser = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False)
    tree = parser.parseFragment(message.render())
    assert sorted((outer.tag, inner.tag) for outer in tree for inner in outer) == [("a", "b"), ("i", "u")]
    assert "".join(tree.itertext()).replace("one two", "") == message.translation.text
    assert "".join(tree.find("a").itertext())
