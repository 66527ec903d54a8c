"""Named arrays in an .npz file, which never holds a pickle."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pomoscope.errors import PomoscopeError
from pomoscope.storage.files import replacing

ARRAYS_VERSION = 1


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    with replacing(path) as scratch:
        np.savez(scratch, allow_pickle=False, format_version=ARRAYS_VERSION, **arrays)


def read_arrays(path: Path, names: Sequence[str], remedy: str) -> list[np.ndarray]:
    """Floats of any stored width come as float32."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            if stored["format_version"] > ARRAYS_VERSION:
                raise PomoscopeError(f"{path}: written by a newer Pomoscope. Upgrade to read it.")
            arrays = [stored[name] for name in names]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, NotImplementedError, zlib.error) as error:
        raise PomoscopeError(f"{path}: missing or damaged ({error}). {remedy}.") from error
    return [array.astype(np.float32) if array.dtype.kind == "f" else array for array in arrays]
