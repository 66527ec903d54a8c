"""What the quick path costs in accuracy: reduced JPEG decoding and bf16, against f32 on fully decoded photos.

    python benchmarks/fidelity.py MODEL DATASET [--longest 4032] [--limit N]

Each test photo is first enlarged to a phone's size and saved as a JPEG, since small ones are never reduced.
"""

import argparse
import io
from pathlib import Path

from PIL import Image

from pomoscope.card import find_model, read_card
from pomoscope.datasets.read import read_dataset
from pomoscope.evaluation.average_precision import average_precision
from pomoscope.inference.analyser import Analyser
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--longest", type=int, default=4032)
    parser.add_argument("--limit", type=int)
    options = parser.parse_args()
    dataset = read_dataset(options.dataset)
    if [c.name for c in dataset.categories] != [
        c.name for c in read_card(find_model(options.model)).detector.categories
    ]:
        parser.error("give the dataset that the model's detector was trained on")
    samples = dataset.split("test") or dataset.samples
    samples = samples[:: max(1, len(samples) // (options.limit or len(samples)))]
    exact, quick = (Analyser(options.model, precision=precision) for precision in ("f32", "auto"))
    predictions = {"f32, fully decoded": [], "default": []}
    for sample in samples:
        jpeg = io.BytesIO()
        Image.fromarray(fit(read_photo(sample.path).pixels, options.longest)).save(jpeg, "JPEG", quality=90)
        pairs = (exact, read_photo(jpeg.getvalue())), (quick, quick.read(jpeg.getvalue()))
        for found, (analyser, photo) in zip(predictions.values(), pairs, strict=True):
            found.append(analyser.detector(photo.pixels, confidence=0.001))
            found[-1].boxes *= [sample.width / photo.pixels.shape[1], sample.height / photo.pixels.shape[0]] * 2
    for title, found in predictions.items():
        scores = average_precision(samples, found, dataset.categories)
        print(f"{title:<20} mAP50 {scores.map50:.4f}  mAP50-95 {scores.map50_95:.4f}  ({len(samples)} photos)")


if __name__ == "__main__":
    main()
