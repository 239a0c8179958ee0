"""Draw sentences from the training data, so that no large set outweighs the others."""

import random
from collections.abc import Iterable

from s2v.text.folding import fold
from s2v.text.tokens import Sentence, analyze
from s2v.training.data_sets import DataSets

MAX_SENTENCES_A_SET = 10_000


def analyzed(texts: Iterable[str]) -> list[Sentence]:
    """Return each raw text as the encoders see it."""
    return [analyze(fold(text)) for text in texts]


def sample(data_sets: DataSets, max_a_set: int = MAX_SENTENCES_A_SET) -> list[Sentence]:
    """Return a random sample of each set, the same one every time."""
    rng = random.Random(0)
    chosen = []
    for data_set in data_sets.values():
        texts = data_set.texts()
        chosen += rng.sample(texts, min(len(texts), max_a_set))
    return [sentence for sentence in analyzed(chosen) if sentence.text]


def by_language(sentences: list[Sentence]) -> list[list[Sentence]]:
    """Split sentences into Korean and the rest, so that neither makes the other's words rare.

    A language with no sentences is left out.
    """
    korean = [sentence for sentence in sentences if sentence.is_mostly_korean]
    other = [sentence for sentence in sentences if not sentence.is_mostly_korean]
    return [group for group in (korean, other) if group]
