"""A Firefox Translations model in sokuyaku beside fxtranslate, in turn, greedy and raw.

    python benchmarks/firefox.py FOLDER --source test.en

FOLDER has the unpacked model and one vocabulary. tests/firefox_models.py writes one with random weights, for which
--fixed-length makes both write as many tokens. It exits with 1 if a target is missed.
"""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import click
import fxtranslate

from compare import spread
from sokuyaku import Translator
from sokuyaku.bench.machine import describe_machine
from sokuyaku.engine import batching
from sokuyaku.engine.cores import usable_cores
from sokuyaku.io.files import read_text
from sokuyaku_export.export import export_bundle
from sokuyaku_export.importers import import_checkpoint

ROUNDS = 3


@cache
def peer(folder):
    model, vocabulary = (next(folder.glob(name)).read_bytes() for name in ("model*.bin", "vocab*.spm"))
    return fxtranslate.Translator(model, vocabulary, vocabulary)


def peer_translations(folder, lines):
    return list(map(peer(folder).translate, lines))


def seconds(work, lines):
    began = time.perf_counter()
    work(lines)
    return time.perf_counter() - began


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--source", required=True, type=Path)
@click.option("--fixed-length", is_flag=True)
def main(folder, source, fixed_length):
    if fixed_length:  # the peer's limit
        batching.length_limit = lambda length: 2 * length + 4
    cores, peer_in_turn = usable_cores(), partial(peer_translations, folder)
    # The peer uses one thread, so in bulk it gets a process for each core.
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(cores, initializer=peer, initargs=[folder]) as pool,
    ):

        def peer_in_bulk(lines):
            return list(pool.map(peer_in_turn, [lines[first::cores] for first in range(cores)]))

        peer_in_bulk([])  # it forks before there are other threads
        export_bundle(import_checkpoint(str(folder)), Path(scratch))
        translator, missed = Translator(scratch), False
        print(f"{describe_machine()}\nfxtranslate's kernel: {peer(folder).backend()}")
        for work, count, target, ours, theirs in [
            ("single", 20, 2, lambda lines: [translator.translate(line, raw=True) for line in lines], peer_in_turn),
            ("bulk", 100, 4, lambda lines: translator.translate_batch(lines, raw=True), peer_in_bulk),
        ]:
            lines = spread(read_text(source).splitlines(), count)
            ours(lines[:8]), theirs(lines[:2])
            rounds = [(seconds(ours, lines), seconds(theirs, lines)) for _ in range(ROUNDS)]
            ratio = statistics.median(other / own for own, other in rounds)
            rates = " / ".join(f"{count / statistics.median(own):.1f}" for own in zip(*rounds, strict=True))
            print(f"{work}: {rates} lines/s, ratio {ratio:.1f}")
            missed |= ratio < target
    sys.exit(missed)


if __name__ == "__main__":
    main()
