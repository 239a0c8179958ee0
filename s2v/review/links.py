"""Read a message's links: where each leads, and which site a reader would hold to account."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


def domain_of(host: str) -> str:
    """Return the part of a host that one owner registered: "a.co.kr" for "www.a.co.kr"."""
    host = host.lower().rstrip(".")
    return _public_suffixes().privatesuffix(host) or host


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
