"""Compressed arrays within an archive, each as the bytes of a `.npy` file under zlib."""

import io
import zlib

import numpy as np

Arrays = dict[str, np.ndarray]
_SUFFIX = ".npy.zlib"


def deflated(name: str, array: np.ndarray) -> Arrays:
    np.lib.format.write_array(file := io.BytesIO(), array, allow_pickle=False)
    return {name + _SUFFIX: np.frombuffer(zlib.compress(file.getbuffer()), np.uint8)}


def inflated(arrays: Arrays) -> Arrays:
    """All of them under their own names, whether or not they were compressed."""
    return {
        name.removesuffix(_SUFFIX): _inflated(array) if name.endswith(_SUFFIX) else array
        for name, array in arrays.items()
    }


def _inflated(array: np.ndarray) -> np.ndarray:
    file = io.BytesIO(zlib.decompress(array.tobytes()))
    return np.lib.format.read_array(file, allow_pickle=False)
