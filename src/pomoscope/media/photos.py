"""Reading photos upright and in sRGB, without ever writing to them."""

import io
import math
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from PIL import Image, ImageFile
from PIL.ExifTags import GPS, IFD, Base

from pomoscope.errors import PomoscopeError
from pomoscope.media.colours import in_srgb
from pomoscope.media.tiff import check_one_picture, raw_error

PHOTO_SUFFIXES = frozenset(
    f".{ending}"
    for ending in ("jpg", "jpeg", "jpe", "jfif", "mpo", "png", "webp", "heic", "heif", "hif", "avif", "tif", "tiff")
) | {".bmp", ".gif"}
# Pictures that we cannot decode. Many are TIFF files whose first picture is only a thumbnail.
RAW_SUFFIXES = frozenset(
    f".{ending}" for ending in ("dng", "cr2", "cr3", "nef", "nrw", "arw", "orf", "rw2", "raf", "pef", "srw", "jxl")
)
MAX_PIXELS = 250_000_000  # the largest phone cameras take 200 million
MAX_BYTES = 1 << 30
HUGE_PIXELS = 60_000_000  # with one of these decoding on every core, memory would run out
_one_at_a_time = threading.Lock()

# Tried in turn, whatever the file's ending. Image.open would also try formats that start other programs, and its
# pixel limit is a global that lies below what phones take.
DECODERS = (
    ("PIL.JpegImagePlugin", "JpegImageFile"),
    ("PIL.PngImagePlugin", "PngImageFile"),
    ("PIL.WebPImagePlugin", "WebPImageFile"),
    ("PIL.TiffImagePlugin", "TiffImageFile"),
    ("PIL.BmpImagePlugin", "BmpImageFile"),
    ("PIL.GifImagePlugin", "GifImageFile"),
    ("PIL.AvifImagePlugin", "AvifImageFile"),
    ("pillow_heif", "HeifImageFile"),
)
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# What decoders raise on damaged data.
DAMAGE = (OSError, SyntaxError, ValueError, TypeError, LookupError, EOFError, RuntimeError, struct.error)


class Photo(Struct, kw_only=True):
    pixels: np.ndarray  # upright, H×W×3, RGB, uint8, perhaps smaller than the photo; treat as read-only
    width: int  # of the upright, full-size photo
    height: int
    taken_at: str | None = None  # ISO 8601, by the camera's clock
    lat: float | None = None
    lon: float | None = None
    notes: list[str] = []
    larger: Callable[[int], "Photo"] | None = None  # the same picture again, with at least this long a side

    def sharper(self, longest: int) -> "Photo":
        """This photo with a long side of at least `longest` pixels, as far as the original has them."""
        enough = max(self.pixels.shape[:2]) >= min(longest, max(self.width, self.height))
        return self if enough or not self.larger else self.larger(longest)


def photo_from(picture: np.ndarray) -> Photo:
    """An array that a user gave."""
    pixels = np.asarray(picture)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise PomoscopeError(f"Expected an H×W×3 RGB array of uint8, but got {pixels.shape} of {pixels.dtype}.")
    return Photo(pixels=np.ascontiguousarray(pixels), width=pixels.shape[1], height=pixels.shape[0])


