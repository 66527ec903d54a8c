"""Taking files from clients: straight to the disk, within limits, under names that are safe on any system."""

import errno
import filecmp
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from fastapi import Request

from pomoscope.web.refusals import RefusalError

KEPT_FREE_BYTES = 200 << 20  # so that uploads leave room for results and corrections
MAX_DEPTH, MAX_PART_BYTES, MAX_NAME_BYTES = 16, 180, 600
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)  # that Windows opens in place of a file


def safe_part(part: str) -> str:
    safe = re.sub(r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]', "_", unicodedata.normalize("NFC", part))
    suffix = Path(safe).suffix if len(Path(safe).suffix) < 10 else ""
    safe = safe.removesuffix(suffix).encode()[:MAX_PART_BYTES].decode(errors="ignore") + suffix
    return re.sub(r"[. ]\Z", "_", f"_{safe}" if DEVICES.fullmatch(safe) else safe)


def safe_name(name: str, suffixes: Collection[str]) -> Path:
    """A relative path, with the client's folders kept."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    if not parts or any(part.startswith(".") for part in parts):
        detail = f"{name!r}: empty, hidden or outside its folder. Give a name like block/photo.jpg."
        raise RefusalError(400, "bad_name", detail, "name")
    path = Path(*map(safe_part, parts))
    if len(parts) > MAX_DEPTH or len(str(path).encode()) > MAX_NAME_BYTES:
        detail = f"{path.name}: its folders are too deep or their names too long. Move it further up."
        raise RefusalError(400, "too_deep", detail, "name")
    if path.suffix.lower() not in suffixes:
        endings = " ".join(sorted(suffixes))
        detail = f"{path.name}: not a kind of file that is taken here ({endings})."
        raise RefusalError(415, "wrong_kind", detail, "name", name=path.name, endings=endings)
    return path


@asynccontextmanager
async def receive(request: Request, scratch: Path, limit: int) -> AsyncIterator[Path]:
    """The request's body as a file, which goes again unless it is kept."""
    too_large = RefusalError(
        413, "file_too_large", f"The file is larger than the limit of {limit >> 20:,} MB.", n=limit >> 20
    )
    stated = int(request.headers.get("content-length", 0))
    if stated > limit:
        raise too_large
    if request.headers.get("content-type", "").startswith("multipart/"):
        detail = "Send the file itself as the body, not a form. With curl, use --data-binary @FILE."
        raise RefusalError(415, "form_body", detail)
    if shutil.disk_usage(scratch).free < stated + KEPT_FREE_BYTES:
        raise OSError(errno.ENOSPC, "No space left")
    path = scratch / uuid.uuid4().hex
    try:
        with path.open("wb") as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > limit:
                    raise too_large
                file.write(chunk)
        yield path
    finally:
        path.unlink(missing_ok=True)


def keep(received: Path, target: Path) -> tuple[Path, bool]:
    """Where the file now lies, and whether it is new there. Nothing is overwritten: phones call every photo the same.

    Calls for one folder must not overlap.
    """
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError) as error:
        detail = f"{target.name}: one of its folders has the name of a file. Rename it."
        raise RefusalError(400, "name_clash", detail, "name") from error
    names = (target.with_stem(f"{target.stem} ({number})") if number > 1 else target for number in count(1))
    path = next(path for path in names if not path.exists() or filecmp.cmp(received, path, shallow=False))
    if path.exists():
        return path, False
    with received.open("rb+") as file:
        os.fsync(file.fileno())
    return received.rename(path), True
