"""Which of a result folder's photos a person should review first, for the model to learn most."""

from collections import Counter
from pathlib import Path

from pomoscope.records import UNIDENTIFIED, UNKNOWN, Finding, Result
from pomoscope.results.corrections import correction_of, read_corrections
from pomoscope.results.reading import read_results, read_run
from pomoscope.teaching.sources import in_audit

LEAST_DOUBT = 0.05  # a model is sometimes sure and wrong
REPEAT = 0.25  # each earlier photo of the same kind adds this to what a photo's worth is divided by


def photos_to_review(folder: str | Path) -> list[Result]:
    """The photos and best frames that could teach, the most useful first.

    A photo is worth as much as the model doubts its large organs, and less for each one like it that comes earlier.
    Those that are reviewed, in the audit, or among the model's examples are left out.
    """
    folder = Path(folder).expanduser()
    corrections, results = read_corrections(folder), list(read_results(folder))
    seen: set[tuple[str, int | None]] = {(name, None) for name in (*in_audit(folder), *read_run(folder).taught_on)}
    seen |= {_key(result) for result in results if correction_of(result, corrections)}
    waiting = {_key(r): r for r in reversed(results) if r.findings and not r.unassessed and _key(r) not in seen}
    kinds: Counter[tuple] = Counter()
    ranked = []
    for worth, kind, result in sorted(map(_weighed, reversed(waiting.values())), key=lambda row: -row[0]):
        ranked.append((worth / (1 + REPEAT * kinds[kind]), result))
        kinds[kind] += 1
    return [result for _, result in sorted(ranked, key=lambda row: -row[0])]


def _key(result: Result) -> tuple[str, int | None]:
    return result.fingerprint or result.source, result.frame


def _weighed(result: Result) -> tuple[float, tuple, Result]:
    """Its worth, and its kind: the organ and verdict that give it that."""
    largest = max(map(_area, result.findings)) or 1
    worths = [_doubt(finding) * _area(finding) / largest for finding in result.findings]
    finding = result.findings[worths.index(max(worths))]
    return max(worths), (finding.organ, finding.disease), result


def _doubt(finding: Finding) -> float:
    if finding.disease == UNKNOWN:
        return finding.confidence  # the detector's: a weak box is seldom an organ at all
    return 1 if finding.disease == UNIDENTIFIED else max(1 - finding.confidence, LEAST_DOUBT)


def _area(finding: Finding) -> float:
    x0, y0, x1, y1 = finding.box
    return (x1 - x0) * (y1 - y0)
