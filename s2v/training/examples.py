"""Turn each kind of labelled data into texts that should match, and into translations."""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from s2v.errors import InputError
from s2v.training.data_sets import DataSet, DataSets, Kind, Record, synonyms_in

_MIN_EQUIVALENT_SCORE = 3.8
"""Out of 5, on the STS benchmark's scale."""


class Match(NamedTuple):
    """Any of the queries should find any of the results, ahead of the near misses."""

    queries: list[str]
    results: list[str]
    near_misses: list[str]

    def draw_pair(self, rng: random.Random) -> tuple[str, str]:
        """Return a query and a result, which differ if they can."""
        query = rng.choice(self.queries)
        others = [result for result in self.results if result != query]
        return query, rng.choice(others or self.results)


class Translation(NamedTuple):
    korean: str
    english: str


def matches_in(data_set: DataSet) -> list[list[Match]]:
    """Return a list for each way in which the set's texts match. No two in a list are the same."""
    records = data_set.records
    match data_set.declared.kind:
        case Kind.RATED:
            return [_equivalent_pairs(records)]
        case Kind.GROUPS:
            return [_groups(records)]
        case Kind.GISTS:
            return [_gists(records)]
        case Kind.ENTAILMENT:
            return [_entailments(records)]
        case Kind.REWORDINGS:
            return _rewordings(records)
        case Kind.GLOSSARY:
            return [_as_matches(map(synonyms_in, records))]
        case _:
            return []


def translations_in(data_sets: DataSets) -> list[Translation]:
    """Return every Korean text that has an English version."""
    found = []
    for data_set in data_sets.values():
        declared = data_set.declared
        if declared.kind == Kind.TRANSLATIONS:
            found += [Translation(row["a"], row["b"]) for row in data_set.records]
        elif declared.kind == Kind.REWORDINGS:
            for row in data_set.records:
                found.append(Translation(row["formal"], row["english"]))
                found.append(Translation(row["casual"], row["english"]))
        elif declared.kind == Kind.GLOSSARY:
            for row in data_set.records:
                found += [Translation(term, row["english"]) for term in synonyms_in(row)]
        elif declared.translation_of in data_sets:
            originals = data_sets[declared.translation_of].records
            if len(originals) != len(data_set.records):
                raise InputError(f"{data_set.name} and {declared.translation_of} differ in length.")
            for korean, english in zip(data_set.records, originals, strict=True):
                found.append(Translation(korean["a"], english["a"]))
                found.append(Translation(korean["b"], english["b"]))
    return list(dict.fromkeys(found))


def _equivalent_pairs(records: list[Record]) -> list[Match]:
    equivalent = [record for record in records if record["score"] >= _MIN_EQUIVALENT_SCORE]
    return [Match([record["a"]], [record["b"]], near_misses=[]) for record in equivalent]


def _groups(records: list[Record]) -> list[Match]:
    by_label = defaultdict(list)
    for record in records:
        by_label[record["label"]].append(record["text"])
    return _as_matches(by_label.values())


def _as_matches(groups: Iterable[list[str]]) -> list[Match]:
    return [Match(texts, texts, near_misses=[]) for texts in groups if len(texts) > 1]


def _gists(records: list[Record]) -> list[Match]:
    by_gist = defaultdict(list)
    for record in records:
        by_gist[record["b"]].append(record["a"])
    return [Match([gist], utterances, near_misses=[]) for gist, utterances in by_gist.items()]


def _entailments(records: list[Record]) -> list[Match]:
    """A premise should find what it entails, ahead of what it contradicts."""
    by_premise: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        by_premise[record["a"]][record["label"]].append(record["b"])
    return [
        Match([premise], hypotheses["entailment"], hypotheses["contradiction"])
        for premise, hypotheses in by_premise.items()
        if hypotheses["entailment"]
    ]


def _rewordings(records: list[Record]) -> list[list[Match]]:
    """Set casual against formal, keywords against a message, and a question against its answer."""
    by_register = []
    by_keywords = []
    by_question = []
    for record in records:
        wordings = [record["formal"], record["casual"]]
        by_register.append(Match(wordings, wordings, [record["near_miss"]]))
        by_keywords.append(Match([record["keywords"]], wordings, near_misses=[]))
        by_question.append(Match(wordings, [record["answer"]], near_misses=[]))
    return [by_register, by_keywords, by_question]
