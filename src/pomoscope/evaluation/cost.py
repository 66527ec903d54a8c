"""A model's delay and memory on this machine, each measured in a fresh process of its own."""

import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from pomoscope.errors import PomoscopeError

WARM_UP, TIMED, ROUNDS = 5, 30, 5


class Cost(Struct):
    latency_ms: float  # median, from decoded pixels to findings, one photo at a time on all cores
    memory_mb: float | None  # the process's peak; None on Windows


def measure_costs(models: Sequence[Path], photo: Path) -> list[Cost]:
    """Models take turns, and each keeps its best round: other work on the machine only ever adds time."""
    rounds = [[_in_new_process(model, photo) for model in models] for _ in range(ROUNDS)]
    return [
        Cost(min(cost.latency_ms for cost in own), min((c.memory_mb for c in own if c.memory_mb), default=None))
        for own in zip(*rounds, strict=True)
    ]


def _in_new_process(model: Path, photo: Path) -> Cost:
    command = [sys.executable, "-P", "-m", __name__, str(model.resolve()), str(photo)]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise PomoscopeError(f"{model}: could not be timed ({cause}). Run the same command again.")
    return msgspec.json.decode(done.stdout.splitlines()[-1], type=Cost)


def _measure(model: Path, path: Path) -> Cost:
    from pomoscope.inference.analyser import Analyser

    analyser = Analyser(model, tile=0)
    photo, times = analyser.read(path), []
    for _ in range(WARM_UP + TIMED):
        start = time.perf_counter()
        analyser(photo)
        times.append(time.perf_counter() - start)
    return Cost(1000 * statistics.median(times[WARM_UP:]), _peak_memory_mb())


def _peak_memory_mb() -> float | None:
    if sys.platform == "linux":  # where getrusage would report the parent's peak
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return None


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(_measure(Path(sys.argv[1]), Path(sys.argv[2]))))
