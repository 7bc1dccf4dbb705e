"""The web page, in a browser."""

from playwright.sync_api import expect


def test_typing_alternatives_warnings_and_swapping(server, page, cats):
    page.goto(server.url)
    page.select_option("#target", "en")
    page.fill("#input", "私は猫が好きです。\nПривет, <img src=x> мир.")
    expect(page.locator("#output")).to_contain_text(cats)
    expect(page.locator("#warnings")).to_contain_text("other-language")
    assert page.locator("img").count() == 0
    page.fill("#input", "私は猫が好きです。")
    expect(page.locator("#output")).to_have_text(cats)
    other = page.locator("#alternatives button").first.inner_text()
    page.locator("#alternatives button").first.click()
    expect(page.locator("#output")).to_have_text(other)
    page.click("#swap")
    expect(page.locator("#input")).to_have_value(other)
    expect(page.locator("#output")).to_contain_text("好き")


def test_a_dropped_file_is_translated(server, page, cats):
    page.goto(server.url)
    page.select_option("#target", "en")
    dragged = page.evaluate_handle(
        "() => { const d = new DataTransfer(); d.items.add(new File(['私は猫が好きです。'], 'a.txt')); return d }"
    )
    page.dispatch_event("#input", "drop", {"dataTransfer": dragged})
    with page.expect_download() as download:
        page.click("#download[href]")
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("a.en.txt", cats)
