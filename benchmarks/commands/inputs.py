"""Write the inputs for one size, from public data, so that each checkout gets the same.

A server's history is half Korean news comments, about a third English chat with its own authors
and replies, and for the rest Korean questions with their answers.
"""

import csv
import gzip
import json
import random
from itertools import cycle, islice
from typing import NamedTuple

from benchmarks.lines import mixed_lines, read_source

MEMBERS = 200
CHANNELS_OF_A_KIND = 4
THANKS = "감사합니다 해결됐어요"

_COMMENT_SHARE = 0.5
_CHAT_SHARE = 0.35
_NEW_MESSAGE_SHARE = 0.02
_ROWS_TO_AN_ANSWER = 4
_QUERIES = 5
_EXAMPLES = 10


class Line(NamedTuple):
    """One message of a server's history."""

    channel: str
    author: int
    text: str
    key: str | None = None
    replies_to: str | None = None
    """The key of an earlier line."""


def write_inputs(data, folder, message_count, row_count):
    folder.mkdir()
    rng = random.Random(0)
    exchanges = _exchanges(data, rng)
    history = _history(data, exchanges, message_count, rng)
    rows = mixed_lines(data, row_count)
    staff_answers = exchanges[: row_count // _ROWS_TO_AN_ANSWER]

    _write_json(folder / "history.json", history)
    _write_json(folder / "rows.json", rows)
    # The same at each size, and each has a match in the history and among the staff's answers.
    _write_json(folder / "queries.json", [question for question, _ in exchanges[:_QUERIES]])
    new_messages = mixed_lines(data, round(message_count * _NEW_MESSAGE_SHARE))
    _write_json(folder / "new_messages.json", new_messages)
    _write_table(folder / "rows.csv", ["text"], [[row] for row in rows])
    _write_table(folder / "answers.csv", ["question", "answer"], staff_answers)
    pairs = _pairs(data, row_count // 2)
    (folder / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    examples = read_source(data, "beep")[:_EXAMPLES]
    (folder / "examples.txt").write_text("\n".join(examples), "utf-8")


def _exchanges(data, rng):
    """Return Korean questions with their answers, shuffled, those with a question mark first."""
    with (data / "chat" / "ChatbotData.csv").open(encoding="utf-8", newline="") as file:
        answers = {row["Q"]: row["A"] for row in csv.DictReader(file)}
    exchanges = list(answers.items())
    rng.shuffle(exchanges)
    return sorted(exchanges, key=lambda exchange: not exchange[0].endswith("?"))


def _pairs(data, count):
    """Return scored pairs. Each round through them has its own ending, so that no text repeats."""
    pairs = _json_lines((data / "dev" / "pairs-korsts.jsonl").read_bytes())
    rows = []
    for number, pair in enumerate(islice(cycle(pairs), count)):
        ending = number // len(pairs)
        rows.append(pair | {"a": f"{pair['a']} {ending}", "b": f"{pair['b']} {ending}"})
    return rows


def _history(data, exchanges, count, rng):
    """Return the lines of all channels in the order of posting, each kind spread evenly."""
    comments = _comments(data, round(count * _COMMENT_SHARE), rng)
    chat = _chat(data, round(count * _CHAT_SHARE))
    questions = list(islice(_questions(exchanges, rng), count - len(comments) - len(chat)))
    spread = [
        (position / len(lines), line)
        for lines in (comments, chat, questions)
        for position, line in enumerate(lines)
    ]
    return [line for _, line in sorted(spread, key=lambda each: each[0])]


def _comments(data, count, rng):
    return [
        Line(f"talk-{number % CHANNELS_OF_A_KIND}", rng.randrange(MEMBERS), text)
        for number, text in enumerate(rng.sample(read_source(data, "beep"), count))
    ]


def _chat(data, count):
    records = _json_lines(gzip.decompress((data / "chat" / "ubuntu-irc.jsonl.gz").read_bytes()))
    # A line that starts with the prefix would be taken for a command.
    records = [each for each in records if each["text"].strip()[:1] not in ("", "!")][:count]
    logs = list(dict.fromkeys(record["log"] for record in records))
    return [
        Line(
            channel=f"chat-{logs.index(record['log']) % CHANNELS_OF_A_KIND}",
            author=record["author"] % MEMBERS,
            text=record["text"],
            key=f"{record['log']} {record['line']}",
            replies_to=f"{record['log']} {record['reply_to']}",
        )
        for record in records
    ]


def _questions(exchanges, rng):
    """Yield each question and a reply with its answer. Every other answer is thanked."""
    for number, (question, answer) in enumerate(exchanges):
        channel = f"help-{number % CHANNELS_OF_A_KIND}"
        asker, helper = rng.sample(range(MEMBERS), 2)
        yield Line(channel, asker, question, key=f"question {number}")
        yield Line(channel, helper, answer, key=f"answer {number}", replies_to=f"question {number}")
        if number % 2 == 0:
            yield Line(channel, asker, THANKS, replies_to=f"answer {number}")


def _json_lines(content):
    return [json.loads(line) for line in content.splitlines()]


def _write_json(path, content):
    path.write_text(json.dumps(content))


def _write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
