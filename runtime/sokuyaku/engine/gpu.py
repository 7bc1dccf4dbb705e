"""How much work a GPU can take at once."""

import ctypes
import sys

from sokuyaku.bundle import Graphs

# A quarter is for the states, and a quarter for the logits. The weights, and other programs, have the rest.
_SHARE = 4
_COPIES = 4  # a step gathers its states and lengthens them, and a translation may be longer than its source
_LOGIT_BYTES = 3_000_000  # three copies of NLLB's, which are the most
_MOST_HYPOTHESES = 4096  # by then, search takes longer than the GPU


def memory_bytes() -> int:
    """Of the first visible GPU, which is the one that ONNX Runtime uses, or 0 if the driver does not say."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    device, size = ctypes.c_int(), ctypes.c_size_t()
    failed = driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0)
    return 0 if failed or driver.cuDeviceTotalMem_v2(ctypes.byref(size), device) else size.value


def room(graphs: Graphs, memory: int) -> tuple[int, int]:
    """The hypotheses, and their source tokens in all, that one batch may have."""
    numbers = sum(len(states.inputs) * states.heads * states.head_size for states in (graphs.memory, graphs.cache))
    return min(_MOST_HYPOTHESES, memory // _SHARE // _LOGIT_BYTES), memory // _SHARE // (numbers * 4 * _COPIES)
