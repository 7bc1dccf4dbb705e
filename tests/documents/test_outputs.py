"""What `translate-file` may replace, what it skips, and outputs that are not plain new files."""

import json
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sokuyaku import SokuyakuError, Translator

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links or modes")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, fake_model):
    fake_model(lambda text, beam: "訳")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "en").mkdir()
    (tmp_path / "en/app.json").write_text('{"a": "Open"}')
    (tmp_path / "note.txt").write_text("I like cats.\n")


@pytest.fixture
def run(cli):
    def translate(source, output, *flags):
        result = cli("translate-file", source, "-o", output, "--from", "en", "--to", "ja", "--json", *flags)
        translate.said = result.stderr
        return result.exit_code, [json.loads(line)["status"] for line in result.stdout.splitlines()]

    return translate


def test_an_output_within_the_source_spares_what_is_there(run, tmp_path):
    (tmp_path / "docs/api").mkdir(parents=True)
    for name in "api/index.md", "index.md", "other.md":
        (tmp_path / "docs" / name).write_text(f"This is {name[:3]}.")
    assert run("docs", "docs/api") == (1, ["failed", "translated"])
    assert (tmp_path / "docs/api/index.md").read_text() == "This is api."


def test_a_file_that_is_saved_during_the_translation_is_not_replaced(en_ja, tmp_path):
    with pytest.raises(SokuyakuError, match="left alone"):
        en_ja.translate_file("note.txt", "out.txt", progress=lambda *_: (tmp_path / "out.txt").write_text("Mine."))
    assert (tmp_path / "out.txt").read_text() == "Mine."


def test_a_copy_of_the_source_is_never_taken_for_its_translation(run, tmp_path):
    shutil.copytree("en", "ja", copy_function=shutil.copyfile)
    assert run("en", "ja") == (0, ["translated"])
    assert json.loads((tmp_path / "ja/app.json").read_bytes()) == {"a": "訳"}
    shutil.copyfile("en/app.json", "ja/app.json")  # someone may have chosen to keep it in English
    assert run("en", "ja") == (0, ["skipped"])
    assert (tmp_path / "ja/app.json").read_bytes() == (tmp_path / "en/app.json").read_bytes()


def test_content_decides_and_dates_do_not(run, tmp_path):
    run("en", "ja")
    os.utime("ja/app.json", (0, 0))
    assert run("en", "ja") == (0, ["skipped"])
    os.utime("ja/app.json")
    (tmp_path / "en/app.json").write_text('{"b": "Close"}')
    os.utime("en/app.json", (0, 0))
    assert run("en", "ja") == (0, ["translated"])


def test_other_settings_or_another_model_translate_again(run, tmp_path, bundle):
    (tmp_path / "terms.csv").write_text("Open,開く", "utf-8")
    manifest = (bundle / "manifest.json").read_bytes()
    (bundle / "manifest.json").write_bytes(manifest.replace(b'"builtin"', b'"mine"'))
    for flags in [], ["--beam", 2], ["--glossary", "terms.csv"], [], ["--model", bundle]:
        assert [run("en", "ja", *flags)[1] for _ in range(2)] == [["translated"], ["skipped"]]


def test_the_record_is_stable_and_survives_a_checkout(run, tmp_path):
    (tmp_path / "en/app.json").write_bytes(b'{\n"a": "Open"\n}\n')
    run("en", "ja"), run(tmp_path / "en", "again")
    first, second = ((tmp_path / name / ".sokuyaku/app.json.record").read_bytes() for name in ("ja", "again"))
    assert first == second
    moved = shutil.move("ja", tmp_path / "moved")
    for path in tmp_path / "en/app.json", moved / "app.json":
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert run("en", moved) == (0, ["skipped"])
    assert run("en", moved, "--beam", 1) == (0, ["translated"])


def test_a_damaged_record_protects_its_file(run, tmp_path):
    run("en", "ja")
    (tmp_path / "ja/.sokuyaku/app.json.record").write_text("<<<<<<< HEAD")
    assert run("en", "ja") == (1, ["failed"])
    assert "app.json.record is damaged" in run.said
    assert run("en", "ja", "--force") == (0, ["translated"])


def test_a_name_that_ends_in_a_separator_is_a_folder(run, tmp_path, cli):
    run("note.txt", "new/")
    assert (tmp_path / "new/note.txt").read_text("utf-8") == "訳\n"
    assert "is a folder" in cli("explain", "Hi", "--to", "ja", "-o", "pages/").stderr
    assert not (tmp_path / "pages").exists()


@on_posix
def test_a_long_name_and_a_private_mode(run, tmp_path):
    (output := tmp_path / ("n" * 251 + ".txt")).touch(0o600)
    assert [run("note.txt", output)[0] for _ in range(2)] == [0, 0]
    assert (output.read_text("utf-8"), stat.S_IMODE(output.stat().st_mode)) == ("訳\n", 0o600)


@on_posix
def test_a_shared_folder_stays_shared(run, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o1777)
    run("note.txt", "shared")
    assert stat.S_IMODE((tmp_path / "shared/.sokuyaku").stat().st_mode) == 0o1777


@on_posix
def test_a_pipe_is_written_through(run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert run("note.txt", pipe) == (0, ["translated"])
        assert reader.read().decode() == "訳\n"
    assert (pipe.is_fifo(), (tmp_path / ".sokuyaku").exists()) == (True, False)


@on_posix
def test_a_device_is_written_through(run):
    reading, writing = os.openpty()
    assert run("note.txt", os.ttyname(writing)) == (0, ["translated"])
    assert os.read(reading, 100).decode().strip() == "訳"
    os.close(reading), os.close(writing)


@on_posix
def test_standard_output_that_is_appended_to_a_log_is_not_erased(tmp_path):
    (log := tmp_path / "log").write_text("Earlier.\n")
    command = [sys.executable, "-m", "sokuyaku", "translate-file", "note.txt", "-o", "/dev/stdout", "--to", "ja"]
    with log.open("ab") as stream:
        subprocess.run(command, stdout=stream, check=True)
    earlier, translated = log.read_text("utf-8").splitlines()
    assert (earlier, "猫" in translated) == ("Earlier.", True)


@on_posix
def test_a_link_keeps_leading_to_its_file_and_a_loop_is_named(run, refusal, tmp_path):
    (tmp_path / "link.txt").symlink_to("real.txt")
    assert [run("note.txt", name)[0] for name in ("link.txt", "real.txt")] == [0, 0]
    assert (tmp_path / "link.txt").is_symlink()
    (tmp_path / "loop").symlink_to("loop")
    for source in "note.txt", "en":
        assert "symbolic links" in refusal("translate-file", source, "-o", "loop", "--to", "ja")


def test_runs_beside_each_other_keep_all_their_records(tmp_path):
    translator = Translator("en-ja")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: translator.translate_file("note.txt", f"out/{number}.txt"), range(12)))
    (tmp_path / "note.txt").write_text("Changed.")
    assert {translator.translate_file("note.txt", f"out/{number}.txt")[0].status for number in range(12)} == {
        "translated"
    }
