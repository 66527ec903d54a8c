"""How far a quantised model's results are from the original's, and how far they may be."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from pomoscope.datasets.dataset import Sample
from pomoscope.evaluation.classes import align
from pomoscope.evaluation.predictions import predict
from pomoscope.evaluation.scores import Resamples
from pomoscope.inference.analyser import Analyser
from pomoscope.records import HEALTHY, UNKNOWN, Category, Finding, Progress, Scale

MAX_MAP_LOSS = 0.005
MAX_RECALL_LOSS = 0.05
MAX_INDEX_SHIFT = 2.0  # points of 100, either way


class Figures(Struct):
    map50: float
    map50_95: float
    recall: dict[str, float]  # of each class with labels, at the card's threshold
    disease_index: dict[str, float]


class Drift(Struct):
    photos: int
    f32: Figures
    int8: Figures

    def breaches(self) -> list[str]:
        """In words, each figure that moved past its bound."""
        before, after = self.f32, self.int8
        falls = [("mAP50-95", before.map50_95, after.map50_95, MAX_MAP_LOSS)]
        falls += [
            (f"recall of {name}", was, after.recall[name], MAX_RECALL_LOSS) for name, was in before.recall.items()
        ]
        found = [
            f"{name} fell from {was:.3f} to {now:.3f} (at most {bound} is allowed)"
            for name, was, now, bound in falls
            if round(was - now, 9) > bound
        ]
        for name in before.disease_index | after.disease_index:
            was, now = before.disease_index.get(name, 0), after.disease_index.get(name, 0)
            if abs(was - now) > MAX_INDEX_SHIFT:
                found.append(f"the index of {name} went from {was:.1f} to {now:.1f} (at most {MAX_INDEX_SHIFT} points)")
        return found


def measure(
    analyser: Analyser, samples: Sequence[Sample], categories: Sequence[Category], progress: Progress | None = None
) -> Figures:
    alignment = align(categories, analyser.card.categories)
    predictions = predict(analyser, samples, alignment, progress)
    relabelled = [alignment.relabelled(sample) for sample in samples]
    scored = Resamples(relabelled, predictions, len(alignment.categories), range(len(samples)), resamples=0)
    overall = scored.scores()
    recall = {category.name: scored.scores([index]).recall.value for index, category in enumerate(alignment.categories)}
    organs = (finding for sample in samples for finding in analyser(sample.path))
    return Figures(
        map50=overall.ap50.value or 0.0,
        map50_95=overall.ap50_95.value or 0.0,
        recall={name: value for name, value in recall.items() if value is not None},
        disease_index=disease_index(organs, analyser.scale) if analyser.card.unit == "organ" else {},
    )


def disease_index(findings: Iterable[Finding], scale: Scale | None) -> dict[str, float]:
    """Each disease's index over the organs of its kind. Without a grade an organ counts in full, giving incidence."""
    shares = {grade.name: grade.score / scale.grades[-1].score for grade in scale.grades} if scale else {}
    organs: dict[str | None, int] = defaultdict(int)
    sums: dict[tuple[str | None, str], float] = defaultdict(float)
    for finding in findings:
        organs[finding.organ] += finding.disease != UNKNOWN
        if finding.disease not in (HEALTHY, UNKNOWN):
            sums[finding.organ, finding.disease] += shares.get(finding.grade or "", 1)
    return {
        f"{disease} on {organ}" if organ else disease: 100 * total / organs[organ]
        for (organ, disease), total in sums.items()
    }
