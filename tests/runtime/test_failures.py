"""A failure is one clear line, comes before the long part where it can, and leaves nothing behind."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from sokuyaku import SokuyakuError, Translator
from sokuyaku.catalog import BUILTIN
from toy_language import write_recipe

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, limits and names that are not UTF-8")


def command(*arguments, before="", **options):
    script = f"{before}\nimport sokuyaku.__main__"
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, timeout=120, **options)
    assert b"Traceback" not in result.stderr
    return result.returncode, result.stderr.decode(errors="replace").strip().rpartition("\n")[2]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda t: t.translate_document(b"Hi.", "a.txt", raw=True), "raw"),
        (lambda t: t.translate_document(b"Hi.", None), "name must be a path"),
        (lambda t: t.translate_document(b"Hi.", "a.txt", encoding=8), "not a text encoding"),
        (lambda t: t.translate_batch(None), "not NoneType"),
        (lambda t: t.translate_batch(["Hi."], progress=True), "progress must be a function"),
        (lambda t: t.translate("Hi.", cancel=True), "threading.Event"),
        (lambda t: t.stream("Hi.", on_draft="yes"), "on_draft must be a function"),
        (lambda t: t.translate_file(5, "out"), "source must be a path"),
        (lambda t: t.translate_file(__file__, "a\0b"), "output must be a path"),
        (lambda t: t.translate_file("n" * 300, "out"), "does not exist"),
        (lambda t: t.explain(None), "must be a str"),
        (lambda t: Translator(source=5, target="en"), "source must be a language code"),
        (lambda t: Translator(5), "model must be"),
        (lambda t: Translator("n" * 300), "no model"),
        (lambda t: Translator("~nobody-at-all/model"), "no model"),
    ],
)
def test_a_wrong_call_is_our_own_error(en_ja, call, cause):
    with pytest.raises(SokuyakuError, match=cause):
        call(en_ja)


@pytest.mark.parametrize("arguments", [["translate", "--to", "ja"], ["features", "tokens"]])
def test_closed_input(arguments):
    status, said = command(*arguments, preexec_fn=lambda: os.close(0))
    assert (status, "Standard input is closed" in said) == (1, True)


def test_a_model_path_that_is_not_utf8(tmp_path):
    folder = shutil.copytree(BUILTIN, tmp_path / os.fsdecode(b"\x83\x82"))
    status, said = command("translate", "Hi.", "--to", "ja", "--model", folder)
    assert (status, "not UTF-8" in said) == (1, True)


@pytest.mark.parametrize(("most_bytes", "pairs"), [(200_000, 50), (20_000, 2000), (200_000, 0)])
def test_a_full_disk_in_training(tmp_path, most_bytes, pairs):
    recipe = write_recipe(tmp_path, pairs or 1)
    if not pairs:  # enough for the corpus to spill from memory
        for name in "train.en", "train.ja":
            (tmp_path / name).write_text("".join(f"{name} {number} {'word ' * 40}\n" for number in range(9000)))
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, [{most_bytes}] * 2)"
    status, said = command("train", recipe, "-o", tmp_path / "run", before=limit)
    assert (status, "cannot be written" in said) == (1, True)
    assert not list(tmp_path.glob("run/*"))


@pytest.mark.parametrize(
    ("arguments", "work"),
    [
        ("vectors train corpus.txt -o", "sokuyaku_train.word2vec.commands.train_vectors"),
        ("train recipe.toml -o", "sokuyaku_train.run.Corpus"),
        ("import a/b -o", "sokuyaku_export.importers.import_checkpoint"),
        ("bench --to ja --json", "sokuyaku.bench.sweep.list_settings"),
        ("translate-file train.en --to ja -o", "sokuyaku.documents.batch.format_of"),
    ],
)
def test_an_output_that_cannot_be_written_is_found_first(refusal, monkeypatch, tmp_path, arguments, work):
    monkeypatch.chdir(write_recipe(tmp_path, 5).parent)
    monkeypatch.setattr(work, lambda *_: pytest.fail("the work began"))
    # Not even root can write within a file.
    assert "cannot be written" in refusal(*arguments.split(), "recipe.toml/out")


def test_a_terminated_export_leaves_nothing(tmp_path):
    terminate = """
import os, signal, sokuyaku_export.export as export
export._decode_samples = lambda *_: os.kill(os.getpid(), signal.SIGTERM)
"""
    status, _ = command("export", BUILTIN, "-o", tmp_path / "out", "--precision", "fp16", before=terminate)
    assert (status, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])


def test_what_a_killed_job_left_is_cleared_once_it_is_surely_abandoned(en_ja, tmp_path):
    for name in "abandoned/new", "at-work/new", "only-copy/old":
        (tmp_path / f".sokuyaku-staging-{name}").mkdir(parents=True)
    for name in "abandoned", "only-copy":
        os.utime(tmp_path / f".sokuyaku-staging-{name}", (0, 0))
    (tmp_path / "a.txt").write_text("42")
    en_ja.translate_file(tmp_path / "a.txt", tmp_path / "b.txt")
    assert sorted(path.name[18:] for path in tmp_path.glob(".sokuyaku-*")) == ["at-work", "only-copy"]
