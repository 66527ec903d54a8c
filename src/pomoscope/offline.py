"""Switches off the telemetry, look-ups and self-installing of the libraries we build on."""

import atexit
import os
import shutil
import tempfile
from functools import cache

SWITCHES = {
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "YOLO_OFFLINE": "true",
    "YOLO_AUTOINSTALL": "false",
    "YOLO_VERBOSE": "false",
    "ULTRALYTICS_SAFE_LOAD": "1",
}


def silence_telemetry() -> None:
    """Call before importing OpenVINO, ONNX Runtime or a Hugging Face library. Affects this process only."""
    os.environ.update(SWITCHES)


@cache
def silence_libraries() -> None:
    """Call before importing Ultralytics, which would otherwise read and write the user's own settings."""
    silence_telemetry()
    settings = tempfile.mkdtemp(prefix="pomoscope-")
    atexit.register(shutil.rmtree, settings, ignore_errors=True)
    os.environ["YOLO_CONFIG_DIR"] = settings
    os.environ.pop("ULTRALYTICS_API_KEY", None)
    # Left unset, Ultralytics limits the process to one thread.
    os.environ.setdefault("OMP_NUM_THREADS", str(os.cpu_count() or 1))
