"""Counting in pans over rendered leaves, and the delay of a slow model on a live stream.

    python benchmarks/video.py [--model M] [--only counts|delay]

The counts test the tracker with a real model's boxes. They say nothing of accuracy on real leaves.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.detect import detect
from pomoscope.media.recording import Recording
from pomoscope.pipeline.footage import watch
from pomoscope.rendering.scenes import pan, render_scene

LEAVES, SECONDS = 20, 10
INFERENCE_S = 0.2


def counts(model):
    analyser = Analyser(model, streams=2)
    row = render_scene([("rust", 4), ("healthy", 0), ("mosaic", 15), ("healthy", 0)] * (LEAVES // 4), size=(7200, 360))
    for rate in (30, 5):
        with tempfile.TemporaryDirectory() as scratch:
            with Recording(Path(scratch, "in", "pan.mp4"), rate) as recording:
                for index, view in enumerate(pan(row.pixels, 640, rate * SECONDS)):
                    recording.add(np.ascontiguousarray(view), index / rate)
            report = detect(Path(scratch, "in"), model=analyser, out=Path(scratch, "out"), pictures=False)
        print(f"{rate:>2} frames a second: {report.findings} counted of {LEAVES} leaves; {report.diseases}")


class SlowAnalyser(Analyser):
    """Takes INFERENCE_S for each frame, and reads the frame's number from its stripes."""

    def __call__(self, photo):
        began = time.monotonic()
        findings = super().__call__(photo)
        self.number = sum(
            int(stripe.mean() > 128) << bit for bit, stripe in enumerate(np.array_split(photo.pixels, 10))
        )
        time.sleep(max(0, began + INFERENCE_S - time.monotonic()))
        return findings


def stripes(number):
    """With a red edge, since a picture without colour would not be analysed."""
    pixels = np.tile(np.uint8([255 * (number >> bit & 1) for bit in range(10)]).repeat(48)[:, None, None], (1, 640, 3))
    pixels[:, :16] = 200, 0, 0
    return pixels


def delay(model):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.rtsp import RtspCamera

    analyser = SlowAnalyser(model)
    Analyser.__call__(analyser, stripes(0))
    with RtspCamera(stripes) as camera:
        delays = [
            time.monotonic() - camera.sent_at[analyser.number]
            for _ in watch(camera.url, analyser, seconds=8, every_frame=True)
        ]
    print(
        f"From the camera's encoder to the findings, with {INFERENCE_S * 1000:.0f} ms of inference: median "
        f"{np.median(delays) * 1000:.0f} ms, first {delays[0] * 1000:.0f} ms, "
        f"then at most {max(delays[1:]) * 1000:.0f} ms; two inferences and a frame are "
        f"{(2 * INFERENCE_S + 1 / 30) * 1000:.0f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="orchard")
    parser.add_argument("--only", choices=["counts", "delay"])
    options = parser.parse_args()
    for part in (counts, delay):
        if options.only in (None, part.__name__):
            part(options.model)
