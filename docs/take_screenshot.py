"""Retake docs/page.png: a bundled model's real findings on rendered leaves.

python docs/take_screenshot.py [MODEL] [SEED] [paper|orchard]
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from pomoscope.card import DEFAULT_MODEL
from pomoscope.rendering.scenes import render_scene

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.page import WIDE, launch, serving

TARGET = Path(__file__).with_name("page.png")
MAX_BYTES = 300_000


def main(model: str = DEFAULT_MODEL, seed: str = "0", background: str = "paper") -> None:
    other = "mosaic" if "mosaic" in model else "rust"
    leaves = [("mosaic", 20), ("healthy", 0), (other, 4), ("mosaic", 8)]
    scene = render_scene(leaves, size=(1344, 1050), background=background, seed=int(seed))
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(scene.pixels).save(photo := Path(folder) / "rendered leaves.jpg", quality=95)
        with serving(Path(folder) / "work", "--model", model) as server, sync_playwright() as playwright:
            page = launch(playwright).new_page(locale="en-GB", **WIDE)
            page.goto(server.url)
            page.set_input_files("[name=files]", photo)
            page.wait_for_selector(".viewer .layer img", timeout=120_000)
            page.locator(".layer img").evaluate("(picture) => picture.decode()")
            shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    for colours in range(256, 0, -32):
        shot.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=2).save(TARGET, optimize=True)
        if TARGET.stat().st_size < MAX_BYTES:
            break


if __name__ == "__main__":
    main(*sys.argv[1:])
