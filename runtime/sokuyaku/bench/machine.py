"""The machine that a measurement was made on, and what a process has used of it."""

import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

import msgspec

from sokuyaku.engine.cores import quota, usable_cores
from sokuyaku.engine.session import RUNTIME_VERSION


class Machine(msgspec.Struct, frozen=True):
    cpu: str
    cores: int | None
    usable_cores: int  # after affinity and a container's quota
    quota: float | None  # in cores
    system: str
    versions: dict[str, str]

    def __str__(self) -> str:
        quota = "no quota" if self.quota is None else f"quota {self.quota:g}"
        versions = ", ".join(f"{name} {number}" for name, number in self.versions.items())
        return f"{self.cpu}, {self.usable_cores} of {self.cores} cores usable ({quota}), {self.system}; {versions}"


def describe_machine() -> Machine:
    return Machine(
        cpu=_linux_fact("/proc/cpuinfo", r"model name\s*: (.*)") or platform.processor() or platform.machine(),
        cores=os.cpu_count(),
        usable_cores=usable_cores(),
        quota=quota(),
        system=f"{platform.system()} {platform.machine()}",
        versions={"sokuyaku": version("sokuyaku"), "onnxruntime": RUNTIME_VERSION, "python": platform.python_version()},
    )


def peak_megabytes() -> float | None:
    """This process's highest resident memory. Python cannot tell on Windows."""
    # On Linux, getrusage would count the parent's memory from before the exec.
    if kibibytes := _linux_fact("/proc/self/status", r"VmHWM:\s*(\d+)"):
        return int(kibibytes) * 1024 / 1e6
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return None


def _linux_fact(path: str, pattern: str) -> str | None:
    found = re.search(pattern, Path(path).read_text()) if Path(path).exists() else None
    return found[1] if found else None
