"""How long `teach` takes, how fast its model runs, and Ultralytics' classifier on the same photos.

    python -m benchmarks.teach DATA WORK [--only speed|rival] [--split test] [--seconds 300]

WORK holds the sibling model `orchard-without-lab`. Both learners get the same ten lab photos of each of four classes,
and are scored on the lab photos of the split. Needs the `train` extra and an idle machine.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.children import wait_for
from pomoscope import Analyser, evaluate
from pomoscope.offline import silence_libraries
from recipes.scoring.seen import photos
from recipes.scoring.teaching import TRIALS, drawn

TRIAL = TRIALS["lab_leaves"]
BACKBONE = "mobilenetv3_large_100.ra_in1k"
TIMED_PHOTOS, ROUNDS = 200, 3


def class_folders(folder, chosen):
    for photo in chosen:
        (folder / photo.row["label"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo.sample.path, folder / photo.row["label"])
    return folder


def timed(*arguments):
    """Wall and processor seconds of a command, start-up included."""
    began = time.perf_counter()
    usage = wait_for(subprocess.Popen([sys.executable, "-m", "pomoscope", *arguments], stdout=subprocess.DEVNULL))
    if usage.failed:
        sys.exit(f"{arguments[0]} failed")
    return f"{time.perf_counter() - began:.1f} s ({usage.cpu_s:.1f} s of processor)"


def speed(data, model, scratch):
    folder = class_folders(scratch / "many", Random(0).sample(photos(data, TRIAL.sets, "train"), TIMED_PHOTOS))
    timed("detect", next(folder.iterdir()), "--model", model, "--out", scratch / "first")  # which fills the cache
    print(f"detect, {TIMED_PHOTOS} photos:", timed("detect", folder, "--model", model, "--out", scratch / "results"))
    print("teach:", timed("teach", folder, "--model", model, "--out", scratch / "taught", "--even-if-worse"))
    analysers = [Analyser(each, cores=1) for each in (model, scratch / "taught")]
    pictures = [analysers[0].read(path) for path in sorted(folder.rglob("*.jpg"))[::4]]
    seconds = np.zeros((ROUNDS, len(pictures), 2))
    for at in np.ndindex(seconds.shape):
        began = time.process_time()
        analysers[at[2]](pictures[at[1]])
        seconds[at] = time.process_time() - began
    before, after = 1000 * seconds.min(0).mean(0)
    print(f"a photo: {before:.2f} ms before and {after:.2f} ms after teaching ({after / before - 1:+.1%})")


def rival(data, model, scratch, options):
    examples = class_folders(scratch / "few" / "train", drawn(data, TRIAL, 0))
    scored = photos(data, TRIAL.sets, options.split)
    took = timed("teach", examples, "--model", model, "--out", scratch / "few-taught", "--even-if-worse")
    scores = evaluate(class_folders(scratch / "scored", scored), model=scratch / "few-taught", resamples=0)
    print(f"teach: mean recall {scores.mean_recall:.3f} on {scores.photos} photos, in {took}")

    shutil.copytree(examples, scratch / "few" / "val")  # it needs a val split, and gets no photos that teach lacked
    began = time.perf_counter()
    classify, epochs = trained_classifier(scratch / "few", scratch, options)
    took = time.perf_counter() - began
    truth = np.array([photo.row["label"] for photo in scored])
    right = truth == [classify(photo.sample.path) for photo in scored]
    recall = np.mean([right[truth == name].mean() for name in TRIAL.labels])
    print(
        f"Ultralytics from {options.weights or BACKBONE}: mean recall {recall:.3f}, in {took:.0f} s ({epochs} epochs)"
    )


def trained_classifier(folder, scratch, options):
    """With Ultralytics' own trainer and defaults. Without its weights, a timm backbone goes under its head."""
    silence_libraries()
    import timm
    import torch
    from PIL import Image
    from ultralytics.data.augment import classify_transforms
    from ultralytics.models.yolo.classify import ClassificationTrainer
    from ultralytics.nn.modules import Classify

    class Features(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.body = timm.create_model(BACKBONE, pretrained=True, features_only=True, out_indices=[-1])
            for name in ("mean", "std"):  # Ultralytics gives pixels from 0 to 1
                self.register_buffer(name, torch.tensor(self.body.pretrained_cfg[name]).view(3, 1, 1))

        def forward(self, images):
            return self.body((images - self.mean) / self.std)[0]

    class Trainer(ClassificationTrainer):
        def get_model(self, cfg=None, weights=None, verbose=True):
            network = super().get_model(cfg, weights, verbose=False)
            if not options.weights:
                features = Features()
                layers = [features, Classify(features.body.feature_info.channels()[0], self.data["nc"])]
                for index, layer in enumerate(layers):
                    layer.i, layer.f = index, -1
                network.model, network.save = torch.nn.Sequential(*layers), []
            return network

        def save_model(self):
            """Scoring uses the averaged weights in memory."""

        def final_eval(self):
            pass

    settings = {"model": options.weights or "yolo11n-cls.yaml", "data": str(folder), "project": str(scratch)}
    settings |= {"time": options.seconds / 3600, "imgsz": 224, "device": "cpu", "val": False, "plots": False}
    trainer = Trainer(overrides=settings | {"patience": 0, "verbose": False})
    trainer.train()
    network, prepare = trainer.ema.ema.float().eval(), classify_transforms(224)

    @torch.no_grad()
    def classify(path):
        chances = network(prepare(Image.open(path).convert("RGB"))[None])[0]
        return trainer.data["names"][int(chances.argmax())]

    return classify, trainer.epoch + 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", choices=["speed", "rival"])
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--seconds", type=float, default=300, help="that Ultralytics may train for")
    parser.add_argument("--weights", help="a classifier of Ultralytics' own to start from, such as yolo11n-cls.pt")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if options.only != "rival":
            speed(options.data, options.work / TRIAL.model, Path(temporary))
        if options.only != "speed":
            rival(options.data, options.work / TRIAL.model, Path(temporary), options)
