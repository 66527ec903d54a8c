"""How well the model agreed with the person on the audit's photos."""

import numpy as np
from msgspec import Struct

from pomoscope.boxes import iou, match_greedily
from pomoscope.evaluation.agreement import concordance, weighted_kappa
from pomoscope.records import HEALTHY, UNKNOWN, Finding
from pomoscope.results.edits import SAME_ORGAN_IOU
from pomoscope.surveys.visits import Method

CheckedPhoto = tuple[list[Finding], list[Finding]]  # one photo: the model's findings, and the person's


class AgreementRow(Struct, kw_only=True):
    method: str
    photos: int
    matched: int  # found by both
    missed: int  # found by the person alone
    missed_healthy: int
    false: int  # found by the model alone
    same_disease_pct: float | None  # of the matched, as are both kappas
    disease_kappa: float | None
    grade_kappa: float | None  # quadratic weights, over the whole scale
    diseased_count_ccc: float | None  # Lin's concordance of the number of diseased findings in each photo


def agreement(method: Method, photos: list[CheckedPhoto]) -> AgreementRow:
    matched, missed, false = [], [], 0
    for model, person in photos:
        overlaps = iou(*(np.array([finding.box for finding in side], float) for side in (person, model)))
        partners = match_greedily(overlaps, SAME_ORGAN_IOU)
        matched += [(model[partners[place]], person[place]) for place in partners]
        missed += [finding for place, finding in enumerate(person) if place not in partners]
        false += len(model) - len(partners)
    diseases: dict[str, int] = {}
    named = np.array([[diseases.setdefault(f.disease, len(diseases)) for f in pair] for pair in matched]).reshape(-1, 2)
    grades = ([method.grade_of(finding) for finding in pair] for pair in matched)
    graded = np.array([pair for pair in grades if None not in pair]).reshape(-1, 2)
    counts = np.array([[sum(f.disease not in (HEALTHY, UNKNOWN) for f in found) for found in pair] for pair in photos])
    counts_agree = concordance(counts[:, 1], counts[:, 0])
    return AgreementRow(
        method=method.name,
        photos=len(photos),
        matched=len(matched),
        missed=len(missed),
        missed_healthy=sum(finding.disease == HEALTHY for finding in missed),
        false=false,
        same_disease_pct=100 * float(np.mean(named[:, 0] == named[:, 1])) if matched else None,
        disease_kappa=weighted_kappa(named[:, 0], named[:, 1], "plain"),
        grade_kappa=weighted_kappa(graded[:, 0], graded[:, 1], "quadratic"),
        diseased_count_ccc=counts_agree.ccc if counts_agree else None,
    )
