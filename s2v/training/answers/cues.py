"""Train the classifier that guesses a message's role from its words."""

import random
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from s2v.answers.asking import act_of
from s2v.answers.conversation.cues import samples_of, spoken_texts
from s2v.models.text_classifier import Sample, TextClassifier
from s2v.records.conversation import ASKING, Role
from s2v.training.answers.logs import Log, without_mentions
from s2v.training.data_sets import DataSet, Kind
from s2v.training.small_models import fit_text_classifier

_PENALTY = 0.25
_PUBLIC_TEXTS = 6000
"""How many are taken from each public set, whose labels only narrow a role down."""
_PUBLIC_WEIGHT = 0.12
_REPEATS_WEIGHT = 0.4
_TOGGLED_WEIGHT = 0.4

_ASKS = {Role.QUESTION, Role.ASIDE, Role.DETAILS}
_ROLES_OF_ACTS = {"question": _ASKS, "statement": set(Role) - _ASKS}
_ROLES_OF_COLUMNS = {
    "known": {Role.QUESTION},
    "close": {Role.QUESTION},
    "loose": {Role.QUESTION},
    "related": {Role.QUESTION},
    "answer": {Role.ANSWER},
    "remark": {Role.OTHER},
    "notice": {Role.ANSWER, Role.OTHER},
}


class Example(NamedTuple):
    """A text with the roles that it may have."""

    sample: Sample
    roles: Collection[Role]
    weight: float


def examples_in(data_set: DataSet) -> list[Example]:
    """Return what a set says about roles. Logs have functions of their own."""
    records = data_set.records
    match data_set.declared.kind:
        case Kind.REPEATS:
            columns = _ROLES_OF_COLUMNS.items()
            labelled = [(row[column], roles) for row in records for column, roles in columns]
            labelled += [(_mark_toggled(row["loose"]), {Role.QUESTION}) for row in records]
            return _examples(labelled, _REPEATS_WEIGHT)
        case Kind.ACTS:
            clear = [row for row in records if row["label"] in _ROLES_OF_ACTS]
            return _some([(row["text"], _ROLES_OF_ACTS[row["label"]]) for row in clear])
        case Kind.TEXTS:  # comments, which ask for no help
            return _some([(row["text"], set(Role) - {Role.QUESTION}) for row in records])
    return []


def chat_examples(log: Log) -> list[Example]:
    """Return a written log's lines, and its questions again with or without their marks."""
    labelled = list(zip(spoken_texts(log.turns), log.roles or [], strict=True))
    acts = [turn.act for turn in log.turns]
    samples = samples_of([text for text, _ in labelled], acts)
    as_typed = [
        Example(sample, {role}, 1) for sample, (_, role) in zip(samples, labelled, strict=True)
    ]
    questions = [(_mark_toggled(text), {role}) for text, role in labelled if role in _ASKS]
    return as_typed + _examples(questions, _TOGGLED_WEIGHT)


def _mark_toggled(question: str) -> str:
    return question.rstrip("?") if question.endswith("?") else f"{question}?"


def irc_examples(logs: Sequence[Log]) -> list[Example]:
    return _some([example for log in logs for example in _roles_by_links(log)])


def fit_cues(examples: Sequence[Example]) -> TextClassifier:
    return fit_text_classifier(
        [example.sample for example in examples],
        allowed=np.array([[role in example.roles for role in Role] for example in examples]),
        weights=np.array([example.weight for example in examples], np.float32),
        penalty=_PENALTY,
    )


def _roles_by_links(log: Log) -> Iterator[tuple[str, set[Role]]]:
    """Read roles off the links: what opens a conversation by asking, and what responds to that."""
    opening = {
        position
        for position, turn in enumerate(log.turns)
        if log.parents[position] == [position] and turn.act in ASKING
    }
    for position, (turn, parents) in enumerate(zip(log.turns, log.parents, strict=True)):
        text = without_mentions(turn.text)
        asker_ids = {log.turns[parent].author_id for parent in opening.intersection(parents)}
        if position in opening:
            yield text, {Role.QUESTION, Role.ASIDE}
        elif asker_ids and turn.author_id not in asker_ids:
            yield text, {Role.ANSWER, Role.DETAILS, Role.SHRUG, Role.OTHER}


def _some(labelled: Sequence[tuple[str, set[Role]]]) -> list[Example]:
    chosen = random.Random(0).sample(labelled, min(len(labelled), _PUBLIC_TEXTS))
    return _examples(chosen, _PUBLIC_WEIGHT)


def _examples(labelled: Sequence[tuple[str, set[Role]]], weight: float) -> list[Example]:
    texts = [text for text, _ in labelled]
    samples = samples_of(texts, [act_of(text) for text in texts])
    return [
        Example(sample, roles, weight) for sample, (_, roles) in zip(samples, labelled, strict=True)
    ]
