"""Measure reply suggestions through the bot's own store and decision, at the shipped setting.

    python -m benchmarks.suggestions --data DIR [--model light] [--sample N] [--json]

The sets of near misses and of asking, beside this file, are model-written. The rules were
adjusted on the first of each pair, and not on the one named blind. The exchanges are model-written
too, and split at random: the rules were not adjusted on the half that is held out.
"""

import argparse
import asyncio
import csv
import json
import random
import re
import tempfile
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from benchmarks.measuring import show
from benchmarks.traffic import CHANNELS, irc_logs, message_at
from s2v.answers.asking import act_of
from s2v.answers.decision import asking_in, may_ask
from s2v.app import App
from s2v.config import load_config
from s2v.records.conversation import ASKING

CHANNEL_IDS = frozenset(place.id for place in CHANNELS)
PLAIN_CUT = 0.62
EXCHANGED_AT = 1_800_000_000
ASKER = 1
HELPER = 2
ASKING_TESTS = {
    "the classifier": lambda text: asking_in(text).asks,
    "the patterns alone": lambda text: act_of(text) in ASKING,
}
_guild_ids = count(100)


def rows_of(name):
    with Path(__file__).with_name(f"{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def percent(part, whole):
    return round(100 * part / max(whole, 1), 1)


@asynccontextmanager
async def opened(model):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "config.toml")
        await asyncio.to_thread(file.write_text, f"model = {json.dumps(model)}\nencrypt = false\n")
        async with await App.open(load_config(file)) as app:
            yield app


async def server_with(app, pairs):
    guild_id = next(_guild_ids)
    await app.answers.add(guild_id, pairs, (None, ""), 0)
    return guild_id


async def suggested(app, guild_id, text, **options):
    source = await app.answer_finder.to_suggest(guild_id, [text], **options)
    return [each.offer for each in await source.rank(await source.retrieve(CHANNEL_IDS))]


async def answer(app, guild_id, text, way):
    if way == "a plain cut":
        source = await app.answer_finder.to_suggest(guild_id, [text])
        found = await source.retrieve(CHANNEL_IDS)
        best = max(found, key=lambda each: each.candidate.score, default=None)
        return best.offer.answer if best and best.candidate.score >= PLAIN_CUT else None
    offers = await suggested(app, guild_id, text, is_post=way == "in a forum")
    return offers[0].answer if offers else None


async def labelled(app, path):
    records = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    stored = [(r["text"], str(r["label"])) for r in records if r["role"] == "stored"]
    guild_id, queries = (
        await server_with(app, stored),
        [r for r in records if r["role"] == "query"],
    )
    answerable, report = sum(query["label"] is not None for query in queries), {}
    for way in ("in a channel", "in a forum", "a plain cut"):
        given = [(await answer(app, guild_id, q["text"], way), str(q["label"])) for q in queries]
        right, spoken = sum(a == b for a, b in given), sum(a is not None for a, _ in given)
        report[f"{path.stem}, {way}"] = {
            "precision": percent(right, spoken),
            "answered": percent(right, answerable),
        }
    return report


async def near_misses(app, name):
    """Each stored question stands alone, so that no rival helps to keep the bot silent."""
    rows, report = rows_of(name), {}
    guild_ids = [await server_with(app, [(row["stored"], "yes")]) for row in rows]
    for way in ("in a channel", "a plain cut"):
        wrong, right = Counter(), 0
        for guild_id, row in zip(guild_ids, rows, strict=True):
            wrong[row["kind"]] += bool(await answer(app, guild_id, row["near_miss"], way))
            right += bool(await answer(app, guild_id, row["paraphrase"], way))
        report[f"{name}, {way}"] = {
            "silent": percent(len(rows) - wrong.total(), len(rows)),
            "paraphrases_answered": percent(right, len(rows)),
            "spoke": dict(+wrong),
        }
    return report


