"""Every command, library call and endpoint on a usual input and on ten times that, with its peak memory.

    python benchmarks/everything.py --source dev.en --reference dev.ja

Each runs in a fresh process, but the endpoints share a server. It exits with 1 if ten times the input takes over twelve
times as long, if streamed input takes more memory, or if a `--help` takes over 0.2 s. It needs Linux and the dev extra.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import click
import httpx
import numpy as np
import torch
import transformers

from overheads import write_documents
from processes import megabytes, serving
from sokuyaku.bench.machine import describe_machine
from sokuyaku.bench.tables import format_table
from sokuyaku.cli import main as commands
from sokuyaku.io.files import read_aligned
from sokuyaku.vectors import Vectors

MOST_RATIO, MOST_HELP_SECONDS, MOST_GROWTH = 12, 0.2, 1.25
SENTENCES, PAIRS, TUNED, WORDS, VECTORS, LINES = 200, 1000, 100, 200_000, 20_000, 20_000  # the usual sizes
EN_JA = "--model builtin --from en --to ja"
FORMATS = [
    "txt",
    "srt",
    "ass",
    "md",
    "html",
    "epub",
    "pdf",
    "docx",
    "xlsx",
    "pptx",
    "odt",
    "po",
    "json",
    "yml",
    "strings",
    "xcstrings",
    "properties",
    "csv",
    "xml",
    "xlf",
]
OUTPUTS = {kind: "md" if kind == "pdf" else kind for kind in FORMATS}
COMMANDS = {
    "translate": f"translate {EN_JA} < source",
    **{f"translate-file .{kind}": f"translate-file in.{kind} -o {kind}.{to} {EN_JA}" for kind, to in OUTPUTS.items()},
    "translate-file, again": f"translate-file in.json -o json.json {EN_JA}",
    "translate-file --check": f"translate-file in.json -o json.json --check {EN_JA}",
    "translate-file --memory": f"translate-file in.json -o remembered.json --memory pairs.tsv {EN_JA}",
    "check": "check checked.tsv --from en --to ja || [ $? = 1 ]",
    "tune": f"tune tuned.tsv --install shop --force {EN_JA} || [ $? = 1 ]",
    "eval": f"eval --source source --reference reference {EN_JA}",
    "bench": f"bench --source few --rounds 2 --beam 1 {EN_JA}",
    "explain": f'explain "$(cat sentence)" -o page.html {EN_JA}',
    "import": "import t5 -o imported --from en --to de",
    "export": "export imported -o exported --precision fp16",
    "models verify": "models verify imported",
    "train": "train recipe.toml -o run",
    "vectors train": "vectors train words -o trained --epochs 1",
    "vectors predict": "vectors predict trained w1",
    "vectors convert": "vectors convert vectors -o vectors.vec",
    "vectors similar .vec": "vectors similar vectors.vec w1",
    "vectors analogy": "vectors analogy vectors w1 w2 w3",
    "vectors eval": "vectors eval vectors analogies",
    "vectors plot": "vectors plot vectors $(cat plotted) -o plot.png",
    "vectors export": "vectors export vectors -o vectors.onnx",
    "features tokens": "features tokens < lines",
    "features bag": "features bag --sparse < lines",
}
CALLS = {
    "translate()": "[translator.translate(line) for line in lines[::5]]",
    "translate_batch()": "translator.translate_batch(lines)",
    "translate_async()": "asyncio.run(together())",
    "stream()": "list(translator.stream(' '.join(lines)))",
    "check()": "[sokuyaku.check(line, line, source='en', target='de') for line in lines]",
    "detect()": "list(map(Translator(source='auto', target='ja').detect, lines))",
}
STREAMED = {"features tokens"}
# The child reports its own peak, since getrusage would count this process's.
REPORTING = "import atexit, shutil; atexit.register(shutil.copyfile, '/proc/self/status', 'status')\n"
PROGRAM = """import asyncio, sokuyaku
from sokuyaku import Translator
translator, lines = Translator('builtin', source='en'), open('source').read().splitlines()
async def together(): await asyncio.gather(*map(translator.translate_async, lines))
"""
RECIPE = '[data]\nsource = "en"\ntarget = "ja"\ntrain = "pairs.tsv"\n[model]\nwidth = 64\n[training]\nepochs = 1\n'


def write_inputs(folder, pairs, scale):
    def write(name, lines):
        (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    def some(count):
        return list(islice(cycle(pairs), count * scale))

    folder.mkdir()
    random, (sources, references) = np.random.default_rng(scale), zip(*some(SENTENCES), strict=True)
    write("source", sources)
    write("reference", references)
    write("few", sources[::20])
    write("sentence", [" ".join(" ".join(sources).split()[: 6 * scale])])
    write("lines", (source for source, _ in some(LINES)))
    write("pairs.tsv", (f"{source} {number}\t{target}{number}" for number, (source, target) in enumerate(some(PAIRS))))
    write("checked.tsv", map("\t".join, some(PAIRS)))
    write("tuned.tsv", map("\t".join, some(TUNED)))
    write("recipe.toml", [RECIPE])
    write("words", (" ".join(f"w{rank}" for rank in row) for row in random.zipf(1.2, (WORDS * scale // 20, 20))))
    write("analogies", (" ".join(f"w{n}" for n in row) for row in random.integers(VECTORS, size=(1000 * scale, 4))))
    write("plotted", (f"w{number}" for number in range(20 * scale)))
    write_documents(sources, folder)
    count = VECTORS * scale
    Vectors([f"w{n}" for n in range(count)], random.standard_normal((count, 100), np.float32)).save(folder / "vectors")
    write_checkpoint(folder / "t5", sources, layers=scale)


def write_checkpoint(folder, sources, layers):
    """A T5 with random weights, and 7 million of them in each pair of layers."""
    tokenizer = transformers.T5Tokenizer(extra_ids=0).train_new_from_iterator(sources, 300, show_progress=False)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = transformers.T5Config(vocab_size=len(tokenizer), num_layers=layers, decoder_start_token_id=0)
    transformers.T5ForConditionalGeneration(shape).save_pretrained(folder)


def run(script, arguments, folder):
    began = time.perf_counter()
    command = ["sh", "-c", f'"$0" -c "$1" {arguments}', sys.executable, REPORTING + script]
    environment = os.environ | {"SOKUYAKU_MODELS": str(folder / "installed")}
    result = subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    if result.returncode:
        raise click.ClickException(f"{arguments or script} failed: {result.stderr[-1000:]}")
    return time.perf_counter() - began, megabytes(folder / "status", peak=True)


def request(client, process, path, folder):
    fields, text = {"source": "en", "target": "ja"}, (folder / "source").read_text("utf-8")
    parts = {
        "/translate": {"json": fields | {"q": text.splitlines()}},
        "/translate html": {"json": fields | {"q": (folder / "in.html").read_text("utf-8"), "format": "html"}},
        "/translate_file": {"data": fields, "files": {"file": ("in.srt", (folder / "in.srt").read_bytes())}},
        "/detect": {"json": {"q": text}},
    }[path]
    began = time.perf_counter()
    client.post(path.split()[0], **parts).raise_for_status()
    return time.perf_counter() - began, megabytes(process, peak=True)


def jobs():
    command = partial(run, "import sokuyaku.__main__")
    yield from ((name, partial(command, arguments)) for name, arguments in COMMANDS.items())
    yield from ((name, partial(run, PROGRAM + call, "")) for name, call in CALLS.items())
    with serving("builtin") as (url, process), httpx.Client(base_url=url, timeout=None, trust_env=False) as client:
        for path in "/translate", "/translate html", "/translate_file", "/detect":
            yield path, partial(request, client, process, path)


def slowest_help(folder):
    names = ["", *commands.list_commands(None), "vectors train", "vectors export"]
    return max(
        (min(run("import sokuyaku.__main__", f"{name} --help", folder)[0] for _ in range(3)), name) for name in names
    )


@click.command(help=__doc__)
@click.option("--source", required=True, type=Path, help="English sentences, one a line.")
@click.option("--reference", required=True, type=Path, help="Their Japanese translations.")
@click.option("--only", default="", metavar="PATTERN", help="Time the jobs whose names match.")
def main(source, reference, only):
    print(describe_machine(), flush=True)
    transformers.logging.disable_progress_bar()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, "usual"), Path(name, "large")]
        for folder, scale in zip(folders, (1, 10), strict=True):
            write_inputs(folder, read_aligned(source, reference), scale)
        for job, measure in (entry for entry in jobs() if re.search(only, entry[0])):
            (usual, little), (large, much) = map(measure, folders)
            missed = large > MOST_RATIO * usual or (job in STREAMED and much > MOST_GROWTH * little)
            rows.append(
                {"job": job, "seconds": f"{usual:.2f} / {large:.2f}", "ratio": f"{large / usual:.1f}"}
                | {"peak MB": f"{little:.0f} / {much:.0f}", "": "missed" * missed}
            )
        seconds, command = slowest_help(folders[0])
    print(f"{format_table(rows)}\nThe slowest help is `sokuyaku {command} --help`: {seconds:.2f} s")
    sys.exit(seconds > MOST_HELP_SECONDS or any(row[""] for row in rows))


if __name__ == "__main__":
    main()
