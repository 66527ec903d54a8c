"""How well organs are named. `unidentified` and `unknown` are misses, but not wrong names."""

from collections.abc import Sequence

import numpy as np

from pomoscope.evaluation.intervals import Estimate, bootstrap
from pomoscope.inference.analyser import Analyser
from pomoscope.media.photos import read_photo
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Finding
from recipes.scoring.conditions import CONDITIONS
from recipes.scoring.seen import Organ, Seen, ratio, share


def names(finding: Finding | None) -> list[str]:
    said = (finding.disease, finding.second_disease) if finding else ()
    return [name for name in said if name and name not in (HEALTHY, UNIDENTIFIED, UNKNOWN)]


def verdict(organ: Organ) -> str:
    return organ.finding.disease if organ.finding else UNKNOWN


def is_named(organ: Organ, disease: str) -> bool:
    """A second disease counts only on an organ labelled with two."""
    return bool(organ.finding) and disease in [verdict(organ), organ.finding.second_disease][: len(organ.truth)]


def is_misnamed(organ: Organ) -> bool:
    return verdict(organ) not in (HEALTHY, UNIDENTIFIED, UNKNOWN, *organ.truth)


def labelled(seen: Sequence[Seen]) -> list[Organ]:
    return [organ for each in seen for organ in each.organs]


def recalls(organs: Sequence[Organ]) -> dict:
    classes = sorted({disease for organ in organs for disease in organ.truth})
    has = np.array([[disease in organ.truth for disease in classes] for organ in organs])
    named = has & np.array([[is_named(organ, disease) for disease in classes] for organ in organs])

    def mean(drawn: np.ndarray) -> float:
        counts = has[drawn].sum(0)
        return (named[drawn].sum(0)[counts > 0] / counts[counts > 0]).mean()

    return {
        "mean_recall": bootstrap([organ.group for organ in organs], mean),
        "recall": dict(zip(classes, (named.sum(0) / has.sum(0)).tolist(), strict=True)),
    }


def naming(seen: Sequence[Seen]) -> dict:
    """Recall is of the labelled organs. Precision and abstention are of every finding, labelled or not."""

    def right_names(photo: Seen) -> tuple[int, int]:
        truth = {disease for organ in photo.organs for disease in organ.truth}
        said = [(finding.organ, name) for finding in photo.findings for name in names(finding)]
        return sum(organ == photo.organ and name in truth for organ, name in said), len(said)

    def of_findings(disease: str) -> Estimate:
        return ratio(seen, lambda photo: (sum(f.disease == disease for f in photo.findings), len(photo.findings)))

    organs = labelled(seen)
    return {
        "photos": len(seen),
        "organs": len(organs),
        "findings": sum(len(photo.findings) for photo in seen),
        **recalls(organs),
        "wrong_name": share(organs, is_misnamed),
        "wrongly_healthy": share([o for o in organs if o.truth != [HEALTHY]], lambda o: verdict(o) == HEALTHY),
        "precision": ratio(seen, right_names),
        "unidentified": of_findings(UNIDENTIFIED),
        "unknown": of_findings(UNKNOWN),
    }


def healthy_photos(seen: Sequence[Seen]) -> dict:
    def alarms(photo: Seen) -> tuple[int, int]:
        judged = [f.disease for f in photo.findings if f.organ == "leaf" and f.disease != UNKNOWN]
        return len(judged) - judged.count(HEALTHY), len(judged)

    seen = [photo for photo in seen if photo.truth == [HEALTHY]]
    return {
        "photos": len(seen),
        "judged_leaves_not_healthy": ratio(seen, alarms),
        "main_leaves_judged": share(labelled(seen), lambda organ: verdict(organ) != UNKNOWN),
    }


def not_apple(seen: Sequence[Seen]) -> dict:
    """Shares of photos, by any finding."""
    return {
        "photos": len(seen),
        "given_a_disease": share(seen, lambda photo: any(map(names, photo.findings))),
        "given_any_damage": share(seen, lambda p: any(f.disease not in (HEALTHY, UNKNOWN) for f in p.findings)),
        "given_any_verdict": share(seen, lambda photo: any(f.disease != UNKNOWN for f in photo.findings)),
    }


def never_learned(seen: Sequence[Seen]) -> dict:
    organs = labelled(seen)
    return {"organs": len(organs), "another_name": share(organs, is_misnamed)} | {
        disease: share(organs, lambda organ, disease=disease: verdict(organ) == disease)
        for disease in (HEALTHY, UNIDENTIFIED, UNKNOWN)
    }


def recall_lost(analyser: Analyser, seen: Sequence[Seen]) -> dict[str, float]:
    """How far mean recall falls under each condition, which is placed by the organ found in the clean photo."""
    found = [(photo, organ) for photo in seen for organ in photo.organs if organ.finding]
    clean, falls = recalls([organ for _, organ in found])["mean_recall"].value, {}
    for condition in CONDITIONS:
        rng, changed = np.random.default_rng(0), []
        for photo, organ in found:
            findings = analyser(condition(read_photo(photo.sample.path).pixels, organ.finding.box, rng))
            changed.append(organ._replace(finding=next((f for f in findings if f.organ == photo.organ), None)))
        falls[condition.__name__] = clean - recalls(changed)["mean_recall"].value
    return falls