def asking():
    report = {}
    for name in ("asking", "asking_blind"):
        rows = rows_of(name)
        totals = Counter(row["asks"] for row in rows)
        for way, asks in ASKING_TESTS.items():
            taken = Counter(row["asks"] for row in rows if asks(row["text"]))
            report[f"{name}, {way}"] = {
                "questions_recognised": percent(taken["1"], totals["1"]),
                "others_taken": percent(taken["0"], totals["0"]),
            }
    return report


async def is_trusted(app, row):
    """Store a question, a reply and the asker's response, and see if the reply is trusted."""
    guild_id = next(_guild_ids)
    place = replace(CHANNELS[0], id=guild_id, parent_id=guild_id, guild_id=guild_id)
    turns = [(ASKER, row["question"]), (HELPER, row["reply"]), (ASKER, row["response"])]
    previous_id = None
    for author, text in turns:
        message = message_at(EXCHANGED_AT, author, text, place, app.freshness.now())
        await app.writer.store(guild_id, [replace(message, reply_to=previous_id)])
        previous_id = message.id
    return bool(await app.tables.answers.latest(guild_id, 1 << 62, 1))


async def exchanges(app, name):
    rows = rows_of(name)
    totals = Counter(row["trusted"] for row in rows)
    trusted = Counter()
    wrong = Counter()
    for row in rows:
        outcome = await is_trusted(app, row)
        trusted[row["trusted"]] += outcome
        wrong[row["kind"]] += outcome != (row["trusted"] == "1")
    return {
        name: {
            "answers_trusted": percent(trusted["1"], totals["1"]),
            "others_trusted": percent(trusted["0"], totals["0"]),
            "wrong": dict(+wrong),
        }
    }


async def everyone(user_ids):
    """IRC doesn't say when anyone joined, so nobody counts as new."""
    return set(user_ids)


async def irc(app, data, sample):
    """Replay the logs as one channel. Only their later lines have reply links."""
    guild_id = next(_guild_ids)
    place = replace(CHANNELS[0], guild_id=guild_id)
    tally = Counter()
    spoken = []
    for log in irc_logs(data):
        ids = {}
        messages = []
        for line in (line for line in log if not line["bot"]):
            # On Discord, a line that starts with a nickname would be a reply or a mention.
            addressed = re.match(r"\S+[:,] ", line["text"])
            text = line["text"][addressed.end() if addressed else 0 :]
            message = message_at(line["at"], line["author"], text, place, app.freshness.now())
            linked = ids.get(line["reply_to"])
            ids[line["line"]] = message.id
            messages.append(replace(message, reply_to=linked))
            if not addressed and not linked and may_ask(text):
                tally["looked_up"] += 1
                for offer in await suggested(app, guild_id, text, established=everyone):
                    spoken.append([text, offer.question, offer.answer, offer.trust.name])
        # Stored after its day, so that nobody is shown the answers to their own question.
        await app.writer.store(guild_id, messages)
        tally["messages"] += len(messages)
    tally["confirmed_answers"] = len(await app.tables.answers.latest(guild_id, 1 << 62, 100_000))
    picked = random.Random(0).sample(spoken, min(sample, len(spoken)))
    return {"irc": {**tally, "spoke": len(spoken)}} | {f"irc {n}": p for n, p in enumerate(picked)}


async def run(options):
    async with opened(options.model) as app:
        report = {}
        for name in ("suggest-parakqc", "suggest-clinc"):
            report |= await labelled(app, options.data / "dev" / f"{name}.jsonl")
        for name in ("near_misses", "near_misses_blind"):
            report |= await near_misses(app, name)
        for name in ("exchanges", "exchanges_held_out"):
            report |= await exchanges(app, name)
        return report | asking() | await irc(app, options.data, options.sample)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="default")
    parser.add_argument("--sample", type=int, default=0, help="how many IRC suggestions to print")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    show(asyncio.run(run(options)), options.json)


if __name__ == "__main__":
    main()
