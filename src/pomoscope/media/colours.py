"""From a decoded picture in any mode and colour space to sRGB."""

import io
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

# Codes of ITU-T H.273, as a HEIF file's nclx profile gives them.
PQ, HLG = 16, 18
DISPLAY_P3 = 12


def in_srgb(image: Image.Image, longest: int | None, notes: list[str]) -> Image.Image:
    """Shrunk by a whole factor as long as the long side keeps `longest` pixels."""
    profile, nclx = image.info.get("icc_profile"), image.info.get("nclx_profile") or {}
    if image.mode == "LAB":
        image, profile = _lab_transform().apply(image), None
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        rgba = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(rgba, mask=rgba)
        if rgba.getchannel("A").getextrema() != (255, 255):
            notes.append("transparent")
    elif image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if longest and (factor := max(image.size) // longest) > 1:
        image = image.reduce(factor)
    if (transfer := nclx.get("transfer_characteristics")) in (PQ, HLG):
        from pomoscope.media.hdr import BT2020_TO_SRGB, P3_TO_SRGB, to_srgb

        primaries = {DISPLAY_P3: P3_TO_SRGB, 1: np.eye(3)}.get(nclx["color_primaries"], BT2020_TO_SRGB)
        return Image.fromarray(to_srgb(np.asarray(image), "pq" if transfer == PQ else "hlg", primaries))
    if isinstance(profile, bytes) and (transform := _srgb_transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=1)
def _lab_transform() -> Any:
    from PIL import ImageCms

    profiles = ImageCms.createProfile("LAB"), ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(*profiles, "LAB", "RGB", flags=ImageCms.Flags.NOCACHE)


@lru_cache(maxsize=8)
def _srgb_transform(profile: bytes, mode: str) -> Any:
    """None when the colours are sRGB already or the profile is of no use. Phones write Display P3."""
    from PIL import ImageCms

    with suppress(ImageCms.PyCMSError, OSError, ValueError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if not (source.profile.profile_description or "").startswith("sRGB"):
            flags = ImageCms.Flags.NOCACHE  # its one-pixel cache is not meant for several threads
            return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags)
    return None
