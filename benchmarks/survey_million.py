"""Time and memory of `pomoscope survey` on a million leaves, with all outputs. Target: under 30 s and 1 GB.

    python benchmarks/survey_million.py [LEAVES] [table|workbook|results ...]

The leaves are random numbers: 30 a tree, 40 trees a block, five dates, three diseases, ten leaves a photo.
"""

import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import msgspec
import xlsxwriter
from children import wait_for

from pomoscope.inference.scales import grade_for, load_scale
from pomoscope.records import Category, Finding, Result, Run
from pomoscope.storage.files import write_json

SCALE = load_scale()
DISEASES = ("healthy", "mosaic", "scab", "rust")
HEADER = ("block", "tree", "date", "disease", "grade", "area_pct")


def leaves(count: int) -> Iterator[tuple]:
    random = Random(0)
    for leaf in range(count):
        tree, visit = divmod(leaf // 30, 5)
        disease = random.choice(DISEASES[1:]) if random.random() < 0.1 * (visit + 1) else "healthy"
        area = 0.0 if disease == "healthy" else round(random.uniform(0.1, 40), 2)
        date = f"2026-0{visit + 5}-20"
        yield f"block-{tree // 40}", f"tree-{tree % 40}", date, disease, grade_for(SCALE, disease, area), area


def table(folder: Path, count: int) -> Path:
    with (folder / "leaves.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        writer.writerows(leaves(count))
    return folder / "leaves.csv"


def workbook(folder: Path, count: int) -> Path:
    with xlsxwriter.Workbook(folder / "leaves.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        for number, row in enumerate(leaves(count), 1):
            sheet.write_row(number, 0, row)
    return folder / "leaves.xlsx"


def results(folder: Path, count: int) -> Path:
    categories = [Category(name, "leaf", name) for name in DISEASES]
    run = Run(
        pomoscope_version="",
        model="random",
        model_checksum="",
        unit="organ",
        categories=categories,
        scale=SCALE,
        settings={},
    )
    write_json(folder / "run.json", run)
    rows = leaves(count)
    with (folder / "results.jsonl").open("wb") as file:
        for number, shown in enumerate(iter(lambda: list(islice(rows, 10)), [])):
            findings = [
                Finding(organ="leaf", disease=disease, grade=grade, area_pct=area, confidence=0.9, box=(0, 0, 9, 9))
                for *_, disease, grade, area in shown
            ]
            row, column = divmod(number // 15, 80)
            source, lat, lon = "/".join((*shown[0][:3], f"{number}.jpg")), 40.5 + row / 2e4, 81.2 + column / 2e4
            result = Result(source=source, fingerprint=f"{number:032}", lat=lat, lon=lon, findings=findings)
            file.write(msgspec.json.encode(result) + b"\n")
    return folder


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    for kind in sys.argv[2:] or ("table", "workbook", "results"):
        with tempfile.TemporaryDirectory() as folder:
            source = {"table": table, "workbook": workbook, "results": results}[kind](Path(folder), count)
            command = [sys.executable, "-m", "pomoscope", "survey", source, "--out", Path(folder) / "out"]
            start = time.perf_counter()
            usage = wait_for(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            if usage.failed:
                sys.exit(f"The survey of the {kind} failed.")
            print(
                f"{kind}: {count:,} leaves in {usage.cpu_s:.1f} s of CPU "
                f"({time.perf_counter() - start:.1f} s on the clock) and {usage.peak_mb:.0f} MB"
            )


if __name__ == "__main__":
    main()
