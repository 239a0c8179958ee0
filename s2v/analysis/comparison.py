"""Say why two texts score as they do."""

from collections.abc import Sequence
from dataclasses import dataclass

from s2v.errors import InputError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.vectors import Floats, cosine
from s2v.models.vocabulary import Vocabulary

_MIN_RELATED_COSINE = 0.5
_MAX_WORDS_PER_TEXT = 200


@dataclass(frozen=True)
class WordMatch:
    """A word of each text, which the model takes for the same or related."""

    a: str
    b: str
    score: float
    """1 for the same word."""

    def __str__(self) -> str:
        return self.a if self.a == self.b else f"{self.a} ≈ {self.b}"


@dataclass(frozen=True)
class Comparison:
    """The score of two texts, and where it comes from."""

    score: float
    method: str
    parts: dict[str, float]
    """What each part of the vectors adds to the score."""
    matched: list[WordMatch]
    unread: list[str]
    """Which of "a" and "b" has nothing that the model can read."""


def compare(model: Sentence2Vec, a: str, b: str) -> Comparison:
    """Score two texts, and explain the score."""
    vector_a, vector_b = model.encode([a, b])
    unread = []
    if not vector_a.any():
        unread.append("a")
    if not vector_b.any():
        unread.append("b")
    return Comparison(
        score=cosine(vector_a, vector_b),
        method=model.encoder.method,
        parts=_score_by_part(model, vector_a, vector_b),
        matched=_match_words(model, a, b),
        unread=unread,
    )


def nearest_words(
    model: Sentence2Vec, words: Sequence[str], minus: Sequence[str] = (), count: int = 10
) -> list[tuple[str, float]]:
    """Return the words nearest to the sum of `words` less `minus`, with their cosines."""
    added = _vocabulary_entries(model, words)
    subtracted = _vocabulary_entries(model, minus)
    return model.encoder.vocabulary.nearest(added, subtracted, count)


def _vocabulary_entries(model: Sentence2Vec, words: Sequence[str]) -> list[str]:
    """Return the words as the vocabulary spells them: 어울려요 is there as 어울리."""
    rows = model.encoder.vocabulary.rows
    entries = []
    for word in words:
        tokens = [word] if word in rows else model.encoder.tokens(word)
        known = [token for token in tokens if token in rows]
        if not known:
            raise InputError(f'The model has no vector for "{word}".')
        entries += known
    return entries


def _score_by_part(model: Sentence2Vec, vector_a: Floats, vector_b: Floats) -> dict[str, float]:
    products = vector_a * vector_b
    scores = {}
    start = 0
    for name, width in model.parts.items():
        scores[name] = float(products[start : start + width].sum())
        start += width
    return scores


def _match_words(model: Sentence2Vec, a: str, b: str) -> list[WordMatch]:
    """Pair the shared words, then the related ones."""
    shown_a = model.encoder.tokens(a)
    shown_b = model.encoder.tokens(b)
    matches = []
    for word in shown_a:
        # Spelling matches any word. Word vectors match only those that they know.
        can_match = "spelling" in model.parts or word in model.encoder.vocabulary.rows
        if word in shown_b and can_match:
            matches.append(WordMatch(shown_a[word], shown_b[word], score=1.0))
    return matches + _related_words(model.encoder.vocabulary, shown_a, shown_b)


def _related_words(
    vocabulary: Vocabulary, shown_a: dict[str, str], shown_b: dict[str, str]
) -> list[WordMatch]:
    """Pair the words that only one text has, nearest first and each word once."""
    only_a = [word for word in shown_a if word in vocabulary.rows and word not in shown_b]
    only_b = [word for word in shown_b if word in vocabulary.rows and word not in shown_a]
    only_a = only_a[:_MAX_WORDS_PER_TEXT]
    only_b = only_b[:_MAX_WORDS_PER_TEXT]
    scores = vocabulary.directions(only_a) @ vocabulary.directions(only_b).T
    matches = []
    while scores.max(initial=0) >= _MIN_RELATED_COSINE:
        row, column = divmod(int(scores.argmax()), len(only_b))
        word_a = shown_a[only_a[row]]
        word_b = shown_b[only_b[column]]
        matches.append(WordMatch(word_a, word_b, score=float(scores[row, column])))
        scores[row, :] = 0
        scores[:, column] = 0
    return matches
