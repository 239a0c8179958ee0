"""How common each term is in public text, for a server too small to tell from its own."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from s2v.models.blend.weights import BUNDLED

TERMS_FILE = "terms.npz"
RARITY_STEPS = 16
"""The negative log of a term's share is stored in a byte, as this many steps to the unit."""
UNKNOWN_SHARE = 1e-5


def public_shares(terms: Sequence[int]) -> NDArray[np.float64]:
    """Return the share of public texts that hold each term."""
    known_terms, rarities = _table()
    wanted = np.array(terms, np.uint32)
    positions = np.minimum(known_terms.searchsorted(wanted), len(known_terms) - 1)
    shares = np.exp(rarities[positions] / -RARITY_STEPS)
    return np.where(known_terms[positions] == wanted, shares, UNKNOWN_SHARE)


def is_in_public_text(term: int) -> bool:
    """Whether a term is of an ordinary word, which several kinds of public text use."""
    return bool(public_shares([term])[0] > UNKNOWN_SHARE)


@cache
def _table() -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    with np.load(BUNDLED / TERMS_FILE) as arrays:
        return arrays["terms"], arrays["rarities"].astype(np.float32)
