"""What the page shows for two sentences, as data that is ready for JSON."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from s2v import Sentence2Vec
from s2v.analysis.comparison import compare
from s2v.text.tokens import morphemes

_MAX_WORDS_LOOKED_UP = 12
_NEIGHBOURS_PER_WORD = 5


def describe(models: Mapping[str, Sentence2Vec], a: str, b: str) -> dict[str, Any]:
    """Return each sentence's morphemes, and each model's comparison of the two."""
    return {
        "a": {"text": a, "morphemes": _morphemes_of(a)},
        "b": {"text": b, "morphemes": _morphemes_of(b)},
        "models": [_comparison(name, model, a, b) for name, model in models.items()],
    }


def _morphemes_of(text: str) -> list[str]:
    if text[-1:].isalpha():
        # Without a full stop, mecab misreads the last word of chat.
        return morphemes(f"{text}.")[:-1]
    return morphemes(text)


def _comparison(name: str, model: Sentence2Vec, a: str, b: str) -> dict[str, Any]:
    return {
        "model": name,
        **asdict(compare(model, a, b)),
        "nearest": _nearest_words(model, a, b),
    }


def _nearest_words(model: Sentence2Vec, a: str, b: str) -> dict[str, list[dict[str, Any]]]:
    """Return the neighbours of the first words that the model knows, by each word as written."""
    vocabulary = model.encoder.vocabulary
    as_written = {**model.encoder.tokens(a), **model.encoder.tokens(b)}
    known = [token for token in as_written if token in vocabulary.rows]
    nearest = {}
    for token in known[:_MAX_WORDS_LOOKED_UP]:
        neighbours = vocabulary.nearest([token], count=_NEIGHBOURS_PER_WORD)
        nearest[as_written[token]] = [{"text": word, "score": score} for word, score in neighbours]
    return nearest
