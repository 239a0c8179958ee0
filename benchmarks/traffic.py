"""Ordinary traffic with times and authors, from public chat and comments."""

import gzip
import json
import random
from itertools import count, groupby

from benchmarks.lines import read_source
from s2v.records.ids import id_at
from s2v.records.message import Message, Place

GUILD = 1
START, DAY = 1_700_000_000, 86_400
CHANNELS = [Place(GUILD, id, id) for id in range(10, 15)]
_serial = count()


def message_at(seconds, author, text, place=CHANNELS[0], read_at=0):
    return Message(id_at(seconds) + next(_serial) % (1 << 22), place, author, "", text, read_at)


def irc_logs(data):
    """Yield each log's lines, with `at`. Logs are a day apart, and their clock has 12 hours."""
    with gzip.open(data / "chat/ubuntu-irc.jsonl.gz", "rt", encoding="utf-8") as file:
        lines = [json.loads(line) for line in file]
    for number, (_, log) in enumerate(groupby(lines, key=lambda line: line["log"])):
        log, at, before = list(log), START + number * DAY, None
        for line in log:
            hour, minute = map(int, line["time"].split(":"))
            clock = 60 * hour + minute
            at += 0.01 + 60 * ((clock - (clock if before is None else before)) % 720)
            line.update(at=at, author=1000 * (number + 1) + line["author"])
            before = clock
        yield log


def irc_days(data):
    return [
        [message_at(line["at"], line["author"], line["text"]) for line in log if not line["bot"]]
        for log in irc_logs(data)
    ]


def korean_days(data, days=50, length=1200):
    """Runs of comments in their published order, which keeps those on one film together.

    They have no times or authors: one comes every three seconds, from 300 accounts, in 5 channels.
    """
    rng, films, others = random.Random(0), read_source(data, "nsmc"), read_source(data, "kote")
    runs = [others[at : at + length] for at in range(0, len(others) - length, length)]
    starts = rng.sample(range(0, len(films) - length, length), min(days, len(films) // length - 1))
    runs = [*runs, *(films[at : at + length] for at in starts)][:days]
    return [
        [
            message_at(START + day * DAY + 3 * n, rng.randrange(1, 301), text, rng.choice(CHANNELS))
            for n, text in enumerate(run)
        ]
        for day, run in enumerate(runs)
    ]
