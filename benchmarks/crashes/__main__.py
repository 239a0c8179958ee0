"""Kill s2v while it writes, backs up, restores, rekeys and posts, and check after each kill.

    python -m benchmarks.crashes [--kills 10] [--only PHASE ...] [--json]

Each phase gets that many kills at random moments. An operator's command is also killed before
each of its steps on a file. The first fault ends the benchmark. Needs a Unix.
"""

import argparse
import logging
import random
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.crashes import operating, posting, writing
from benchmarks.measuring import show

PHASES = writing.PHASES | operating.PHASES | posting.PHASES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=PHASES, default=list(PHASES))
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # each new store would announce its key
    tally = Counter()
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            for outcome in PHASES[name](Path(folder), options.kills, random.Random(0)):
                tally[f"{name}: kills"] += 1
                tally[f"{name}: {outcome}"] += 1
    show(dict(tally), options.json)


if __name__ == "__main__":
    main()
