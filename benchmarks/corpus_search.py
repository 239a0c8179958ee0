"""Score `s2v.Corpus` on public search sets, beside its own vectors alone and bm25s.

    python -m benchmarks.corpus_search --data DIR

The figure is the share of queries whose first match has their label.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.quality import print_table
from s2v import Corpus, S2VError, Sentence2Vec
from s2v.analysis.evaluation import read_records
from s2v.records.model_names import BUILT_IN
from s2v.text.tokens import morphemes


def first_matches(corpus, queries):
    """Return the position of each query's first match, or -1."""
    positions = []
    for query in queries:
        try:
            matches = corpus.search(query, top=1, min_score=-1)
        except S2VError:  # nothing to match
            matches = []
        positions.append(matches[0].position if matches else -1)
    return np.array(positions)


def syllable_pairs(text):
    return [word[at : at + 2] for word in text.lower().split() for at in range(len(word) - 1 or 1)]


def score_set(records, models):
    """Return each method's figure on one set."""
    stored = [record["text"] for record in records if record["role"] == "stored"]
    queries = [record["text"] for record in records if record["role"] == "query"]
    labels = np.array([record["label"] for record in records if record["role"] == "stored"])
    wanted = np.array([record["label"] for record in records if record["role"] == "query"])

    found = {}
    for name, model in models.items():
        found[f"Corpus, {name}"] = first_matches(Corpus(stored, model), queries)
        cosines = model.encode(queries) @ model.encode(stored).T
        found[f"vectors alone, {name}"] = cosines.argmax(axis=1)
    for name, tokenize in {
        "stems": peers.stems,
        "morphemes": lambda text: morphemes(text.lower()),
        "stems and pairs": lambda text: peers.stems(text) + syllable_pairs(text),
    }.items():
        found[f"bm25s over {name}"] = peers.bm25(queries, stored, tokenize).argmax(axis=1)
    return {
        name: 100 * np.mean((labels[positions] == wanted) & (positions >= 0))
        for name, positions in found.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", action="append", help="repeat for several; default: both")
    options = parser.parse_args()
    models = {name: Sentence2Vec(name) for name in options.model or BUILT_IN}
    rows = {}
    for path in sorted(options.data.glob("dev*/search-*.jsonl")):
        for method, figure in score_set(read_records(path), models).items():
            rows.setdefault(method, {})[path.stem.removeprefix("search-")] = figure
    print_table("First match is right", rows)


if __name__ == "__main__":
    main()
