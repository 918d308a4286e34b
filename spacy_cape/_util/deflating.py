"""Compressed arrays within an archive, each as the bytes of a `.npy` file under zlib."""

import io
import zlib

import numpy as np

Arrays = dict[str, np.ndarray]
_SUFFIX = ".npy.zlib"


def deflated(name: str, array: np.ndarray) -> Arrays:
    np.lib.format.write_array(file := io.BytesIO(), array, allow_pickle=False)
    # Rounded weights never repeat, and searching them for repeats makes them a fifth larger.
    strategy = zlib.Z_HUFFMAN_ONLY if array.dtype == np.int8 else zlib.Z_DEFAULT_STRATEGY
    packer = zlib.compressobj(strategy=strategy)
    packed = packer.compress(file.getbuffer()) + packer.flush()
    return {name + _SUFFIX: np.frombuffer(packed, np.uint8)}


def inflated(arrays: Arrays) -> Arrays:
    """All of them under their own names, whether or not they were compressed."""
    return {
        name.removesuffix(_SUFFIX): _inflated(array) if name.endswith(_SUFFIX) else array
        for name, array in arrays.items()
    }


def _inflated(array: np.ndarray) -> np.ndarray:
    file = io.BytesIO(zlib.decompress(array.tobytes()))
    return np.lib.format.read_array(file, allow_pickle=False)
