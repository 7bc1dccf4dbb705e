"""What the care for text costs: plain sentences beside raw decoding, and documents beside their bare sentences.

    python benchmarks/overheads.py --source test.en --from en --to ja

It exits with 1 if a target is missed.
"""

import html
import json
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import click
import docx

from compare import spread
from sokuyaku import Translator
from sokuyaku.bench.machine import describe_machine
from sokuyaku.io.files import read_text

MOST_FOR_CARE = 1 / 0.9
MOST_FOR_DOCUMENT = 1.3
SENTENCES_A_PARAGRAPH = 3
TAGGED_EVERY = 6  # sentences


def halves(sentence, index):
    """The sentence, and the word that is emphasised in it, if any."""
    words = sentence.split(" ")
    if index % TAGGED_EVERY or len(words) < 3 or not words[1].isalpha():
        return sentence, "", ""
    return words[0] + " ", words[1], " " + " ".join(words[2:])


def paragraphs(lines, opening="", closing="", escape=str):
    marked = [
        escape(before) + (opening + word + closing if word else "") + escape(after)
        for before, word, after in map(halves, lines, range(len(lines)))
    ]
    return [" ".join(marked[at : at + SENTENCES_A_PARAGRAPH]) for at in range(0, len(lines), SENTENCES_A_PARAGRAPH)]


def write_documents(lines, folder):
    quoted = partial(json.dumps, ensure_ascii=False)
    texts = {
        "txt": "\n\n".join(paragraphs(lines)),
        "srt": "".join(f"{n}\n00:00:01,000 --> 00:00:02,000\n{line}\n\n" for n, line in enumerate(lines, 1)),
        "md": "\n\n".join(paragraphs(lines, "**", "**")),
        "html": "".join(f"<p>{text}</p>\n" for text in paragraphs(lines, "<b>", "</b>", html.escape)),
        "po": "".join(f'msgctxt "{n}"\nmsgid {quoted(line)}\nmsgstr ""\n\n' for n, line in enumerate(lines)),
        "json": quoted({f"key{n}": line for n, line in enumerate(lines)}, indent=2),
    }
    for suffix, text in texts.items():
        (folder / f"in.{suffix}").write_text(text, encoding="utf-8")
    document = docx.Document()
    for index, line in enumerate(lines):
        if index % SENTENCES_A_PARAGRAPH == 0:
            paragraph = document.add_paragraph()
        for place, text in enumerate(halves(line + " ", index)):
            paragraph.add_run(text).bold = place == 1 or None
    document.save(folder / "in.docx")
    return [*texts, "docx"]


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@click.command(help=__doc__)
@click.option("--model", default="builtin", show_default=True)
@click.option("--source", required=True, type=Path, help="Sentences in a spaced language, one a line.")
@click.option("--from", "source_language", required=True)
@click.option("--to", "target_language", required=True)
@click.option("--lines", "count", default=2000, show_default=True)
@click.option("--rounds", default=5, show_default=True)
def main(model, source, source_language, target_language, count, rounds):
    translator = Translator(model, source=source_language, target=target_language)
    lines = spread(read_text(source).splitlines(), count)
    bare = partial(translator.translate_batch, lines)
    print(describe_machine())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trials = [
            (f"beam {beam}: default / raw", partial(bare, beam=beam), partial(bare, beam=beam, raw=True), MOST_FOR_CARE)
            for beam in (1, 4)
        ]
        for suffix in write_documents(lines, folder):
            work = partial(translator.translate_file, folder / f"in.{suffix}", folder / f"out.{suffix}")
            trials.append((f"{suffix} / its sentences", work, bare, MOST_FOR_DOCUMENT))
        missed = False
        for label, work, baseline, most in trials:
            work()
            ratio = statistics.median(seconds(work) / seconds(baseline) for _ in range(rounds))
            print(f"{'Missed: ' * (ratio > most)}{label}: {ratio:.2f}", flush=True)
            missed |= ratio > most
    sys.exit(missed)


if __name__ == "__main__":
    main()
