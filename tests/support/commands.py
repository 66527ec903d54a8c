"""Runs `pomoscope` commands one after another in this process, and prints each one's exit status and errors.

python -m support.commands [--without MODULE,MODULE] "COMMAND" "COMMAND" ...
"""

import io
import json
import os
import signal
import sys
import threading
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

from pomoscope.cli.app import main

PORT = 8765


def visit_page():
    """Analyse and review a photo, and then press Ctrl-C."""
    import httpx

    from support.page import analysed, photo

    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{PORT}", timeout=600, trust_env=False) as client:
            for _ in range(6000):
                with suppress(httpx.ConnectError):
                    client.get("/").raise_for_status()
                    break
                time.sleep(0.1)
            batch = analysed(client, {"a.png": photo((0, 200, 0))})
            review = {"findings": [], "confirmed": True}
            client.put(f"{batch}/item", params={"source": "a.png"}, json=review).raise_for_status()
    finally:
        os.kill(os.getpid(), signal.SIGINT)


def save_checkpoints():
    from pomoscope.networks.variants import build
    from pomoscope.training.weights import save_weights
    from support.networks import stock_checkpoint

    save_weights(build("yolo11n-mobilenetv4", 2), Path("timm.safetensors"))
    stock_checkpoint(Path("stock.pt"))


def run(command):
    if "stock.pt" in command:  # only now, so that an earlier command is the first to import the libraries
        save_checkpoints()
    if command.startswith("serve"):
        threading.Thread(target=visit_page, daemon=True).start()
    sys.argv = ["pomoscope", *(str(next(Path().glob(word))) if "*" in word else word for word in command.split())]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        try:
            main()
        except SystemExit as end:
            return end.code, errors.getvalue()


if __name__ == "__main__":
    commands = sys.argv[1:]
    if commands[0] == "--without":
        sys.modules.update(dict.fromkeys(commands[1].split(",")))
        commands = commands[2:]
    for command in commands:
        print(json.dumps([command, *run(command)]), flush=True)
