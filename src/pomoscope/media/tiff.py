"""TIFF files whose first picture is not all that they hold: scans of several pages, and camera raw files."""

from PIL import ImageFile
from PIL.ExifTags import Base

from pomoscope.errors import PomoscopeError

SMALLER_COPY, MASK = 1, 4  # bits of NewSubfileType
MOST_PAGES = 100  # looked at; a pyramid has far fewer


def raw_error(name: str) -> PomoscopeError:
    return PomoscopeError(
        f"{name}: a camera raw or JPEG XL file, which cannot be read. Export it as JPEG or TIFF.", code="raw_file"
    )


def check_one_picture(image: ImageFile.ImageFile, name: str) -> None:
    """Thumbnails, masks and the levels of a pyramid are no pages."""
    tags = image.tag_v2  # type: ignore[attr-defined]
    if Base.DNGVersion in tags or tags.get(Base.NewSubfileType, 0) & SMALLER_COPY:
        raise raw_error(name)
    if not image.is_animated:  # type: ignore[attr-defined]
        return
    width, height = image.size
    for page in range(1, MOST_PAGES):
        try:
            image.seek(page)
        except EOFError:
            break
        is_level = image.width <= (width + 1) // 2 and abs(image.height - image.width * height / width) <= 2
        if not (is_level or tags.get(Base.NewSubfileType, 0) & (SMALLER_COPY | MASK)):
            raise PomoscopeError(
                f"{name}: holds several pages, and a photo is one. Save each as a file of its own.",
                code="several_pages",
            )
    image.seek(0)
