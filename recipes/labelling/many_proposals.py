"""Proposes a photo's leaves on a numbered sheet. Usage: python many_proposals.py DATA SET FILE SHEET"""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from many_leaves import CANOPIES, input_size, outline, read_photo
from sets import LABELS

from pomoscope.labelling.choosing import Shape, trace
from pomoscope.labelling.outliner import Outliner, Proposal
from pomoscope.media.masks import fill_rings

TEACHER = "google/siglip2-base-patch16-224"
LEAF = ["a leaf", "a green leaf", "part of a leaf", "a diseased leaf"]
NOT_LEAF = ["an apple fruit", "a twig or branch", "a finger", "soil", "grass", "the sky", "a bush with many leaves"]
COLOURS = [(255, 60, 60), (255, 255, 0), (0, 255, 255), (255, 0, 255), (255, 255, 255), (255, 150, 0), (110, 130, 255)]
BATCH = 16


class Candidate(NamedTuple):
    leaf: dict  # the prompt, as the decisions hold it
    shape: Shape


class Teacher:
    """Tells leaves from other things with SigLIP 2."""

    @torch.inference_mode()
    def __init__(self) -> None:
        from transformers import AutoModel, AutoTokenizer

        self.network = AutoModel.from_pretrained(TEACHER, dtype=torch.bfloat16)
        texts = [f"this is a photo of {thing}." for thing in LEAF + NOT_LEAF]
        tokens = AutoTokenizer.from_pretrained(TEACHER)(texts, padding="max_length", max_length=64, return_tensors="pt")
        self.texts = torch.nn.functional.normalize(self.network.text_model(tokens.input_ids).pooler_output.float())

    @torch.inference_mode()
    def leafiness(self, rgb: np.ndarray, shapes: list[Shape]) -> list[float]:
        """The probability that each shape is a leaf, from crops at half the teacher's size, to save time."""
        crops = []
        for shape in shapes:
            x0, y0, x1, y1 = shape.box
            inside = fill_rings(shape.outline, rgb.shape)[y0:y1, x0:x1, None]
            crops.append(cv2.resize(np.where(inside, rgb[y0:y1, x0:x1], 128), (112, 112), interpolation=cv2.INTER_AREA))
        pixels = torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2).bfloat16() / 127.5 - 1
        seen = self.network.vision_model(pixels, interpolate_pos_encoding=True).pooler_output.float()
        logits = torch.nn.functional.normalize(seen) @ self.texts.T * self.network.logit_scale.exp()
        return logits.softmax(1)[:, : len(LEAF)].sum(1).tolist()


def main_box(name: str, file: str) -> list[int] | None:
    """The main leaf's box in our earlier labels."""
    if name not in ("field-leaves", "mosaic"):
        return None
    lines = (LABELS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    organs = next((json.loads(line)["organs"] for line in lines if file in line), None)
    return organs[0]["box"] if organs else None


@torch.inference_mode()
def readings(outliner: Outliner, points: np.ndarray, largest: float) -> list[Candidate]:
    """The sure and compact readings of the points that cover at most the share `largest` of the photo."""
    found = []
    for start in range(0, len(points), BATCH):
        batch = points[start : start + BATCH]
        scaled = torch.from_numpy(batch * outliner.size / outliner.photo_size).float()[None, :, None]
        with torch.autocast("cpu", enabled=outliner.half):
            output = outliner.network(image_embeddings=outliner.features, input_points=scaled)
        masks, qualities = output.pred_masks[0].float().numpy(), output.iou_scores[0].float().numpy()
        for index, reading in np.argwhere((qualities > 0.55) & ((masks > 0).mean((2, 3)) < largest)).tolist():
            shape = trace(Proposal(masks[index, reading], float(qualities[index, reading])), *outliner.photo_size)
            if shape and shape.solidity > 0.68:
                found.append(Candidate({"point": batch[index].tolist(), "reading": reading}, shape))
    return found


def propose(rgb: np.ndarray, name: str, file: str, outliner: Outliner, teacher: Teacher) -> list[Candidate]:
    """Likely leaves that do not overlap, largest first. The outliner has looked at the photo."""
    height, width = rgb.shape[:2]
    canopy = name in CANOPIES
    kept, taken = [], np.zeros((height, width), bool)
    if (box := main_box(name, file)) and (shape := outline(outliner, {"box": box})):
        kept, taken = [Candidate({"box": box}, shape)], fill_rings(shape.outline, taken.shape)
    step = (width * height / (196 if canopy else 56)) ** 0.5
    grid = np.mgrid[step / 2 : width : step, step / 2 : height : step].reshape(2, -1).T.astype(int)
    found = readings(outliner, grid[~taken[grid[:, 1], grid[:, 0]]], 0.02 if canopy else 0.5)
    shortest = 36 if canopy else max(36, max(width, height) / 10)
    # Half a leaf can be as crisp as the whole, so near-ties go to the larger.
    for candidate in sorted(found, key=lambda each: -each.shape.merit - 0.1 * np.log(each.shape.area)):
        x0, y0, x1, y1 = candidate.shape.box
        if max(x1 - x0, y1 - y0) >= shortest and candidate.shape.area > shortest**2 / 3:
            mask = fill_rings(candidate.shape.outline, taken.shape)
            if taken[mask].mean() < 0.25:
                kept.append(candidate)
                taken |= mask
    kept = sorted(kept, key=lambda each: -each.shape.area)[: 40 if canopy else 13]
    chances = teacher.leafiness(rgb, [each.shape for each in kept]) if kept else []
    return [each for each, chance in zip(kept, chances, strict=True) if chance > 0.15 or "box" in each.leaf]


def overlay(rgb: np.ndarray, shapes: list[Shape], zoom: float) -> np.ndarray:
    picture = cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    for number, shape in enumerate(shapes):
        colour = COLOURS[number % len(COLOURS)]
        rings = [(np.reshape(ring, (-1, 2)) * zoom).astype(np.int32) for ring in shape.outline]
        cv2.polylines(picture, rings, True, colour)
        inside = np.pad(fill_rings(shape.outline, rgb.shape), 1).view(np.uint8)
        x, y = (np.array(cv2.minMaxLoc(cv2.distanceTransform(inside, cv2.DIST_L1, 3))[3]) * zoom).astype(int).tolist()
        for dx, dy, ink in ((1, 1, (0, 0, 0)), (-1, -1, (0, 0, 0)), (0, 0, colour)):
            cv2.putText(picture, str(number), (x - 7 + dx, y + 5 + dy), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 2)
    return picture


def main(data: Path, name: str, file: str, sheet: str) -> None:
    outliner = Outliner(size=input_size(name))
    outliner.look(rgb := read_photo(data, name, file))
    candidates = propose(rgb, name, file, outliner, Teacher())
    cv2.imwrite(sheet, overlay(rgb, [each.shape for each in candidates], 960 / max(rgb.shape))[..., ::-1])
    for number, each in enumerate(candidates):
        print(number, json.dumps(each.leaf))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
