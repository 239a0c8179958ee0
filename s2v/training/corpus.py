"""Read the public text that the bundled weights are fitted on."""

import gzip
import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import regex
from tqdm import tqdm

from s2v.analysis.evaluation import read_records
from s2v.errors import InputError
from s2v.text.folding import fold
from s2v.text.tokens import Sentence, analyze

Sources = dict[str, list[Sentence]]

SMALL_SOURCE = 20_000

_ADDRESSEE = regex.compile(r"^([^\s:,]+) ?[:,]")
_STRETCHES = 200


def read_sources(data: Path) -> Sources:
    """Read DATA/corpus/*.txt.gz (a text a line) and DATA/train/*.jsonl, without duplicates."""
    texts: dict[str, Iterable[str]] = {}
    for path in sorted(data.glob("corpus/*.txt.gz")):
        texts[path.name] = gzip.decompress(path.read_bytes()).decode().split("\n")
    for path in sorted(data.glob("train/*.jsonl")):
        texts[path.name] = [r[k] for r in read_records(path) for k in ("a", "b", "text") if k in r]
    if not texts:
        raise InputError(f"{data} holds no corpus/*.txt.gz and no train/*.jsonl.")
    return {
        name: [
            analyze(text)
            for text in tqdm(dict.fromkeys(map(fold, lines)), name, disable=None)
            if text
        ]
        for name, lines in texts.items()
    }


def sample(sources: Sources, most_of_each: int) -> list[Sentence]:
    choose = random.Random(0).sample
    return [s for rows in sources.values() for s in choose(rows, min(len(rows), most_of_each))]


def by_language(sources: Sources, most_of_each: int) -> list[list[Sentence]]:
    """Split a sample into Korean and the rest, so that neither makes the other's words rare."""
    chosen = sample(sources, most_of_each)
    groups = [[s for s in chosen if s.korean > 0.5], [s for s in chosen if s.korean <= 0.5]]
    return [group for group in groups if group]


def possible_nicknames(sources: Sources) -> set[str]:
    """Return the stems that only IRC logs use, and use as they would a person's name.

    A name is either addressed ("name: try this") or confined to the hours that its owner was
    there. The price of being strict is the loss of some rare real words.
    """
    chat = [s for name, sentences in sources.items() if "irc" in name for s in sentences]
    elsewhere = {
        stem
        for name, rows in sources.items()
        if "irc" not in name
        for s in rows
        for stem in s.stems
    }
    uses = Counter(stem for sentence in chat for stem in sentence.stems)
    addressed = Counter(
        stem
        for sentence in chat
        if (name := _ADDRESSEE.match(sentence.text))
        for stem in analyze(name[1]).stems
    )
    seen_in = {(stem, i * _STRETCHES // len(chat)) for i, s in enumerate(chat) for stem in s.stems}
    stretches = Counter(stem for stem, _ in seen_in)
    return {
        stem
        for stem in uses.keys() - elsewhere
        if addressed[stem] > 0.05 * uses[stem] or stretches[stem] < _STRETCHES / 10
    }
