"""A replay screens posts in bulk, and must lose no case by it. Every text is model-written."""

import random

import pytest
from test_raids import KOREAN, NITRO, NOW, RANT

from s2v.records.case import Sighting
from s2v.records.ids import id_at
from s2v.records.message import Message, Place
from s2v.review.screening import worth_replaying

MINUTE = 60
HOUR = 3600
PLACES = [Place(1, channel, channel) for channel in range(1, 6)]
COPYPASTA = (
    "Listen well, all of you, for the goose has spoken and the goose does not forgive. You laughed "
    "at the goose, you mocked its noble honk, and now a thousand wings will darken your sky. Bow "
    "before your feathered king, fools, or be pecked for ever."
)
SERIES = [
    (NITRO, 3, 5 * HOUR),
    (KOREAN, 3, 5 * HOUR),
    (RANT, 6, 3 * HOUR + MINUTE),
    ("my music is up now", 6, 3 * HOUR + MINUTE),
    ("the admins sold us all out again", 5, MINUTE),
    (COPYPASTA, 2, 50 * HOUR),
]
"""Texts that make a case, with how many copies there are and how far apart."""
WORDS = COPYPASTA.split()


def traffic(rng):
    """Return each series of copies, among chatter, as pairs of a time and a text."""
    posts = [(rng.uniform(0, 80 * HOUR), " ".join(rng.sample(WORDS, 6))) for _ in range(200)]
    for text, copies, seconds_apart in SERIES:
        start = rng.uniform(0, 20 * HOUR)
        posts += [(start + copy * seconds_apart, text) for copy in range(copies)]
    return sorted(posts)


@pytest.mark.parametrize("seed", range(3))
async def test_screening_passes_over_chatter_and_changes_no_case(app, seed):
    rng = random.Random(seed)
    sightings = []
    for author, (seconds, text) in enumerate(traffic(rng), start=1):
        at = NOW + seconds
        message = Message(id_at(at), rng.choice(PLACES), author, "", text, app.freshness.now())
        sightings.append(Sighting(message, at))
    await app.writer.store(1, [sighting.message for sighting in sightings])
    replayer = await app.review.replayer(1, PLACES, sightings[-1].at)

    cases = await replayer.run(sightings)
    assert {case.copies[0].text for case in cases} == {text for text, _, _ in SERIES}
    assert len(worth_replaying(sightings, [], replayer.long_posts)) < len(sightings) / 2
    assert await replayer.run_unscreened(sightings) == cases
