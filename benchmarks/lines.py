"""Real lines, for the benchmarks of speed."""

import gzip
import json
import random

SHARES = {"nsmc": 0.5, "kote": 0.2, "ubuntu-irc": 0.3}
SHORT_SHARES = {"search-qpair": 0.35, "search-parakqc": 0.35, "suggest-clinc": 0.3}
_MAX_LINE_CHARACTERS = 2000


def read_source(data, name):
    """Return the lines of one corpus that could be Discord messages."""
    with gzip.open(data / "corpus" / f"{name}.txt.gz", "rt", encoding="utf-8") as file:
        lines = [line.strip() for line in file]
    return [line for line in lines if line and len(line) <= _MAX_LINE_CHARACTERS]


def mixed_lines(data, count):
    """Return Korean comments and English chat, seven to three, shuffled."""
    rng = random.Random(0)
    lines = []
    for name, share in SHARES.items():
        source = read_source(data, name)
        lines += rng.sample(source, min(len(source), round(count * share)))
    rng.shuffle(lines)
    return lines


def short_sentences(data, count):
    """Return single sentences from DATA/dev: Korean and English, seven to three, shuffled."""
    rng = random.Random(0)
    sentences = []
    for name, share in SHORT_SHARES.items():
        # s2v's own reader would import scipy, which then counts in an encoder's memory.
        lines = (data / "dev" / f"{name}.jsonl").read_bytes().splitlines()
        texts = sorted({json.loads(line)["text"] for line in lines})
        sentences += rng.sample(texts, min(len(texts), round(count * share)))
    rng.shuffle(sentences)
    return sentences
