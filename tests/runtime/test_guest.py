"""How the library behaves in someone else's process."""

import asyncio
import json
import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from markdown_it.token import Token

from processes import run_python
from sample_sentences import SENTENCES
from sokuyaku import CancelledError, SokuyakuError, Translator
from sokuyaku.catalog import BUILTIN
from sokuyaku.engine import session
from sokuyaku.engine.batching import Workers
from sokuyaku.engine.stepper import CachedDecoding
from sokuyaku.markup.passages import Passage
from stepping import forced_scores

CASES = [json.loads(line) for line in (Path(__file__).parent.parent / "cases" / "text.jsonl").read_bytes().splitlines()]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, or forks")


@pytest.fixture
def held(monkeypatch):
    """Decoding waits for `held.go`, and `held.sizes` lists its batches."""
    decode = Workers.decode

    def waiting(workers, sources, how, progress):
        if sources:
            waiting.sizes.append(len(sources))
            waiting.reached.set()
            assert waiting.go.wait(30)
        return decode(workers, sources, how, progress)

    waiting.sizes, waiting.reached, waiting.go = [], threading.Event(), threading.Event()
    monkeypatch.setattr(Workers, "decode", waiting)
    return waiting


def behind_a_first_call(translator, held, start_calls):
    """The results of calls that are all made while another is decoding."""

    async def run():
        first = asyncio.create_task(asyncio.to_thread(translator.translate, SENTENCES[0], raw=True))
        await asyncio.to_thread(held.reached.wait)
        calls = [asyncio.create_task(call) for call in start_calls()]
        await asyncio.sleep(0)
        held.go.set()
        return (await asyncio.gather(first, *calls, return_exceptions=True))[1:]

    return asyncio.run(run())


def test_calls_that_overlap_become_one_batch_for_each_set_of_options(held):
    ja_en = Translator("ja-en", threads=1)
    jobs = [(text, 1 + number % 2) for number, text in enumerate(SENTENCES[:20])]
    results = behind_a_first_call(ja_en, held, lambda: (ja_en.translate_async(t, beam=b, raw=True) for t, b in jobs))
    assert held.sizes == [1, 10, 10]
    assert [result.text for result in results] == [ja_en.translate(t, beam=b, raw=True).text for t, b in jobs]


def test_under_load_a_second_core_does_not_wait_for_the_first(monkeypatch, cats):
    translator, decode = Translator("ja-en", threads=2), Workers.decode
    reached, answered = threading.Event(), threading.Event()

    def stuck_at_first(workers, *arguments):
        if not reached.is_set():
            reached.set()
            assert answered.wait(30)
        return decode(workers, *arguments)

    monkeypatch.setattr(Workers, "decode", stuck_at_first)
    with ThreadPoolExecutor(9) as pool:
        calls = [pool.submit(translator.translate, SENTENCES[0])]
        reached.wait()
        calls += [pool.submit(translator.translate, SENTENCES[0]) for _ in range(8)]
        assert next(as_completed(calls, timeout=20)) is not calls[0]
        answered.set()
    assert {call.result().text for call in calls} == {cats}


def test_equal_sentences_are_decoded_once(monkeypatch, cats):
    rows, step, counts = [], CachedDecoding.step, []
    monkeypatch.setattr(CachedDecoding, "step", lambda self, tokens: rows.append(len(tokens)) or step(self, tokens))
    results = Translator("ja-en").translate_batch([SENTENCES[0]] * 50, beam=1, progress=counts.append)
    assert ({result.text for result in results}, max(rows), sum(counts)) == ({cats}, 1, 50)


def test_one_callers_fault_spares_the_others(ja_en, held, cats):
    texts = ["\U0001f9a5" * 300, SENTENCES[0]]
    bad, good = behind_a_first_call(ja_en, held, lambda: (ja_en.translate_async(text, raw=True) for text in texts))
    assert isinstance(bad, SokuyakuError)
    assert good.text == cats


def test_threads_get_their_own_results(ja_en):
    def call(number):
        return ja_en.translate(
            f"{SENTENCES[number % 48]}\nhttps://example.org/{number}", glossary={"猫": f"c{number % 3}"}
        )

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda number: call(number).text, range(200))) == [call(n).text for n in range(200)]


