"""What the page shows for two sentences or a search, as data that is ready for JSON."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from s2v import Sentence2Vec
from s2v.analysis.comparison import compare
from s2v.files import Row
from s2v.search.corpus import Corpus, TextMatch
from s2v.text.tokens import morphemes

_MAX_WORDS_LOOKED_UP = 12
_NEIGHBOURS_PER_WORD = 5
_MATCHES_SHOWN = 20


class SearchableFiles:
    """The texts that `--from` names, encoded once."""

    def __init__(self, paths: Sequence[Path], rows: Sequence[Row], model: Sentence2Vec) -> None:
        self._rows = rows
        self._corpus = Corpus((row.text for row in rows), model)
        self.summary = {"names": [path.resolve().name for path in paths], "texts": len(rows)}

    def search(self, query: str) -> dict[str, Any]:
        """Return the best matches, and what else the query was taken to mean."""
        matches = self._corpus.search(query, _MATCHES_SHOWN)
        rereadings = dict.fromkeys(match.reread_as for match in matches if match.reread_as)
        return {"matches": describe_matches(matches, self._rows), "reread_as": list(rereadings)}


def describe(models: Mapping[str, Sentence2Vec], a: str, b: str) -> dict[str, Any]:
    """Return each sentence's morphemes, and each model's comparison of the two."""
    return {
        "a": {"text": a, "morphemes": _morphemes_of(a)},
        "b": {"text": b, "morphemes": _morphemes_of(b)},
        "models": [_comparison(name, model, a, b) for name, model in models.items()],
    }


def describe_matches(matches: Iterable[TextMatch], rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Return each match in these rows, with where it is from. `s2v search --json` prints this."""
    described = []
    for match in matches:
        row = rows[match.position]
        fields = {
            "text": row.text,
            "score": round(match.score, 4),
            "count": match.copies,
            "file": row.file,
        }
        described.append(fields | dict(row.details or {}))
    return described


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
