"""Inject raids into ordinary traffic, and count what is caught and what is wrongly raised.

    python -m benchmarks.raids --data DIR [--half even|odd] [--quick] [--json]

Each raid is ten copies of one spam text from ten accounts, 1 to 30 seconds apart, each with its own
disguises. False cases are counted on the traffic alone, replayed from a real store.

The traffic doesn't say who is new to a server. Raiders are newcomers, and so is every fifth
ordinary author. Two more rows take everyone for a newcomer, and everyone for a regular.
"""

import argparse
import asyncio
import csv
import html
import json
import random
import re
import tempfile
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from benchmarks.disguising import disguised
from benchmarks.measuring import show
from benchmarks.traffic import CHANNELS, GUILD, START, irc_days, korean_days, message_at
from s2v import Sentence2Vec
from s2v.app import App
from s2v.config import load_config
from s2v.records.case import WINDOW, Sighting, Standing
from s2v.records.ids import time_of
from s2v.records.model_names import BUILT_IN
from s2v.review.detector import RaidDetector
from s2v.review.meanings import could_be_reworded

COPIES = 10
BY_COPY = 4
RAIDERS = 10**9
"""The least id of a raider."""
REWORDINGS = Path(__file__).with_name("rewordings.tsv")
"""Model-written adverts, each reworded so that its five forms share few words."""
KOREAN_TEXTS = Path(__file__).with_name("raid_texts.txt").read_text("utf-8").splitlines()


class Repeats:
    """A peer: three posts in ten minutes with the same text, but for letter case and spaces."""

    def __init__(self, by_one_author):
        self._by_one_author = by_one_author
        self._recent, self._cases = defaultdict(deque), {}

    def observe(self, message):
        at, text = time_of(message.id), " ".join(message.text.casefold().split())
        key = (text, message.author_id if self._by_one_author else None)
        recent = self._recent[key]
        while recent and time_of(recent[0].id) < at - WINDOW:
            recent.popleft()
        if not recent:
            self._cases.pop(key, None)
        recent.append(message)
        count = len(recent) if self._by_one_author else len({m.author_id for m in recent})
        if len(text) < 10 or (count < 3 and key not in self._cases):
            return None
        return self._cases.setdefault(key, object()), list(recent)


class Setting(NamedTuple):
    """A sensitivity, and who is taken for a newcomer."""

    level: str
    is_newcomer: Callable[[int], bool] = lambda author: author >= RAIDERS or author % 5 == 0

    def sighting(self, message):
        standing = Standing.NEWCOMER if self.is_newcomer(message.author_id) else Standing.REGULAR
        return Sighting(message, time_of(message.id), self.level, standing)

    def cases(self, messages):
        """Yield, for each message, the case that it starts or joins and the new copies, or None."""
        detector = RaidDetector()
        for post in detector.read([self.sighting(message) for message in messages]):
            found = detector.observe(post)
            yield found and (found.raid, [copy.sighting.message for copy in found.copies])


SETTINGS = {
    "s2v normal": Setting("normal"),
    "s2v normal, all newcomers": Setting("normal", lambda author: True),
    "s2v normal, all regulars": Setting("normal", lambda author: False),
    "s2v low": Setting("low"),
    "s2v high": Setting("high"),
}
PEERS = {
    "exact matching": lambda messages: map(Repeats(False).observe, messages),
    "per-author rule": lambda messages: map(Repeats(True).observe, messages),
}


def spam_texts(data):
    """Return every distinct spam comment, as it was shown, and the model-written Korean texts."""
    with (data / "chat/youtube-spam.jsonl").open(encoding="utf-8") as file:
        comments = [row["text"] for row in map(json.loads, file) if row["spam"]]
    shown = (re.sub(r"<a href=\"(.*?)\".*?</a>|<.*?>", r" \1 ", text) for text in comments)
    english = dict.fromkeys(html.unescape(text).strip("\ufeff ")[:2000] for text in shown)
    return {"English": [text for text in english if text], "Korean": KOREAN_TEXTS}


def raid_in(day, text, rng):
    """Return a raid with the traffic from ten minutes before it to its end."""
    at = began = time_of(rng.choice(day).id)
    copies = []
    for number in range(COPIES):
        at += rng.uniform(1, 30)
        copies.append(message_at(at, RAIDERS + number, disguised(text, rng), rng.choice(CHANNELS)))
    around = [message for message in day if began - WINDOW <= time_of(message.id) <= at]
    return sorted(around + copies, key=lambda message: message.id)


