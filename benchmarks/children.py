"""What a child process cost."""

import os
import sys
from typing import NamedTuple


class Usage(NamedTuple):
    failed: bool
    cpu_s: float
    peak_mb: float  # of 2**20 bytes


def wait_for(process) -> Usage:
    _, status, usage = os.wait4(process.pid, 0)
    peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)  # bytes there, KiB on Linux
    return Usage(bool(status), usage.ru_utime + usage.ru_stime, peak_mb)