def read_photo(source: Path | bytes, longest: int | None = None, *, name: str | None = None) -> Photo:
    """Decode a photo, shrunk by a whole factor as long as its long side keeps at least `longest` pixels.

    Errors call it `name`, by default its path.
    """
    with _opened(source, name) as image:
        exif = _exif(image)
        orientation = _orientation(image, exif)
        width, height = _upright_size(image, orientation)
        lat, lon = _position(exif)
        taken_at = _taken_at(exif)
        notes: list[str] = []
        if longest and image.format == "JPEG":
            factor = max(1, max(image.size) // longest)
            image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
        image.decodermaxblock = 1 << 22
        with _one_at_a_time if image.width * image.height > HUGE_PIXELS else nullcontext():
            image.load()
            pixels = _upright(in_srgb(image, longest, notes), orientation)
    photo = Photo(
        pixels=pixels,
        width=width,
        height=height,
        taken_at=taken_at,
        lat=lat,
        lon=lon,
        notes=notes,
        larger=partial(read_photo, source, name=name),
    )
    if image.format == "HEIF" and longest and image.width * image.height <= HUGE_PIXELS:
        # Decoding takes ten times as long as the rest, so a closer look must not start again from the file.
        return replace(photo, larger=partial(_enlarged, photo, image, orientation))
    return photo


def _enlarged(photo: Photo, image: Image.Image, orientation: int, longest: int) -> Photo:
    pixels = _upright(in_srgb(image, longest, []), orientation)
    return replace(photo, pixels=pixels, larger=partial(_enlarged, photo, image, orientation))


def _upright(image: Image.Image, orientation: int) -> np.ndarray:
    return np.asarray(image.transpose(TURNS[orientation]) if orientation in TURNS else image)


def photo_size(source: Path | bytes, *, name: str | None = None) -> tuple[int, int]:
    """Width and height of the upright photo, from its header alone."""
    with _opened(source, name) as image:
        return _upright_size(image, _orientation(image, _exif(image)))


def photo_date(path: Path) -> str | None:
    """When it was taken, from the header alone."""
    with _opened(path, None) as image:
        return _taken_at(_exif(image))


def photo_orientation(path: Path) -> int:
    """The EXIF orientation, 1 to 8, that reading applies to the stored pixels; from the header alone."""
    with _opened(path, None) as image:
        return _orientation(image, _exif(image))


@contextmanager
def open_file(path: Path, name: str | None = None) -> Iterator[io.BufferedReader]:
    """Open an ordinary file to read. A pipe or device with a photo's name would block for ever."""
    try:
        if path.exists() and not path.is_file():
            raise PomoscopeError(
                f"{name or path}: not a file, or a folder that may not be read. Check its permissions.",
                code="unreadable_file",
            )
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise PomoscopeError(
            f"{name or path}: cannot be read ({error.strerror}). Check the path and drive.", code="unreadable_file"
        ) from error


@contextmanager
def _opened(source: Path | bytes, name: str | None) -> Iterator[ImageFile.ImageFile]:
    name = name or ("The photo" if isinstance(source, bytes) else str(source))
    if Path(name if isinstance(source, bytes) else source).suffix.lower() in RAW_SUFFIXES:
        raise raw_error(name)
    with io.BytesIO(source) if isinstance(source, bytes) else open_file(source, name) as file:
        size = file.seek(0, io.SEEK_END)
        if size == 0:
            raise PomoscopeError(f"{name}: the file is empty. Copy it from the camera again.", code="empty_file")
        if size > MAX_BYTES:
            raise PomoscopeError(
                f"{name}: larger than the limit of 1 GiB for a photo. Save a smaller copy.", code="too_large"
            )
        try:
            image = _identify(file, name)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError(
                    f"{image.width} × {image.height} is past the limit of {MAX_PIXELS // 10**6} million pixels"
                )
            if image.format == "TIFF":
                check_one_picture(image, name)
            yield image
        except (Image.DecompressionBombError, MemoryError) as error:
            cause = str(error) or "out of memory"
            raise PomoscopeError(
                f"{name}: too large ({cause}). Shrink it or cut it into parts.", code="too_large"
            ) from error
        except DAMAGE as error:
            raise PomoscopeError(
                f"{name}: damaged or cut off ({error}). Copy it from the camera again.", code="damaged"
            ) from error


def _identify(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    file.seek(0)
    start = file.read(16)
    for module, decoder in DECODERS:
        kind = getattr(import_module(module), decoder)
        _, accepts = Image.OPEN.get(kind.format, (None, None))
        if accepts(start) is True if accepts else start[4:8] == b"ftyp":
            file.seek(0)
            try:
                return kind(file)
            except SyntaxError:
                if kind.format != "AVIF":  # which shares its first bytes with HEIC
                    raise
    raise PomoscopeError(f"{name}: not a photo. Save it as JPEG, PNG, HEIC, WebP, AVIF, TIFF or BMP.", code="not_photo")


def _exif(image: Image.Image) -> Image.Exif:
    try:
        # PNG's own method decodes the whole picture in search of a misplaced chunk.
        return Image.Image.getexif(image) if image.format == "PNG" else image.getexif()
    except DAMAGE:
        return Image.Exif()


def _orientation(image: Image.Image, exif: Image.Exif) -> int:
    if image.format not in ("TIFF", "HEIF"):  # whose decoders turn the picture themselves
        with suppress(*DAMAGE):
            return turn if (turn := exif.get(Base.Orientation, 1)) in TURNS else 1
    return 1


def _upright_size(image: Image.Image, orientation: int) -> tuple[int, int]:
    return (image.height, image.width) if orientation >= 5 else image.size


def _taken_at(exif: Image.Exif) -> str | None:
    # The plain DateTime tag is left alone: editors set it to the day of the edit.
    for tag in (Base.DateTimeOriginal, Base.DateTimeDigitized):
        with suppress(*DAMAGE):
            text = exif.get_ifd(IFD.Exif)[tag]
            return datetime(*(int(text[at : at + (2 if at else 4)]) for at in (0, 5, 8, 11, 14, 17))).isoformat()  # type: ignore[arg-type]
    return None


def _position(exif: Image.Exif) -> tuple[float, float] | tuple[None, None]:
    with suppress(*DAMAGE, AttributeError, ArithmeticError):
        gps = exif.get_ifd(IFD.GPSInfo)
        lat = _degrees(gps[GPS.GPSLatitude]) * {"N": 1, "S": -1}[gps[GPS.GPSLatitudeRef][0].upper()]
        lon = _degrees(gps[GPS.GPSLongitude]) * {"E": 1, "W": -1}[gps[GPS.GPSLongitudeRef][0].upper()]
        # Cameras without a fix write zeros, or mark the position as void.
        if abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon) and gps.get(GPS.GPSStatus) != "V":
            return round(lat, 7), round(lon, 7)
    return None, None


def _degrees(parts: Any) -> float:
    return math.fsum(float(part) / 60**place for place, part in enumerate(parts))
