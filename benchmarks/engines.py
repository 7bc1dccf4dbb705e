"""Runs one engine on one list of lines, text in and text out, as a process of its own.

Each engine imports only what it needs, so that start-up time and peak memory are its own.
"""

import json
import subprocess
import sys
import time

from processes import megabytes


def run(engine, model, lines, beam, bulk, **settings):
    """Returns seconds, cold_start, megabytes, private and texts."""
    job = {"engine": engine, "model": model, "lines": lines, "beam": beam, "bulk": bulk, "settings": settings}
    child = subprocess.run(
        [sys.executable, __file__], input=json.dumps(job | {"launched": time.time()}), text=True, stdout=subprocess.PIPE
    )
    child.check_returncode()
    return json.loads(child.stdout)


def _sokuyaku(model, beam, precision="int8", raw=False):
    from sokuyaku import Translator
    from sokuyaku.engine import batching

    if model["fixed_length"]:
        batching.length_limit = lambda _: model["fixed_length"]
    translator = Translator(model[precision], source=model["source"], target=model["target"])
    raw = raw or bool(model["fixed_length"])
    options = {"beam": beam, "raw": raw, "formality": "auto"}  # the peer cannot be asked for a formality
    return lambda lines: [result.text for result in translator.translate_batch(lines, **options)]


def _ctranslate2(model, beam, precision="int8", workers=1, threads=2, batch=64):
    # It would import these for its converters, and be charged for memory that decoding does not need.
    sys.modules["torch"] = sys.modules["transformers"] = None
    import ctranslate2
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(model["tokenizer"])
    translator = ctranslate2.Translator(
        model[f"ctranslate2_{precision}"], inter_threads=workers, intra_threads=threads, compute_type="default"
    )
    length = model["fixed_length"]
    limits = {"min_decoding_length": length, "max_decoding_length": length} if length else {}

    def translate(lines):
        encoded = [tokenizer.encode(model["prompt"] + line, add_special_tokens=False) for line in lines]
        sources = [[*encoding.tokens, "</s>"] for encoding in encoded]
        results = translator.translate_batch(sources, beam_size=beam, max_batch_size=batch, **limits)
        outputs = [[tokenizer.token_to_id(token) or 0 for token in result.hypotheses[0]] for result in results]
        return [tokenizer.decode(ids).strip() for ids in outputs]

    return translate


def _transformers(model, beam, batch=32):
    import transformers

    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(model["hub_id"])
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(model["hub_id"])

    def translate(lines):
        order, texts = sorted(set(lines), key=len), {}
        for first in range(0, len(order), batch):
            group = order[first : first + batch]
            inputs = tokenizer([model["prompt"] + line for line in group], padding=True, return_tensors="pt")
            outputs = network.generate(**inputs, num_beams=beam, max_new_tokens=256)
            texts.update(zip(group, tokenizer.batch_decode(outputs, skip_special_tokens=True), strict=True))
        return [texts[line] for line in lines]

    return translate


def _main():
    job = json.load(sys.stdin)
    load = {"sokuyaku": _sokuyaku, "ctranslate2": _ctranslate2, "transformers": _transformers}[job["engine"]]
    translate, lines = load(job["model"], job["beam"], **job["settings"]), job["lines"]
    # The warm-up is of the timed kind, since an engine may load differently for bulk work.
    translate(lines[:8] if job["bulk"] else lines[:1])
    cold_start = time.time() - job["launched"]
    began = time.perf_counter()
    texts = translate(lines) if job["bulk"] else [translate([line])[0] for line in lines]
    seconds = time.perf_counter() - began
    result = {"seconds": seconds, "cold_start": cold_start, "megabytes": megabytes(peak=True), "texts": texts}
    json.dump(result | {"private": megabytes(private=True)}, sys.stdout)


if __name__ == "__main__":
    _main()
