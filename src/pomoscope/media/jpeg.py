"""JPEGs made from pixels alone, so that they carry no position or other metadata."""

import cv2
import numpy as np


def to_jpeg(pixels: np.ndarray, quality: int) -> bytes:
    """From H×W×3 RGB."""
    _, packed = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return packed.tobytes()
