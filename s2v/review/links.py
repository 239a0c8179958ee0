"""Read a message's links: where each leads, and which site a reader would hold to account.

No link is ever opened here.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import regex
from publicsuffixlist import PublicSuffixList

from s2v.text.disguises import LINK

_HOSTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_EVERYDAY_DOMAINS = frozenset(_HOSTS["everyday"])
_SHARED_ADDRESSES = tuple(_HOSTS["invites"] + _HOSTS["shorteners"])
_INVITE_ADDRESSES = tuple(_HOSTS["invites"])

_FILE_ENDINGS = {"py", "sh", "so", "md", "rs", "pl", "ps", "zip", "mov", "run", "save"}
"""Top-level domains that more often end the name of a file."""
_RESERVED_ENDINGS = {"example", "test"}
"""They stand for real ones in examples and training data (RFC 2606)."""

_HARMLESS_ADDRESS = regex.compile(
    r"(?:[\w-]+\.)*(?:(?:tenor|giphy|klipy)\.com/|discord(?:app)?\.com/(?:channels|emojis)/)"
)
"""A GIF, an emoji or a link to another message."""
_HOST = r"(?P<host>(?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,24})"
_WRITTEN_OUT = regex.compile(
    rf"(?<![\w./@:-]){_HOST}(?P<path>/[^\s<>|)\]]*)?(?![\w.-]*[a-z\d])", regex.I | regex.ASCII
)
"""An address without "https://", which Discord doesn't make a link of."""
_MASKED = regex.compile(r"\[(?P<label>[^\[\]]{1,300})\]\(<?(?P<target>https?://[^\s)]+)\)")
_LABEL_AS_ADDRESS = regex.compile(rf"https?://{_HOST}|{_HOST}(?:/|(?<=\.com)\b)", regex.I)
"""A label that passes for a link, as the file name "setup.py" does not."""


class Link(NamedTuple):
    """A link in lower case, without its scheme."""

    host: str
    address: str
    """Its host and path."""

    @property
    def site(self) -> str:
        """Its registered domain, or for an invite or a shortened link the whole address."""
        if self.address.startswith(_SHARED_ADDRESSES):
            return self.address.partition("?")[0]
        return domain_of(self.host)

    @property
    def is_everyday(self) -> bool:
        """Whether members of any server share links to this site as a matter of course."""
        return self.site in _EVERYDAY_DOMAINS

    @property
    def is_invite(self) -> bool:
        return self.address.startswith(_INVITE_ADDRESSES)


def links_in(text: str) -> list[Link]:
    """Return the links that could lead a reader astray."""
    return _links(LINK, text) if "." in text else []


def addresses_in(text: str) -> list[Link]:
    """Return the addresses that are only written out, as far as they aren't names of files."""
    if "." not in text:
        return []
    return [link for link in _links(_WRITTEN_OUT, text) if _is_on_the_internet(link.host)]


def has_masked_link(text: str) -> bool:
    """Whether a link's label shows the address of one site, and the link leads to another."""
    for masked in _MASKED.finditer(text):
        shown = _LABEL_AS_ADDRESS.search(masked["label"])
        targets = links_in(masked["target"])
        if shown and targets and domain_of(shown["host"]) != domain_of(targets[0].host):
            return not targets[0].is_everyday
    return False


def is_shared_host(host: str) -> bool:
    """Whether anyone can make a link at a host that leads where they like."""
    return any(address.startswith(f"{host}/") for address in _SHARED_ADDRESSES)


def domain_of(host: str) -> str:
    """Return the part of a host that one owner registered: "a.co.kr" for "www.a.co.kr"."""
    host = host.lower().rstrip(".")
    return _public_suffixes().privatesuffix(host) or host


def _is_on_the_internet(host: str) -> bool:
    ending = host.rpartition(".")[2]
    if ending in _FILE_ENDINGS:
        return False
    is_known = _public_suffixes().publicsuffix(host, accept_unknown=False) is not None
    return is_known or ending in _RESERVED_ENDINGS


def _links(pattern: regex.Pattern[str], text: str) -> list[Link]:
    links = []
    for match in pattern.finditer(text):
        host = match["host"].lower()
        path = (match["path"] or "").strip("/.,!").lower()
        link = Link(host, f"{host}/{path}")
        if not _HARMLESS_ADDRESS.match(link.address):
            links.append(link)
    return links


@cache
def _public_suffixes() -> PublicSuffixList:
    return PublicSuffixList()
