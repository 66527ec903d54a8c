"""What an examiner is taught of each crop, and its loss. NaN marks what nobody labelled, which costs nothing."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from pomoscope.networks.examiner import KINDS_STRIDE, MASK_STRIDE

SMOOTHING = 0.05
ANSWER_SMOOTHING = 0.01
LEAST_SHARE = 0.01  # of a damaged organ whose share is not known
GAINS = {"verdict": 1, "answers": 1.5, "organ": 2, "lesions": 1, "share": 4, "kinds": 0.3, "teacher": 3}


class Lessons(NamedTuple):
    """The labels of a batch of crops."""

    named: Tensor  # N×categories: 1 for each right verdict
    answers: Tensor  # N×3: can be judged, is damaged, damaged share
    masks: Tensor  # N×3×h×w coverage: organ, lesions, and the second disease's lesions
    diseases: Tensor  # N×2 outputs: of the lesions, and of the second disease's
    embedding: Tensor  # N×D


def examiner_losses(outputs: tuple[Tensor, ...], lessons: Lessons) -> dict[str, Tensor]:
    """Each part is a mean over the batch."""
    verdicts, masks, answers, kinds, embedding = (output.float() for output in outputs)
    with torch.autocast(verdicts.device.type, enabled=False):
        organ, lesions = _mask_losses(masks, lessons.masks[:, :2])
        likeness = F.cosine_similarity(embedding, lessons.embedding.nan_to_num())
        parts = {
            "verdict": _verdict_loss(verdicts, lessons.named),
            "answers": _answer_loss(answers[:, :2], lessons.answers[:, :2]),
            "organ": organ,
            "lesions": lesions,
            "share": _share_loss(answers[:, 2], lessons.answers),
            "kinds": _kinds_loss(kinds, lessons),
            "teacher": (1 - likeness) * ~lessons.embedding[:, 0].isnan(),
        }
        return {name: GAINS[name] * part.mean() for name, part in parts.items()}


def _verdict_loss(logits: Tensor, named: Tensor) -> Tensor:
    """The softmax ranks the verdicts; the sigmoids say whether each holds, which a second disease needs."""
    count = named.sum(1, keepdim=True)
    ranking = F.cross_entropy(logits, named / count.clamp(min=1), label_smoothing=SMOOTHING, reduction="none")
    holding = F.binary_cross_entropy_with_logits(logits, named, reduction="none").sum(1)
    return (ranking + 0.5 * holding) * (count[:, 0] > 0)


def _answer_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    smoothed = wanted.nan_to_num().clamp(ANSWER_SMOOTHING, 1 - ANSWER_SMOOTHING)
    return (F.binary_cross_entropy_with_logits(logits, smoothed, reduction="none") * ~wanted.isnan()).sum(1)


def _mask_losses(logits: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Cross-entropy for both masks, and Dice too for lesions, which are a few pixels in a hundred."""
    drawn, masks = ~masks[:, :, 0, 0].isnan(), masks.nan_to_num()
    entropy = F.binary_cross_entropy_with_logits(logits, masks, reduction="none").mean((2, 3))
    found, lesions = logits[:, 1].sigmoid(), masks[:, 1]
    dice = 1 - (2 * (found * lesions).sum((1, 2)) + 8) / ((found + lesions).sum((1, 2)) + 8)
    return entropy[:, 0] * drawn[:, 0], (8 * entropy[:, 1] + dice) * drawn[:, 1]


def _share_loss(share: Tensor, answers: Tensor) -> Tensor:
    """On roots, since grades are finer at small shares."""
    found, wanted = (share + 1e-4).sqrt(), (answers[:, 2] + 1e-4).sqrt()
    too_little = (LEAST_SHARE**0.5 - found).relu() * (answers[:, 1] == 1)
    error = F.smooth_l1_loss(found, wanted.nan_to_num(), beta=0.03, reduction="none")
    return torch.where(wanted.isnan(), too_little, error)


def _kinds_loss(logits: Tensor, lessons: Lessons) -> Tensor:
    """Each lesion pixel's disease. Where there are two, both count alike, however small one is."""
    lesions, second = F.avg_pool2d(lessons.masks[:, 1:], KINDS_STRIDE // MASK_STRIDE).unbind(1)
    weights = torch.stack([(lesions - second).relu(), second], 1).nan_to_num()
    chosen = lessons.diseases[:, :, None, None].expand(-1, -1, *logits.shape[2:])
    costs = logits.logsumexp(1, keepdim=True) - logits.gather(1, chosen)
    return ((costs * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1)).sum(1)
