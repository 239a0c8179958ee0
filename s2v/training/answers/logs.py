"""Read labelled chat as the turns that the bot would store."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple

from s2v.answers.asking import act_of
from s2v.models.sentence2vec import Sentence2Vec
from s2v.records.conversation import Role, Turn
from s2v.records.ids import id_at
from s2v.search.quantize import BinaryQuantizer
from s2v.text.terms import terms_of
from s2v.training.data_sets import Record

_START = 1_700_000_000
_CLOCK_MINUTES = 12 * 60
"""Some IRC logs have a 12-hour clock."""
_WORD = re.compile(r"(?P<nickname>[\w\[\]{}|^`\\-]+)[:,>]*")
_SHORTEST_NICKNAME = 3


class _Said(NamedTuple):
    """A line of a log, before it is encoded."""

    seconds: float
    author_id: int
    text: str


@dataclass(frozen=True)
class Log:
    """One channel's messages, with their labels."""

    turns: list[Turn]
    parents: list[list[int]]
    """The positions of what each responds to, its own if it starts anew. Empty if unlabelled."""
    roles: list[Role] | None = None


def irc_logs(records: Sequence[Record], models: Sequence[Sentence2Vec]) -> list[Log]:
    """Return IRC logs with their nicknames turned into mentions. The models take turns."""
    logs = []
    for number, (_, group) in enumerate(groupby(records, key=lambda record: record["log"])):
        lines = list(group)
        author_ids = {line["author"].casefold(): id for id, line in enumerate(lines, start=1)}
        said = [
            _Said(at, author_ids[line["author"].casefold()], _with_mentions(line, author_ids))
            for line, at in zip(lines, _irc_times(lines), strict=True)
        ]
        position_of = {line["line"]: position for position, line in enumerate(lines)}
        # A parent that is not in the log counts as out of reach.
        parents = [
            [position_of.get(parent, -len(lines)) for parent in line["parents"] or ()]
            for line in lines
        ]
        logs.append(Log(_turns(said, models[number % len(models)]), parents))
    return logs


def written_log(records: Sequence[Record], model: Sentence2Vec) -> Log:
    """Return a model-written log, which has roles as well as links."""
    author_ids = {record["author"]: id for id, record in enumerate(records, start=1)}
    times = accumulate(float(record["gap_s"]) for record in records)
    said = [
        _Said(at, author_ids[record["author"]], record["text"])
        for record, at in zip(records, times, strict=True)
    ]
    return Log(
        turns=_turns(said, model),
        parents=[[int(record["parent"]) - 1] for record in records],
        roles=[Role[record["act"].upper()] for record in records],
    )


def with_fewer_mentions(log: Log, kept_share: float) -> Log:
    """Drop most mentions, since members of Discord seldom address each other."""
    rng = random.Random(0)
    turns = [
        turn if rng.random() < kept_share else turn._replace(text=without_mentions(turn.text))
        for turn in log.turns
    ]
    return Log(turns, log.parents, log.roles)


def without_mentions(text: str) -> str:
    return re.sub(r"<@\d+> ?", "", text).strip()


def _irc_times(lines: Sequence[Record]) -> list[float]:
    """Spread each minute's lines over it at random, since the logs give no seconds."""
    rng = random.Random(0)
    times = []
    elapsed_minutes = 0
    previous_clock = None
    for line in lines:
        hour, minute = map(int, line["time"].split(":"))
        clock = 60 * hour + minute
        if previous_clock is not None:
            elapsed_minutes += (clock - previous_clock) % _CLOCK_MINUTES
        previous_clock = clock
        times.append(60 * (elapsed_minutes + rng.random()))
    return sorted(times)


def _with_mentions(line: Record, author_ids: dict[str, int]) -> str:
    def mention(word: re.Match[str]) -> str:
        nickname = word["nickname"].casefold()
        is_addressed = word.start() == 0 and word[0] != word["nickname"]
        if nickname in author_ids and (is_addressed or len(nickname) >= _SHORTEST_NICKNAME):
            return f"<@{author_ids[nickname]}>"
        if is_addressed and len(nickname) >= _SHORTEST_NICKNAME:  # cut short, as people do
            meant = [id for name, id in author_ids.items() if name.startswith(nickname)]
            if len(meant) == 1:
                return f"<@{meant[0]}>"
        return word[0]

    return _WORD.sub(mention, line["text"])


def _turns(said: Sequence[_Said], model: Sentence2Vec) -> list[Turn]:
    codes = BinaryQuantizer(model.dimensions).encode(model.encode(each.text for each in said))
    return [
        Turn(
            id=id_at(_START + seconds) + position,
            author_id=author_id,
            reply_to=None,
            act=act_of(text),
            text=text,
            terms=terms_of(text),
            code=code,
        )
        for position, ((seconds, author_id, text), code) in enumerate(zip(said, codes, strict=True))
    ]
