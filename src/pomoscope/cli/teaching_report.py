"""What teaching bought and cost, on the terminal."""

from typing import TYPE_CHECKING

import typer

from pomoscope.cli.score_tables import print_table

if TYPE_CHECKING:
    from pomoscope.jobs.teach import TeachReport

SUSPECTS_SHOWN = 10


def print_teaching(report: "TeachReport") -> None:
    found = report.assessment
    earlier = f" and {report.earlier_photos:,} earlier ones" if report.earlier_photos else ""
    typer.echo(f"Recall on your {report.photos:,} photo(s){earlier}, each judged by a model that had not seen it:")
    rows = [
        [
            row.name + " (new)" * row.new,
            row.organ or "–",
            row.examples,
            row.groups,
            *map(_share, (row.before, row.after)),
        ]
        for row in found.classes
    ]
    mean = ["mean", "", "", "", _share(found.before), _share(found.after)]
    print_table(["class", "organ", "examples", "different", "before", "after"], [*rows, mean])
    lines = [""]
    if found.old_lost is not None:
        crops, change = sum(row.crops for row in found.old_classes), -found.old_lost or 0
        lines.append(
            f"The old classes, on {crops:,} crops from the model's val photos: mean recall changes by {change:+.3f}, "
            f"and {found.old_to_new:.1%} go to a new class."
        )
    lines += [f"  {r.name}: {r.before:.2f} to {r.after:.2f}" for r in found.old_classes if r.before - r.after >= 0.02]
    lines += [f"No verdict, of {r.name}: {r.before:.2f} before, {r.after:.2f} after." for r in found.abstaining]
    lines += [
        f"{row.name}: `detect` does not find the organ in {row.not_found} of its examples, which count as missed."
        for row in found.classes
        if row.not_found
    ]
    if found.suspects:
        lines.append(f"Check {len(found.suspects)} label(s):")
        lines += [
            f"  {s.photo}: is {s.labelled}, but looks like {s.looks_like}" for s in found.suspects[:SUSPECTS_SHOWN]
        ]
        lines += ["  ... --json lists them all."] * (len(found.suspects) > SUSPECTS_SHOWN)
    if wanting := [row.name for row in found.classes if row.needs_more]:
        lines.append(f"More examples are needed of: {', '.join(wanting)}.")
    lines += map(str, report.notes)
    if report.model:
        lines += [f"Worse than before: {reason}" for reason in found.worse]
    typer.echo("\n".join(lines))


def _share(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"
