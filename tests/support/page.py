"""A real `pomoscope serve`, and a real Chromium to visit it."""

import io
import json
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

from PIL import Image

from support.models import paint

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--no-proxy-server"]
WIDE = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}


@contextmanager
def serving(work, *options):
    """Yields the process, with the `url`, `token` and other fields that the command printed."""
    command = [sys.executable, "-m", "pomoscope", "serve", "--port", "0", "--json", "--work", work, *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        try:
            vars(process).update(json.loads(process.stdout.readline()))
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium(camera=None):
    """`camera` is an MJPEG file for the fake camera to show."""
    from playwright.sync_api import sync_playwright

    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    fake += [f"--use-file-for-fake-video-capture={camera}"] if camera else []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET + fake)
        try:
            yield browser
        finally:
            browser.close()


def analysed(client, files, **settings):
    """The address of a new batch, once its `files` (names and their bytes) have been analysed."""
    batch = f"/api/batches/{client.post('/api/batches', json=settings).raise_for_status().json()['id']}"
    for name, content in files.items():
        client.post(f"{batch}/files", params={"name": name}, content=content).raise_for_status()
    client.post(f"{batch}/analysis").raise_for_status()
    assert (status := settled(client, batch))["state"] == "done", status
    return batch


def settled(client, batch):
    deadline = time.monotonic() + 600
    while (status := client.get(batch).json())["state"] in ("waiting", "running"):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return status


def photo(*colours, shift=0, format="PNG"):
    """A file with up to three leaves in a row, largest first. `shift` makes it differ from others."""
    boxes = [(10 + 80 * place, 20 + shift, 80 + 80 * place, 120 - 16 * place + shift) for place in range(3)]
    content = io.BytesIO()
    Image.fromarray(paint((256, 192), zip(boxes, colours, strict=False))).save(content, format)
    return content.getvalue()
