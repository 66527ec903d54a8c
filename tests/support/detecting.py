"""Dated photos, stopped runs and folders of 0.2.0, for tests of what a result folder stands for."""

import csv
import json
import shlex
import threading

import pillow_heif
from PIL import Image
from PIL.ExifTags import IFD, Base
from typer.testing import CliRunner

from pomoscope.cli.app import build_app
from support.models import GREEN, paint

BOX = (40, 30, 120, 100)


def shoot(path, colour=GREEN, day=1, mark=0):
    """Photos with another `mark` have other contents."""
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: f"2026:06:{day:02d} 09:00:{mark:02d}"}
    image = Image.fromarray(paint((256, 192), [(BOX, colour)]))
    path.parent.mkdir(parents=True, exist_ok=True)
    (pillow_heif.from_pillow(image) if path.suffix.lower() == ".heic" else image).save(path, exif=exif.tobytes())
    return path


class Killed(BaseException):
    pass


def kill_after(lines):
    """For `on_result`."""
    left = iter(range(lines - 1))

    def count(_):
        if next(left, None) is None:
            raise Killed

    return count


def stop_at_once():
    cancel = threading.Event()
    return {"cancel": cancel, "on_result": lambda _: cancel.set()}


def run_command_in(message):
    """Run the command that a message ends with, as a user would paste it."""
    reply = CliRunner().invoke(build_app(), shlex.split(str(message).rpartition(": pomoscope ")[2]))
    assert reply.exit_code == 0, reply.output


def photo_table(folder):
    return {row["source"]: row for row in csv.DictReader((folder / "photos.csv").read_text("utf-8-sig").splitlines())}


def as_first_release(folder):
    """Take out the files and fields that 0.2.0 did not write."""
    for name in ("inputs.json", "photos.csv"):
        (folder / name).unlink(missing_ok=True)
    lines = [json.loads(line) for line in (folder / "results.jsonl").read_bytes().splitlines()]
    kept = ({key: value for key, value in line.items() if key not in ("known_as", "unassessed")} for line in lines)
    (folder / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in kept))
