"""What a model's main finding rests on, found by covering one patch of the photo after another.

Unlike a map of gradients, this asks the very graph that users run, needs no torch and suits every architecture.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from pomoscope.boxes import iou
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.detector import PAD, Detector, logit
from pomoscope.inference.examiner import Examiner
from pomoscope.inference.look import sigmoid
from pomoscope.inference.main_organ import main_box, main_finding
from pomoscope.media.masks import fill_rings
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Box, Rings

STEPS = 12  # along each side; a patch is two steps wide
LEAST_SCORE = 0.002  # below it, a finding is simply gone
SAME_BOX_IOU = 0.5


class Explained(NamedTuple):
    name: str
    box: Box
    confidence: float
    without_background: float  # the confidence with all but the organ covered
    heat: np.ndarray  # for each pixel, how much it adds to the finding's log-odds


class _Subject(NamedTuple):
    name: str
    box: Box
    outline: Rings | None
    seen: Box  # the part of the picture that the network gets
    log_odds: Callable[[np.ndarray], float]


def explain(analyser: Analyser, pixels: np.ndarray) -> Explained | None:
    """None when the model names nothing. A second stage is explained in place of its detector."""
    subject = _verdict(analyser, analyser.examiner, pixels) if analyser.examiner else _detection(analyser, pixels)
    if subject is None:
        return None
    whole = subject.log_odds(pixels)
    height, width = pixels.shape[:2]
    x0, y0, x1, y1 = np.clip(subject.seen, 0, (width, height) * 2)
    worths, covers = np.zeros((2, height, width), np.float32)
    covered, shown = pixels.copy(), np.full_like(pixels, PAD)
    # One patch hides too little of a widespread symptom. An examiner is given the box, so it can also see each alone.
    nothing = subject.log_odds(shown) if analyser.examiner else None
    for rows in _spans(y0, y1):
        for columns in _spans(x0, x1):
            covered[rows, columns] = PAD
            worth = whole - subject.log_odds(covered)
            if nothing is not None:
                shown[rows, columns] = pixels[rows, columns]
                worth = (worth + subject.log_odds(shown) - nothing) / 2
            covered[rows, columns], shown[rows, columns] = pixels[rows, columns], PAD
            worths[rows, columns] += worth
            covers[rows, columns] += 1
    heat = cv2.GaussianBlur(worths / np.maximum(covers, 1), (0, 0), max(x1 - x0, y1 - y0) / STEPS / 3)
    x0, y0, x1, y1 = subject.box
    organ = fill_rings(subject.outline or [[x0, y0, x1, y0, x1, y1, x0, y1]], pixels.shape)
    alone = subject.log_odds(np.where(organ[..., None], pixels, np.uint8(PAD)))
    return Explained(subject.name, subject.box, sigmoid(whole), sigmoid(alone), heat)


def _spans(start: float, stop: float) -> list[slice]:
    edges = np.linspace(start, stop, STEPS + 1).round().astype(int).tolist()
    return list(map(slice, edges[:-2], edges[2:]))


def _detection(analyser: Analyser, pixels: np.ndarray) -> _Subject | None:
    card = analyser.card.detector
    found = analyser.detector(pixels)
    if not len(found):
        return None
    main = main_box(found.boxes, found.scores)
    box, category = found.boxes[main], found.categories[main]
    unsuppressed = Detector(replace(card, iou=1.0), analyser.detector.backend)

    def log_odds(picture: np.ndarray) -> float:
        now = unsuppressed(picture, LEAST_SCORE)
        same = (now.categories == category) & (iou(box[None], now.boxes)[0] >= SAME_BOX_IOU)
        return logit(min(float(now.scores[same].max(initial=LEAST_SCORE)), 1 - 1e-6))

    everything = (0, 0, pixels.shape[1], pixels.shape[0])
    return _Subject(card.categories[category].name, tuple(box.tolist()), None, everything, log_odds)


def _verdict(analyser: Analyser, examiner: Examiner, pixels: np.ndarray) -> _Subject | None:
    main = main_finding([pair for pair in analyser.with_box_scores(pixels) if pair[0].disease != UNKNOWN])
    if main is None:
        return None
    categories = examiner.card.categories
    index = [category.name for category in categories].index(main.category or "")
    # A second disease on the same organ is no rival of the first.
    rivals = [i for i, c in enumerate(categories) if i != index and c.disease != main.second_disease]

    def log_odds(picture: np.ndarray) -> float:
        look = examiner.look(picture, main.box)
        if examiner.card.questions and main.disease in (HEALTHY, UNIDENTIFIED):
            return float(look.answers[1]) * (-1 if main.disease == HEALTHY else 1)
        return float(look.verdicts[index] - np.logaddexp.reduce(look.verdicts[rivals]))

    return _Subject(categories[index].name, main.box, main.outline, examiner.crop(pixels, main.box)[1], log_odds)
