"""Tell from a post's words what it wants of its readers."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

from s2v.models.blend.weights import BUNDLED
from s2v.models.text_classifier import Sample, TextClassifier
from s2v.models.vectors import Floats
from s2v.review.links import Link, addresses_in
from s2v.text.folding import fold

INTENTS_FILE = BUNDLED / "review" / "intents.npz"


class Intent(IntEnum):
    """The classifier's classes, in the order of its columns."""

    ADVERT = 0
    """It sells, recruits or lures."""
    ROUTINE = 1
    """Many honest members write it: an outage, an error, a search for a group, a game's result."""
    WARNING = 2
    """It warns of a scam, or asks about one."""
    OTHER = 3
    """Any other talk, and the slogans that raiders paste."""


def sample_of(text: str, links: Sequence[Link]) -> Sample:
    """Describe a post to the classifier. Folding drops quote marks, code fences and prefixes."""
    tags = {"link"} if links else set()
    words = fold(text).lstrip("!?")
    if addresses := addresses_in(words):
        tags.add("address")
    for address in addresses:
        words = words.replace(address.host, " ")
    hosts = [link.host for link in [*links, *addresses] if not link.is_everyday]
    # A host's ending says little, and in the training data it is made up.
    names = [host.rpartition(".")[0] for host in hosts]
    return Sample(" ".join([*names, words]), tuple(sorted(tags)))


def intents_of(samples: Sequence[Sample]) -> Floats:
    """Return a row for each post, with the probability of each `Intent`."""
    return _classifier().probabilities(samples)


@cache
def _classifier() -> TextClassifier:
    return TextClassifier.load(INTENTS_FILE)
