"""A made-up orchard's results, with positions, three diseases and a picture of every photo, for looking at reports."""

import numpy as np
from msgspec.structs import replace

from pomoscope.media.jpeg import to_jpeg
from pomoscope.records import Category, Finding
from pomoscope.report.pictures import save_picture
from support.surveys import LEAF_CLASSES, leaves, photo, write_results

FRUIT_CLASSES = [Category(f"fruit {name}", "fruit", name) for name in ("healthy", "rot")]


def write_orchard(folder, blocks, trees=8, pixels=None):
    """Scab rises in the even blocks. The first tree has the one fruit, which is rotten."""
    random, photos = np.random.default_rng(0), []
    jpeg = to_jpeg(np.full((30, 40, 3), 90, np.uint8) if pixels is None else pixels, 80)
    for block, tree, (day, rise) in (
        (b, t, d) for b in range(blocks) for t in range(trees) for d in (("11", 1), ("25", 6))
    ):
        risk = 0.04 * (1 if block % 2 else rise) * (0.4 + tree / 5)
        scab, rust = int(random.binomial(12, min(risk, 0.9))), int(random.binomial(3, 0.1))
        findings = leaves(15 - scab - rust, scab, rust=rust, area=float(random.uniform(2, 40)))
        if (block, tree, day) == (0, 0, "25"):
            findings.append(Finding(organ="fruit", disease="rot", confidence=1, box=(0, 0, 9, 9)))
        findings = [replace(each, box=(60, 10, 340, 290)) for each in findings]
        place = {"lat": 40.5 + block // 8 / 2000 + tree // 4 / 16000, "lon": 81.2 + block % 8 / 2000 + tree % 4 / 16000}
        photos.append(photo(f"block {block + 1}/{tree // 4 + 1}-{tree % 4 + 1}/2026-06-{day}/1.jpg", findings, **place))
        save_picture(folder, photos[-1], jpeg)
    return write_results(folder, photos, categories=LEAF_CLASSES + FRUIT_CLASSES)
