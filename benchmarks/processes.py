"""A process's memory, and a server in a process of its own. Linux only."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


def megabytes(process="self", peak=False, private=False):
    """`process` is a process id, or the path of a copy of its status. Private memory leaves out mapped files."""
    status = process if isinstance(process, Path) else Path(f"/proc/{process}/status")
    field = "VmHWM" if peak else "RssAnon" if private else "VmRSS"
    return int(re.search(rf"{field}:\s*(\d+)", status.read_text())[1]) * 1024 / 1e6


@contextmanager
def serving(model):
    """Yields the server's address and its process id."""
    command = [sys.executable, "-m", "sokuyaku", "serve", "--port", "0", "--model", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stderr.readline().split()[-1], server.pid
        finally:
            server.kill()
