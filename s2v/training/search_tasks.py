"""Make searches with known right answers out of public training data, to fit the fusion on."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from s2v.search.keywords.public_shares import public_shares
from s2v.search.keywords.words import Part, parts_of
from s2v.text.tokens import korean_share
from s2v.training.data_sets import DataSets

_PAIRS_A_TASK = 1200
_CHAT_LINES_A_TASK = 800
_UNANSWERABLE_SHARE = 0.25
_MOST_KEYWORDS = 3
_LINES_AROUND = (0, 0, 0, 0, 0, 0, 1, 1, 3, 12)
"""Some texts are buried in a longer message, whose vector is mostly about other things."""


class Query(NamedTuple):
    """A search, and the stored texts that it is for, if any are."""

    text: str
    right: Sequence[str]


class Task(NamedTuple):
    """A small server's texts, and searches of it."""

    name: str
    stored: list[str]
    queries: list[Query]


def make_tasks(data_sets: DataSets) -> list[Task]:
    """Return tasks that find a paraphrase, or a longer text that says a thing among others."""
    rng = random.Random(0)
    pairs = {
        name: _paraphrases(data_sets[name].records, rng)
        for name in ("groups-parakqc", "groups-qpair", "groups-stylekqc", "groups-stylekqc-en")
    }
    pairs["pairs-stsb"] = [
        (row["a"], row["b"]) for row in data_sets["pairs-stsb"].records if row["score"] >= 4
    ]
    pairs["gists-sae4k"] = [(row["b"], row["a"]) for row in data_sets["gists-sae4k"].records]
    for name in ("nli-klue", "nli-xnli"):
        # A neutral hypothesis is about its premise and asks for more, as a question does.
        rows = [row for row in data_sets[name].records if row["label"] != "contradiction"]
        pairs[name] = [(row["b"], row["a"]) for row in rows]
    korean_chat = data_sets["kote"].texts()
    english_chat = data_sets["ubuntu-irc"].texts()
    tasks = []
    for name, found in pairs.items():
        chat = korean_chat if korean_share(found[0][0]) else english_chat
        tasks.append(_task(name, found, chat, rng))
    tasks.append(_one_subject(list(data_sets["intents-hwu64"].records), rng))
    return tasks


def _one_subject(rows: list[dict[str, str]], rng: random.Random) -> Task:
    """Make a help desk, where the same few words are in many different requests."""
    rng.shuffle(rows)
    by_label = defaultdict(list)
    for row in rows[:_PAIRS_A_TASK]:
        by_label[row["label"]].append(row["text"])
    queries = [Query(row["text"], by_label[row["label"]]) for row in rows[-2 * _PAIRS_A_TASK :]]
    return Task("intents-hwu64", [row["text"] for row in rows[:_PAIRS_A_TASK]], queries)


def _paraphrases(rows: Iterable[dict[str, str]], rng: random.Random) -> list[tuple[str, str]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["label"]].append(row["text"])
    chosen = (rng.sample(texts, 2) for texts in groups.values() if len(texts) > 1)
    return [(query, stored) for query, stored in chosen]


def _task(
    name: str, pairs: Sequence[tuple[str, str]], chat: Sequence[str], rng: random.Random
) -> Task:
    """Store the pairs' second texts among chat. Search by each first text, and by its keywords."""
    by_stored = {stored: query for query, stored in pairs}
    chosen = rng.sample(sorted(by_stored), min(len(by_stored), _PAIRS_A_TASK))
    stored = rng.sample(chat, _CHAT_LINES_A_TASK)
    queries = []
    for text in chosen:
        right = []
        if rng.random() > _UNANSWERABLE_SHARE:
            around = rng.sample(chat, rng.choice(_LINES_AROUND))
            right.append(" ".join([*around[:1], text, *around[1:]]))
        stored += right
        if parts := parts_of(by_stored[text]):
            queries.append(Query(by_stored[text], right))
            queries.append(Query(_keywords(parts, rng.randint(1, _MOST_KEYWORDS)), right))
    return Task(name, stored, queries)


def _keywords(parts: Sequence[Part], count: int) -> str:
    """Return a sentence's rarest words, in their order."""

    def share(part: Part) -> float:
        return min(float(public_shares(word.forms[0]).min()) for word in part.words)

    rarest = sorted(parts, key=share)[:count]
    return " ".join(part.core for part in parts if part in rarest)
