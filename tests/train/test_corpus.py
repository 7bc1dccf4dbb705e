"""Corpora as people have them."""

import gzip
import http.server
import threading

import pytest

from sokuyaku import SokuyakuError
from sokuyaku_train import corpus
from sokuyaku_train.corpus import Corpus
from sokuyaku_train.examples import Example, Examples
from sokuyaku_train.recipe import Data

PAIRS = {('He said "hi", twice.', "彼は二度挨拶した。"), ("I like cats.", "私は猫が好きです。")}
TMX = """<?xml version="1.0" encoding="UTF-16"?><tmx version="1.4"><header/><body>
<tu><tuv xml:lang="ja-JP"><seg>彼は二度挨拶した。</seg></tuv><tuv xml:lang="EN-US"><seg>He said "hi",
  twice.</seg></tuv></tu>
<tu><tuv lang="en"><seg>I <bpt i="1">&lt;b></bpt>like<ept i="1">&lt;/b></ept> <hi>cats</hi>.</seg></tuv>
<tuv xml:lang="fr"><seg>Chats.</seg></tuv><tuv xml:lang="ja"><seg>私は猫が好きです。</seg></tuv></tu></body></tmx>"""
TSV = 'He said "hi", twice.\t彼は二度挨拶した。\nI like cats.\t私は猫が好きです。\n'


def read(folder, train, **settings):
    return Corpus(Data(source="en", target="ja", train=train, **settings), folder, hold_out=False)


def pairs(found):
    return {pair for window in found.windows() for pair in window}


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.tsv", TSV.encode("cp932"), {}),
        ("a.TSV.gz", gzip.compress(TSV.replace("\n", "\r\n").encode("utf-16")), {}),
        (
            "a.tsv",
            'My pairs\n\nJapanese\tEnglish\n彼は二度挨拶した。\t"He said ""hi"", twice."\n'
            "私は猫が好きです。\tI like cats.".encode("utf-8-sig"),
            {},
        ),
        ("a.tsv", "".join(f"7\t{ja}\t8\t{en}\n" for en, ja in PAIRS).encode(), {"columns": (4, 2)}),
        (
            "a.csv",
            'source;target\n"He said ""hi"", twice.";彼は二度挨拶した。\n;\nI like cats.;私は猫が好きです。'.encode(),
            {},
        ),
        ("a.tmx", TMX.encode("utf-16"), {}),
    ],
    ids=range(6),
)
def test_every_form_gives_the_same_pairs(tmp_path, name, content, settings):
    (tmp_path / name).write_bytes(content)
    assert pairs(read(tmp_path, name, **settings)) == PAIRS


def test_cleaning_reports_what_it_dropped(tmp_path):
    rows = f"{TSV}{TSV}Alone.\t\nSame.\tSame.\nHi.\t{'長い' * 20}\nSEEN.\t見た。\nOther.\tﾃｽﾄ。\n"
    for name, text in {"a.tsv": rows, "dev.tsv": "Seen.\t見ました。", "t.en": "Test.", "t.ja": "テスト。\n\n"}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    found = read(tmp_path, ["a.tsv"], dev="dev.tsv", test=["t.en", "t.ja"])
    assert pairs(found) == PAIRS
    assert found.report() == "2 pairs; dropped 1 empty, 2 mismatched, 2 in dev or test, 2 duplicate"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.tsv", "a\tb\nc\td\te", "Line 2 .* columns"),
        ("a.tmx", "<tmx><body>\n<tu>", "line 2"),
        ("a.txt", "Hi", "1 empty"),
    ],
)
def test_a_bad_corpus_names_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(SokuyakuError, match=cause):
        read(tmp_path, name)


def test_a_large_corpus_comes_in_windows_and_an_epoch_holds_it_once(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "WINDOW", 40)
    (tmp_path / "a.tsv").write_text("".join(f"{n}\t{n}番\n" for n in range(100)), encoding="utf-8")
    windows = list(read(tmp_path, "a.tsv").windows())
    assert list(map(len, windows)) == [40, 40, 20]
    examples = Examples(([Example([int(source)], [0, 0]) for source, _ in window] for window in windows), 30)
    steps = examples.epoch_steps
    batches = [batch.source.tolist() for _, batch in zip(range(2 * steps), examples.batches(1, 0), strict=False)]
    assert sorted(row[0] for batch in batches[steps:] for row in batch) == list(range(100))
    assert [next(examples.batches(1, step)).source.tolist() for step in range(2 * steps)] == batches


def test_a_missing_file_is_downloaded_once_and_a_cut_one_is_not_kept(tmp_path, monkeypatch):
    content, requests = gzip.compress(TSV.encode()), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content[: 9 if len(requests) == 1 else None])

    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        downloads = {"a.tsv": f"http://127.0.0.1:{server.server_port}/pairs.gz"}
        with pytest.raises(SokuyakuError, match="cannot be downloaded"):
            read(tmp_path, "a.tsv", downloads=downloads)
        assert [pairs(read(tmp_path, "a.tsv", downloads=downloads)) for _ in range(2)] == [PAIRS, PAIRS]
        server.shutdown()
    assert len(requests) == 2


def test_a_repeated_corpus_is_in_an_epoch_that_often_and_counted_once(tmp_path):
    (tmp_path / "a.tsv").write_text("one\t一\none\t一\n", encoding="utf-8")
    (tmp_path / "b.tsv").write_text("two\t二\n", encoding="utf-8")
    found = read(tmp_path, ["a.tsv", "b.tsv"], repeats=[3, 1])
    assert sorted(next(found.windows())) == [("one", "一")] * 3 + [("two", "二")]
    assert found.report() == "2 pairs; dropped 1 duplicate"
    with pytest.raises(ValueError, match="one number for each"):
        read(tmp_path, "a.tsv", repeats=[3, 1])


@pytest.mark.parametrize("row", ['"Yes, I do."\t"はい"', '"Yes, I do.",はい', "Yes, I do.;はい\nNo;"])
def test_a_tsv_that_a_spreadsheet_quoted_or_separated_otherwise(tmp_path, row):
    (tmp_path / "a.tsv").write_text(row, encoding="utf-8")
    assert next(read(tmp_path, "a.tsv").windows()) == [("Yes, I do.", "はい")]


def test_a_quoted_cell_may_hold_a_tab_or_a_line_end_and_a_corpuss_own_quotes_stay(tmp_path):
    rows = 'One.\t一。\n"A\tB"\tあい\n"C\nD"\tうえ\nE\t"お\n\nか"\n"I came.\t「来た。\nI saw."\t見た。」\n'
    (tmp_path / "a.tsv").write_text(rows, encoding="utf-8")
    spreadsheets = {("One.", "一。"), ("A B", "あい"), ("C D", "うえ"), ("E", "お か")}
    assert pairs(read(tmp_path, "a.tsv")) == spreadsheets | {('"I came.', "「来た。"), ('I saw."', "見た。」")}


def test_a_script_of_many_bytes_a_letter_is_not_taken_for_a_mismatch(tmp_path):
    pair = (
        "We are going to the railway station tomorrow at dawn.",
        "நாங்கள் நாளை அதிகாலையில் தொடர்வண்டி நிலையத்திற்குச் செல்லவிருக்கிறோம்.",
    )
    assert len(pair[1].encode()) > 3 * len(pair[0]) + 20
    (tmp_path / "a.tsv").write_text("\t".join(pair), encoding="utf-8")
    assert pairs(Corpus(Data(source="en", target="ta", train="a.tsv"), tmp_path, hold_out=False)) == {pair}
