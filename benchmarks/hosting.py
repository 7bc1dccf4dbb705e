"""What living in another program costs: the server beside the library, memory over many calls, and CPU at rest.

    python benchmarks/hosting.py --source train.ja.xz --from ja --to en

It exits with 1 if a target is missed. It needs Linux and the dev extra.
"""

import asyncio
import json
import re
import statistics
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import click

from processes import megabytes, serving
from sokuyaku import Translator
from sokuyaku.bench.machine import describe_machine
from sokuyaku.io.files import read_text

CLIENTS, LONE_CALLS, ROUND = 32, 200, 2000


def timed(work, *arguments):
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


class Client:
    """As bare as can be, since it shares the cores with the server."""

    async def open(self, port, languages):
        self._languages, (self._reader, self._writer) = languages, await asyncio.open_connection("127.0.0.1", port)
        return self

    async def translate(self, text):
        body = json.dumps({"q": text, **self._languages}).encode()
        head = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d"
        self._writer.write(head % len(body) + b"\r\n\r\n" + body)
        length = int(re.search(rb"content-length: (\d+)", await self._reader.readuntil(b"\r\n\r\n"))[1])
        return json.loads(await self._reader.readexactly(length))["translatedText"]

    async def seconds(self, text):
        began = time.perf_counter()
        await self.translate(text)
        return time.perf_counter() - began


async def server_checks(translator, lines, port, process):
    languages = {"source": translator.source, "target": translator.target}
    first, *_ = clients = [await Client().open(port, languages) for _ in range(CLIENTS)]
    found, expected, served, bulk = {}, [], 0.0, 0.0

    async def work(client, waiting):
        for number, line in waiting:
            found[number] = await client.translate(line)

    await first.translate("\n".join(lines[:CLIENTS]))
    translator.translate_batch(lines[:LONE_CALLS])
    for start in range(0, len(lines), ROUND):  # in turn, since a shared host's speed drifts
        waiting, began = enumerate(lines[start : start + ROUND], start), time.perf_counter()
        await asyncio.gather(*(work(client, waiting) for client in clients))
        served += time.perf_counter() - began
        results, seconds = timed(translator.translate_batch, lines[start : start + ROUND])
        expected, bulk = expected + results, bulk + seconds
    gaps = [await first.seconds(line) - timed(translator.translate, line)[1] for line in lines[:LONE_CALLS]]
    yield f"a lone request costs {(gap := 1000 * statistics.median(gaps)):.2f} ms more than a call", gap < 2
    document, waits = asyncio.create_task((await Client().open(port, languages)).seconds("\n".join(lines[:4000]))), []
    second = await Client().open(port, languages)
    while not document.done():
        waits.append(await second.seconds(lines[len(waits) % len(lines)]))
    figures = f"{1000 * statistics.median(waits):.0f} ms, and at most {1000 * max(waits):.0f}"
    yield (
        f"beside a request of {document.result():.1f} s, a short one takes {figures}",
        max(waits) < document.result() / 2,
    )
    yield (
        f"{CLIENTS} clients: {len(lines) / served:.0f} lines/s, {bulk / served:.0%} of the library's",
        bulk / served >= 0.8,
    )
    wrong = sum(found[number] != result.text for number, result in enumerate(expected))
    yield (
        f"{wrong} of {len(lines)} answers differ from the library's; the server holds {megabytes(process):.0f} MB",
        not wrong,
    )


def library_checks(new, lines):
    with new() as translator:
        sizes = [megabytes() for count, line in enumerate(lines, 1) if translator.translate(line) and count % 200 == 0]
        shown = ", ".join(f"{size:.0f}" for size in (sizes[0], sizes[len(sizes) // 2], sizes[-1]))
        yield f"at call 200, halfway and at call {len(lines)}: {shown} MB", sizes[-1] < 1.1 * sizes[0]
        time.sleep(0.1)
        before = time.process_time()
        time.sleep(2)
        yield f"at rest: {(used := (time.process_time() - before) / 2):.2%} of a core", used < 0.01
    sizes = []
    for _ in range(20):
        with new() as translator:
            translator.translate_batch(lines[:20])
        sizes.append(megabytes())
    yield f"load and close 2 to 20: {sizes[1]:.0f} to {sizes[-1]:.0f} MB", sizes[-1] < 1.1 * sizes[1]


@click.command(help=__doc__)
@click.option("--model", default="builtin", show_default=True)
@click.option("--source", required=True, type=Path, help="Sentences, one a line.")
@click.option("--from", "source_language", required=True)
@click.option("--to", "target_language", required=True)
@click.option("--calls", type=click.IntRange(200), default=20_000, show_default=True)
def main(model, source, source_language, target_language, calls):
    def new():
        return Translator(model, source=source_language, target=target_language)

    async def serve():
        with serving(model) as (url, process):
            return [check async for check in server_checks(new(), lines, urlsplit(url).port, process)]

    lines = list(dict.fromkeys(read_text(source).splitlines()))[:calls]  # the library decodes equal lines once
    if len(lines) < calls:
        raise click.UsageError(f"{source} has only {len(lines):,} different lines; lower --calls.")
    checks = [*library_checks(new, lines), *asyncio.run(serve())]
    print(describe_machine(), *(line if met else f"Missed: {line}" for line, met in checks), sep="\n")
    sys.exit(not all(met for _, met in checks))


if __name__ == "__main__":
    main()
