"""A real `pomoscope serve`, and real browsers to visit it."""

import io
import json
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
from PIL import Image

from support.models import GREY, paint, spotted_leaf

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--no-proxy-server"]
PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
FIREFOX = {"network.proxy.type": 0, "dom.ipc.processPrelaunch.enabled": False, "dom.ipc.keepProcessesAlive.web": 1}
SOIL = (130, 110, 95)
WIDE = {"viewport": {"width": 1366, "height": 650}}
# What a phone of 390 × 844 leaves between its browser's bars.
PHONE = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True}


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


def connect(server, **options):
    return httpx.Client(base_url=server.url.partition("?")[0], timeout=120, trust_env=False, **options)


def find_browser(name):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


def launch(playwright, name="chromium", camera=None):
    """The system's own browser. `camera` is an MJPEG file for Chromium's fake camera to show."""
    if name == "firefox":  # this channel drives a stock Firefox, through WebDriver BiDi
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=find_browser(name), firefox_user_prefs=FIREFOX
        )
    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    fake += [f"--use-file-for-fake-video-capture={camera}"] if camera else []
    return playwright.chromium.launch(executable_path=find_browser(name), args=QUIET + fake)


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
    # Without a leaf, a grey picture would not be assessed.
    pixels = paint((256, 192), zip(boxes, colours, strict=False), GREY if colours else SOIL)
    Image.fromarray(pixels).save(content, format)
    return content.getvalue()


def spotted_photos(colour, count):
    """Files by their names, each of one leaf with a spot of the colour."""
    files = {}
    for seed in range(count):
        Image.fromarray(paint((256, 192), spotted_leaf(seed, [colour]))).save(content := io.BytesIO(), "PNG")
        files[f"{seed}.png"] = content.getvalue()
    return files