def test_a_long_call_does_not_hold_up_a_short_one(ja_en):
    reached, answered = threading.Event(), threading.Event()

    class Waiting(threading.Event):
        def is_set(self):
            reached.set()
            return not answered.wait(30)

    async def run():
        long = asyncio.create_task(ja_en.translate_async("".join(SENTENCES * 2), cancel=Waiting()))
        await asyncio.to_thread(reached.wait)
        await ja_en.translate_async(SENTENCES[0])
        answered.set()
        return await long

    assert len(asyncio.run(run()).segments) == 2 * len(SENTENCES)


def test_cancelling_stops_within_a_step(ja_en, monkeypatch, cats):
    cancel, steps, step = threading.Event(), [], CachedDecoding.step

    def counted(decoding, tokens):
        steps.append(tokens)
        if len(steps) == 2:
            cancel.set()
        return step(decoding, tokens)

    monkeypatch.setattr(CachedDecoding, "step", counted)
    with pytest.raises(CancelledError):
        ja_en.translate(SENTENCES[3], cancel=cancel)
    assert len(steps) == 2
    assert ja_en.translate(SENTENCES[0]).text == cats


def test_cancelling_a_task_stops_its_work(ja_en, held, monkeypatch):
    monkeypatch.setattr(CachedDecoding, "step", lambda *arguments: steps.append(arguments))
    steps = []

    async def run():
        task = asyncio.create_task(ja_en.translate_async(SENTENCES[3]))
        await asyncio.to_thread(held.reached.wait)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(run())
    working = [thread for thread in threading.enumerate() if thread.name == "sokuyaku"]
    held.go.set()
    for thread in working:
        thread.join()
    assert working
    assert not steps


def test_one_of_two_merged_calls_is_cancelled_while_the_other_goes_on(held, monkeypatch):
    translator, cancel, step = Translator("ja-en", threads=1), threading.Event(), CachedDecoding.step
    told, prompt = threading.Event(), []

    def cancelling(decoding, tokens):
        if held.sizes == [1, 2]:  # the merged batch
            if cancel.is_set():
                prompt.append(told.wait(0 if prompt else 20))
            cancel.set()
        return step(decoding, tokens)

    async def cancelled():
        try:
            await translator.translate_async(SENTENCES[1], beam=1, cancel=cancel)
        finally:
            told.set()

    monkeypatch.setattr(CachedDecoding, "step", cancelling)
    first, second = behind_a_first_call(
        translator, held, lambda: [cancelled(), translator.translate_async(SENTENCES[3], beam=1)]
    )
    assert isinstance(first, CancelledError)
    assert prompt[0], "its caller must be told before the next step ends"
    assert second.text == translator.translate(SENTENCES[3], beam=1).text


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [
        ("a.md", "|a|b|\n|-|-|\n", "|One|Two|\n", ""),
        ("a.html", "", "<p>One</p>", ""),
        ("a.json", "[", '"One",', "1]"),
        ("a.po", "", 'msgid "One"\nmsgstr ""\n', ""),
        ("a.srt", "", "1\n00:00:01,000 --> 00:00:02,000\nOne\n\n", ""),
        ("a.txt", "", "One.\n", ""),
    ],
)
def test_cancelling_stops_a_documents_parsing(en_ja, monkeypatch, name, start, row, end):
    made, cancel = [], threading.Event()
    for kind in Passage, Token:
        monkeypatch.setattr(kind, "__init__", lambda *a, init=kind.__init__, **k: made.append(init(*a, **k)))
    cancel.set()
    with pytest.raises(CancelledError):
        en_ja.translate_document((start + row * 1000 + end).encode(), name, cancel=cancel)
    assert len(made) < 10


def test_streamed_sentences_join_up_to_the_whole(ja_en, en_ja):
    for case in CASES:
        translator, options = {"ja-en": ja_en, "en-ja": en_ja}[case["pair"]], {"glossary": case.get("glossary")}
        whole, pieces = (
            translator.translate(case["input"], **options),
            list(translator.stream(case["input"], **options)),
        )
        assert "".join(piece.text for piece in pieces) == whole.text
        found = [(one.message, piece.text[slice(*one.span)]) for piece in pieces for one in piece.warnings]
        assert found == [(one.message, whole.text[slice(*one.span)]) for one in whole.warnings]


