"""Measure how well messages are linked to those that they respond to, on labelled IRC logs.

    python -m benchmarks.links --data DIR [--model light] [--json]

The figure is link F1: each labelled line gets one parent, which is itself if it starts anew.
"""

import argparse
import gzip
import json
from pathlib import Path

from benchmarks.measuring import show
from s2v import Sentence2Vec
from s2v.answers.conversation import reading
from s2v.answers.conversation.cues import cues_of, spoken_texts
from s2v.training.answers.logs import irc_logs, with_fewer_mentions


def by_network(log):
    cues = cues_of(spoken_texts(log.turns), [turn.act for turn in log.turns])
    return reading.link(reading.bundled().links, log.turns, cues).distances


def previous_message(log):
    return [1] * len(log.turns)


def link_f1(logs, distances_in):
    right = 0
    guessed = 0
    labelled = 0
    for log in logs:
        for position, distance in enumerate(distances_in(log)):
            if parents := log.parents[position]:
                right += position - distance in parents
                guessed += 1
                labelled += len(parents)
    return round(200 * float(right) / (guessed + labelled), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="default")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with gzip.open(options.data / "dev-more/links-irc.jsonl.gz", "rt", encoding="utf-8") as file:
        logs = irc_logs([json.loads(line) for line in file], [Sentence2Vec(options.model)])
    without_mentions = [with_fewer_mentions(log, kept_share=0) for log in logs]
    report = {
        "with_mentions": link_f1(logs, by_network),
        "without_mentions": link_f1(without_mentions, by_network),
        "previous_message": link_f1(logs, previous_message),
    }
    show(report, options.json)


if __name__ == "__main__":
    main()
