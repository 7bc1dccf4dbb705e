"""`sokuyaku bench`. Nothing here depends on how fast the machine is."""

import json
import shutil

import pytest
import sacrebleu

from sokuyaku.bench.figures import LENGTHS, Budget, latencies, percentile, regressions
from sokuyaku.bench.records import Measurement, Report, Setting
from sokuyaku.bench.sweep import list_settings

JA_EN = "bench", "--model", "ja-en", "--rounds", 2


def measured(call_seconds, beam=1, batch=1, source_tokens=(5,), chrf=None, megabytes=100.0):
    return Measurement(
        setting=Setting(model="m", device="cpu", beam=beam, threads=1, batch=batch),
        provider="",
        precision="int8",
        cold_start_seconds=1.0,
        peak_megabytes=megabytes,
        call_seconds=call_seconds,
        source_tokens=list(source_tokens),
        target_tokens=[],
        translations=[],
        stage_seconds={},
        chrf=chrf,
    )


def report(*measurements):
    return Report(format_version=1, machine=None, source="", target="", sentences_sha256="", measurements=measurements)


def test_a_sweep_reports_tables_samples_chrf_and_a_plot(cli, tmp_path):
    references = ["I am fond of cats.", "Tom is a doctor."]
    (tmp_path / "ja").write_text("私は猫が好きです。\n\nトムは医者です。\n", encoding="utf-8")
    (tmp_path / "en").write_text("\n\n".join(references))
    files = {"--source": "ja", "--reference": "en", "--json": "out.json", "--plot": "out.png"}
    flags = [part for flag, name in files.items() for part in (flag, tmp_path / name)]
    result = cli(*JA_EN, "--beam", 2, "--batch", 1, "--batch", 2, "--budget", "p95=60s", *flags)
    assert result.exit_code == 0
    for expected in "CPUExecutionProvider", "p99 ms", "tokenizer", "Best within p95 = 60000 ms: ja-en cpu beam=2":
        assert expected in result.stdout
    single, together = json.loads((tmp_path / "out.json").read_bytes())["measurements"]
    assert [[len(calls) for calls in found["call_seconds"]] for found in (single, together)] == [[2, 2], [1, 1]]
    assert single["chrf"] == pytest.approx(sacrebleu.corpus_chrf(single["translations"], [references]).score)
    assert all(seconds > 0 for seconds in single["stage_seconds"].values())
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_a_missed_budget_and_a_regression_exit_with_1(cli, refusal, tmp_path):
    path = tmp_path / "old.json"
    result = cli(*JA_EN, "--beam", 1, "--budget", "p50=0ms", "--json", path)
    assert (result.exit_code, "No setting fits" in result.stdout) == (1, True)
    old = json.loads(path.read_bytes())
    for seconds, exit_code in (1e-9, 1), (1e3, 0):
        old["measurements"][0]["call_seconds"] = [[seconds], [seconds]]
        path.write_text(json.dumps(old))
        assert cli(*JA_EN, "--beam", 1, "--compare", path).exit_code == exit_code
    assert "other sentences" in refusal("bench", "--model", "en-ja", "--compare", path)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--budget", "fast"], "p95=150ms"),
        (["--plot", "out.png"], "--reference"),
        (["--model", "en-ja"], "different languages"),
        (["--device", "tpu"], "device must be"),
        (["--compare", "absent.json"], "absent.json"),
    ],
)
def test_a_wrong_call_is_named(refusal, flags, cause):
    assert cause in refusal(*JA_EN, *flags)


def test_percentiles_are_by_nearest_rank():
    samples = [15, 20, 35, 40, 50]
    assert [percentile(samples, rank) for rank in (5, 30, 40, 50, 99)] == [15, 20, 20, 35, 50]


def test_a_sentence_waits_for_its_whole_call():
    measurement = measured([[1, 2], [3, 4]], batch=2, source_tokens=[5, 15, 10])
    assert latencies(measurement, LENGTHS["1-10"]) == [1000, 2000, 3000, 4000]
    assert latencies(measurement, LENGTHS["11-20"]) == [1000, 3000]


def test_the_best_fit_has_the_best_quality_within_the_budget():
    quick, good, slow = measured([[0.01]], chrf=50), measured([[0.1]], chrf=52), measured([[0.2]], chrf=55)
    assert Budget.parse("P95=150ms").best([quick, good, slow]) is good
    assert Budget.parse("p95=0.001s").best([quick, good, slow]) is None
    greedy, wide = measured([[0.01]], beam=1), measured([[0.1]], beam=4)
    assert Budget.parse("p95=150ms").best([greedy, wide]) is wide


@pytest.mark.parametrize(
    ("new", "found"),
    [
        (measured([[1.25], [1.3], [1.3]]), "1.30 times"),
        (measured([[1.1], [1.5], [1.5]]), None),  # the rounds overlap
        (measured([[1.0]], megabytes=130.0), "memory"),
        (measured([[1.0]], chrf=48.0), "chrF"),
        (measured([[0.5]], chrf=49.9), None),
    ],
)
def test_only_changes_beyond_the_noise_are_regressions(new, found):
    changes = regressions(report(measured([[0.9], [1.0], [1.2]], chrf=50.0)), report(new))
    assert [found in change for change in changes] == ([True] if found else [])


def test_without_a_model_it_times_the_one_that_would_translate(bundle, tmp_path, monkeypatch):
    monkeypatch.setenv("SOKUYAKU_MODELS", str(tmp_path))
    for expected in "builtin", "mine":
        settings, *_ = list_settings([], "ja", "en", ["cpu"], [1], [1], [1])
        assert [setting.model for setting in settings] == [expected]
        shutil.copytree(bundle, tmp_path / "mine", dirs_exist_ok=True)
