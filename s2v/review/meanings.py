"""Give adverts the vectors by which their rewordings are found."""

from collections.abc import Sequence
from dataclasses import dataclass

from s2v.review.needed import counts_for_anything
from s2v.review.observations import Observation, Suspicion
from s2v.search.encode_queue import EncodeQueue
from s2v.search.stored_vectors import unpack
from s2v.store.tables.messages import Messages

MIN_ADVERT_CHANCE = 0.1
MIN_REWORDED_GRAMS = 30


def could_be_reworded(post: Observation) -> bool:
    """Whether a post is an advert, or may turn out one when others say the same."""
    may_be_advert = post.suspicion >= Suspicion.ADVERT or post.advert_chance >= MIN_ADVERT_CHANCE
    is_long = len(post.fingerprint.grams) >= MIN_REWORDED_GRAMS
    return may_be_advert and is_long and counts_for_anything(post)


@dataclass(frozen=True)
class Meanings:
    """Reads a post's vector from the store, and encodes only a text that isn't there."""

    messages: Messages
    encode_queue: EncodeQueue

    async def added_to(self, posts: Sequence[Observation]) -> list[Observation]:
        """Return one server's posts, of which the adverts now have their vectors."""
        adverts = [post for post in posts if could_be_reworded(post)]
        if not adverts:
            return list(posts)
        guild_id = adverts[0].sighting.message.place.guild_id
        texts = [advert.sighting.message.text for advert in adverts]
        encoded = await self.encode_queue.for_store(self.messages, guild_id, texts)
        dimensions = self.encode_queue.model.dimensions
        with_vectors = {
            advert: advert.with_vector(unpack([stored.vector], dimensions)[0])
            for advert, stored in zip(adverts, encoded, strict=True)
            if stored
        }
        return [with_vectors.get(post, post) for post in posts]
