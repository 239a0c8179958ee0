"""Store what the detector finds as cases, and give a detector the stored ones back."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from s2v.archive.freshness import Freshness
from s2v.isolation import isolated
from s2v.records.case import Change
from s2v.records.message import Message
from s2v.review import differences, pictures
from s2v.review.benign_repeats import has_quote_and_comment
from s2v.review.detector import FiledCopy, Finding, RaidDetector
from s2v.review.fingerprints import NO_PICTURES, Fingerprint
from s2v.review.membership import Membership
from s2v.review.observations import compared_grams
from s2v.review.raid import Raid
from s2v.review.verdicts import Verdicts
from s2v.store.backends.database import Database, storable
from s2v.store.tables import opt_outs
from s2v.store.tables.case_rows import ClearedText, Grounds, NewCopy, RememberedCase, StoredHashes
from s2v.store.tables.cases import Cases

_MAX_STORED_PICTURES = 8


@dataclass(frozen=True)
class CaseFiler:
    """Writes a raid's new copies to its case, keeping of each only what may be kept."""

    database: Database
    cases: Cases
    freshness: Freshness

    async def file(self, guild_id: int, finding: Finding, original: Message | None = None) -> None:
        """Store a raid's new copies in its case, which is opened if it has none."""
        raid, filed = finding
        case_text, has_evidence = await self.cases.text(raid.case_id or 0)
        first = original or _first_storable(filed)
        described = await asyncio.to_thread(_describe_all, filed, case_text or first.text)
        # A repost may be an honest one, so its text is not kept until a moderator acts.
        needs_evidence = not has_evidence and raid.kind != "repost"
        hashes = await asyncio.to_thread(_hashes_of, raid)

        # Deletions and opt-outs take this lock too, so what is checked here still holds.
        async with self.database.write() as session:
            messages = [first] + [copy.message for copy in described]
            storable_ids = await opt_outs.storable_messages(session, messages)
            copies = []
            if original and original.id in storable_ids and not self.freshness.is_gone(original):
                copies.append(NewCopy(original, Change(0), added="", is_original=True))
            for (sighting, _), copy in zip(filed, described, strict=True):
                if self.freshness.is_gone(copy.message):
                    continue
                if sighting.forwarded or copy.message.id not in storable_ids:
                    copies.append(copy._replace(added="", file_names=(), picture_url=""))
                elif needs_evidence and copy.message.text and not copy.is_spared:
                    copies.append(copy._replace(is_evidence=True))
                    needs_evidence = False
                else:
                    copies.append(copy)
            if not copies:
                return
            case_id = raid.case_id or await self.cases.open(session, guild_id, raid.kind)
            grounds = Grounds(raid.reasons, raid.is_sure)
            await self.cases.add(session, case_id, copies, hashes, grounds, raid.last_at)
        raid.case_id = case_id  # only once it is committed


def teach(
    detector: RaidDetector,
    remembered: Sequence[RememberedCase],
    cleared: Sequence[ClearedText],
    now: float,
) -> None:
    """Give a detector the stored cases. A raid that it already follows keeps its samples."""
    followed = {raid.case_id: raid for raid in detector.raids}
    raids = []
    spam = []
    for case, text, hashes in reversed(remembered):  # the store gives the latest first
        stored = _stored_fingerprint(text, hashes)
        if case.verdict == "spam":
            spam.append(stored)
        if case.verdict and not case.is_cleaned:
            continue
        raid = followed.get(case.id) or Raid(
            case.kind, case.last_at, [stored], case.reasons, case.is_sure, case_id=case.id
        )
        raid.is_cleaned = case.is_cleaned
        if raid.can_grow(now):
            raids.append(raid)
    detector.raids = raids
    detector.verdicts = Verdicts(spam, [_stored_fingerprint(*example) for example in cleared])
    detector.familiar.cleared = detector.verdicts.cleared_sites()


def _first_storable(copies: Sequence[FiledCopy]) -> Message:
    """Return the first post whose words may be kept, or else the very first."""
    public = (copy.sighting for copy in copies if not copy.sighting.is_private)
    return next(public, copies[0].sighting).message


def _describe_all(filed: Sequence[FiledCopy], case_text: str) -> list[NewCopy]:
    """Work out how each post differs from its case's text."""
    added_words = isolated(differences.added_words, "")
    changes = isolated(differences.changes, Change(0))
    copies = []
    for sighting, membership in filed:
        message = replace(sighting.message, text=storable(sighting.message.text))
        picture_urls = (file.picture_url for file in sighting.files if file.picture_url)
        copy = NewCopy(
            message=message,
            changes=changes(sighting, case_text),
            added=added_words(message.text, case_text),
            file_names=[storable(file.name) for file in sighting.files],
            picture_url=next(picture_urls, ""),
            is_certain=membership == Membership.CERTAIN,
            is_spared=membership == Membership.DOUBTFUL,
        )
        copies.append(copy)
    return copies


def _hashes_of(raid: Raid) -> StoredHashes:
    distinct = NO_PICTURES
    for sample in raid.samples:
        is_new = ~pictures.are_same(sample.pictures, distinct).any(axis=1)
        distinct = np.concatenate([distinct, sample.pictures[is_new]])
    return StoredHashes(
        keys={key for sample in raid.samples for key in sample.keys},
        link_hashes={link for sample in raid.samples for link in sample.link_hashes},
        sites={site for sample in raid.samples for site in sample.sites},
        pictures=pictures.unpacked(distinct[:_MAX_STORED_PICTURES]),
    )


def _stored_fingerprint(text: str, hashes: StoredHashes) -> Fingerprint:
    """Rebuild a case's fingerprint from its hashes and whatever is left of its text."""
    return Fingerprint(
        grams=isolated(compared_grams, compared_grams(""))(text),
        keys=frozenset(hashes.keys),
        link_hashes=frozenset(hashes.link_hashes),
        sites=frozenset(hashes.sites),
        pictures=pictures.packed(list(hashes.pictures)),
        quotes_advert=has_quote_and_comment(text),
    )
