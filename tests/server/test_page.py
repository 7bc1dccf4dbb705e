"""The web page, in a browser."""

import re

import pytest
from playwright.sync_api import expect

CAT = "私は猫が好きです。"
FOREIGN = "Привет, <img src=x> мир."
expect.set_options(timeout=15_000)


@pytest.fixture
def home(server, page):
    page.goto(server.url)
    expect(page.locator("#target")).to_have_value("en")
    return page


def test_the_target_follows_the_language_of_the_text(home, cats):
    for text, target, expected in [(CAT, "en", cats), ("I like dogs.", "ja", re.compile("犬")), (CAT, "en", cats)]:
        home.fill("#input", text)
        expect(home.locator("#output")).to_have_text(expected)
        expect(home.locator("#target")).to_have_value(target)
    expect(home.locator("#source option:checked")).to_have_text("Japanese (detected)")


def test_among_many_languages_the_choice_is_remembered(polyglot, page, cats):
    page.goto(polyglot.url)
    names = ["English", "German", "Japanese", "Portuguese", "Traditional Chinese"]
    expect(page.locator("#target option")).to_have_text(names)
    page.select_option("#target", "de")
    page.select_option("#target", "ja")
    page.reload()
    expect(page.locator("#target")).to_have_value("ja")
    page.fill("#input", CAT)
    expect(page.locator("#target")).to_have_value("de")  # the choice before last
    page.select_option("#target", "en")
    expect(page.locator("#output")).to_have_text(cats)


def test_swapping_twice_gives_back_the_text(home, cats):
    home.fill("#input", "猫が好きなんです。")
    expect(home.locator("#output")).to_contain_text("cat")
    english = home.inner_text("#output")
    home.click("#swap")
    expect(home.locator("#input")).to_have_value(english)
    expect(home.locator("#output")).to_contain_text("猫")
    home.click("#swap")
    expect(home.locator("#input")).to_have_value("猫が好きなんです。")


def test_a_swap_during_work_keeps_the_text_and_the_old_result_shows_as_stale(home, cats):
    home.fill("#input", CAT)
    expect(home.locator("#output")).to_have_text(cats)
    home.route("**/translate", lambda _: None)
    home.fill("#input", "犬が走る。" * 50)
    home.click("#swap")
    expect(home.locator("#input")).to_have_value("犬が走る。" * 50)
    expect(home.locator("#output")).to_have_class("stale")
    expect(home.locator("#status")).to_have_text("Translating…")
    expect(home.locator("#copy")).to_be_disabled()


@pytest.mark.parametrize("size", [(1280, 800), (360, 640)])
def test_a_doubt_is_marked_in_place_and_in_view_at_any_width(home, size, cats):
    home.set_viewport_size({"width": size[0], "height": size[1]})
    home.select_option("#source", "ja")
    home.fill("#input", f"😀{CAT}\n{FOREIGN}\n{'https://example.org/' + 'a' * 200}\n{CAT * 40}")
    expect(home.locator(".doubtful")).to_have_text([FOREIGN])
    expect(home.locator("#notes li")).to_have_text([re.compile("^This is not written in")])
    expect(home.locator("#notes li")).to_be_in_viewport()
    assert home.locator("img").count() == 0
    assert home.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_one_sentence_is_reworded_and_copied_by_keyboard_alone(home, cats):
    home.context.grant_permissions(["clipboard-read", "clipboard-write"])
    home.keyboard.insert_text(f"{CAT}今日は天気が良いです。")
    expect(home.locator(".sentence")).to_have_count(2)
    for key in "Tab", "ArrowRight", "ArrowRight", "Enter":
        home.keyboard.press(key)
    expect(home.locator("#alternatives button").first).to_be_focused()
    expect(home.locator("#alternatives p")).to_have_text("今日は天気が良いです。")
    other = home.locator("#alternatives button").nth(1).inner_text()
    for key in "ArrowDown", "Enter", "Tab", "Enter":
        home.keyboard.press(key)
    expect(home.locator("#status")).to_have_text("Copied.")
    assert home.evaluate("navigator.clipboard.readText()") == f"{cats} {other}"


def test_the_tone_and_the_glossary_apply_and_are_remembered(home):
    expect(home.locator("#formality")).to_be_hidden()
    home.fill("#input", "I like cats.")
    expect(home.locator("#output")).to_contain_text("です")
    home.select_option("#formality", "plain")
    home.fill("#glossary", "cats = ニャンコ\n\nBlue Harbor")
    home.reload()
    home.fill("#input", "I like cats.")
    expect(home.locator("#output")).to_contain_text("ニャンコ")
    expect(home.locator("#output")).not_to_contain_text("です")


def test_what_an_input_method_is_composing_is_not_sent(home, cats):
    sent, keys = [], home.context.new_cdp_session(home)
    home.on("request", lambda request: sent.append(request.post_data_json["q"]))
    for text in "w", "わたし":
        keys.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
        home.wait_for_timeout(400)
    keys.send("Input.insertText", {"text": CAT})
    expect(home.locator("#output")).to_have_text(cats)
    assert sent == [CAT]


def test_each_file_has_its_own_row_direction_and_messages(home, cats):
    home.select_option("#target", "ja")
    files = {
        "字幕.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{CAT}\n",
        "<b>.exe": "x",
        "notes.txt": f"I like dogs and I like cats very much.\n\n{FOREIGN}",
        "strings.csv": f"key,ja\ncat,{CAT}\n",
        "french.txt": "Je voudrais réserver une table pour deux personnes ce soir.",
    }
    dragged = home.evaluate_handle(
        "files => { const d = new DataTransfer(); for (let [n, t] of files) d.items.add(new File([t], n)); return d }",
        list(map(list, files.items())),
    )
    home.dispatch_event("#input", "drop", {"dataTransfer": dragged})
    home.fill("#input", "Hello.")
    expected = [
        "Japanese to English",
        "not supported",
        r"English to Japanese\.1 place to check",
        "to English",
        r"has no model\. Try",
    ]
    expect(home.locator("#files > li")).to_have_text(list(map(re.compile, expected)))
    with home.expect_download() as download:
        home.click("#files a")
    assert cats in download.value.path().read_text()
    assert home.get_attribute("#files a", "download") == "字幕.en.srt"


def test_a_file_shows_its_progress_and_can_be_removed(home):
    home.route("**/translate_file", lambda _: None)
    home.route("**/progress/*", lambda route: route.fulfill(json={"done": 1, "found": 4}))
    home.set_input_files(
        "#file", [{"name": name, "mimeType": "text/plain", "buffer": b"a"} for name in ("a.txt", "b.txt")]
    )
    expect(home.locator("progress")).to_have_attribute("value", "0.25")
    expect(home.locator("#files > li").last).to_contain_text("Waiting")
    home.get_by_role("button", name="Remove a.txt").click()
    expect(home.get_by_role("progressbar", name="Translating b.txt")).to_be_visible()


def test_a_server_that_stops_and_comes_back_with_a_key(serving, page, cats):
    with serving() as server:
        page.goto(server.url)
        expect(page.locator("#target")).to_have_value("en")
    page.fill("#input", CAT)
    expect(page.locator("#problem")).to_contain_text("The server does not answer")
    with serving("--api-key", "k", "--port", str(server.base_url.port)):
        page.click("#retry")
        expect(page.locator("#problem")).to_contain_text("needs an API key")
        page.fill("#key", "k")
        page.press("#key", "Enter")
        expect(page.locator("#output")).to_have_text(cats)
        expect(page.locator("#problem")).to_be_hidden()
