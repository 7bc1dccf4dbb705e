"""Translates a large UTF-8 file with Dask, into numbered parts.

python examples/dask_corpus.py corpus.ja parts [SCHEDULER]

Without a scheduler's address, it starts a cluster on this machine.
"""

import functools
import sys

import dask.bag
from dask.distributed import Client

from sokuyaku import Translator


@functools.cache
def translator():
    """One for each worker process. Dask gives each worker a core."""
    return Translator("ja-en", threads=1)


def translate(lines):
    return [result.text for result in translator().translate_batch(line.rstrip("\r\n") for line in lines)]


if __name__ == "__main__":
    source, folder, *scheduler = sys.argv[1:]
    local = {} if scheduler else {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(*scheduler, **local):
        lines = dask.bag.read_text(source, blocksize="1MB", encoding="utf-8")
        lines.map_partitions(translate).to_textfiles(f"{folder}/*.en", encoding="utf-8", last_endline=True)