def run_raids(cases_in, raids):
    tally = Counter()
    for messages in raids:
        cases, sent, in_time = defaultdict(set), 0, False
        for message, found in zip(messages, cases_in(messages), strict=True):
            sent += message.author_id >= RAIDERS
            if found:
                cases[found[0]].update(copy.author_id for copy in found[1])
                in_time |= sent <= BY_COPY and max(cases[found[0]]) >= RAIDERS
        raised = [authors for authors in cases.values() if max(authors) >= RAIDERS]
        caught = {author for authors in raised for author in authors}
        tally["in_time"] += in_time
        tally["split"] += len(raised) > 1
        tally["copies"] += sum(author >= RAIDERS for author in caught)
        tally["bystanders"] += sum(author < RAIDERS for author in caught)
    return {
        "by_fourth_copy": round(100 * tally["in_time"] / len(raids), 1),
        "copies_in_a_case": round(100 * tally["copies"] / len(raids) / COPIES, 1),
        "raids_split": tally["split"],
        "bystanders": tally["bystanders"],
    }


async def false_cases(messages, settings):
    """Return each detector's cases, as lists of texts."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "config.toml")
        await asyncio.to_thread(file.write_text, 'model = "light"\nencrypt = false\n')
        app = await App.open(load_config(file))
        for start in range(0, len(messages), 500):
            seen = app.freshness.now()
            await app.writer.store(
                GUILD, [replace(m, read_at=seen) for m in messages[start : start + 500]]
            )
        for name, setting in settings.items():
            sightings = [setting.sighting(message) for message in messages]
            replayer = await app.review.replayer(GUILD, CHANNELS, sightings[-1].at)
            cases = await replayer.run_unscreened(sightings)
            found[name] = [[copy.text for copy in case.copies] for case in cases]
        await app.close()
    for name, cases_in in PEERS.items():
        cases = dict(filter(None, cases_in(messages)))
        found[name] = [[copy.text for copy in copies] for copies in cases.values()]
    return found


def reworded_raids(model):
    """Return how many families of five rewordings, a minute apart from newcomers, make a case."""
    with REWORDINGS.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    caught = []
    for _, family in groupby(rows, key=lambda row: row["family"]):
        detector = RaidDetector()
        messages = [
            message_at(START + 60 * n, RAIDERS + n, row["text"]) for n, row in enumerate(family)
        ]
        for post in detector.read([Setting("normal").sighting(each) for each in messages]):
            vector = model.get_vector(post.sighting.message.text)
            detector.observe(post.with_vector(vector) if could_be_reworded(post) else post)
        caught.append(bool(detector.raids))
    return f"{sum(caught)} of {len(caught)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--half", choices=["even", "odd"], help="of the days and the spam texts")
    parser.add_argument("--cases", action="store_true", help="list s2v's false cases too")
    parser.add_argument("--quick", action="store_true", help="only the first two settings")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    part = slice(options.half == "odd", None, 2) if options.half else slice(None)
    traffic = {"English": irc_days(options.data), "Korean": korean_days(options.data)}
    settings = dict(list(SETTINGS.items())[:2]) if options.quick else SETTINGS
    detectors = {name: setting.cases for name, setting in settings.items()} | PEERS
    report = {f"reworded, {name}": reworded_raids(Sentence2Vec(name)) for name in BUILT_IN}
    for language, texts in spam_texts(options.data).items():
        rng, days, texts = random.Random(0), traffic[language][part], texts[part]
        texts = texts * (5 if language == "Korean" else 1)
        raids = [raid_in(rng.choice(days), text, rng) for text in texts]
        messages = [message for day in days for message in day]
        report[language] = {"raids": len(raids), "ordinary_messages": len(messages)}
        for name, cases in asyncio.run(false_cases(messages, settings)).items():
            rate = {"false_per_10000": round(10_000 * len(cases) / len(messages), 2)}
            report[f"{language}, {name}"] = run_raids(detectors[name], raids) | rate
            if options.cases and name in settings:
                report |= {
                    f"{language}, {name}, false case {n}": c[:4] for n, c in enumerate(cases, 1)
                }
    show(report, options.json)


if __name__ == "__main__":
    main()
