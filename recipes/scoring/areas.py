"""Diseased area against people's masks and ratings, and against our own model-labelled estimates."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import rankdata

from pomoscope.evaluation.agreement import concordance
from pomoscope.evaluation.intervals import Estimate, bootstrap
from pomoscope.media.masks import fill_rings
from pomoscope.records import HEALTHY, UNKNOWN
from recipes import public
from recipes.scoring.seen import Seen, ratio, share


def graded(seen: Sequence[Seen]) -> dict:
    def of_diseased(holds: Callable) -> Callable:
        def counts(photo: Seen) -> tuple[int, int]:
            diseased = [finding for finding in photo.findings if finding.disease not in (HEALTHY, UNKNOWN)]
            return sum(map(holds, diseased)), len(diseased)

        return counts

    return {
        "diseased_findings_graded": ratio(seen, of_diseased(lambda finding: finding.grade is not None)),
        "of_them_estimated": ratio(seen, of_diseased(lambda finding: finding.area_estimated)),
    }


def leaf_masks(seen: Sequence[Seen]) -> dict:
    return _agreement([photo for photo in seen if photo.row.get("area_pct")], lambda p: float(p.row["area_pct"]))


def fruit_masks(seen: Sequence[Seen]) -> dict:
    """People drew the lesions but not the fruit, so the true share is taken within the finding's own outline."""

    def drawn_pct(photo: Seen) -> float:
        lesions = public.read_mask(photo.sample) == 2
        fruit = fill_rings(photo.organs[0].finding.outline or [], lesions.shape)
        return 100 * np.count_nonzero(lesions & fruit) / max(1, np.count_nonzero(fruit))

    return _agreement([photo for photo in seen if photo.row["mask"] == "yes"], drawn_pct)


def estimates(seen: Sequence[Seen]) -> dict:
    shares, kinds = public.by_photo("shares"), {}
    for photo in seen:
        if photo.sample.name in shares:
            kinds.setdefault(f"{photo.organ} {photo.truth[0]}", []).append(photo)
    return {kind: _agreement(own, lambda p: shares[p.sample.name]["share_pct"]) for kind, own in sorted(kinds.items())}


def ratings(seen: Sequence[Seen]) -> dict:
    """How well area ranks the leaves rated `serious` above those rated `general`. A leaf without an area ranks last."""
    areas = np.array([-1 if (area := _area(photo)) is None else area for photo in seen])
    serious = np.array([photo.row["rating"] == "serious" for photo in seen])

    def auc(drawn: np.ndarray) -> float | None:
        high, low = serious[drawn].sum(), (~serious[drawn]).sum()
        ranks = rankdata(areas[drawn])[serious[drawn]].sum()
        return (ranks - high * (high + 1) / 2) / (high * low) if high and low else None

    return {"leaves": len(seen), "auc": bootstrap([photo.group for photo in seen], auc)}


def _area(photo: Seen) -> float | None:
    finding = photo.organs[0].finding
    return finding.area_pct if finding else None


def _agreement(seen: Sequence[Seen], truth: Callable[[Seen], float]) -> dict:
    measured = [photo for photo in seen if _area(photo) is not None]
    if not measured:
        return {"organs": len(seen), "given_an_area": Estimate(0)}
    pairs, groups = np.array([(truth(photo), _area(photo)) for photo in measured]), [photo.group for photo in measured]
    return {
        "organs": len(seen),
        "given_an_area": share(seen, lambda photo: _area(photo) is not None),
        "concordance": bootstrap(groups, lambda i: (agreement := concordance(*pairs[i].T)) and agreement.ccc),
        "mean_error_points": bootstrap(groups, lambda i: np.abs(pairs[i, 0] - pairs[i, 1]).mean()),
    }
