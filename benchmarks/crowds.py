"""What a 12 MP close-up and a 12 MP tray of 48 leaves cost `orchard`, beside another model, such as 0.2.0's.

    python -m benchmarks.crowds DATA OTHER_MODEL

DATA is as for the recipes. The models take turns on one core, and the times are of the processor, with decoding.
"""

import argparse
import io
import statistics
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pomoscope.inference.analyser import Analyser
from pomoscope.media.photos import read_photo
from recipes.scoring import crowds, seen

SIZE = 4032, 3024
ROUNDS = 3


def as_from_a_phone(pixels):
    # Without a camera's grain, an enlarged picture would be far quicker to decode than a real one.
    grain = np.random.default_rng(0).integers(-8, 9, (*SIZE[::-1], 1), np.int16)
    enlarged = np.asarray(ImageOps.fit(Image.fromarray(pixels), SIZE)) + grain
    Image.fromarray(enlarged.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def cost(analyser, files):
    """Milliseconds and findings for each file."""
    began = time.process_time()
    findings = sum(len(analyser(analyser.read(file))) for file in files)
    return 1000 * (time.process_time() - began) / len(files), findings / len(files)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("other")
    parser.add_argument("--model", default="orchard")
    options = parser.parse_args()
    field, flat = (seen.photos(options.data, [name], "val") for name in ("field-leaves", "leaf-masks"))
    leaves = [(photo, seen.organ_boxes(options.data, photo)[0][1]) for photo in flat[::2][:48]]
    work = {
        "close-up": [as_from_a_phone(read_photo(photo.sample.path).pixels) for photo in field[::9]],
        "tray": [as_from_a_phone(crowds.tray(leaves, np.random.default_rng(0))[0])],
    }
    analysers = [Analyser(model, cores=1) for model in (options.model, options.other)]
    for name, files in work.items():
        _, *rounds = ([cost(analyser, files) for analyser in analysers] for _ in range(1 + ROUNDS))
        for model, costs in zip((options.model, options.other), zip(*rounds, strict=True), strict=True):
            print(f"{name:<9}{statistics.median(ms for ms, _ in costs):7.1f} ms{costs[0][1]:6.1f} findings  {model}")


if __name__ == "__main__":
    main()
