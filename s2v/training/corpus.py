"""Read the public text that the bundled weights are fitted on."""

import gzip
import random
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from s2v.analysis.evaluation import read_records
from s2v.errors import InputError
from s2v.text.folding import fold
from s2v.text.tokens import Sentence, analyze

Sources = dict[str, list[Sentence]]
"""Each file's sentences, by the file's name."""

SMALL_SOURCE_SENTENCES = 20_000

_TEXT_KEYS = ("a", "b", "text")


def read_sources(data: Path) -> Sources:
    """Read DATA/corpus/*.txt.gz (a text a line) and DATA/train/*.jsonl, without duplicates."""
    sources = {}
    for path in sorted(data.glob("corpus/*.txt.gz")):
        lines = gzip.decompress(path.read_bytes()).decode().split("\n")
        sources[path.name] = _distinct_sentences(lines, path.name)
    for path in sorted(data.glob("train/*.jsonl")):
        sources[path.name] = _distinct_sentences(_labelled_texts(path), path.name)
    if not sources:
        raise InputError(f"{data} holds no corpus/*.txt.gz and no train/*.jsonl.")
    return sources


def _labelled_texts(path: Path) -> list[str]:
    texts = []
    for record in read_records(path):
        texts += [record[key] for key in _TEXT_KEYS if key in record]
    return texts


def _distinct_sentences(texts: Iterable[str], name: str) -> list[Sentence]:
    distinct = dict.fromkeys(map(fold, texts))
    return [analyze(folded) for folded in tqdm(distinct, name, disable=None) if folded]


def sample(sources: Sources, max_per_source: int) -> list[Sentence]:
    """Return a random sample of each source, the same one every time."""
    rng = random.Random(0)
    chosen = []
    for sentences in sources.values():
        chosen += rng.sample(sentences, min(len(sentences), max_per_source))
    return chosen


def by_language(sources: Sources, max_per_source: int) -> list[list[Sentence]]:
    """Split a sample into Korean and the rest, so that neither makes the other's words rare.

    A language with no sentences is left out.
    """
    chosen = sample(sources, max_per_source)
    korean = [sentence for sentence in chosen if sentence.is_mostly_korean]
    other = [sentence for sentence in chosen if not sentence.is_mostly_korean]
    return [sentences for sentences in (korean, other) if sentences]
