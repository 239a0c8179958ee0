"""Know which sites a server's members link to as a matter of course."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from s2v.isolation import isolated
from s2v.records.ids import time_of
from s2v.records.message import Message, Notice
from s2v.review.fingerprints import hash_of
from s2v.review.links import Link, links_in

LOOKS_BACK = timedelta(days=90).total_seconds()
_MIN_AUTHORS = 2
_MIN_SPAN = timedelta(days=3).total_seconds()
"""A raid's links all come at once, so one that was never cleaned up makes no site familiar."""
_MAX_VOUCHED = 1000


@dataclass
class FamiliarSites:
    """Hashes of one server's familiar sites, by how each became so."""

    allowed: Collection[int] = ()
    """By a manager."""
    cleared: Collection[int] = ()
    """In a case that was not spam."""
    in_history: Collection[int] = ()
    vouched: set[int] = field(default_factory=set)
    """Linked by staff lately."""

    def __contains__(self, site: object) -> bool:
        known = (self.allowed, self.cleared, self.in_history, self.vouched)
        return any(site in sites for sites in known)

    def vouch_for(self, sites: Iterable[int]) -> None:
        if len(self.vouched) < _MAX_VOUCHED:
            self.vouched.update(sites)


def sites_in_history(messages: Iterable[Message]) -> set[int]:
    """Return the sites in pins and staff's notices, and those that members keep linking to."""
    posts_by_site: dict[str, list[Message]] = defaultdict(list)
    for message in messages:
        for link in isolated(links_in, list[Link]())(message.text):
            posts_by_site[link.site].append(message)
    return {hash_of(site) for site, posts in posts_by_site.items() if _make_familiar(posts)}


def _make_familiar(posts: Collection[Message]) -> bool:
    if any(post.notice in (Notice.PINNED, Notice.POSTED) for post in posts):
        return True
    times = [time_of(post.id) for post in posts]
    authors = {post.author_id for post in posts}
    return len(authors) >= _MIN_AUTHORS and max(times) - min(times) >= _MIN_SPAN
