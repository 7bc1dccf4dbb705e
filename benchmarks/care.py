"""chrF with the care for text on, beside the model's raw output.

    python benchmarks/care.py --source test.en --reference test.ja --from en --to ja

Both leave the formality to the model. It exits with 1 if the care lowers the score.
"""

import sys
from collections import Counter
from pathlib import Path

import click

from sokuyaku import Translator
from sokuyaku.io.files import read_aligned
from sokuyaku.scoring import chrf


@click.command(help=__doc__)
@click.option("--model", default="builtin", show_default=True)
@click.option("--source", required=True, type=Path)
@click.option("--reference", required=True, type=Path)
@click.option("--from", "source_language", required=True)
@click.option("--to", "target_language", required=True)
def main(model, source, reference, source_language, target_language):
    sources, references = zip(*read_aligned(source, reference), strict=True)
    translator = Translator(model, source=source_language, target=target_language)
    results = [translator.translate_batch(sources, raw=raw, formality="auto") for raw in (False, True)]
    careful, raw = (chrf([result.text for result in own], references).score for own in results)
    codes = Counter(warning.code for result in results[0] for warning in result.warnings)
    print(f"chrF {careful:.2f} with care, {raw:.2f} raw, on {len(sources):,} lines. Warnings: {dict(codes)}")
    sys.exit(careful < raw)


if __name__ == "__main__":
    main()
