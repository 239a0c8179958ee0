"""Score the models on DATA/dev: python -m benchmarks.quality --data DIR"""

import argparse
from pathlib import Path
from statistics import mean

import numpy as np

from s2v import Sentence2Vec, evaluation
from s2v.ranking import MIN_SCORE

IN_THE_MEAN = ["pairs-korsts", "pairs-stsb", "search-parakqc", "search-qpair", "search-banking"]
SUGGEST = ["suggest-parakqc", "suggest-clinc"]
SCORERS = {
    "pairs": evaluation.score_pairs,
    "search": evaluation.score_search,
    "suggest": evaluation.score_suggest,
}


def figures(model, dev):
    sets = {name: evaluation.read_records(dev / f"{name}.jsonl") for name in IN_THE_MEAN + SUGGEST}

    def score(name):
        return SCORERS[name.partition("-")[0]](model.encode, sets[name])

    def percent_kept(a, b):
        return 100 * np.mean((model.encode(a) * model.encode(b)).sum(axis=1) >= MIN_SCORE)

    found = {name: score(name) for name in IN_THE_MEAN}
    found["mean"] = mean(found.values())
    found |= {name: score(name) for name in SUGGEST}
    for language, name in [("Korean", "pairs-korsts"), ("English", "pairs-stsb")]:
        for kind, low, high in [("equivalent", 4, 5), ("unrelated", 0, 1)]:
            pairs = [(r["a"], r["b"]) for r in sets[name] if low <= r["score"] <= high]
            found[f"{language} {kind} pairs kept"] = percent_kept(*zip(*pairs, strict=True))
    korean, english = ([r["a"] for r in sets[name]] for name in ("pairs-korsts", "pairs-stsb"))
    found["translations kept"] = percent_kept(korean, english)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", action="append", help="repeat for several; default: both")
    options = parser.parse_args()
    names = options.model or ["default", "light"]
    columns = [figures(Sentence2Vec(name), options.data / "dev") for name in names]
    print(f"{'':32}" + "".join(f"{name:>10}" for name in names))
    for row in columns[0]:
        print(f"{row:32}" + "".join(f"{column[row]:10.1f}" for column in columns))


if __name__ == "__main__":
    main()