def test_the_first_sentence_comes_before_the_rest_is_decoded(ja_en, held, cats):
    held.go.set()
    assert next(ja_en.stream("".join(SENTENCES))).text == cats
    assert held.sizes == [1]


def test_drafts_grow_by_a_token(ja_en):
    drafts = []
    (result,) = ja_en.stream("私は猫が好きです。", beam=1, on_draft=drafts.append)
    assert (len(drafts), drafts[-1]) == (result.segments[0].tokens - 1, result.text)
    assert all(later.startswith(earlier) and later != earlier for earlier, later in pairwise(drafts))


def test_a_pickle_is_a_reference(bundle, monkeypatch, tmp_path, cats):
    monkeypatch.chdir(bundle.parent)
    stored = pickle.dumps(Translator(bundle.name, source="ja", threads=1))
    monkeypatch.chdir(tmp_path)
    assert len(stored) < 1000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(pickle.loads(stored).translate, [SENTENCES[0]]).text == cats


@on_linux
def test_a_forked_child_translates_and_exits_cleanly(cats):
    script = """
import os, sys, sokuyaku
translator = sokuyaku.Translator("ja-en", threads=2)
translator.translate_batch(["猫だ。"] * 9), translator.translate("猫だ。")
if child := os.fork():
    print(os.waitpid(child, 0)[1])
print(translator.translate("私は猫が好きです。"), flush=True)
translator.close()
"""
    result = run_python(script)
    assert (result.stdout, result.stderr) == (f"{cats}\n0\n{cats}\n", "")


@on_linux
def test_closing_frees_the_sessions_and_threads_and_nothing_is_logged():
    script = """
import gc, logging, os, time, weakref, sokuyaku
gc.disable()
def use():
    with sokuyaku.Translator("ja-en", threads=3) as translator:
        translator.translate_batch(["<b>猫</b>が好きです。"] * 9), translator.translate("猫だ。")
        step = weakref.ref(translator.pipeline.engine.stepper(1).step)
    time.sleep(0.2)
    return len(os.listdir("/proc/self/task")), step(), translator
first, second = use(), use()
print(second[0] - first[0], second[1], logging.root.handlers)
"""
    assert run_python(script).stdout == "0 None []\n"


@pytest.mark.parametrize("device", ["portable", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_the_portable_graphs_score_as_the_fused_ones_do(ja_en, device):
    direction, tokenizer, end = ja_en.pipeline.direction, ja_en.pipeline.tokenizer, ja_en.manifest.profile.end_id
    sources = [direction.wrap(tokenizer.encode(text)) for text in SENTENCES]
    texts = [result.text for result in ja_en.translate_batch(SENTENCES, beam=1, raw=True)]
    targets = [[*direction.start, *tokenizer.locate(text, True)[0], end] for text in texts]
    gaps = forced_scores(BUILTIN, sources, targets) - forced_scores(BUILTIN, sources, targets, device)
    # Rounded activations and the screen's estimate each give about 0.02. Without that estimate, the mean is 0.08.
    assert np.abs(gaps).mean() < 0.04
    assert np.quantile(np.abs(gaps), 0.99) < 0.25


def test_only_auto_falls_back_from_cuda(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script = """
import sokuyaku
print(sokuyaku.Translator("ja-en", device="auto").pipeline.engine.provider())
try:
    sokuyaku.Translator("ja-en", device="cuda")
except sokuyaku.SokuyakuError as error:
    print(error)
"""
    provider, error = run_python(script).stdout.splitlines()
    assert provider == "CPUExecutionProvider"
    assert "onnxruntime-gpu" in error


def test_a_double_install_is_named(monkeypatch, tmp_path):
    (tmp_path / "onnxruntime_gpu-1.32.0.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(session.onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    session._load_cuda.cache_clear()
    with pytest.raises(SokuyakuError, match="both installed"):
        Translator("ja-en", device="cuda")
