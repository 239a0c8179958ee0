"""How many posts like one make a case, by who posted it and what it asks of its readers."""

import math
from typing import NamedTuple

from s2v.records.case import Reason, Standing
from s2v.review.observations import Observation, Suspicion, Weight

_NEVER = math.inf


class Needed(NamedTuple):
    """How many posts like one make a case, at normal sensitivity."""

    accounts: float
    channels: float
    """From one account."""
    repeats: float
    """From one account, wherever they are."""


_NO_CASE = Needed(_NEVER, _NEVER, _NEVER)
_PLAIN_BY_NEWCOMER = {
    Weight.STRONG: Needed(accounts=3, channels=3, repeats=6),
    Weight.FAIR: Needed(accounts=4, channels=3, repeats=_NEVER),
    Weight.SLIGHT: Needed(accounts=12, channels=6, repeats=_NEVER),
}
_REPEATS_WITH_PAYLOAD = 4
_ADVERT_BY_NEWCOMER = Needed(accounts=3, channels=3, repeats=3)
_ROUTINE_LINK_BY_NEWCOMER = Needed(accounts=5, channels=4, repeats=_REPEATS_WITH_PAYLOAD)
"""Also for a routine text beside a file."""
_ADVERT_BY_REGULAR = Needed(accounts=6, channels=4, repeats=6)
_MIN_REGULARS_ADVERT_CHANCE = 0.8
_MIN_UNDOUBTED_ADVERT_CHANCE = 0.95
_UNDOUBTED_ADVERT_BY_REGULAR = Needed(accounts=3, channels=3, repeats=4)
_ALBUM_BY_REGULAR = Needed(accounts=3, channels=4, repeats=_NEVER)
ALBUM_FILES = 3
"""Members pass a meme on, but hardly a set of this many pictures."""
_CHANNELS_WITH_TRICK = 2
"""For an advert that pings everyone or masks its link."""
_LINKS_TO_ONE_SITE = Needed(accounts=4, channels=5, repeats=_NEVER)
_ROUTINE_LINKS_TO_ONE_SITE = Needed(accounts=7, channels=5, repeats=_NEVER)
"""These two are for newcomers whose texts differ, and are no adverts."""


def needed_copies(post: Observation) -> Needed:
    """Return how many copies of a post make a case."""
    standing = post.sighting.standing
    if standing == Standing.STAFF:
        return _NO_CASE
    if post.suspicion >= Suspicion.ADVERT:
        return _needed_adverts(post)
    if standing == Standing.WEBHOOK:  # a feed's posts are all alike
        return _NO_CASE
    is_newcomer = standing == Standing.NEWCOMER
    if post.suspicion == Suspicion.ROUTINE:
        is_doubtful = is_newcomer and has_payload(post)
        return _ROUTINE_LINK_BY_NEWCOMER if is_doubtful else _NO_CASE
    if is_newcomer and has_payload(post):
        return _PLAIN_BY_NEWCOMER[post.weight]._replace(repeats=_REPEATS_WITH_PAYLOAD)
    if is_newcomer or Reason.DISGUISED in post.reasons:
        return _PLAIN_BY_NEWCOMER[post.weight]
    return _ALBUM_BY_REGULAR if len(post.sighting.files) >= ALBUM_FILES else _NO_CASE


def needed_links(post: Observation) -> Needed:
    """Return how many different posts like this one, all linking to one site, make a case."""
    if post.sighting.standing != Standing.NEWCOMER:
        is_advert = post.suspicion >= Suspicion.ADVERT and is_beyond_doubt(post)
        return needed_copies(post) if is_advert else _NO_CASE
    if post.suspicion >= Suspicion.ADVERT:
        return needed_copies(post)
    is_usual = post.suspicion == Suspicion.ROUTINE or bool(post.bare_links)
    return _ROUTINE_LINKS_TO_ONE_SITE if is_usual else _LINKS_TO_ONE_SITE


def counts_for_anything(post: Observation) -> bool:
    """Whether enough posts like this one would make a case, however slowly they came."""
    return needed_copies(post) != _NO_CASE


def has_payload(post: Observation) -> bool:
    """Whether a post has a file or an unfamiliar link."""
    return bool(post.sighting.files or post.fingerprint.sites)


def could_be_slow_raid(post: Observation) -> bool:
    """Whether a post is worth holding for a day."""
    if post.sighting.standing == Standing.WEBHOOK:  # a feed says much the same all day
        return False
    is_telling = post.weight == Weight.STRONG or bool(post.fingerprint.sites)
    return is_telling and counts_for_anything(post)


def _needed_adverts(post: Observation) -> Needed:
    if post.sighting.standing == Standing.NEWCOMER:
        needed = _ADVERT_BY_NEWCOMER
    elif is_beyond_doubt(post):
        needed = _UNDOUBTED_ADVERT_BY_REGULAR
    elif post.advert_chance >= _MIN_REGULARS_ADVERT_CHANCE:
        needed = _ADVERT_BY_REGULAR
    else:
        return _NO_CASE
    return needed._replace(channels=_CHANNELS_WITH_TRICK) if has_trick(post) else needed


def has_trick(post: Observation) -> bool:
    """Whether a post masks its link, or pings everyone when that is not its author's job."""
    is_member = post.sighting.standing in (Standing.NEWCOMER, Standing.REGULAR)
    pings_all = Reason.PINGS_ALL in post.reasons and is_member
    return pings_all or Reason.MASKED_LINK in post.reasons


def is_beyond_doubt(post: Observation) -> bool:
    """Whether an advert is one that no helper, feed or moderator would post."""
    if has_trick(post) or Reason.DISGUISED in post.reasons:
        return True
    pings_all = Reason.PINGS_ALL in post.reasons and post.sighting.standing == Standing.WEBHOOK
    needed = _MIN_REGULARS_ADVERT_CHANCE if pings_all else _MIN_UNDOUBTED_ADVERT_CHANCE
    return bool(post.linked_sites) and post.advert_chance >= needed


def is_telling_for_hours(post: Observation) -> bool:
    """Whether a post counts in full in a slow raid."""
    if post.sighting.standing == Standing.NEWCOMER:
        return post.suspicion >= Suspicion.ADVERT
    return is_beyond_doubt(post) or len(post.sighting.files) >= ALBUM_FILES
