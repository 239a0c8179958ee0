"""Hold recent posts in memory, in case copies of them follow."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator

from s2v.review.fingerprints import Fingerprint, sharing_a_picture
from s2v.review.observations import Observation
from s2v.search.letter_grams import GramTable

_BYTES_A_POST = 800
"""The room for fingerprints, on average. Long texts take more, and so fewer of them are held."""


class WaitingPosts:
    """Posts of the last so many seconds, up to a number, found by what they have in common."""

    def __init__(self, seconds: float, max_posts: int) -> None:
        self._seconds = seconds
        self._max_posts = max_posts
        self._size = 0
        """Of the fingerprints, in bytes."""
        self._posts: OrderedDict[int, Observation] = OrderedDict()
        """By message id, earliest first."""
        self._grams = GramTable()
        self._ids_by_label: dict[Hashable, set[int]] = {}

    def __iter__(self) -> Iterator[Observation]:
        return iter(self._posts.values())

    def get(self, message_id: int) -> Observation | None:
        return self._posts.get(message_id)

    def add(self, post: Observation) -> None:
        """Hold a post, and let the earliest go if there is no room."""
        message_id = post.sighting.message.id
        self._posts[message_id] = post
        self._size += _size_of(post)
        self._grams.add(message_id, post.fingerprint.grams)
        for label in _labels_of(post):
            self._ids_by_label.setdefault(label, set()).add(message_id)
        while len(self._posts) > self._max_posts or self._size > self._max_posts * _BYTES_A_POST:
            self.drop(next(iter(self._posts)))

    def drop(self, message_id: int) -> None:
        post = self._posts.pop(message_id, None)
        if post is None:
            return
        self._size -= _size_of(post)
        self._grams.remove(message_id)
        for label in _labels_of(post):
            self._ids_by_label[label].remove(message_id)
            if not self._ids_by_label[label]:
                del self._ids_by_label[label]

    def expire(self, now: float) -> None:
        """Let go of the posts that are too old to compare."""
        while self._posts:
            earliest = next(iter(self._posts.values())).sighting
            if earliest.at >= now - self._seconds:
                break
            self.drop(earliest.message.id)

    def copies_of(self, fingerprint: Fingerprint, min_likeness: float) -> list[Observation]:
        """Return the posts with much the same letters, or with the same key or picture."""
        ids = set(self._grams.overlapping(fingerprint.grams, min_likeness))
        ids |= self._ids_with(("key", key) for key in fingerprint.keys)
        if len(fingerprint.pictures):
            pictured = self._with(["picture"])
            positions = sharing_a_picture(fingerprint, [post.fingerprint for post in pictured])
            ids.update(pictured[position].sighting.message.id for position in positions)
        return [self._posts[message_id] for message_id in ids]

    def linking_to(self, sites: Iterable[int]) -> list[Observation]:
        return self._with(("site", site) for site in sites)

    def with_vectors(self) -> list[Observation]:
        return self._with(["vector"])

    def with_bare_links(self) -> list[Observation]:
        return self._with(["bare link"])

    def by_author(self, author_id: int) -> list[Observation]:
        return self._with([("author", author_id)])

    def _with(self, labels: Iterable[Hashable]) -> list[Observation]:
        return [self._posts[message_id] for message_id in self._ids_with(labels)]

    def _ids_with(self, labels: Iterable[Hashable]) -> set[int]:
        return {id for label in labels for id in self._ids_by_label.get(label, ())}


def _labels_of(post: Observation) -> list[Hashable]:
    """Return all that a post can be looked up by, apart from its grams."""
    fingerprint = post.fingerprint
    labels: list[Hashable] = [("author", post.sighting.message.author_id)]
    labels += [("key", key) for key in fingerprint.keys]
    labels += [("site", site) for site in fingerprint.sites]
    if len(fingerprint.pictures):
        labels.append("picture")
    if post.bare_links:
        labels.append("bare link")
    if fingerprint.vector is not None:
        labels.append("vector")
    return labels


def _size_of(post: Observation) -> int:
    fingerprint = post.fingerprint
    size = fingerprint.grams.nbytes + fingerprint.pictures.nbytes
    return size if fingerprint.vector is None else size + fingerprint.vector.nbytes
