"""Carrying people's corrections over to another model's results for the same photos and videos."""

from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from pomoscope.records import Finding, Result
from pomoscope.results.corrections import Correction, correction_of, key_of, new_correction, read_corrections
from pomoscope.results.edits import same_organ
from pomoscope.results.reading import pooled, read_lines, read_run

# A box that a person had a say on, and the finding that they left there; None if they deleted it.
Decision = tuple[Finding, Finding | None]


def carry_corrections(old: Path, new: Path) -> tuple[list[Correction], int]:
    """The lines to add to the corrections of `old`, and the number of decisions in videos that could not be placed.

    A confirmed photo needs no line, because the person vouched for all of it, whatever model had looked first. On any
    other photo the person's changes stay and the rest comes from the new model. In video, they go to the new tracks.
    """
    corrections = read_corrections(old)
    decided: dict[tuple[str, int | None, str | None], list[Decision]] = {}
    lines = []
    for result in pooled(read_lines(old), read_run(old).scale) if corrections else ():
        if (line := correction_of(result, corrections)) and (result.frame is not None or not line.confirmed):
            decided[*key_of(result), result.fingerprint] = _decisions(result, line)
            lines.append(new_correction(result, None, False))

    by_track: dict[str, dict[int | None, Finding | None]] = defaultdict(dict)
    lost = 0
    for result in read_lines(new) if decided else ():
        if (decisions := decided.get((*key_of(result), result.fingerprint))) and result.frame is None:
            lines.append(new_correction(result, _merged(result, decisions), False))
        elif decisions:
            for place, verdict in decisions:
                if found := next((each for each in result.findings if same_organ(each.box, place.box)), None):
                    by_track[result.identity][found.track] = verdict
                lost += bool(verdict and not found)
    for result in pooled(read_lines(new), read_run(new).scale) if by_track else ():
        verdicts = by_track.get(result.identity, {})
        if any(found.track in verdicts for found in result.findings):
            findings = [_along_track(found, verdicts.pop(found.track, found)) for found in result.findings]
            lines.append(new_correction(result, list(filter(None, findings)), False))
    return lines, lost + sum(bool(verdict) for left in by_track.values() for verdict in left.values())


def _decisions(result: Result, line: Correction) -> list[Decision]:
    persons = line.findings or []
    kept = [finding for finding in persons if line.confirmed or finding not in result.findings]
    deleted = [found for found in result.findings if not any(same_organ(found.box, each.box) for each in persons)]
    return [(found, None) for found in deleted] + [(finding, finding) for finding in kept]


def _merged(result: Result, decisions: list[Decision]) -> list[Finding]:
    others = [found for found in result.findings if not any(same_organ(found.box, at.box) for at, _ in decisions)]
    return [verdict for _, verdict in decisions if verdict] + others


def _along_track(found: Finding, verdict: Finding | None) -> Finding | None:
    if verdict is None or verdict is found:
        return verdict
    return replace(verdict, box=found.box, track=found.track, outline=found.outline, lesions=None)
