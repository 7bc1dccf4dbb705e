import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

JA_EN = "translate", "--from", "ja", "--to", "en"
COMMAND = [sys.executable, "-m", "sokuyaku"]


def test_each_argument_gives_a_line(cli, cats):
    assert cli(*JA_EN, "私は猫が好きです。", "", "私は猫が好きです。").stdout == f"{cats}\n\n{cats}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
def test_each_line_in_gives_a_line_out(cli, encoding, cats):
    result = cli(*JA_EN, stdin="私は猫が好きです。\r\n\r\n42\r\n私は猫が好きです。".encode(encoding))
    assert (result.stdout, result.stderr) == (f"{cats}\n\n42\n{cats}\n", "")


def test_json_has_scores_segments_and_alternatives(cli, ja_en, cats):
    tokens = len(ja_en.pipeline.tokenizer.locate(cats, True)[0]) + 1
    result = json.loads(cli(*JA_EN, "私は猫が好きです。", "--alternatives", 2).stdout)
    assert result["segments"] == [
        {"source": "私は猫が好きです。", "text": cats, "score": result["score"], "tokens": tokens}
    ]
    assert len(result["alternatives"]) == 2


def test_a_line_is_answered_before_the_input_ends():
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with (
        ThreadPoolExecutor(1) as reader,
        subprocess.Popen([*COMMAND, "translate", "--to", "ja"], env=environment, **pipes) as process,
    ):
        for _ in range(2):
            process.stdin.write(b"I like cats.\n")
            assert "猫" in reader.submit(process.stdout.readline).result(timeout=60).decode()
    assert process.returncode == 0


def test_an_unknown_language_lists_the_known_ones(refusal):
    assert "from ja/en to en/ja, not to 'xx'" in refusal("translate", "猫", "--from", "ja", "--to", "xx")


def test_a_wrong_call_exits_with_2(cli):
    for flags in ["--beam", "0"], ["--encoding", "klingon"], ["--colour"]:
        assert cli(*JA_EN, "猫", *flags).exit_code == 2


@pytest.mark.parametrize(
    ("command", "package", "extra"),
    [("train r.toml -o run", "torch", "train"), ("import a/b -o c", "onnx_ir", "export")],
)
def test_a_missing_extra_says_how_to_install_it(command, package, extra):
    script = f"import sys; sys.modules[{package!r}] = None; import sokuyaku.__main__"
    result = subprocess.run([sys.executable, "-c", script, *command.split()], capture_output=True, text=True)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert f'pip install ".[{extra}]"' in line


def test_no_help_waits_for_a_slow_import():
    script = """
import sys
from sokuyaku.cli import main
for name in [*main.list_commands(None), "vectors train", "vectors export"]:
    assert main([*name.split(), "--help"], standalone_mode=False) == 0
print({"torch", "onnx_ir", "onnxruntime", "sacrebleu", "uvicorn"} & set(sys.modules), file=sys.stderr)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == "set()\n"


def test_eval_agrees_with_sacrebleus_own_command(cli, tmp_path):
    source, reference, output = (tmp_path / name for name in ("source", "reference", "output"))
    source.write_text("I like cats.\nTom is a doctor in Boston.\n")
    reference.write_text("私は猫が大好きです。\nトムはボストンで医者をしている。\n", encoding="utf-8")
    output.write_text(cli("translate", "--to", "ja", stdin=source.read_text()).stdout, encoding="utf-8")
    peer = [
        sys.executable,
        "-m",
        "sacrebleu",
        reference,
        "-i",
        output,
        "-l",
        "en-ja",
        "-m",
        "bleu",
        "chrf",
        "-w",
        "4",
    ]
    expected = json.loads(subprocess.run(peer, capture_output=True, check=True).stdout)
    found = json.loads(cli("eval", "--to", "ja", "--source", source, "--reference", reference, "--json").stdout)
    assert [score["score"] for score in found] == pytest.approx([score["score"] for score in expected], abs=1e-3)
    assert [score["signature"] for score in found] == [score["signature"] for score in expected]


def test_text_beyond_the_model_is_unsure_and_points_once_to_a_larger_one(cli):
    hard = "錯綜する思惑が渦巻く中、瓦解寸前の連立政権は起死回生の奇策に打って出た。"
    result = cli("translate", "私は猫が好きです。", hard, hard, "--from", "ja", "--to", "en")
    assert [f"line {line} [unsure]" in result.stderr for line in (1, 2, 3)] == [False, True, True]
    assert result.stderr.count("`sokuyaku get ja-en`") == 1


def test_eval_reads_pairs_compares_models_and_saves(cli, refusal, tmp_path, bundle, cats):
    (pairs := tmp_path / "pairs.tsv").write_text(f"en\tja\n{cats}\t私は猫が好きです。\n=1+1\t=1+1\n", encoding="utf-8")
    flags = "--from", "ja", "--model", "builtin", "--model", bundle, "--save"
    result = cli("eval", pairs, *flags, saved := tmp_path / "out.csv")
    assert [line.split("  ")[0] for line in result.stdout.splitlines()[1::2]] == [
        f"{model}: chrF 100.00" for model in ("builtin", bundle)
    ]
    rows = saved.read_text(encoding="utf-8-sig").splitlines()
    assert rows[1:] == [f"私は猫が好きです。,{cats},{cats},{cats}", ",".join(["'=1+1"] * 4)]
    assert "is an input" in refusal("eval", pairs, *flags, pairs)
