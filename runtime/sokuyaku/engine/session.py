"""The one importer of ONNX Runtime."""

import io
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any, Literal, NewType

import numpy as np
from numpy.typing import NDArray

from sokuyaku.bundle import SHOWN, Bundle
from sokuyaku.errors import BundleError, DeviceError

# Its telemetry is on by default, and only this, before the import, stops the first event.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

Array = NDArray[Any]
Held = NewType("Held", object)  # a tensor that stays on its device
# The weights are packed for the kernels: by the session, never, by an earlier one, or by this one and saved at a path.
Packing = Literal["own", "none", "stored"] | Path
RUNTIME_VERSION: str = onnxruntime.__version__
_FATAL_ONLY = 4
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_SWAP = 'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'


def _failure(path: Path, cause: Exception) -> BundleError:
    # ONNX Runtime's exceptions share no base class, and their messages run over several lines.
    return BundleError(f"ONNX Runtime cannot run {path}: {' '.join(str(cause).split())}")


@cache
def _load_cuda() -> None:
    if _PROVIDERS["cuda"] not in onnxruntime.get_available_providers():
        from importlib.metadata import distributions  # slow, and only this error needs it

        cause = "This ONNX Runtime has no CUDA provider"
        if any(distributions(name="onnxruntime-gpu")):
            cause = "onnxruntime and onnxruntime-gpu are both installed, in one folder, and the CPU one has won"
        raise DeviceError(f"{cause}; run: {_SWAP}")
    # It finds the libraries in NVIDIA's wheels, and prints what it cannot find. The session's failure says that too.
    with redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()


def _no_cuda(reason: object) -> DeviceError:
    return DeviceError(
        f"CUDA cannot be used ({' '.join(str(reason).split())[:300]}); check the driver with nvidia-smi, "
        f"and for the libraries run: {_SWAP}"
    )


def _set_packing(options: onnxruntime.SessionOptions, packing: Packing) -> None:
    if isinstance(packing, Path):
        options.optimized_model_filepath = str(packing)
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
        options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    elif packing == "stored":
        # A stored matrix is found by the hash of its fresh packing, so another processor's is passed over.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    elif packing == "none":
        options.add_session_config_entry("session.disable_prepacking", "1")


class Session:
    """A loaded graph. Any number of threads may run it at once."""

    def __init__(
        self,
        path: Path,
        threads: int = 1,
        unsigned: bool = False,
        spin_between_runs: bool = False,
        device: str = "cpu",
        packing: Packing = "own",
    ) -> None:
        self.path, self._device = path, device
        if str(path) != str(path).encode(errors="replace").decode():
            raise BundleError(f"ONNX Runtime cannot open {str(path)!a}, as the name is not UTF-8; rename its folder.")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = threads
        # Export has chosen the kernels.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        # Shapes change from run to run, so a remembered layout would only pile up.
        options.enable_mem_pattern = False
        _set_packing(options, packing)
        if unsigned:
            # The entry is read only at this level.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
            options.add_session_config_entry("session.x64quantprecision", "1")
        if spin_between_runs:
            options.add_session_config_entry("session.intra_op.spin_duration_us", "1000")
        else:
            options.add_session_config_entry("session.force_spinning_stop", "1")
        if device == "cuda":
            _load_cuda()
        try:
            self.native = onnxruntime.InferenceSession(
                path, options, [_PROVIDERS[device]], enable_fallback=0, disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as cause:
            raise (_no_cuda(cause) if device == "cuda" else _failure(path, cause)) from cause
        # Without its libraries, the provider is only left out.
        if self.provider() != _PROVIDERS[device]:
            raise _no_cuda("its libraries did not load")
        self.shown = [output.name for output in self.native.get_outputs() if output.name.startswith(SHOWN)]

    def run(self, outputs: Sequence[str], inputs: Mapping[str, Array]) -> list[Array]:
        try:
            return list(self.native.run(outputs, inputs))
        except Exception as cause:
            raise _failure(self.path, cause) from cause

    def run_on_device(
        self, inputs: Mapping[str, Array | Held], held: Sequence[str], fetched: Sequence[str]
    ) -> tuple[dict[str, Held], list[Array]]:
        """The `held` outputs stay on the device, and the `fetched` ones come back."""
        binding = self.native.io_binding()
        try:
            for name, value in inputs.items():
                (binding.bind_cpu_input if isinstance(value, np.ndarray) else binding.bind_ortvalue_input)(name, value)
            for name in *held, *fetched:
                binding.bind_output(name, self._device if name in held else "cpu")
            self.native.run_with_iobinding(binding)
        except Exception as cause:
            raise _failure(self.path, cause) from cause
        outputs = binding.get_outputs()
        return dict(zip(held, outputs, strict=False)), [value.numpy() for value in outputs[len(held) :]]

    def provider(self) -> str:
        return str(self.native.get_providers()[0])

    def bind(self, inputs: Mapping[str, Array], outputs: Mapping[str, Array]) -> Callable[[], None]:
        return Binding(self, inputs, outputs)


def int8_saturates(bundle: Bundle) -> bool:
    """Whether the bundle needs the slower `unsigned` sessions here, as one of version 1 does on x86 without VNNI."""
    if not bundle.manifest.saturation_probe or bundle.manifest.precision != "int8":
        return False
    # The probe multiplies by weights of 127. A saturating kernel clamps each pair of products to 16 bits.
    probe = Session(bundle.folder / bundle.manifest.saturation_probe)
    (product,) = probe.run(["product"], {"rows": np.full((8, 64), 255, np.uint8)})
    return bool((product != 64 * 255 * 127).any())


class Binding:
    """A session tied to arrays that it reads and writes in place, run after run."""

    def __init__(self, session: Session, inputs: Mapping[str, Array], outputs: Mapping[str, Array]) -> None:
        self._session = session
        self._arrays = inputs, outputs  # ONNX Runtime holds only their addresses
        self._binding = session.native.io_binding()
        values = {}
        for bind, arrays in (self._binding.bind_ortvalue_input, inputs), (self._binding.bind_ortvalue_output, outputs):
            for name, array in arrays.items():
                if id(array) not in values:
                    assert array.flags.c_contiguous  # or the value would be a copy
                    values[id(array)] = onnxruntime.OrtValue.ortvalue_from_numpy(array)
                bind(name, values[id(array)])

    def __call__(self) -> None:
        try:
            self._session.native.run_with_iobinding(self._binding)
        except Exception as cause:
            raise _failure(self._session.path, cause) from cause
