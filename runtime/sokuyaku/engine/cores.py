"""How many threads are worth running."""

import math
import os
from contextlib import suppress
from pathlib import Path

# Each set gives the microseconds that may be used, then the period that they are out of. The second is for cgroup v1.
_QUOTA_FILES = ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]


def usable_cores() -> int:
    """The cores left by affinity and a container's quota, both of which ONNX Runtime ignores."""
    # Not loky.cpu_count, whose import would be a tenth of a cold start.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(quota() or cores))


def quota(root: Path = Path("/sys/fs/cgroup")) -> float | None:
    """In cores."""
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no limit is written as "max" or -1
            allowed, period = (int(word) for name in names for word in (root / name).read_text().split())
            return allowed / period if allowed > 0 else None
    return None
