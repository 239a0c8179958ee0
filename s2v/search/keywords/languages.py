"""Tell a text's language from its keyword terms, where its vector isn't at hand."""

from collections.abc import Sequence

import numpy as np

from s2v.models.vectors import Floats
from s2v.text.terms import FIRST_HASH, TERM

_MIN_PAIR_SHARE_IN_KOREAN = 0.4
_MIN_TERMS_WITHOUT_PAIRS = 6
"""A shorter text may be Korean words of one syllable, which have no pairs."""


def languages_of(stored_terms: Sequence[bytes]) -> Floats:
    """Return 1 for each Korean text, 0 for each other, and NaN for a mixed or very short one."""
    term_counts = np.fromiter(map(len, stored_terms), np.intp) // TERM.itemsize
    is_pair = np.frombuffer(b"".join(stored_terms), TERM) < FIRST_HASH
    ends = term_counts.cumsum()
    pair_counts = np.diff(np.flatnonzero(is_pair).searchsorted(ends), prepend=0)

    languages = np.full(len(stored_terms), np.nan, np.float32)
    languages[pair_counts > _MIN_PAIR_SHARE_IN_KOREAN * term_counts] = 1
    languages[(pair_counts == 0) & (term_counts >= _MIN_TERMS_WITHOUT_PAIRS)] = 0
    return languages
