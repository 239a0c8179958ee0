"""Find what tells against a post, or for it, before any copy of it is seen."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import regex

from s2v.models.text_classifier import Sample
from s2v.records.case import NO_REASON, Reason, Sighting, Standing
from s2v.review import benign_repeats, lures
from s2v.review.fingerprints import hash_of
from s2v.review.intents import Intent, intents_of, sample_of
from s2v.review.links import Link, addresses_in, has_masked_link, links_in
from s2v.text.disguises import is_disguised, skeleton, visible

_MIN_ADVERT_CHANCE = 0.5
_MIN_LURING_ADVERT_CHANCE = 0.35
"""For a text with a lure, a link or an address."""
_MIN_DOUBTFUL_ADVERT_CHANCE = 0.15
"""From here on, a text with a lure is never taken for routine."""
_MIN_HONEST_CHANCE = 0.5
_MIN_HONEST_CHANCE_WITH_LURE = 0.65
_MIN_WARNING_CHANCE = 0.35

_PINGS_ALL = regex.compile(r"@everyone|@here")
_REASON_OF_STANDING = {Standing.NEWCOMER: Reason.NEWCOMERS, Standing.WEBHOOK: Reason.WEBHOOK}


class PostText(NamedTuple):
    """A post's text without invisible characters, with what is read from it first."""

    visible: str
    links: list[Link]
    sample: Sample


NO_TEXT = PostText("", [], Sample(""))


class Signs(NamedTuple):
    """What a post's own content shows."""

    text: str
    """Without invisible characters."""
    letters: str
    """Its skeleton."""
    chances: Sequence[float]
    """Of each `Intent`."""
    reasons: Reason
    has_lure: bool
    quotes_advert: bool
    is_warning: bool
    links: list[Link]
    """An advert that has none is held to the addresses that it writes out."""
    sites: frozenset[int]
    unfamiliar_sites: frozenset[int]

    @property
    def is_advert(self) -> bool:
        return Reason.ADVERT in self.reasons

    @property
    def is_luring(self) -> bool:
        return self.has_lure or self.is_advert


def post_text(text: str) -> PostText:
    text = visible(text)
    links = links_in(text)
    return PostText(text, links, sample_of(text, links))


def signs_in(
    sighting: Sighting, text: PostText, chances: Sequence[float], familiar: Container[int]
) -> Signs:
    """Read a post, given the classifier's chances and the sites that its server knows."""
    letters = skeleton(text.visible)
    has_lure = lures.has_lure(letters) or any(link.is_invite for link in text.links)
    reasons = _reasons_in(sighting, text, chances, has_lure=has_lure)
    is_advert = Reason.ADVERT in reasons
    is_luring = is_advert or has_lure
    quotes_advert = is_luring and benign_repeats.has_quote_and_comment(text.visible)
    is_warning = _is_warning(text.visible, chances, quotes_advert=quotes_advert)
    if not is_warning and (is_luring or text.links):
        is_warning = _is_regulars_scam_talk(sighting, text, reasons)

    links = text.links
    if is_advert and not links:
        links = addresses_in(text.visible)
    sites = frozenset(hash_of(link.site) for link in links if not link.is_everyday)
    unfamiliar_sites = frozenset(site for site in sites if site not in familiar)
    if unfamiliar_sites:
        reasons |= Reason.UNFAMILIAR_LINK
    return Signs(
        text=text.visible,
        letters=letters,
        chances=chances,
        reasons=reasons,
        has_lure=has_lure,
        quotes_advert=quotes_advert,
        is_warning=is_warning,
        links=links,
        sites=sites,
        unfamiliar_sites=unfamiliar_sites,
    )


def is_routine(signs: Signs) -> bool:
    """Whether a post is of a kind that honest members repeat."""
    if signs.has_lure and signs.chances[Intent.ADVERT] >= _MIN_DOUBTFUL_ADVERT_CHANCE:
        return False
    needed = _MIN_HONEST_CHANCE_WITH_LURE if signs.has_lure else _MIN_HONEST_CHANCE
    is_honest = signs.chances[Intent.ROUTINE] >= needed
    return is_honest or (not signs.has_lure and benign_repeats.has_log(signs.text))


def _reasons_in(
    sighting: Sighting, text: PostText, chances: Sequence[float], *, has_lure: bool
) -> Reason:
    """Return what tells against a post, but for how familiar its links are."""
    reasons = _REASON_OF_STANDING.get(sighting.standing, NO_REASON)
    if _PINGS_ALL.search(text.visible):
        reasons |= Reason.PINGS_ALL
    if text.links and has_masked_link(text.visible):
        reasons |= Reason.MASKED_LINK
    if is_disguised(sighting.message.text):
        reasons |= Reason.DISGUISED

    has_link_or_address = bool(text.sample.tags)  # those are the only tags
    may_lead_away = has_lure or has_link_or_address
    min_chance = _MIN_LURING_ADVERT_CHANCE if may_lead_away else _MIN_ADVERT_CHANCE
    # A disguise hides its words from the classifier, but not from the list of lures.
    hides_lure = has_lure and Reason.DISGUISED in reasons
    may_ping = sighting.standing in (Standing.STAFF, Standing.WEBHOOK)
    shouts = Reason.PINGS_ALL in reasons and bool(text.links or sighting.files) and not may_ping
    is_masked = Reason.MASKED_LINK in reasons
    if chances[Intent.ADVERT] >= min_chance or hides_lure or shouts or is_masked:
        reasons |= Reason.ADVERT
    return reasons


def _is_warning(text: str, chances: Sequence[float], *, quotes_advert: bool) -> bool:
    """Whether a text warns of a scam. Beside a quoted advert, the writer's own words decide."""
    if quotes_advert:
        (chances,) = intents_of([sample_of(benign_repeats.without_quoted(text), [])]).tolist()
    return chances[Intent.WARNING] >= _MIN_WARNING_CHANCE


def _is_regulars_scam_talk(sighting: Sighting, text: PostText, reasons: Reason) -> bool:
    """Whether a regular speaks of scams. A scam says "not a scam" too, so nobody else counts."""
    if sighting.standing != Standing.REGULAR or Reason.PINGS_ALL in reasons:
        return False
    return benign_repeats.speaks_of_scams(text.visible)
