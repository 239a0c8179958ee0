"""Real lines from DATA/corpus, for the benchmarks of speed."""

import gzip
import random

SHARES = {"nsmc": 0.5, "kote": 0.2, "ubuntu-irc": 0.3}


def read_source(data, name):
    with gzip.open(data / "corpus" / f"{name}.txt.gz", "rt", encoding="utf-8") as file:
        return [line.strip() for line in file if 0 < len(line.strip()) <= 2000]


def mixed_lines(data, count):
    """Return Korean comments and English chat, seven to three, shuffled."""
    rng, lines = random.Random(0), []
    for name, share in SHARES.items():
        source = read_source(data, name)
        lines += rng.sample(source, min(len(source), round(count * share)))
    rng.shuffle(lines)
    return lines
