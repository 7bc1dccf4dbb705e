"""How many threads are worth running."""

import loky


def usable_cores() -> int:
    """The cores left by affinity and container quotas, both of which ONNX Runtime ignores."""
    return int(loky.cpu_count())
