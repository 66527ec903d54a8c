"""Picks, among SAM's readings of a prompt, the one that is a whole leaf or fruit."""

from typing import NamedTuple

import cv2
import numpy as np

from pomoscope.boxes import iou
from pomoscope.labelling.outliner import Outliner, Prompt, Proposal
from pomoscope.records import Box, Rings


class Shape(NamedTuple):
    """A proposal's main parts, without holes, in the photo's pixels."""

    outline: Rings
    box: Box
    quality: float
    area: float
    solidity: float  # area over that of the convex hull: near 1 for one leaf, lower for a spray of them
    stability: float  # how little the area depends on the threshold: low where SAM cuts across a leaf

    @property
    def merit(self) -> float:
        return self.quality + self.solidity + self.stability


def trace(proposal: Proposal, width: int, height: int) -> Shape | None:
    """Holes are filled, since SAM leaves lesions out of a leaf, and stray specks are dropped."""
    mask = proposal.mask(width, height).view(np.uint8)
    # SAM often cuts a slit along the midrib.
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _disc(np.count_nonzero(mask) ** 0.5 / 45))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(contour) for contour in contours]
    if (largest := max(areas, default=0)) < 9:
        return None
    parts = [contour for contour, area in zip(contours, areas, strict=True) if area >= 0.15 * largest]
    points = np.concatenate(parts)
    x, y, box_width, box_height = cv2.boundingRect(points)
    area = sum(map(cv2.contourArea, parts))
    if np.count_nonzero(mask) < 0.7 * area:  # SAM took the background, with the object as its hole
        return None
    tolerance = max(0.7, largest**0.5 / 200)
    outline = [cv2.approxPolyDP(part, tolerance, True).ravel().tolist() for part in parts]
    hull = cv2.contourArea(cv2.convexHull(points))
    stability = int((proposal.logits > 1.5).sum()) / max(1, int((proposal.logits > -1.5).sum()))
    return Shape(outline, (x, y, x + box_width, y + box_height), proposal.quality, area, area / hull, stability)


def shapes_for(outliner: Outliner, prompt: Prompt) -> list[Shape]:
    return [shape for proposal in outliner.propose(prompt) if (shape := trace(proposal, *outliner.photo_size))]


def outline_box(outliner: Outliner, prompt: Prompt) -> Shape | None:
    """The reading that is sure, compact and fills the prompt's box."""
    return max(
        shapes_for(outliner, prompt),
        key=lambda shape: shape.quality + shape.solidity + iou(np.array(shape.box), np.array(prompt.box)).item(),
        default=None,
    )


def _disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
