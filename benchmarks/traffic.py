"""Ordinary traffic with times and authors, from public chat and comments."""

import gzip
import json
import random
from itertools import count, groupby

from benchmarks.lines import read_source
from s2v.records.ids import id_at
from s2v.records.message import Message, Place

GUILD = 1
START = 1_700_000_000
DAY = 86_400
CHANNELS = [Place(GUILD, id, id) for id in range(10, 15)]
_CLOCK_MINUTES = 12 * 60
_SECONDS_BETWEEN_LINES = 0.01
"""Keeps the lines of one minute in order."""
_SECONDS_BETWEEN_COMMENTS = 3
_KOREAN_ACCOUNTS = 300
_IDS_PER_MILLISECOND = 1 << 22
_serial = count()


def message_at(seconds, author, text, place=CHANNELS[0], read_at=0):
    """Return a message with an id of its own, from the time given."""
    return Message(
        id=id_at(seconds) + next(_serial) % _IDS_PER_MILLISECOND,
        place=place,
        author_id=author,
        author_name="",
        text=text,
        read_at=read_at,
    )


def irc_logs(data):
    """Yield each log's lines, with `at`. Logs are a day apart, and their clock has 12 hours."""
    with gzip.open(data / "chat/ubuntu-irc.jsonl.gz", "rt", encoding="utf-8") as file:
        lines = [json.loads(line) for line in file]
    for number, (_, log) in enumerate(groupby(lines, key=lambda line: line["log"])):
        log = list(log)
        at = START + number * DAY
        previous_clock = None
        for line in log:
            hour, minute = map(int, line["time"].split(":"))
            clock = 60 * hour + minute
            if previous_clock is None:
                previous_clock = clock
            minutes_passed = (clock - previous_clock) % _CLOCK_MINUTES
            at += _SECONDS_BETWEEN_LINES + 60 * minutes_passed
            line.update(at=at, author=1000 * (number + 1) + line["author"])
            previous_clock = clock
        yield log


def irc_days(data):
    """Return the messages of each log, without those of bots."""
    days = []
    for log in irc_logs(data):
        by_people = [line for line in log if not line["bot"]]
        days.append([message_at(line["at"], line["author"], line["text"]) for line in by_people])
    return days


def korean_days(data, days=50, length=1200):
    """Return runs of comments in their published order, which keeps those on one film together.

    They have no times or authors: one comes every three seconds, from 300 accounts, in 5 channels.
    """
    rng = random.Random(0)
    films = read_source(data, "nsmc")
    others = read_source(data, "kote")
    runs = [others[start : start + length] for start in range(0, len(others) - length, length)]
    film_runs = min(days, len(films) // length - 1)
    for start in rng.sample(range(0, len(films) - length, length), film_runs):
        runs.append(films[start : start + length])

    messages_by_day = []
    for day, run in enumerate(runs[:days]):
        messages = []
        for number, text in enumerate(run):
            at = START + day * DAY + _SECONDS_BETWEEN_COMMENTS * number
            author = rng.randrange(1, _KOREAN_ACCOUNTS + 1)
            messages.append(message_at(at, author, text, rng.choice(CHANNELS)))
        messages_by_day.append(messages)
    return messages_by_day
