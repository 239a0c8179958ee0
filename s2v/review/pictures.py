"""Hash a picture by what it looks like, and tell whether two are the same one.

A perceptual hash survives re-encoding and resizing. Cropping by 3% moves it as far as another
screenshot of the same app is, so a picture is also hashed as it would look after several crops.
"""

import io
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

PictureHashes = NDArray[np.uint64]
"""For each picture and each of its crops, the words of a hash. The first crop is no crop."""

MAX_PIXELS = 20_000_000
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_SMALLEST_SIDE = 32
_WORKING_SIDE = 256

_HASH_SIDE = 16
_HASH_BYTES = _HASH_SIDE**2 // 8
_HASH_WORDS = _HASH_BYTES // 8
_MAX_DIFFERING_BITS = 36
"""Of 256. Crops of up to 5% a side measured at most 34, and other screenshots at least 41."""

_MARGINS = [(0, 0), (0.015, 0.015), (0.04, 0.04), (0.04, 0.01), (0.01, 0.04)]
_CROPS = [*product(_MARGINS, repeat=2), ((0.028, 0.028),) * 2, ((0.06, 0.06),) * 2]
"""The shares cut from left and right, and from top and bottom. Cases store a hash for each."""


def hashes_of(data: bytes) -> tuple[int, ...]:
    """Return a picture's hashes, or none if it is too large, too small or no picture."""
    # Imported here, because it takes 27 MB with SciPy, and a server may never need it.
    import imagehash

    try:
        picture = _small_grey(data)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):  # Pillow's refusals
        return ()
    if picture is None:
        return ()
    width, height = picture.size
    hashes = []
    for (left, right), (top, bottom) in _CROPS:
        box = (width * left, height * top, width * (1 - right), height * (1 - bottom))
        hashes.append(int(str(imagehash.phash(picture.crop(box), _HASH_SIDE)), 16))
    return tuple(hashes)


def packed(pictures: Sequence[Sequence[int]]) -> PictureHashes:
    """Put the hashes of some pictures in one array."""
    data = b"".join(each.to_bytes(_HASH_BYTES) for picture in pictures for each in picture)
    return np.frombuffer(data, np.uint64).reshape(len(pictures), len(_CROPS), _HASH_WORDS)


def unpacked(pictures: PictureHashes) -> list[list[int]]:
    return [[int.from_bytes(crop.tobytes()) for crop in picture] for picture in pictures]


def are_same(ours: PictureHashes, theirs: PictureHashes) -> NDArray[np.bool_]:
    """Return whether each of our pictures, a row, is each of theirs, a column."""
    nearest = np.minimum(_distances(ours, theirs), _distances(theirs, ours).T)
    return np.asarray(nearest <= _MAX_DIFFERING_BITS)


def _distances(whole: PictureHashes, cropped: PictureHashes) -> NDArray[np.int64]:
    """Count the bits by which each whole picture differs from the nearest crop of each other."""
    differences = whole[:, None, :1] ^ cropped[None]
    return np.asarray(np.bitwise_count(differences).sum(axis=-1).min(axis=-1))


def _small_grey(data: bytes) -> Image.Image | None:
    with Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
        if picture.width * picture.height > MAX_PIXELS or min(picture.size) < _SMALLEST_SIDE:
            return None
        picture.draft("L", (_WORKING_SIDE, _WORKING_SIDE))  # a JPEG decodes faster when small
        grey = picture.convert("L")
    square = grey.resize((_WORKING_SIDE, _WORKING_SIDE), reducing_gap=2)
    return ImageOps.exif_transpose(square)
