"""COCO segmentations as rings, and lesions drawn as polygons of their own."""

import numpy as np
from msgspec import Struct

from pomoscope.datasets.dataset import Label, Sample
from pomoscope.media.masks import fill_rings, to_rings
from pomoscope.media.photos import MAX_PIXELS
from pomoscope.records import Rings


class RunLengths(Struct):
    size: tuple[int, int]  # height, width
    counts: str | list[int]


Segmentation = Rings | RunLengths | None


def as_rings(segmentation: Segmentation, sample: Sample) -> Rings | None:
    """Raises ValueError, with the cause, for one that cannot be right."""
    if isinstance(segmentation, RunLengths):
        from hotcoco import mask

        if segmentation.size != (sample.height, sample.width) or sample.height * sample.width > MAX_PIXELS:
            raise ValueError("its mask is not of the photo's size")
        try:
            return to_rings(
                np.ascontiguousarray(mask.decode({"size": list(segmentation.size), "counts": segmentation.counts}))
            )
        except (OverflowError, TypeError) as error:
            raise ValueError("its mask has a run of impossible length") from error
    reach = 2 * max(sample.width, sample.height)
    for ring in segmentation or ():
        if len(ring) % 2 or not all(-reach <= value <= reach for value in ring):
            raise ValueError("its polygon is not pairs of x and y in the photo")
    return segmentation and [ring for ring in segmentation if ring]


def as_segmentation(rings: Rings, sample: Sample) -> Segmentation:
    """Polygons, unless these are a mask's rings with holes or specks, which COCO's polygons cannot hold."""
    awkward = len(rings) > 1 or any(len(ring) < 6 for ring in rings)
    if awkward and all(value % 1 == 0.5 for ring in rings for value in ring):
        from hotcoco import mask

        filled = fill_rings(rings, (sample.height, sample.width))
        if to_rings(filled) == rings:
            return RunLengths((sample.height, sample.width), mask.encode(np.asfortranarray(filled))["counts"].decode())
    return rings


def organ_of(lesion: Rings, labels: list[Label]) -> Label | None:
    """The organ whose box holds the lesion's centre. Of several: one whose outline holds it too, then the smallest."""
    import cv2

    x, y = np.concatenate(lesion).reshape(-1, 2).mean(0).tolist()

    def rank(label: Label) -> tuple[bool, float]:
        rings = [np.array(ring, np.float32).reshape(-1, 2) for ring in label.outline or ()]
        outside = bool(rings) and all(cv2.pointPolygonTest(ring, (x, y), False) < 0 for ring in rings)
        return outside, (label.box[2] - label.box[0]) * (label.box[3] - label.box[1])

    holding = [label for label in labels if label.box[0] <= x <= label.box[2] and label.box[1] <= y <= label.box[3]]
    return min(holding, key=rank, default=None)


def merged(lesions: list[Rings]) -> Rings:
    """Where two drawn lesions overlap, plain rings would read the overlap as a hole."""
    import shapely

    # A mask's rings may hold holes and single points: those stay as they are.
    drawn = [lesion[0] for lesion in lesions if len(lesion) == 1 and len(lesion[0]) >= 6]
    others = [ring for lesion in lesions if len(lesion) > 1 or len(lesion[0]) < 6 for ring in lesion]
    union = shapely.union_all([shapely.make_valid(shapely.Polygon(np.reshape(ring, (-1, 2)))) for ring in drawn])
    rings = shapely.get_rings(shapely.get_parts(union))
    return [shapely.get_coordinates(ring)[:-1].ravel().tolist() for ring in rings] + others
